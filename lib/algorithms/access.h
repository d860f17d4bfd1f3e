/* Chooses the width of a stage's runs, and how each operand reads or writes a run. */
#pragma once

#include "algorithms/algorithm.h"
#include "codegen/operand.h"

typedef struct {
    int width;
    wk_row_ends ends;
    const wk_operand *anchor; /* that peeled runs are aligned to */
    enum { WK_IN_ONE_ROW, WK_IN_TWO_ROWS, WK_IN_MANY_ROWS } span;
    bool flat; /* runs know their row-major position */
} wk_run_shape;

/* A slow path over less than this costs less than a launch, and is not worth a note. */
enum { WK_NOTED_BYTES = 1 << 20 };

/* It has an element of its own for most of the stage's, so its traffic counts. */
bool wk_is_large(const wk_stage *stage, const wk_operand *operand);

/* The widest run in which no large operand of the body needs more than one access. */
int wk_widest_run(const wk_stage *stage, const wk_body *body);

/* Every row of the operand starts at a multiple of `elements`. */
bool wk_rows_are_aligned(const wk_problem *problem, const wk_axes *axes, const wk_operand *operand,
                         int64_t elements);

wk_access wk_choose_access(const wk_problem *problem, const wk_axes *axes, const wk_operand *operand,
                           bool is_output, const wk_run_shape *run);

/* Of each input of the body, then each output. */
wk_status wk_choose_accesses(const wk_problem *problem, const wk_axes *axes, const wk_body *body,
                             const wk_run_shape *run, wk_access **out);

/* Notes it if a large operand is read or written an element at a time, though lanes do not lie along it. */
wk_status wk_note_scattered(const wk_problem *problem, const wk_stage *stage, const wk_access *accesses,
                            wk_steps *steps);

/* The registers that one run of every input, or of every large one, takes while it is in flight. */
int wk_words_in_flight(const wk_problem *problem, const wk_stage *stage, const wk_run_shape *run,
                       bool large_only);
