/* The operators that work along lines, a whole line at a time. */
#pragma once

#include "estimate.h"

/* One line of a node. `argument` gives an argument's element at a position along it. */
typedef struct {
    const wk_graph *graph;
    const wk_node *node;
    wk_estimate (*argument)(void *context, int arg, int64_t position);
    void *context;
    struct wk_ranked *room; /* for an ordering */
    wk_reducer *sums;       /* for a scatter */
} wk_line_source;

/* Fills in all but `argument` and its context. */
wk_status wk_line_start(wk_arena *arena, const wk_graph *graph, const wk_node *node, wk_line_source *out);

/* Fills in as many results as the node has along its axis. */
void wk_estimate_line(const wk_line_source *line, wk_estimate *results);
