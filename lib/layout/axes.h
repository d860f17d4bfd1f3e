/* The axes of a stage, and the functions of them that say where its operands' elements are. */
#pragma once

#include <wavekit.h>

#include "base/extent.h"

/* One more than a tensor's, since a reduction over everything is given a kept axis. */
enum { WK_MAX_AXES = WK_MAX_RANK + 1 };

typedef struct {
    int rank;
    uint32_t reduced; /* as bits */
    int64_t lengths[WK_MAX_AXES];
    const struct wk_formula *formulas[WK_MAX_AXES];
} wk_axes;

/* offset + sum of coordinate * stride, in elements. An axis of length 1 has stride 0. */
typedef struct {
    int64_t offset;
    int64_t strides[WK_MAX_AXES];
    const struct wk_formula *offset_formula, *formulas[WK_MAX_AXES];
} wk_affine;

/* Rules read the planned numbers. Whatever goes into a launch is computed from these extents. */
static inline wk_extent wk_length(const wk_axes *axes, int axis) {
    return (wk_extent){axes->lengths[axis], axes->formulas[axis]};
}
static inline wk_extent wk_stride(const wk_affine *affine, int axis) {
    return (wk_extent){affine->strides[axis], affine->formulas[axis]};
}
static inline wk_extent wk_offset(const wk_affine *affine) {
    return (wk_extent){affine->offset, affine->offset_formula};
}
static inline void wk_set_length(wk_axes *axes, int axis, wk_extent length) {
    axes->lengths[axis] = length.value;
    axes->formulas[axis] = length.formula;
}
static inline void wk_set_stride(wk_affine *affine, int axis, wk_extent stride) {
    affine->strides[axis] = stride.value;
    affine->formulas[axis] = stride.formula;
}
static inline void wk_set_offset(wk_affine *affine, wk_extent offset) {
    affine->offset = offset.value;
    affine->offset_formula = offset.formula;
}

static inline bool wk_is_reduced(const wk_axes *axes, int axis) { return axes->reduced >> axis & 1; }

/* Of the axes that are set in `chosen`. The three that follow it are as planned. */
wk_extent wk_count_over(const wk_axes *axes, uint32_t chosen);
int64_t wk_element_count(const wk_axes *axes);
int64_t wk_kept_count(const wk_axes *axes);
int64_t wk_reduced_count(const wk_axes *axes);

/* How many elements of the stage differ along an axis that the function depends on. */
int64_t wk_footprint(const wk_axes *axes, const wk_affine *affine);

/* The furthest that the function gets from its offset. */
int64_t wk_reach(const wk_axes *axes, const wk_affine *affine);

bool wk_affine_equal(const wk_axes *axes, const wk_affine *a, const wk_affine *b);

/* Row-major with no gaps, in every run. */
bool wk_is_packed(const wk_axes *axes, const wk_affine *affine);

/* The axes that the function depends on, from its shortest stride to its longest. Returns their count. */
int wk_axes_by_stride(const wk_axes *axes, const wk_affine *affine, int order[WK_MAX_AXES]);

typedef enum {
    WK_ORDER_BY_MEMORY,
    /* The reduced axes come last, and merge only where the program has them side by side. What is left of
     * them then does not depend on the lengths of the kept axes. */
    WK_ORDER_BY_ROWS,
    /* By memory, for lengths that change. A stage is then cut only by a concat that is all that it stores. */
    WK_ORDER_RESIZABLE,
} wk_axis_order;

/* Rewrites the axes and every function of them, without changing which values meet: drops axes of length 1,
 * flips those that run backwards, sorts them from slowest to fastest, and merges neighbours where every
 * function allows it. Earlier functions have more say. One axis is always left, and a kept one. */
void wk_simplify_axes(wk_axes *axes, wk_affine *const *affines, int count, wk_axis_order order);
