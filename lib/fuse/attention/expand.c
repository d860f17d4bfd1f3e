/* Builds a sum's group as one body, with the inner sum and the statistics of the score in place. */
#include <string.h>

#include "fuse/attention/finder.h"

/* A statistic may need others, and each is built anew wherever it is used. */
enum { MOST_EXPANDED = 32 };

typedef struct {
    int inner_sum; /* or 0 */
    int64_t terms;
    bool has_exponential;
} survey;

static bool is_float_reduction(const wk_graph *graph, int node) {
    return __builtin_popcount(wk_reduced_axes(graph, node)) == 1 && graph->nodes[node].type == WK_F32;
}

static wk_extent reduced_length(const wk_graph *graph, int node) {
    return wk_node_length(&graph->nodes[graph->nodes[node].args[0]],
                          __builtin_ctz(wk_reduced_axes(graph, node)));
}

/* Of several sums of products, the one with the most terms is the one to keep out of memory. */
static void walk(wk_fuser *fuser, int node, survey *found) {
    const wk_graph *const graph = fuser->graph;
    const wk_node *const at = &graph->nodes[node];
    if (fuser->facts[node].visit == fuser->visits)
        return;
    fuser->facts[node].visit = fuser->visits;
    if (!wk_is_boundary(fuser, node)) {
        found->has_exponential |= at->op == WK_OP_EXP;
        for (int i = 0; i < at->arg_count; i++)
            walk(fuser, at->args[i], found);
    } else if (at->op == WK_OP_SUM && is_float_reduction(graph, node) && !wk_within_node(at) &&
               graph->nodes[at->args[0]].op == WK_OP_MULTIPLY) {
        int64_t terms = 1;
        for (int axis = 0; axis < graph->rank; axis++)
            terms *= graph->nodes[at->args[0]].shape[axis];
        if (terms > found->terms)
            *found = (survey){node, terms, found->has_exponential};
    }
}

static survey survey_of(wk_fuser *fuser, int reduction) {
    survey found = {0};
    fuser->visits++;
    walk(fuser, fuser->graph->nodes[reduction].args[0], &found);
    return found;
}

typedef struct {
    wk_body_builder builder;
    const wk_body *body;
    int sum, inner_sum, expanded;
    wk_index_map position, depth;
    int statistics;         /* the group of the first that was met, or -1 */
    wk_frame statistics_at; /* and where */
} expander;

static wk_status build_reduced(wk_body_builder *builder, const wk_frame *in, int reduction, int *fed,
                               int *within) {
    const wk_node *const at = &builder->fuser->graph->nodes[reduction];
    WK_TRY(wk_build_value(builder, in, at->args[0], fed));
    return wk_within_node(at) ? wk_build_value(builder, in, wk_within_node(at), within)
                              : wk_add_integer(builder, WK_BOOL, true, within);
}

static bool is_statistic(const expander *e, int node) {
    wk_fuser *const fuser = e->builder.fuser;
    const wk_op op = fuser->graph->nodes[node].op;
    return (op == WK_OP_MAX || op == WK_OP_SUM || op == WK_OP_LOGSUMEXP) &&
           is_float_reduction(fuser->graph, node) &&
           wk_same(reduced_length(fuser->graph, node), reduced_length(fuser->graph, e->sum)) &&
           survey_of(fuser, node).inner_sum == e->inner_sum;
}

static wk_status expand(wk_body_builder *builder, const wk_frame *in, int node, int *out) {
    expander *const e = (expander *)builder;
    const wk_graph *const graph = builder->fuser->graph;
    const bool is_inner = node == e->inner_sum;
    if (builder->body != e->body || !(is_inner || is_statistic(e, node)) || ++e->expanded > MOST_EXPANDED)
        return WK_OK;
    wk_frame along = wk_subframe(builder, in);
    along.at[__builtin_ctz(wk_reduced_axes(graph, node))] = is_inner ? &e->depth : &e->position;
    if (!is_inner && e->statistics < 0)
        e->statistics = builder->fuser->facts[node].group, e->statistics_at = *in;
    wk_value value = {WK_VALUE_OPERATION, WK_F32, is_inner ? WK_OVER_DEPTH : WK_OVER_POSITIONS,
                      .op = graph->nodes[node].op};
    WK_TRY(build_reduced(builder, &along, node, &value.args[0], &value.args[1]));
    return wk_add_value(builder, value, out);
}

/* The map counts through that length once, by axes that are still `unused`. */
static bool counts_through(const wk_axes *axes, const wk_index_map *map, wk_extent length, uint32_t *unused) {
    int order[WK_MAX_AXES];
    wk_extent reached = wk_fixed(1);
    bool counts = wk_is_affine(map) && wk_is(wk_offset(&map->affine), 0);
    for (int i = 0, count = wk_axes_by_stride(axes, &map->affine, order); i < count; i++) {
        counts &= *unused >> order[i] & 1 && wk_same(wk_stride(&map->affine, order[i]), reached);
        *unused &= ~(1u << order[i]);
        reached = wk_times(reached, wk_length(axes, order[i]));
    }
    return counts && wk_same(reached, length);
}

/* Outputs that need only the statistics, as a log-sum-exp does, would otherwise need the scores in memory. */
static bool can_adopt(const expander *e) {
    const wk_fuser *const fuser = e->builder.fuser;
    if (e->statistics < 0 || e->statistics_at.guard_count)
        return false;
    const wk_group *const other = &fuser->groups[e->statistics];
    const wk_node *const statistic = &fuser->graph->nodes[other->reductions[0]];
    uint32_t unused = ~e->builder.axes->reduced;
    bool can = other->store_count;
    for (int axis = 0; axis < fuser->graph->rank; axis++)
        can &= counts_through(e->builder.axes, wk_coordinate(&e->statistics_at, statistic, axis),
                              wk_node_length(statistic, axis), &unused);
    for (int i = 0; i < other->reduction_count; i++)
        can = can && is_statistic(e, other->reductions[i]);
    for (const wk_store *store = other->stores; can && store < other->stores + other->store_count; store++)
        can = store->per_row && store->tensor >= 0 && fuser->graph->nodes[store->node].op != WK_OP_PUT;
    return can;
}

static wk_status adopt_outputs(expander *e) {
    wk_body_builder *const builder = &e->builder;
    const wk_graph *const graph = builder->fuser->graph;
    const wk_group *const other = &builder->fuser->groups[e->statistics];
    wk_index_map at[WK_MAX_RANK] = {0};
    for (int axis = 0; axis < graph->rank; axis++)
        at[axis] = *wk_coordinate(&e->statistics_at, &graph->nodes[other->reductions[0]], axis);
    memcpy(builder->coordinates, at, sizeof at);
    builder->visit = ++builder->fuser->visits;
    for (int i = 0; i < other->store_count; i++)
        WK_TRY(wk_build_store(builder, &other->stores[i]));
    return WK_OK;
}

static wk_status build(wk_fuser *fuser, int group, const wk_domain *domain, bool adopts, expander *e,
                       wk_expansion *out) {
    const wk_group *const own = &fuser->groups[group];
    wk_body_builder *const builder = &e->builder;
    wk_start_body(builder, fuser, group, domain, false, &out->body);
    builder->expand = expand;
    e->expanded = 0, e->statistics = -1;
    e->position = builder->coordinates[__builtin_ctz(own->reduced)];
    e->depth = builder->coordinates[fuser->graph->rank];
    wk_index_map bound = {0};
    wk_map_shift(&bound, reduced_length(fuser->graph, e->sum));
    WK_TRY(wk_add_counter(builder, &e->position, &out->position));
    WK_TRY(wk_add_counter(builder, &bound, &out->length_bound));
    WK_TRY(build_reduced(builder, NULL, e->sum, &out->fed, &out->within));
    for (int i = 0; i < own->store_count; i++)
        WK_TRY(wk_build_store(builder, &own->stores[i]));
    if (fuser->facts[e->sum].buffer)
        WK_TRY(wk_build_store(builder, &(wk_store){e->sum, -1, true}));
    out->adopted = adopts && can_adopt(e) ? e->statistics : -1;
    return out->adopted < 0 ? WK_OK : adopt_outputs(e);
}

static bool is_lone_sum(const wk_graph *graph, const wk_group *group) {
    bool is_lone = group->reduction_count == 1 && graph->nodes[group->reductions[0]].op == WK_OP_SUM &&
                   is_float_reduction(graph, group->reductions[0]);
    for (int i = 0; i < group->store_count; i++)
        is_lone &= group->stores[i].per_row;
    return is_lone;
}

wk_status wk_expand_sum(wk_fuser *fuser, int group, bool adopts, wk_expansion *out, bool *found) {
    const wk_graph *const graph = fuser->graph;
    const wk_group *const own = &fuser->groups[group];
    *found = false;
    if (!is_lone_sum(graph, own) || graph->rank == WK_MAX_RANK)
        return WK_OK;
    const survey below = survey_of(fuser, own->reductions[0]);
    if (!below.inner_sum || !below.has_exponential)
        return WK_OK;

    /* The depth is one more axis than the graph has. */
    wk_domain domain = wk_domain_of(fuser, own);
    domain.of[graph->rank] = graph->rank;
    domain.axes.reduced |= 1u << domain.axes.rank++;
    wk_set_length(&domain.axes, graph->rank, reduced_length(graph, below.inner_sum));
    expander e = {.body = &out->body, .sum = own->reductions[0], .inner_sum = below.inner_sum};
    do
        WK_TRY(build(fuser, group, &domain, adopts, &e, out));
    while (wk_refine_domain(&domain, &out->body));

    out->axes = domain.axes;
    out->depth = 0;
    for (int axis = 0; axis < domain.axes.rank; axis++)
        out->depth |= (uint32_t)(domain.of[axis] == graph->rank) << axis;
    out->positions = domain.axes.reduced & ~out->depth;
    *found = e.expanded <= MOST_EXPANDED && wk_element_count(&domain.axes);
    return WK_OK;
}
