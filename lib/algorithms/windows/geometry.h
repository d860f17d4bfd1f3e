/* Finds the windows in a reduce stage: pairs of a kept and a reduced axis that move along one axis of an
 * input, so that neighbouring outputs read some of the same elements. */
#pragma once

#include "algorithms/algorithm.h"

typedef struct {
    int axis, tap_axis; /* both -1 if there is no such direction */
    int taps, step, dilation;
} wk_sliding;

typedef struct {
    wk_sliding down, across;
    int channel_axis; /* the outputs' fastest, or -1 if that is `across.axis` */
} wk_windows;

/* False unless the largest input has windows that overlap, and few enough taps to unroll. */
bool wk_find_windows(const wk_stage *stage, wk_windows *out);

/* The input is the same wherever a step along a window's axis is undone along its taps. */
bool wk_slides(const wk_stage *stage, const wk_windows *windows, const wk_operand *input);

/* The widest vector, up to `most` elements, in which a sliding input's patches can be loaded, where tiles
 * start at multiples of `width` along the outputs' fastest axis. */
int wk_patch_width(const wk_problem *problem, const wk_windows *windows, const wk_operand *input, int width,
                   int most);
