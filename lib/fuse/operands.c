/* The operands of the nodes that a body reads rather than computes. */
#include "fuse/builder.h"

wk_status wk_memory_operand(wk_body_builder *builder, const wk_frame *in, int buffer, wk_operand *out) {
    wk_fuser *const fuser = builder->fuser;
    *out = (wk_operand){WK_OPERAND_MEMORY,
                        fuser->pipeline->buffers[buffer].dtype,
                        buffer,
                        {.guard_count = in->guard_count, .guards = in->guards},
                        in->fill};
    for (int axis = 0; axis < fuser->graph->rank; axis++)
        WK_TRY(wk_map_add(fuser->arena, builder->axes, &out->map, in->at[axis],
                          wk_stride(&fuser->places[buffer], axis)));
    return WK_OK;
}

static bool is_in_temporary(const wk_body_builder *builder, int node) {
    return wk_is_boundary(builder->fuser, node) && builder->fuser->facts[node].group != builder->group;
}

bool wk_is_operand(const wk_body_builder *builder, int node) {
    const wk_node *const nodes = builder->fuser->graph->nodes;
    int below = node;
    while (!is_in_temporary(builder, below) && wk_op_moves_one(nodes[below].op))
        below = nodes[below].args[0];
    if (is_in_temporary(builder, below))
        return !wk_is_split_total(builder->fuser, below);
    /* A counter holds only integers. */
    return nodes[below].op == WK_OP_CONSTANT ? !wk_dtypes[nodes[below].type].is_float
                                             : !nodes[below].arg_count;
}

wk_status wk_operand_of(wk_body_builder *builder, const wk_frame *in, int node, wk_operand *out) {
    const wk_node *const at = &builder->fuser->graph->nodes[node];
    if (is_in_temporary(builder, node)) {
        int buffer;
        WK_TRY(wk_temporary_for(builder->fuser, node, &buffer));
        return wk_memory_operand(builder, in, buffer, out);
    }
    switch (at->op) {
    case WK_OP_LOAD: return wk_memory_operand(builder, in, at->tensor, out);
    case WK_OP_HOST: *out = (wk_operand){WK_OPERAND_SCALAR, at->stored, at->tensor}; return WK_OK;
    case WK_OP_CONSTANT:
        *out = (wk_operand){WK_OPERAND_COUNTER, at->type, -1, {{at->constant.integer}}};
        return WK_OK;
    case WK_OP_INDEX:
        *out = (wk_operand){WK_OPERAND_COUNTER, at->type, -1, *wk_coordinate(in, at, at->axis)};
        return WK_OK;
    default: {
        wk_frame below;
        WK_TRY(wk_frame_below(builder, in, at, &below));
        return wk_operand_of(builder, &below, at->args[0], out);
    }
    }
}
