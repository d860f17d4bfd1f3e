/* A reduction down odd or mixed columns, as one down aligned columns (kernels/reduce/fold.hpp). */
#pragma once

#include "algorithms/reduce/rows.h"

typedef struct {
    const wk_problem *original;
    int axis; /* the reduced axis that is folded; those after it are a row */
    int64_t rows_a_fold;
    int64_t last_row; /* the columns of the last folded row, or 0 if it is whole */
    wk_stage stage;   /* {axes before, folded rows, folded columns}, with no outputs for each row */
    wk_problem problem;
    wk_rows rows;
    wk_operand operands[WK_MOST_ELEMENT_OPERANDS];
    bool is_irregular[WK_MOST_ELEMENT_OPERANDS]; /* it is found by the original's coordinates */
} wk_fold;

/* False if the stage has no such axis, or is aligned as it is. `out` points into itself, so it must not move.
 */
bool wk_fold_rows(const wk_rows *rows, wk_folding folding, wk_fold *out);

/* How many folded columns belong to each output. */
int64_t wk_columns_an_output(const wk_fold *fold);
