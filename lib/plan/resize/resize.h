/* Runs with new lengths. A resizable variant is planned like any other, but from a graph whose lengths and
 * strides have formulas, which its grids and arguments inherit. A run only evaluates these. */
#pragma once

#include <pthread.h>

#include "program/graph.h"

typedef struct {
    wk_formulas formulas;
    wk_graph graph;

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

/* evaluate.c. Refuses tensors that do not fit each other or the program. `bounds` have their names. A table
 * that has hopes leaves no message, as the run is then tried without them. */
wk_status wk_evaluate_formulas(const wk_formulas *table, const wk_tensor *bounds, const wk_tensor *tensors,
                               int64_t *values);
