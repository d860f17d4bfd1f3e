/* Where the operands of a body lie. Concat and take are no operations in a stage: they change the frame in
 * which the operands below them are read. */
#include <string.h>

#include "fuse/builder.h"

wk_frame wk_root_frame(wk_body_builder *builder, const int64_t *origin) {
    if (origin || !builder->visit)
        builder->visit = ++builder->fuser->visits;
    wk_frame root = {builder->visit, .window_axis = -1};
    if (origin)
        memcpy(root.shift, origin, (size_t)builder->fuser->graph->rank * sizeof *origin);
    return root;
}

wk_frame wk_subframe(wk_body_builder *builder, const wk_frame *in) {
    wk_frame sub = *in;
    sub.visit = ++builder->fuser->visits;
    return sub;
}

/* A function of a node's coordinates, as one of the stage's. */
static wk_affine moved(const wk_body_builder *builder, const wk_frame *in, wk_affine place) {
    for (int axis = 0; axis < builder->fuser->graph->rank; axis++) {
        place.offset += in->shift[axis] * place.strides[axis];
        place.strides[axis] *= builder->lengths[axis] != 1;
    }
    return place;
}

wk_status wk_memory_operand(wk_body_builder *builder, const wk_frame *in, int buffer, wk_operand *out) {
    wk_fuser *const fuser = builder->fuser;
    wk_affine place = fuser->places[buffer];
    *out = (wk_operand){WK_OPERAND_MEMORY, fuser->pipeline->buffers[buffer].dtype, buffer};
    if (in->indices) {
        out->indexed_axis = in->taken_axis;
        out->indexed_length = in->taken_length;
        out->indexed_stride = place.strides[in->taken_axis];
        place.strides[in->taken_axis] = 0;
        if (!(out->indices = wk_arena_copy(fuser->arena, in->indices, 1, sizeof *in->indices)))
            return wk_out_of_memory();
    }
    out->map.affine = moved(builder, in, place);
    if (in->window_axis >= 0) {
        WK_NEW(fuser->arena, out->window, 1);
        out->window->offset = -in->window_begin;
        out->window->strides[in->window_axis] = 1;
        out->window_width = in->window_end - in->window_begin;
    }
    return WK_OK;
}

wk_status wk_operand_of(wk_body_builder *builder, const wk_frame *in, int node, wk_operand *out) {
    const wk_node *const at = &builder->fuser->graph->nodes[node];
    int buffer = at->tensor;
    if (wk_is_boundary(builder->fuser, node) && builder->fuser->facts[node].group != builder->group) {
        WK_TRY(wk_temporary_for(builder->fuser, node, &buffer));
    } else if (at->op == WK_OP_HOST) {
        *out = (wk_operand){WK_OPERAND_SCALAR, at->stored, at->tensor};
        return WK_OK;
    } else if (at->op != WK_OP_LOAD) {
        wk_affine counts = {at->op == WK_OP_CONSTANT ? at->constant.integer : 0};
        if (at->op == WK_OP_INDEX)
            counts.strides[at->axis] = at->shape[at->axis] != 1;
        *out = (wk_operand){WK_OPERAND_COUNTER, at->type, -1, {moved(builder, in, counts)}};
        return WK_OK;
    }
    wk_frame read = *in;
    if (read.indices && !builder->fuser->places[buffer].strides[read.taken_axis])
        read.indices = NULL;
    return wk_memory_operand(builder, &read, buffer, out);
}

wk_status wk_indexed_frame(wk_body_builder *builder, const wk_frame *in, const wk_node *at, int64_t length,
                           wk_operand *indices, wk_frame *out) {
    wk_frame unwindowed = *in;
    unwindowed.window_axis = -1;
    WK_TRY(wk_operand_of(builder, &unwindowed, at->args[1], indices));
    *out = wk_subframe(builder, in);
    out->indices = indices;
    out->taken_axis = at->axis;
    out->taken_length = length;
    return WK_OK;
}
