/* Runs with new lengths. A resizable variant is fused and compiled once, with no length in its source, and
 * every number among its arguments has a formula of the tensors' lengths and strides. A run only evaluates
 * these.
 *
 *   lengths.c   which lengths of the graph must be equal; a graph in which no others are
 *   model.c     a stage of that graph, with a formula for each of its numbers
 *   lower.c     the stage's kernels: one in whole vectors, and one for any length and pointer
 *   words.c     the formula of each word of their arguments */
#pragma once

#include <pthread.h>

#include "algorithms/algorithm.h"
#include "fuse/fuse.h"
#include "plan/resize/formulas.h"

/* As formulas. The grid is 0 in a run that has no use for the step. */
typedef struct {
    int grid;
    const int *words;
} wk_resized_step;

typedef struct {
    int axis;
    int64_t length; /* in the graph below */
    int formula;
} wk_known_length;

typedef struct {
    const wk_graph *planned;
    const wk_tensor *bounds;
    wk_graph graph; /* with lengths of at least the bounds, that are equal only where they must be */
    int length_count;
    wk_known_length *lengths; /* sorted */

    wk_formulas formulas;
    int step_count;
    wk_resized_step *steps;

    /* Room for the formulas' values, where the stack has too little. */
    pthread_mutex_t evaluating;
    int64_t *values;
} wk_resizing;

/* bounds.c. The copies have strides. */
wk_status wk_copy_bounds(wk_arena *arena, const wk_graph *graph, const wk_tensor *tensors,
                         const wk_tensor **out);
/* Checks each of a run's tensors by itself, and lists their pointers, with NULL for those that are empty. */
wk_status wk_check_bounds(const wk_graph *graph, const wk_tensor *bounds, const wk_tensor *tensors,
                          void **data);
/* The caller's axis that is an axis of the graph on which the tensor's bound is above 1. */
int wk_given_axis(const wk_resizing *resizing, int tensor, int axis);

/* lengths.c */
wk_status wk_start_resizing(wk_arena *arena, const wk_graph *graph, const wk_tensor *bounds,
                            wk_resizing **out);
int wk_length_formula(wk_resizing *resizing, int axis, int64_t length);

/* lower.c. The stage is of the resizing's graph, fused with WK_ORDER_AS_GIVEN. */
wk_status wk_lower_resizable(wk_resizing *resizing, const wk_problem *problem, int tensor_count,
                             wk_steps *steps);
