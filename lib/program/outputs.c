/* How an output's shape meets its value's. */
#include "base/numbers.h"
#include "program/checker.h"
#include "program/tensors.h"

/* Where the shapes are equal but for axes of length 1, the tensor's axis that each of the value's is, or -1.
 */
static bool line_up(const int64_t *own, const int64_t *shape, int *sources) {
    int from = wk_next_long_axis(own, 0);
    for (int to = 0; to < WK_MAX_RANK; to++) {
        sources[to] = shape[to] == 1 ? -1 : from;
        if (shape[to] == 1)
            continue;
        if (from == WK_MAX_RANK || own[from] != shape[to])
            return false;
        from = wk_next_long_axis(own, from + 1);
    }
    return from == WK_MAX_RANK;
}

/* Moves the tensor's axes to where its value has them, and gives it that value's lengths. */
static wk_status meet_value(wk_checker *checker, wk_graph_tensor *tensor, const wk_lengths *value,
                            const int *sources, int free_axis) {
    struct {
        wk_lengths lengths, strides;
    } * moved;
    WK_NEW(checker->arena, moved, 1);
    for (int axis = 0; axis < WK_MAX_RANK; axis++) {
        const int source = sources ? sources[axis] : axis;
        const wk_extent own = source < 0 ? wk_fixed(1) : wk_tensor_length(tensor, source),
                        stride = source < 0 ? wk_fixed(0) : wk_tensor_stride(tensor, source);
        const bool meets = axis != free_axis && value->shape[axis] != 1;
        wk_put_length(&moved->lengths, axis, meets ? wk_length_at(value, axis) : own);
        wk_require(own, WK_EQUAL, wk_length_at(&moved->lengths, axis), NULL);
        moved->strides.shape[axis] = stride.value;
        moved->strides.formulas[axis] = stride.formula;
    }
    tensor->shape = moved->lengths.shape;
    tensor->strides = moved->strides.shape;
    tensor->length_formulas = moved->lengths.formulas;
    tensor->stride_formulas = moved->strides.formulas;
    return WK_OK;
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
    wk_lengths lengths = wk_lengths_of(tensor->shape, tensor->length_formulas);
    wk_put_length(&lengths, put.axis, wk_node_length(&put, put.axis));
    put.shape = lengths.shape;
    put.formulas = lengths.formulas;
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

    const wk_lengths lengths = wk_term_lengths(checker, value);
    const bool is_put = wk_term_is_put(checker, value);
    const int free_axis = is_put ? checker->nodes[value->node].axis : -1;
    int sources[WK_MAX_RANK];
    if (!is_put && line_up(tensor->shape, lengths.shape, sources)) {
        WK_TRY(meet_value(checker, tensor, &lengths, sources, free_axis));
    } else if (broadcasts_to(lengths.shape, tensor->shape, free_axis)) {
        WK_TRY(meet_value(checker, tensor, &lengths, NULL, free_axis));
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

static bool is_packed_as(const wk_graph_tensor *tensor, const int64_t *shape) {
    int64_t step = 1;
    for (int axis = WK_MAX_RANK - 1; axis >= 0; step *= shape[axis--])
        if (tensor->shape[axis] != shape[axis] || (shape[axis] != 1 && tensor->strides[axis] != step))
            return false;
    return true;
}

wk_status wk_outputs_take_reshapes(wk_checker *checker) {
    for (wk_graph_tensor *tensor = checker->tensors; tensor < checker->tensors + checker->tensor_count;
         tensor++) {
        const wk_node *const value = tensor->value < 0 ? NULL : &checker->nodes[tensor->value];
        if (!value || value->op != WK_OP_RESHAPE || !is_packed_as(tensor, value->shape))
            continue;
        int64_t *strides, step = 1;
        WK_NEW(checker->arena, strides, WK_MAX_RANK);
        tensor->value = value->args[0];
        tensor->shape = checker->nodes[tensor->value].shape;
        tensor->strides = strides;
        for (int axis = WK_MAX_RANK - 1; axis >= 0; step *= tensor->shape[axis--])
            strides[axis] = tensor->shape[axis] == 1 ? 0 : step;
    }
    return WK_OK;
}
