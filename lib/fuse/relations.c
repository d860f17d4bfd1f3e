/* Which nodes the stage of a reduction can go on to compute: those that need its results row for row. They
 * may have been reshaped or transposed on the way, as long as each result, or each element, is still met
 * once. */
#include "fuse/fuser.h"

/* Each one can multiply the size of the relation's maps. */
enum { MOST_RESHAPES = 3 };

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
    bool same = a->per_row == b->per_row;
    for (int axis = 0; same && axis < axes.rank; axis++)
        same = wk_maps_equal(&axes, &a->at[axis], &b->at[axis]);
    return same;
}

/* The view only reorders and flips the axes of its argument. */
static bool is_one_to_one(const wk_graph *graph, const wk_node *node) {
    const wk_node *const arg = &graph->nodes[node->args[0]];
    uint32_t missing = 0;
    for (int axis = 0; axis < graph->rank; axis++)
        missing |= (uint32_t)(arg->shape[axis] != 1) << axis;
    for (int axis = 0; axis < graph->rank; axis++) {
        if (node->shape[axis] == 1)
            continue;
        const int source = node->view->source[axis];
        if (wk_abs(node->view->step[axis]) != 1 || !(missing >> source & 1) ||
            !wk_same(wk_node_length(node, axis), wk_node_length(arg, source)))
            return false;
        missing &= ~(1u << source);
    }
    return !missing;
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

static wk_status move_relation(const wk_fuser *fuser, const wk_axes *axes, const wk_node *node,
                               const wk_relation *from, wk_relation *out) {
    *out = (wk_relation){from->per_row, from->reshapes + (node->op == WK_OP_RESHAPE)};
    WK_NEW(fuser->arena, out->at, (size_t)axes->rank);
    if (node->op == WK_OP_RESHAPE) {
        const wk_index_map *at[WK_MAX_RANK];
        for (int axis = 0; axis < axes->rank; axis++)
            at[axis] = &from->at[axis];
        return wk_reshape_coordinates(fuser, axes, &fuser->graph->nodes[node->args[0]], at, node, out->at);
    }
    for (int axis = 0; axis < axes->rank; axis++) {
        const int64_t step = node->view->step[axis];
        if (!step)
            continue;
        const int source = node->view->source[axis];
        wk_map_shift(&out->at[axis], wk_scaled(node->view->first[source], -step));
        WK_TRY(wk_map_add(fuser->arena, axes, &out->at[axis], &from->at[source], wk_fixed(step)));
    }
    return WK_OK;
}

static wk_status relate_view(wk_fuser *fuser, const wk_node *node, wk_node_facts *facts) {
    const wk_group *const group = &fuser->groups[facts->latest];
    const wk_relation *from = facts->via;
    wk_relation *plain, *moved;
    WK_TRY(plain_relation(fuser, group, &fuser->graph->nodes[node->args[0]], &plain));
    from = from ? from : plain;
    facts->direct =
        from && (node->op == WK_OP_VIEW ? is_one_to_one(fuser->graph, node) : from->reshapes < MOST_RESHAPES);
    if (!facts->direct)
        return WK_OK;
    const wk_axes axes = wk_axes_of_group(fuser, group);
    WK_NEW(fuser->arena, moved, 1);
    WK_TRY(move_relation(fuser, &axes, node, from, moved));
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

    const bool is_view = at->op == WK_OP_VIEW || at->op == WK_OP_RESHAPE;
    facts->direct = is_view || goes_element_by_element(fuser, at, facts->latest);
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
