/* Which nodes the stage of a reduction can go on to compute: those that need its results row for row. They
 * may have been reshaped, transposed or sliced on the way, as long as no result is met twice. */
#include "fuse/fuser.h"

/* Each division can multiply the size of a relation's maps, and every operand gets its guards. */
enum { MOST_DIVISIONS = 3, MOST_GUARDS = 4 };

bool wk_shapes_equal(const wk_graph *graph, wk_shape a, wk_shape b) {
    for (int axis = 0; axis < graph->rank; axis++)
        if (!wk_same(wk_shape_length(a, axis), wk_shape_length(b, axis)))
            return false;
    return true;
}

bool wk_is_row_shape(const wk_graph *graph, const wk_group *group, wk_shape shape) {
    for (int axis = 0; axis < graph->rank; axis++)
        if (group->reduced >> axis & 1
                ? shape.lengths[axis] != 1
                : !wk_same(wk_shape_length(shape, axis), wk_shape_length(group->shape, axis)))
            return false;
    return true;
}

static bool same_relation(const wk_fuser *fuser, int group, const wk_relation *a, const wk_relation *b) {
    if (a == b || !a || !b)
        return a == b;
    const wk_axes axes = wk_axes_of_group(fuser, &fuser->groups[group]);
    bool same = a->per_row == b->per_row && wk_maps_equal(&axes, &a->kept, &b->kept);
    for (int axis = 0; same && axis < axes.rank; axis++)
        same = wk_maps_equal(&axes, &a->at[axis], &b->at[axis]);
    return same;
}

/* It has neither windows nor a broadcast. */
static bool repeats_nothing(const wk_graph *graph, const wk_node *view) {
    for (int axis = 0; axis < graph->rank; axis++)
        if (view->shape[axis] != 1 && !view->view->step[axis])
            return false;
    return !wk_mixes_pieces(graph, view);
}

/* It does no more than an operator would do to its argument. */
static bool only_broadcasts(const wk_graph *graph, const wk_node *node) {
    const wk_node *const arg = &graph->nodes[node->args[0]];
    bool only = node->op == WK_OP_VIEW;
    for (int axis = 0; only && axis < graph->rank; axis++)
        only = arg->shape[axis] == 1 ? !node->view->step[axis]
                                     : node->view->source[axis] == axis && node->view->step[axis] == 1 &&
                                           wk_same(wk_node_length(node, axis), wk_node_length(arg, axis));
    return only;
}

/* That of a node that has not been moved, if it has the shape of the group's rows or of its elements. */
static wk_status plain_relation(const wk_fuser *fuser, const wk_group *group, const wk_node *node,
                                wk_relation **out) {
    const wk_axes axes = wk_axes_of_group(fuser, group);
    const bool per_row = !wk_shapes_equal(fuser->graph, group->shape, wk_shape_of(node));
    *out = NULL;
    if (!wk_element_count(&axes) || (per_row && !wk_is_row_shape(fuser->graph, group, wk_shape_of(node))))
        return WK_OK;
    WK_NEW(fuser->arena, *out, 1);
    WK_NEW(fuser->arena, (*out)->at, (size_t)axes.rank);
    (*out)->per_row = per_row;
    for (int axis = 0; axis < axes.rank; axis++)
        if (node->shape[axis] != 1)
            (*out)->at[axis] = wk_map_of_axis(&axes, axis);
    return WK_OK;
}

/* Keeps only the elements where 0 <= index < width. */
static wk_status keep_within(wk_arena *arena, wk_index_map *kept, const wk_index_map *index,
                             wk_extent width) {
    wk_guard *guards;
    WK_NEW(arena, guards, (size_t)kept->guard_count + 1);
    for (int i = 0; i < kept->guard_count; i++)
        guards[i] = kept->guards[i];
    guards[kept->guard_count++] = (wk_guard){*index, width};
    kept->guards = guards;
    return WK_OK;
}

/* Undoes what the view does along its argument's axis `source`. */
static wk_status invert_along(const wk_fuser *fuser, const wk_axes *axes, const wk_node *node, int source,
                              const wk_index_map *position, wk_relation *out) {
    const wk_view *const view = node->view;
    int axis = 0;
    while (axis < axes->rank && !(view->step[axis] && view->source[axis] == source))
        axis++;
    const bool picks_one = axis == axes->rank;
    const int64_t sign = !picks_one && view->step[axis] < 0 ? -1 : 1,
                  step = picks_one ? 1 : view->step[axis] * sign;
    const wk_extent span = picks_one ? wk_fixed(1) : wk_scaled(wk_node_length(node, axis), step);
    wk_index_map ahead = {0};
    wk_map_shift(&ahead, wk_scaled(view->first[source], -sign));
    WK_TRY(wk_map_add(fuser->arena, axes, &ahead, position, wk_fixed(sign)));
    if (step > 1 || !wk_same(span, wk_node_length(&fuser->graph->nodes[node->args[0]], source)))
        WK_TRY(keep_within(fuser->arena, &out->kept, &ahead, span));
    if (picks_one)
        return WK_OK;
    out->at[axis] = ahead;
    if (step == 1)
        return WK_OK;
    out->divisions++;
    WK_TRY(wk_map_divide(fuser->arena, axes, &ahead, wk_fixed(step), &out->at[axis]));
    return keep_within(fuser->arena, &out->kept, &ahead, wk_fixed(1));
}

static wk_status move_relation(const wk_fuser *fuser, const wk_axes *axes, const wk_node *node,
                               const wk_relation *from, wk_relation *out) {
    const wk_node *const arg = &fuser->graph->nodes[node->args[0]];
    *out = *from;
    WK_NEW(fuser->arena, out->at, (size_t)axes->rank);
    if (node->op == WK_OP_RESHAPE) {
        const wk_index_map *at[WK_MAX_RANK];
        for (int axis = 0; axis < axes->rank; axis++)
            at[axis] = &from->at[axis];
        out->divisions++;
        return wk_reshape_coordinates(fuser, axes, arg, at, node, out->at);
    }
    for (int source = 0; source < axes->rank; source++)
        if (arg->shape[source] != 1)
            WK_TRY(invert_along(fuser, axes, node, source, &from->at[source], out));
    return WK_OK;
}

static wk_status relate_view(wk_fuser *fuser, const wk_node *node, wk_node_facts *facts) {
    const wk_group *const group = &fuser->groups[facts->latest];
    const wk_relation *from = facts->via;
    wk_relation *plain, *moved;
    WK_TRY(plain_relation(fuser, group, &fuser->graph->nodes[node->args[0]], &plain));
    from = from ? from : plain;
    facts->direct = from && (node->op == WK_OP_RESHAPE || repeats_nothing(fuser->graph, node));
    if (!facts->direct)
        return WK_OK;
    const wk_axes axes = wk_axes_of_group(fuser, group);
    WK_NEW(fuser->arena, moved, 1);
    WK_TRY(move_relation(fuser, &axes, node, from, moved));
    facts->direct = moved->divisions <= MOST_DIVISIONS && moved->kept.guard_count <= MOST_GUARDS;
    /* It may be back where it began, and can then be broadcast along the rows again. */
    WK_TRY(plain_relation(fuser, group, node, &plain));
    facts->via = same_relation(fuser, facts->latest, moved, plain) ? NULL : moved;
    return WK_OK;
}

static bool goes_element_by_element(const wk_fuser *fuser, const wk_node *node, int latest) {
    if (node->op == WK_OP_BITCAST)
        return wk_dtype_bits(node->from) == wk_dtype_bits(node->stored);
    if (node->op != WK_OP_PUT)
        return wk_operators[node->op].kind != WK_KIND_STRUCTURAL;
    const wk_relation *const via = fuser->facts[node->args[0]].via;
    return fuser->facts[node->args[1]].latest < latest &&
           (via || wk_is_row_shape(fuser->graph, &fuser->groups[latest], wk_shape_of(node)));
}

wk_status wk_relate_to_groups(wk_fuser *fuser, int node) {
    const wk_graph *const graph = fuser->graph;
    const wk_node *const at = &graph->nodes[node];
    wk_node_facts *const facts = &fuser->facts[node];
    facts->latest = -1;
    facts->direct = true;
    facts->via = NULL;
    for (int i = 0; i < at->arg_count; i++) {
        if (fuser->facts[at->args[i]].latest > facts->latest) {
            facts->latest = fuser->facts[at->args[i]].latest;
            facts->via = fuser->facts[at->args[i]].via;
        }
    }
    if (facts->latest < 0)
        return WK_OK;

    const bool broadcasts = only_broadcasts(graph, at);
    const bool is_view = (at->op == WK_OP_VIEW && !broadcasts) || at->op == WK_OP_RESHAPE;
    facts->direct = is_view || broadcasts || goes_element_by_element(fuser, at, facts->latest);
    for (int i = 0; i < at->arg_count; i++) {
        const wk_node_facts *const arg = &fuser->facts[at->args[i]];
        if (arg->latest == facts->latest)
            facts->direct &=
                arg->direct && same_relation(fuser, facts->latest, facts->via, arg->via) &&
                (!arg->via || is_view ||
                 wk_shapes_equal(graph, wk_shape_of(&graph->nodes[at->args[i]]), wk_shape_of(at)));
    }
    return facts->direct && is_view ? relate_view(fuser, at, facts) : WK_OK;
}
