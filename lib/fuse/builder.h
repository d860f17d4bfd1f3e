/* Builds one body of a stage from the nodes of a group. Views, concats and takes are no operations in it:
 * they change the frame in which the nodes below them are built, and so end up in the operands' index maps.
 */
#pragma once

#include "fuse/fuser.h"

/* A stage's axes, each of which is an axis of the graph or a factor of one. */
typedef struct {
    wk_axes axes;
    int of[WK_MAX_AXES];
} wk_domain;

/* A concat whose coordinate, offset + step * that along `axis`, passes from one piece to another. */
typedef struct {
    int node; /* or -1 */
    int axis;
    int64_t offset, step;
} wk_straddle;

typedef struct {
    int count;
    wk_operand **items;
} wk_sources;

struct wk_frame;

typedef struct wk_body_builder {
    wk_fuser *fuser;
    int group;
    wk_body *body;
    const wk_axes *axes;
    wk_index_map coordinates[WK_MAX_RANK]; /* the group's */
    int visit;                             /* of the root frame */
    const wk_relation *via; /* that the latest store was built through, and its frame's visit */
    int via_visit;
    wk_sources sources;   /* of look-ups so far */
    bool may_cut;         /* the stage can be cut into pieces, */
    wk_straddle straddle; /* and the body is void if it must be */
    bool is_delivered;    /* or if a conv1x1 has written these elements already */
    /* May build another group's reduction in place of reading it, or leave `out` as it is. Or NULL. */
    wk_status (*expand)(struct wk_body_builder *builder, const struct wk_frame *in, int node, int *out);
} wk_body_builder;

/* How the nodes of a subgraph lie in the stage. Nodes share their values within one visit. */
typedef struct wk_frame {
    int visit;
    const wk_index_map *at[WK_MAX_RANK]; /* a node's coordinates, on the axes where it is longer than 1 */
    int guard_count;                     /* only the elements that pass these are meant */
    wk_guard *guards;
    bool joins_in_place; /* a concat reads all of its pieces, each under a guard */
    bool is_rearranged;  /* it lies under a reshape or windows */
    wk_constant fill;    /* of the operand, where a pad is no more than its guards */
} wk_frame;

/* ---- domain.c ---- */

wk_domain wk_domain_of(const wk_fuser *fuser, const wk_group *group);

/* Splits an axis, if that makes a quotient in the body affine. The stage must then be built again. */
bool wk_refine_domain(wk_domain *domain, const wk_body *body);

/* With `per_row`, the reduced axes have the coordinate 0. */
void wk_start_body(wk_body_builder *builder, wk_fuser *fuser, int group, const wk_domain *domain,
                   bool per_row, wk_body *body);

/* Moves the stage within its group. Nothing that was built before is shared with what is built after. */
void wk_move_body(wk_body_builder *builder, const wk_extent *by);

/* ---- frames.c ---- */

wk_frame wk_root_frame(wk_body_builder *builder);

/* A copy that shares no values with the original, so it may be changed. */
wk_frame wk_subframe(wk_body_builder *builder, const wk_frame *in);

/* The frame of a node that is related so to the group's results. */
wk_status wk_related_frame(wk_body_builder *builder, const wk_relation *via, wk_frame *out);

const wk_index_map *wk_coordinate(const wk_frame *in, const wk_node *node, int axis);

/* Where a node that only moves finds its element in its first argument. */
wk_status wk_frame_below(wk_body_builder *builder, const wk_frame *in, const wk_node *node, wk_frame *out);

/* The indices of a take or a put, along an axis of this length. Its stride is 1. */
wk_status wk_look_up(wk_body_builder *builder, const wk_frame *in, const wk_node *node, wk_extent length,
                     wk_lookup *out);

/* ---- operands.c ---- */

wk_status wk_memory_operand(wk_body_builder *builder, const wk_frame *in, int buffer, wk_operand *out);

/* Whether the node is read rather than computed, be it through views and takes; and its operand if so. */
bool wk_is_operand(const wk_body_builder *builder, int node);
wk_status wk_operand_of(wk_body_builder *builder, const wk_frame *in, int node, wk_operand *out);

/* ---- body.c: each `out` is a value of the body ---- */

wk_status wk_add_value(wk_body_builder *builder, wk_value value, int *out);
wk_status wk_add_input(wk_body_builder *builder, const wk_operand *operand, int *out);
wk_status wk_add_counter(wk_body_builder *builder, const wk_index_map *map, int *out);
wk_status wk_add_integer(wk_body_builder *builder, wk_dtype type, int64_t integer, int *out);
wk_status wk_add_operation(wk_body_builder *builder, wk_op op, wk_dtype type, int a, int b, int c, int *out);
wk_status wk_add_select(wk_body_builder *builder, int condition, int a, int b, int *out);
wk_status wk_convert_value(wk_body_builder *builder, wk_dtype type, int *value);

/* The node in the narrowest type that it is at hand in, so that data that is only moved keeps its bits. */
wk_status wk_value_in(wk_body_builder *builder, const wk_frame *in, int node, int *out);

/* The node in its compute type; in the root frame if `in` is NULL. */
wk_status wk_build_value(wk_body_builder *builder, const wk_frame *in, int node, int *out);

wk_status wk_build_store(wk_body_builder *builder, const wk_store *store);

/* ---- joins.c and bitcasts.c ---- */

wk_status wk_value_of_concat(wk_body_builder *builder, const wk_frame *in, int node, int *out);
wk_status wk_value_of_bitcast(wk_body_builder *builder, const wk_frame *in, const wk_node *node, int *out);

/* ---- lengths.c: for a group that has a `within` ---- */

wk_status wk_build_lengths(wk_fuser *fuser, int group, const wk_domain *domain, wk_stage *stage);

/* Once the builder has the stage's outputs for each element. */
wk_status wk_find_reads_past(wk_body_builder *builder, wk_stage *stage);

/* ---- reductions.c ---- */

/* If the node is softmax's sum(exp(x - max(x))), its max; else -1. */
int wk_max_under(const wk_graph *graph, int sum);

/* What stands for one of the group's own reductions in a body. */
wk_value wk_result_of(const wk_body_builder *builder, int node);

/* The total under a log_softmax is kept less its 1, in memory too, so that its logarithm has all its digits.
 */
bool wk_is_split_total(const wk_fuser *fuser, int node);
wk_status wk_value_of_split_total(wk_body_builder *builder, const wk_frame *in, int node, bool logarithm,
                                  int *out);

/* ---- statistics.c ---- */

wk_status wk_choose_statistics(wk_arena *arena, wk_stage *stage);

/* lines.c: the same for a line operator. */
wk_value wk_line_result(const wk_body_builder *builder, int node);
