/* A conv1x1 is a stage of its own, a matrix product from memory to memory. Its operands are tensors or stored
 * values, and its result goes straight into an output wherever nothing else needs it. */
#include "fuse/fuser.h"

/* A cast that changes nothing needs no pass of its own. */
static int operand_node(const wk_fuser *fuser, int product, int which) {
    const wk_node *const nodes = fuser->graph->nodes;
    int node = nodes[product].args[which];
    while (nodes[node].op == WK_OP_CAST && fuser->facts[nodes[node].args[0]].exact_type == nodes[node].stored)
        node = nodes[node].args[0];
    return node;
}

void wk_study_product(wk_fuser *fuser, int node) {
    const wk_node *const nodes = fuser->graph->nodes;
    const int x = operand_node(fuser, node, 0), w = operand_node(fuser, node, 1);
    wk_node_facts *const facts = &fuser->facts[node];
    facts->source = fuser->facts[x].source;
    facts->like = fuser->facts[x].like;

    /* A GEMM can round to the type of its operands, so it takes over a cast to that type. */
    const wk_dtype narrow = fuser->facts[x].exact_type;
    const wk_node *const user =
        facts->uses == 1 && facts->last_use.node >= 0 ? &nodes[facts->last_use.node] : NULL;
    const bool rounds =
        user && user->op == WK_OP_CAST && user->stored == narrow && fuser->facts[w].exact_type == narrow;
    facts->exact_type = rounds ? narrow : nodes[node].type;
}

void wk_cut_around_product(wk_fuser *fuser, int node) {
    for (int which = 0; which < 2; which++) {
        const int operand = operand_node(fuser, node, which);
        fuser->facts[operand].stored |=
            fuser->graph->nodes[operand].op != WK_OP_LOAD && !wk_is_boundary(fuser, operand);
    }
    wk_node_facts *const facts = &fuser->facts[node];
    facts->stored = true;
    facts->weight = facts->windowed_weight = (wk_weight){1, 1, 1};
    facts->pieces = 1;
}

/* The output that the product is a part of, if only concats and casts to that output's type lie between them
 * and nothing else uses any of these; else -1. Adds the part's place in the output to `origin`. */
static int find_destination(const wk_fuser *fuser, int product, int64_t *origin) {
    const wk_graph *const graph = fuser->graph;
    uint32_t cast_types = 0;
    int node = product;
    for (;;) {
        const wk_use use = fuser->facts[node].last_use;
        if (fuser->facts[node].uses != 1 || (node != product && fuser->facts[node].stored))
            return -1;
        if (use.node < 0)
            break;
        node = use.node;
        if (graph->nodes[node].op == WK_OP_CONCAT && fuser->order != WK_ORDER_RESIZABLE)
            origin[graph->nodes[node].axis] += fuser->facts[node].starts[use.slot].value;
        else if (graph->nodes[node].op == WK_OP_CAST)
            cast_types |= 1u << graph->nodes[node].stored;
        else
            return -1;
    }
    const int tensor = fuser->facts[node].last_use.slot;
    for (int axis = 0; axis < graph->rank; axis++)
        if (graph->tensors[tensor].shape[axis] != graph->nodes[node].shape[axis])
            return -1;
    return cast_types & ~(1u << graph->tensors[tensor].dtype) ? -1 : tensor;
}

wk_status wk_place_product(wk_fuser *fuser, int node) {
    wk_store *store;
    WK_NEW(fuser->arena, store, 1);
    *store = (wk_store){node, find_destination(fuser, node, (int64_t[WK_MAX_RANK]){0})};
    if (store->tensor >= 0)
        fuser->facts[node].delivered = fuser->facts[fuser->graph->tensors[store->tensor].value].delivered =
            true;
    fuser->facts[node].group = fuser->group_count;
    WK_APPEND(fuser->arena, fuser->groups, fuser->group_count,
              (wk_group){wk_shape_of(&fuser->graph->nodes[node]), .closed = true, .is_product = true,
                         .store_count = 1, .stores = store});
    return WK_OK;
}

static wk_operand operand_in(const wk_fuser *fuser, int buffer) {
    return (wk_operand){
        WK_OPERAND_MEMORY, fuser->pipeline->buffers[buffer].dtype, buffer, {fuser->places[buffer]}};
}

static wk_status find_input(wk_fuser *fuser, int product, int which, wk_operand *out) {
    const int node = operand_node(fuser, product, which);
    int buffer = fuser->graph->nodes[node].tensor;
    if (wk_is_boundary(fuser, node))
        WK_TRY(wk_temporary_for(fuser, node, &buffer));
    *out = operand_in(fuser, buffer);
    return WK_OK;
}

static wk_status find_output(wk_fuser *fuser, int product, wk_operand *out) {
    int64_t origin[WK_MAX_RANK] = {0};
    int buffer = find_destination(fuser, product, origin);
    const bool is_delivered = buffer >= 0;
    if (!is_delivered)
        WK_TRY(wk_temporary_for(fuser, product, &buffer));
    *out = operand_in(fuser, buffer);
    for (int axis = 0; is_delivered && axis < fuser->graph->rank; axis++) {
        out->map.affine.offset += origin[axis] * out->map.affine.strides[axis];
        if (fuser->graph->nodes[product].shape[axis] == 1)
            wk_set_stride(&out->map.affine, axis, wk_fixed(0));
    }
    return WK_OK;
}

wk_status wk_build_product(wk_fuser *fuser, int group, wk_stage *stage) {
    const int node = fuser->groups[group].stores->node;
    const wk_node *const at = &fuser->graph->nodes[node];
    wk_operand *operands;
    WK_NEW(fuser->arena, operands, 3);
    wk_affine *const x = &operands[0].map.affine, *const w = &operands[1].map.affine,
                     *const y = &operands[2].map.affine;
    WK_TRY(find_input(fuser, node, 0, &operands[0]));
    WK_TRY(find_input(fuser, node, 1, &operands[1]));
    WK_TRY(find_output(fuser, node, &operands[2]));
    const wk_affine given_x = *x, given_w = *w, given_y = *y;

    *stage = (wk_stage){WK_STAGE_PRODUCT, {fuser->graph->rank}, {2, 1, 0, operands, operands + 2}};
    wk_axes *const axes = &stage->axes;
    for (int axis = 0; axis < axes->rank; axis++)
        wk_set_length(axes, axis, axis == at->axis ? wk_fixed(1) : wk_node_length(at, axis));
    wk_set_stride(x, at->axis, wk_fixed(0));
    wk_set_stride(y, at->axis, wk_fixed(0));
    wk_simplify_axes(axes, (wk_affine *const[]){y, x}, 2, WK_ORDER_BY_MEMORY);

    axes->rank += 2;
    const int filter = wk_filter_axis(stage), channel = wk_channel_axis(stage);
    axes->reduced = 1u << channel;
    wk_set_length(axes, filter, wk_node_length(at, at->axis));
    wk_set_length(axes, channel, wk_node_length(&fuser->graph->nodes[at->args[0]], at->axis));
    *w = (wk_affine){0};
    wk_set_stride(x, channel, wk_stride(&given_x, at->axis));
    wk_set_stride(w, filter, wk_stride(&given_w, at->weight_axis));
    wk_set_stride(w, channel, wk_stride(&given_w, at->weight_axis + 1));
    wk_set_stride(y, filter, wk_stride(&given_y, at->axis));
    return WK_OK;
}
