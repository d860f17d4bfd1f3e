/* What the steps of fusion share: facts, cuts, the partition, and then a stage for each group. */
#pragma once

#include "fuse/fuse.h"

typedef struct {
    int inputs, operations;
} wk_weight;

/* An argument of a node; or, if `node` is -1, the value of the output numbered `slot`. */
typedef struct {
    int node, slot;
} wk_use;

typedef struct {
    /* Of the node with all that is computed along with it. The weights are upper bounds. */
    wk_weight weight, windowed_weight; /* with one piece of each concat, and with all */
    int64_t pieces;                    /* that its concats cut it into */
    int cutter;                        /* the node whose pieces these are */
    uint32_t joined_axes;
    bool addresses; /* it has a concat, a take or an index, so it cannot itself be taken from */

    wk_dtype exact_type; /* the narrowest that is known to hold it */
    int source;          /* its largest tensor, or -1 */
    uint64_t tensors;    /* that it depends on, as bits, modulo 64 */
    int given_rank;      /* the highest among those */
    int64_t *starts;     /* of a concat's pieces, and its end */

    bool stored; /* it is computed by one stage, and read from memory by others */
    int group;   /* that computes a stored node or a reduction */
    int latest;  /* the last group that it needs, or -1 */
    bool direct; /* it needs only results of that group's reductions, row for row */
    int buffer;  /* 0 until a stage reads it from a temporary */

    int uses;
    wk_use last_use;
    bool delivered; /* a conv1x1 that writes straight into an output, or the value of that output */

    int visit, value; /* the last walk that met it, and its value there */
} wk_node_facts;

/* A node that goes to memory. */
typedef struct {
    int node;
    int tensor; /* or -1 for the node's temporary */
    bool per_row;
} wk_store;

/* The nodes that will be one stage. */
typedef struct {
    const int64_t *shape;
    uint32_t reduced;
    bool closed, is_product;
    int source;
    uint64_t tensors;
    int given_rank;
    int reduction_count, store_count;
    int *reductions;
    wk_store *stores;
} wk_group;

typedef struct {
    wk_arena *arena;
    const wk_graph *graph;
    wk_axis_order order;
    wk_node_facts *facts;
    int visits;
    int group_count;
    wk_group *groups;
    wk_pipeline *pipeline;
    wk_affine *places; /* of each buffer, over the graph's axes */
} wk_fuser;

/* The axes that a node really reduces: none for any other node, or a reduction of single elements. */
uint32_t wk_reduced_axes(const wk_graph *graph, int node);

/* Its users do not compute it, unless they are in its stage. */
static inline bool wk_is_boundary(const wk_fuser *fuser, int node) {
    return fuser->facts[node].stored || wk_reduced_axes(fuser->graph, node);
}

/* facts.c: makes the facts, and fills in those that no cut changes. */
wk_status wk_study_nodes(wk_fuser *fuser);

/* cuts.c: weighs the nodes, and stores those that cannot be computed along with their users. */
void wk_choose_cuts(wk_fuser *fuser, const wk_binding *bindings);
bool wk_fits_windows(const wk_fuser *fuser, int node);
/* Adds what the walk numbered `fuser->visits` has not met yet. */
void wk_add_weight(wk_fuser *fuser, int node, bool windowed, wk_weight *total);

/* partition.c: puts every reduction, stored node and output in a group. */
wk_status wk_partition(wk_fuser *fuser);

/* buffers.c */
wk_status wk_list_tensors(wk_fuser *fuser, const wk_binding *bindings);
wk_status wk_temporary_for(wk_fuser *fuser, int node, int *buffer);

/* reductions.c: the stage of a group that reduces. */
wk_status wk_build_reduce(wk_fuser *fuser, int group, wk_stage *stage);

/* pieces.c: the stage of a group that does not reduce. */
wk_status wk_build_pointwise(wk_fuser *fuser, int group, wk_stage *stage);

/* literals.c: makes inputs of the literals that differ among many of the pieces. */
wk_status wk_pass_varying_literals(wk_arena *arena, wk_stage *concat);

/* product.c: conv1x1, through each of those steps. */
void wk_study_product(wk_fuser *fuser, int node);
void wk_cut_around_product(wk_fuser *fuser, int node);
wk_status wk_place_product(wk_fuser *fuser, int node);
wk_status wk_build_product(wk_fuser *fuser, int group, wk_stage *stage);

/* aliasing.c */
wk_status wk_find_last_uses(wk_arena *arena, wk_pipeline *pipeline);
