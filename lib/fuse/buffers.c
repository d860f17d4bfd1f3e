/* The memory that stages read and write: the caller's tensors, and temporaries. */
#include "fuse/fuser.h"

static wk_status add_buffer(wk_fuser *fuser, wk_dtype dtype, int alignment, const int64_t *shape,
                            const wk_affine *place) {
    wk_buffer buffer = {dtype, alignment, 0, 1};
    bool empty = false;
    for (int axis = 0; axis < fuser->graph->rank; axis++)
        empty |= shape[axis] == 0;
    for (int axis = 0; !empty && axis < fuser->graph->rank; axis++) {
        const int64_t reach = (shape[axis] - 1) * place->strides[axis];
        *(reach < 0 ? &buffer.low : &buffer.high) += reach;
    }
    buffer.high *= !empty;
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
        WK_TRY(add_buffer(fuser, graph->tensors[i].dtype, bindings[i].alignment, graph->tensors[i].shape,
                          &place));
    }
    fuser->pipeline->tensor_count = graph->tensor_count;
    return WK_OK;
}

/* Packed, in the order of the node's source, so that neither its writer nor its readers transpose. */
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
        WK_TRY(
            add_buffer(fuser, facts->exact_type, WK_VECTOR_BYTES, fuser->graph->nodes[node].shape, &place));
    }
    *buffer = facts->buffer;
    return WK_OK;
}
