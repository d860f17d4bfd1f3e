/* How an output's shape meets its value's. */
#include "base/numbers.h"
#include "program/checker.h"
#include "program/tensors.h"

/* Where the shapes are equal but for axes of length 1, the strides that give the tensor the value's shape. */
static bool line_up(const wk_graph_tensor *tensor, const int64_t *shape, int64_t *strides) {
    int from = wk_next_long_axis(tensor->shape, 0), to = wk_next_long_axis(shape, 0);
    while (from < WK_MAX_RANK && to < WK_MAX_RANK && tensor->shape[from] == shape[to]) {
        strides[to] = tensor->strides[from];
        from = wk_next_long_axis(tensor->shape, from + 1);
        to = wk_next_long_axis(shape, to + 1);
    }
    return from == WK_MAX_RANK && to == WK_MAX_RANK;
}

static bool broadcasts_to(const int64_t *from, const int64_t *to, int free_axis) {
    for (int axis = 0; axis < WK_MAX_RANK; axis++)
        if (axis != free_axis && from[axis] != 1 && from[axis] != to[axis])
            return false;
    return true;
}

/* A put takes its output's lengths off its axis. */
static wk_status bind_put(wk_checker *checker, int index, wk_term *value) {
    wk_graph_tensor *const tensor = &checker->tensors[index];
    wk_node put = checker->nodes[value->node];
    int64_t shape[WK_MAX_RANK];
    memcpy(shape, tensor->shape, sizeof shape);
    shape[put.axis] = put.shape[put.axis];
    put.shape = shape;
    put.tensor = index;
    const int rank = (int)wk_max(value->rank, checker->given[index].rank);
    WK_TRY(wk_node_term(checker, put, rank, value->text, value));
    tensor->value = value->node;
    return WK_OK;
}

wk_status wk_output_bind(wk_checker *checker, int index, wk_span name, wk_term *value) {
    const wk_tensor *const given = &checker->given[index];
    wk_graph_tensor *const tensor = &checker->tensors[index];
    WK_TRY(wk_tensor_check_distinct(given));

    const int64_t *const shape = wk_term_shape(checker, value);
    const bool is_put = wk_term_is_put(checker, value);
    int64_t strides[WK_MAX_RANK] = {0};
    if (!is_put && line_up(tensor, shape, strides)) {
        tensor->shape = shape;
        if (!(tensor->strides = wk_arena_copy(checker->arena, strides, WK_MAX_RANK, sizeof *strides)))
            return wk_out_of_memory();
    } else if (broadcasts_to(shape, tensor->shape, is_put ? checker->nodes[value->node].axis : -1)) {
        checker->rank = (int)wk_max(checker->rank, given->rank);
    } else {
        return wk_refuse(checker, name,
                         "output '%.*s' has shape %s, which does not fit its value of shape %s",
                         WK_QUOTE(name), wk_format_shape(given->shape, given->rank).text,
                         wk_term_shape_text(checker, value).text);
    }
    if (is_put)
        return bind_put(checker, index, value);
    return wk_term_for_store(checker, value, tensor->dtype, &tensor->value);
}
