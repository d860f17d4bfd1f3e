/* A reduce stage whose sums are all products of two factors:
 *
 *   result[batch, row, filter] = sum over depth of activation[batch, row, depth] * weight[batch, filter,
 * depth]
 *
 * Each of those four may be any number of the stage's axes, and each factor any value of its body. */
#pragma once

#include "fuse/stage.h"

typedef struct {
    int count;
    int activations[WK_MOST_REDUCTIONS], weights[WK_MOST_REDUCTIONS]; /* of each sum */
    uint32_t batch_axes, row_axes, filter_axes;
    int64_t batches, rows, filters, depth;
    bool is_matmul; /* written as `@`, which allows more than a sum of products does */
} wk_contraction;

/* The weights are the side with more lines; with `as_written`, the right one. False if the stage is no such
 * thing, or there was no memory. */
bool wk_find_contraction(wk_arena *arena, const wk_stage *stage, bool as_written, wk_contraction *out);

/* As bits, the axes that each value of a body varies along; or NULL. */
uint32_t *wk_value_axes(wk_arena *arena, const wk_axes *axes, const wk_body *body);

/* As planned. */
static inline int64_t wk_count_along(const wk_axes *axes, uint32_t which) {
    return wk_count_over(axes, which).value;
}

/* A body with only what these values need. It has an output for each, with nothing but its value and type. */
wk_status wk_extract_body(wk_arena *arena, const wk_body *body, const int *values, int count, wk_body *out);

/* Gives the body operands of its own, with copies of all that is nested in them. */
wk_status wk_copy_operands(wk_arena *arena, wk_body *body);

/* Whether two values of a body are computed alike. False may only mean that they lie too deep to tell. */
bool wk_are_computed_alike(const wk_body *body, int a, int b);
