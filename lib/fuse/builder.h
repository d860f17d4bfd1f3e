/* Builds one body of a stage from the nodes of a group. */
#pragma once

#include "fuse/fuser.h"

typedef struct {
    int node; /* a concat, or -1 */
    int64_t shift;
} wk_straddle;

typedef struct {
    wk_fuser *fuser;
    int group;
    wk_stage *stage;
    wk_body *body;
    const int64_t *lengths;
    int visit;
    wk_straddle straddle; /* a pointwise body is void if a concat has a boundary inside it */
    bool is_delivered;    /* or if a conv1x1 has written these elements already */
} wk_body_builder;

/* How the nodes of a subgraph lie in the stage. */
typedef struct {
    int visit;
    int64_t shift[WK_MAX_RANK]; /* a node's coordinates, less the stage's */
    int window_axis;            /* along which only the stage's [window_begin, window_end) is meant; or -1 */
    int64_t window_begin, window_end;
    const wk_operand *indices; /* which replace the coordinate on taken_axis; or NULL */
    int taken_axis;
    int64_t taken_length;
} wk_frame;

/* ---- operands.c ---- */

/* The stores and reductions of one body share a frame, and so their values, unless they lie apart.
 * `origin` is where the stage's first element lies in the node; NULL for its start. */
wk_frame wk_root_frame(wk_body_builder *builder, const int64_t *origin);

/* A copy that shares no values with the original, so it may be moved. */
wk_frame wk_subframe(wk_body_builder *builder, const wk_frame *in);

/* The frame of a take's source or a put's output. Any window is left to the operand that is indexed. */
wk_status wk_indexed_frame(wk_body_builder *builder, const wk_frame *in, const wk_node *at, int64_t length,
                           wk_operand *indices, wk_frame *out);

wk_status wk_memory_operand(wk_body_builder *builder, const wk_frame *in, int buffer, wk_operand *out);

/* For a node that is read rather than computed. */
wk_status wk_operand_of(wk_body_builder *builder, const wk_frame *in, int node, wk_operand *out);

/* ---- body.c: each `out` is a value of the body ---- */

wk_status wk_add_input(wk_body_builder *builder, const wk_operand *operand, int *out);

/* The node in its compute type. */
wk_status wk_build_value(wk_body_builder *builder, int node, int *out);

wk_status wk_build_store(wk_body_builder *builder, const wk_store *store, const int64_t *origin);

/* ---- reductions.c ---- */

/* If the node is softmax's sum(exp(x - max(x))), its max; else -1. */
int wk_max_under(const wk_graph *graph, int sum);

/* What stands for one of the group's own reductions in a body. */
wk_value wk_result_of(const wk_body_builder *builder, int node);
