/* A contraction as plain matrix products, with a pass before for each factor that is no matrix in memory, and
 * a pass after for whatever takes the results. */
#pragma once

#include "algorithms/algorithm.h"
#include "algorithms/product/precision.h"
#include "fuse/contraction.h"

/* Its operands are over the contraction's axes. One with no buffer stands in scratch. */
typedef struct {
    wk_operand x, w, y;
    int x_value, w_value;
} wk_gemm_part;

typedef struct {
    const wk_stage *stage;
    wk_contraction contraction;
    wk_dtype type; /* of the factors */
    int fastest_depth_axis;
    wk_gemm_part products[WK_MOST_REDUCTIONS];
} wk_gemm_form;

/* False if the stage has no rows or no filters to speak of, if no GEMM is exact enough, or with no memory. */
bool wk_find_gemm_form(const wk_problem *problem, wk_gemm_form *out);

/* The WK_STAGE_PRODUCT of one of them. */
wk_status wk_gemm_stage(wk_arena *arena, const wk_gemm_form *form, int product, wk_stage *out);

/* The pointwise stages that store a value of the elements, and that finish from the results in scratch. */
wk_status wk_expanding_stage(wk_arena *arena, const wk_stage *stage, int value, const wk_operand *to,
                             wk_stage *out);
wk_status wk_finishing_stage(wk_arena *arena, const wk_gemm_form *form, wk_stage *out);
