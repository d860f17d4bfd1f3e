/* Finds the outputs that share memory with another tensor. A run does this each time, so it allocates
 * nothing, and looks at strides only where two spans meet. */
#pragma once

#include "layout/overlap.h"
#include "program/graph.h"

/* Where a plan's tensors are in one run. A NULL pointer meets nothing. */
typedef struct {
    const wk_graph *graph;
    const wk_byte_span *byte_spans; /* as planned */
    void *const *data;
    const wk_tensor *resized; /* or NULL for the planned lengths */
} wk_places;

wk_status wk_list_byte_spans(wk_arena *arena, const wk_graph *graph, const wk_byte_span **out);

/* `other` is an input, or another output. The overlap is never WK_APART. */
typedef void (*wk_alias_visitor)(void *context, int other, int output, wk_overlap overlap);
void wk_visit_aliases(const wk_places *places, wk_alias_visitor visit, void *context);
