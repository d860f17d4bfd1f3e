/* A model is the stage that a resizable kernel is written for. Its numbers are at least those of any run, and
 * have no property that a run's may lack: no operand of two axes is packed, and only strides that are always
 * 0 or 1 are so in the model. Where it is aligned, a formula says whether a run is too. */
#pragma once

#include "plan/resize/resize.h"

/* The formulas of an operand's numbers. */
typedef struct wk_operand_formulas {
    int offset, strides[WK_MAX_AXES];
    int indexed_length, indexed_stride;
    struct wk_operand_formulas *indices;
} wk_operand_formulas;

typedef struct {
    wk_stage stage;
    int lengths[WK_MAX_AXES];
    wk_operand_formulas *elements, *rows; /* by operand */
    int misalignment;                     /* a multiple of a run's width if every run is whole and aligned */
} wk_model;

/* A pointwise or reduce stage, or one piece of a concat. */
typedef struct {
    wk_resizing *resizing;
    int tensor_count;
    const wk_stage *stage;
    int output_offset;
    const wk_node *product; /* that the stage is a reduction for, or NULL */
} wk_part;

/* model.c. With `in_vectors`, its rows are whole vectors. */
wk_status wk_make_model(const wk_part *part, bool in_vectors, wk_model *out);
/* Of a buffer along an axis of the graph. A temporary keeps the stride that it was `planned` with. */
int wk_stride_formula(const wk_part *part, int buffer, int axis, int64_t planned);

/* words.c: adds formulas for the steps that the model was just lowered to, to run where `wanted` is 1. */
wk_status wk_explain_steps(wk_resizing *resizing, const wk_model *model, const wk_config *config, int wanted,
                           const wk_steps *steps);
