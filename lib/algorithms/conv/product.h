/* What the algorithms of a matrix product share: its parts by name, and stages made from them. */
#pragma once

#include "algorithms/algorithm.h"

/* y[position, filter] = sum over channel of x[position, channel] * w[batch, filter, channel] */
typedef struct {
    wk_operand x, w, y;
    int filter_axis, channel_axis; /* the axes before these are the positions' */
    int batch_rank;                /* the first of those, along which the weights vary too */
    int64_t batches, positions, filters, channels;
    wk_dtype sum_type;
} wk_product;

wk_product wk_product_of(const wk_stage *stage);

/* The same product as a reduction over the channels, or as pointwise work if there is only one. */
wk_status wk_product_as_reduction(const wk_problem *problem, wk_stage *out);

/* Copies one of the product's operands to or from its stand-in in scratch, as the rules would do it. */
wk_status wk_add_copy(const wk_problem *problem, const wk_operand *from, const wk_operand *to,
                      wk_steps *steps);

/* Why the product cannot be left to BLAS, and what would allow it; NULL if it can. */
const char *wk_blas_obstacle(const wk_problem *problem);
