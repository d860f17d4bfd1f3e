/* The operands of the nodes that a body reads rather than computes. */
#include "fuse/builder.h"

/* Under guards, coordinates range over a pad or a concat, which may reach much further than any tensor. */
static wk_status check_reach(const wk_body_builder *builder, const wk_frame *in, int buffer) {
    const wk_fuser *const fuser = builder->fuser;
    int64_t reach = 0;
    for (int axis = 0; in->guard_count && axis < fuser->graph->rank; axis++) {
        const wk_range range = wk_map_range(builder->axes, in->at[axis]);
        const int64_t stride = wk_abs(fuser->places[buffer].strides[axis]);
        reach = wk_saturating_add(reach, wk_saturating_mul(wk_max(-range.low, range.high), stride));
    }
    if (wk_saturating_mul(reach, wk_dtypes[fuser->pipeline->buffers[buffer].dtype].size) < INT64_MAX)
        return WK_OK;
    return wk_fail(
        WK_ERROR_UNSUPPORTED,
        "at the strides of a piece, a pad or a concat spans 2^63 bytes or more, which is past the limit");
}

wk_status wk_memory_operand(wk_body_builder *builder, const wk_frame *in, int buffer, wk_operand *out) {
    wk_fuser *const fuser = builder->fuser;
    WK_TRY(check_reach(builder, in, buffer));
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
