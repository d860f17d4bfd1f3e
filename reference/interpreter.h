/* Evaluates a graph one element at a time, on demand, so that a sample of a huge output is cheap. */
#pragma once

#include "estimate.h"

typedef struct {
    int64_t at[WK_MAX_RANK];
} wk_position;

typedef struct {
    const wk_graph *graph;
    void *const *data; /* host memory, one pointer for each tensor */
    struct wk_memo *memos;
    int64_t steps; /* elements evaluated so far */
} wk_interpreter;

/* WK_ERROR_UNSUPPORTED if the graph is too deep to evaluate by recursion. */
wk_status wk_interpreter_start(wk_arena *arena, const wk_graph *graph, void *const *data,
                               wk_interpreter *out);

/* What the output holds at that position after a run, as a value of `*type`. */
wk_estimate wk_interpret(wk_interpreter *interpreter, int output, const wk_position *position,
                         wk_dtype *type);

int64_t wk_position_count(const wk_graph *graph, const int64_t *shape);

/* The position with that row-major index. */
wk_position wk_position_at(const wk_graph *graph, const int64_t *shape, int64_t index);

/* In bytes, from the tensor's pointer. */
int64_t wk_element_offset(const wk_graph *graph, int tensor, const wk_position *position);
