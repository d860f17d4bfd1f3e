/* What the steps of fusion share: facts, cuts, the partition, and then a stage for each group. */
#pragma once

#include "fuse/fuse.h"

typedef struct {
    int inputs, operations;
    int maps; /* of the inputs, with all that are nested in them */
} wk_weight;

typedef struct {
    const int64_t *lengths;
    const struct wk_formula *const *formulas; /* or NULL */
} wk_shape;

static inline wk_shape wk_shape_of(const wk_node *node) { return (wk_shape){node->shape, node->formulas}; }
static inline wk_extent wk_shape_length(wk_shape shape, int axis) {
    return (wk_extent){shape.lengths[axis], shape.formulas ? shape.formulas[axis] : NULL};
}

/* How a node lies over the group whose results it needs, after views that repeat no element. */
typedef struct {
    bool per_row; /* it has an element for each of the group's rows; else for each of its elements */
    int divisions;
    wk_index_map *at;  /* its coordinates, as maps of the group's */
    wk_index_map kept; /* its guards hold for the group's rows, or elements, that no slice has left out */
} wk_relation;

/* An argument of a node; or, if `node` is -1, the value of the output numbered `slot`. */
typedef struct {
    int node, slot;
} wk_use;

typedef struct {
    /* Of the node with all that is computed along with it. The weights are upper bounds. */
    wk_weight weight, windowed_weight; /* with one piece of each concat, and with all */
    int64_t pieces;                    /* that its concats cut it into */
    int cutter;                        /* the node whose pieces these are */
    uint32_t joined_axes;              /* of the concats above any view */

    wk_dtype exact_type; /* the narrowest that is known to hold it */
    int source;          /* its largest tensor, or -1 */
    const int64_t *like; /* strides that lie as that tensor's do, or NULL */
    uint64_t tensors;    /* that it depends on, as bits, modulo 64 */
    int given_rank;      /* the highest among those */
    wk_extent *starts;   /* of a concat's pieces, and its end */

    bool stored;            /* it is computed by one stage, and read from memory by others */
    int group;              /* that computes a stored node or a reduction */
    int latest;             /* the last group that it needs, or -1 */
    bool direct;            /* it needs only results of that group's reductions, row for row */
    const wk_relation *via; /* to that group; NULL if it broadcasts with it */
    int buffer;             /* 0 until a stage reads it from a temporary */

    int uses;
    wk_use last_use;
    bool is_logged; /* a use is its logarithm */
    bool delivered; /* a conv1x1 that writes straight into an output, or the value of that output */

    int visit, value; /* the last walk that met it, and its value there */
} wk_node_facts;

/* A node that goes to memory. */
typedef struct {
    int node;
    int tensor; /* or -1 for the node's temporary */
    bool per_row;
    const wk_relation *via;
} wk_store;

/* The nodes that will be one stage. */
typedef struct {
    wk_shape shape;
    uint32_t reduced;
    bool closed, is_product;
    int source;
    uint64_t tensors;
    int given_rank;
    int within; /* the node that says which elements its reductions count; or 0, which is no such node */
    int reduction_count, store_count;
    int *reductions;
    wk_store *stores;
    const wk_node *line; /* whose results give the group its shape, and are its `reductions`; or NULL */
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

static inline bool wk_is_line(const wk_graph *graph, int node) {
    return wk_operators[graph->nodes[node].op].kind == WK_KIND_LINE;
}

/* Its users do not compute it, unless they are in its stage. */
static inline bool wk_is_boundary(const wk_fuser *fuser, int node) {
    return fuser->facts[node].stored || wk_reduced_axes(fuser->graph, node) || wk_is_line(fuser->graph, node);
}

/* Below it, a concat's boundaries need not lie across the stage's axes, so its pieces are read in place. */
bool wk_mixes_pieces(const wk_graph *graph, const wk_node *node);

/* facts.c: makes the facts, and fills in those that no cut changes. */
wk_status wk_study_nodes(wk_fuser *fuser);

/* cuts.c: weighs the nodes, and stores those that cannot be computed along with their users. */
void wk_choose_cuts(wk_fuser *fuser, const wk_binding *bindings);
bool wk_is_too_heavy(wk_weight weight);
bool wk_fits_windows(const wk_fuser *fuser, int node);
/* Adds what the walk numbered `fuser->visits` has not met yet. */
void wk_add_weight(wk_fuser *fuser, int node, bool windowed, wk_weight *total);

/* relations.c: finds `latest`, `direct` and `via`, once the node's arguments have been placed. */
wk_status wk_relate_to_groups(wk_fuser *fuser, int node);
bool wk_shapes_equal(const wk_graph *graph, wk_shape a, wk_shape b);
bool wk_is_row_shape(const wk_graph *graph, const wk_group *group, wk_shape shape);

/* domain.c */
wk_axes wk_axes_of_group(const wk_fuser *fuser, const wk_group *group);

/* frames.c: the coordinates in `to` of the element that `from` has `at`. `out` starts as zeros. */
wk_status wk_reshape_coordinates(const wk_fuser *fuser, const wk_axes *axes, const wk_node *from,
                                 const wk_index_map *const *at, const wk_node *to, wk_index_map *out);

/* partition.c: puts every reduction, stored node and output in a group. */
wk_status wk_partition(wk_fuser *fuser, const wk_binding *bindings);

/* Afterwards: stores a node from the stage whose results it needs, if that can take it. */
wk_status wk_store_with_results(wk_fuser *fuser, int node);

/* epilogues.c: stores the values that would be more bytes to recompute in a later product. */
wk_status wk_store_epilogues(wk_fuser *fuser);

/* buffers.c */
wk_status wk_list_tensors(wk_fuser *fuser, const wk_binding *bindings);
wk_status wk_temporary_for(wk_fuser *fuser, int node, int *buffer);

/* reductions.c: the stage of a group that reduces. */
wk_status wk_build_reduce(wk_fuser *fuser, int group, wk_stage *stage);

/* attention/: the stage of a group that is attention, which computes the score and its statistics itself. */
wk_status wk_build_attention(wk_fuser *fuser, int group, wk_stage *stage, bool *built);

/* pieces.c: the stage of a group that does not reduce. */
wk_status wk_build_pointwise(wk_fuser *fuser, int group, wk_stage *stage);

/* literals.c: makes inputs of the literals that differ among many of the pieces. */
wk_status wk_pass_varying_literals(wk_arena *arena, wk_stage *concat);

/* product.c: conv1x1, through each of those steps. */
void wk_study_product(wk_fuser *fuser, int node);
void wk_cut_around_product(wk_fuser *fuser, int node);
wk_status wk_place_product(wk_fuser *fuser, int node);
wk_status wk_build_product(wk_fuser *fuser, int group, wk_stage *stage);

/* lines.c: the operators that work along lines, likewise. */
void wk_study_line(wk_fuser *fuser, int node);
wk_status wk_place_line(wk_fuser *fuser, int node);
wk_status wk_build_line(wk_fuser *fuser, int group, wk_stage *stage);

/* bundles.c: a pass over the finished stages. */
wk_status wk_bundle_products(wk_arena *arena, wk_pipeline *pipeline);

/* chains.c: a pass over the finished stages. */
wk_status wk_join_chains(wk_arena *arena, const wk_binding *bindings, wk_pipeline *pipeline);
