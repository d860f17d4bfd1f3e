/* The memory that stages read and write: the caller's tensors, and temporaries. */
#include "fuse/fuser.h"

/* A run in which it is empty reads none of it, whatever its ends then come to. */
static wk_status add_buffer(wk_fuser *fuser, wk_buffer buffer, wk_shape shape, const wk_affine *place) {
    bool empty = false;
    for (int axis = 0; axis < fuser->graph->rank; axis++)
        empty |= shape.lengths[axis] == 0;
    buffer.high = wk_fixed(!empty);
    for (int axis = 0; !empty && axis < fuser->graph->rank; axis++) {
        wk_extent *const end = place->strides[axis] < 0 ? &buffer.low : &buffer.high;
        *end = wk_plus(*end, wk_times(wk_shifted(wk_shape_length(shape, axis), -1), wk_stride(place, axis)));
    }
    int count = fuser->pipeline->buffer_count;
    WK_APPEND(fuser->arena, fuser->places, count, *place);
    WK_APPEND(fuser->arena, fuser->pipeline->buffers, fuser->pipeline->buffer_count, buffer);
    return WK_OK;
}

static wk_affine place_of_tensor(const wk_graph *graph, int tensor) {
    wk_affine place = {0};
    for (int axis = 0; axis < graph->rank; axis++)
        wk_set_stride(&place, axis, wk_tensor_stride(&graph->tensors[tensor], axis));
    return place;
}

wk_status wk_list_tensors(wk_fuser *fuser, const wk_binding *bindings) {
    const wk_graph *const graph = fuser->graph;
    for (int i = 0; i < graph->tensor_count; i++) {
        const wk_affine place = place_of_tensor(graph, i);
        const wk_graph_tensor *const tensor = &graph->tensors[i];
        WK_TRY(add_buffer(fuser, (wk_buffer){tensor->dtype, bindings[i].alignment, tensor->address},
                          (wk_shape){tensor->shape, tensor->length_formulas}, &place));
        fuser->pipeline->buffers[i].is_input = tensor->value < 0;
    }
    fuser->pipeline->tensor_count = graph->tensor_count;
    return WK_OK;
}

/* Packed, in the order of the node's source, so that neither its writer nor its readers transpose. A resized
 * run keeps these strides. */
static wk_affine place_of_temporary(const wk_fuser *fuser, int node) {
    const wk_graph *const graph = fuser->graph;
    const int64_t *const shape = graph->nodes[node].shape;
    wk_affine like = {0};
    for (int axis = 0; fuser->facts[node].like && axis < graph->rank; axis++)
        like.strides[axis] = fuser->facts[node].like[axis];
    int by_stride[WK_MAX_AXES];
    wk_axes_by_stride(&(wk_axes){graph->rank}, &like, by_stride);

    wk_affine place = {0};
    int64_t step = 1;
    for (int slot = graph->rank - 1, next = 0; slot >= 0; slot--) {
        const int axis = like.strides[slot] ? by_stride[next++] : slot;
        place.strides[axis] = shape[axis] > 1 ? step : 0;
        step = wk_saturating_mul(step, shape[axis]);
    }
    return place;
}

wk_status wk_temporary_for(wk_fuser *fuser, int node, int *buffer) {
    wk_node_facts *const facts = &fuser->facts[node];
    if (!facts->buffer) {
        const wk_affine place = place_of_temporary(fuser, node);
        facts->buffer = fuser->pipeline->buffer_count;
        WK_TRY(add_buffer(fuser, (wk_buffer){facts->exact_type, WK_VECTOR_BYTES, .node = node},
                          (wk_shape){fuser->graph->nodes[node].shape}, &place));
    }
    *buffer = facts->buffer;
    return WK_OK;
}
