/* A contraction as kernels/few_rows.hpp takes it: all that does not depend on a configuration. */
#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/product/codes.h"
#include "fuse/contraction.h"

typedef struct {
    wk_weight_code code; /* its values are outputs of `weights` */
    int input;           /* of `weights`, that is the code's source */
    int terms;
    wk_body table; /* of a WK_CODE_TABLE */
} wk_product_part;

typedef struct {
    const wk_stage *stage;
    wk_axes axes; /* the stage's, and a filter axis of length 1 if that has none */
    wk_contraction contraction;
    int filter_axis, depth_axis, run_axis, slice_axis;
    uint32_t group_axes; /* the reduced axes that some scale or offset depends on */
    int width, slices;   /* of a lane's piece */
    int code_bits;       /* that the largest input of the weights has for each */
    int filter_bytes;    /* between neighbouring filters, if that input has those side by side; else 0 */
    wk_dtype element, sum;
    int terms;           /* of an activation */
    wk_body activations; /* has an output for each product */
    wk_body weights;
    wk_product_part products[WK_MOST_REDUCTIONS];
} wk_product_form;

/* So many products of two 8-bit integers add up exactly in an f32. */
enum { WK_MOST_EXACT_SHARE = 256 };

/* False if the kernel cannot run the stage, or there was no memory. */
bool wk_find_product_form(const wk_problem *problem, const wk_stage *stage, wk_product_form *out);

/* The fewest elements of the depth that a wave can take in a step. Its share is a multiple of them. */
int64_t wk_least_share(const wk_problem *problem, const wk_product_form *form);

/* The axes along which an operand's place is not a matter of strides alone. */
uint32_t wk_opaque_axes(const wk_axes *axes, const wk_operand *operand);

/* Whether a stream can bring this input of the weights to LDS. */
bool wk_is_streamed(const wk_product_form *form, const wk_operand *input);
