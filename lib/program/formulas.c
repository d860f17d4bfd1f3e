/* The formulas of a resizable graph's lengths. A rule that makes a new length gives its formula. Every other
 * length is that of the node's arguments, which a run must keep equal where they meet. */
#include "program/checker.h"

wk_lengths wk_lengths_of(const int64_t *shape, const wk_formula *const *formulas) {
    wk_lengths lengths = {0};
    memcpy(lengths.shape, shape, sizeof lengths.shape);
    if (formulas)
        memcpy(lengths.formulas, formulas, sizeof lengths.formulas);
    return lengths;
}

wk_lengths wk_term_lengths(const wk_checker *checker, const wk_term *value) {
    return wk_lengths_of(wk_term_shape(checker, value),
                         value->kind == WK_TERM_NODE ? checker->nodes[value->node].formulas : NULL);
}

/* A length of 1 is broadcast, and one of 0 leaves no node, so neither can change. */
void wk_put_length(wk_lengths *lengths, int axis, wk_extent length) {
    if (length.value <= 1)
        length = wk_tie(length, wk_fixed(length.value), "as a length that was planned so cannot change");
    wk_require(length, WK_AT_MOST, wk_fixed(length.value), "as no length may pass its planned value");
    lengths->shape[axis] = length.value;
    lengths->formulas[axis] = length.formula;
}

wk_status wk_give_formulas(wk_checker *checker, int index) {
    wk_graph_tensor *const tensor = &checker->tensors[index];
    const wk_formula **lengths, **strides;
    WK_NEW(checker->arena, lengths, WK_MAX_RANK);
    WK_NEW(checker->arena, strides, WK_MAX_RANK);
    for (int axis = WK_MAX_RANK - tensor->given_rank, given = 0; axis < WK_MAX_RANK; axis++, given++) {
        if (tensor->shape[axis] > 1)
            lengths[axis] =
                wk_given(checker->formulas, WK_FORMULA_LENGTH, index, given, tensor->shape[axis]).formula;
        if (tensor->strides[axis] != 0 && tensor->strides[axis] != 1)
            strides[axis] =
                wk_given(checker->formulas, WK_FORMULA_STRIDE, index, given, tensor->strides[axis]).formula;
    }
    tensor->length_formulas = lengths;
    tensor->stride_formulas = strides;
    tensor->address = wk_given(checker->formulas, WK_FORMULA_ADDRESS, index, 0, 0);
    return WK_OK;
}

static wk_extent length_of(const wk_checker *checker, const wk_node *node, int arg, int axis) {
    return wk_node_length(&checker->nodes[node->args[arg]], axis);
}

/* The weights' axes are not those of the result. */
static wk_extent product_length(const wk_checker *checker, const wk_node *node, int axis) {
    if (axis != node->axis)
        return length_of(checker, node, 0, axis);
    wk_tie(length_of(checker, node, 0, axis), length_of(checker, node, 1, node->weight_axis + 1), NULL);
    return length_of(checker, node, 1, node->weight_axis);
}

static wk_extent inferred(const wk_checker *checker, const wk_node *node, int axis) {
    const bool is_own_axis = axis == node->axis;
    if (node->op == WK_OP_CONV1X1)
        return product_length(checker, node, axis);
    wk_extent met = wk_fixed(node->op != WK_OP_CONCAT || !is_own_axis);
    for (int i = node->op == WK_OP_TAKE && is_own_axis; i < node->arg_count; i++) {
        const wk_extent length = length_of(checker, node, i, axis);
        met = node->op == WK_OP_CONCAT && is_own_axis ? wk_plus(met, length)
              : met.value == 1                        ? length
              : met.value == length.value             ? wk_tie(met, length, NULL)
                                                      : met;
    }
    if (node->op == WK_OP_TAKE && is_own_axis)
        wk_require(length_of(checker, node, 0, axis), WK_AT_LEAST, wk_least(met, wk_fixed(1)),
                   "as take needs an element of it");
    if (node->axes >> axis & 1 && wk_operators[node->op].typing == WK_TYPING_POSITION && node->arg_count == 1)
        wk_require(met, WK_AT_LEAST, wk_fixed(1), "as argmax and argmin need an element of it");
    const bool selects = node->op == WK_OP_TOPK || node->op == WK_OP_ARGTOPK || node->op == WK_OP_KTH_LARGEST;
    if (selects && is_own_axis)
        wk_require(met, WK_AT_LEAST, wk_fixed(node->shape[axis]), "as so many of its elements are selected");
    if ((selects || node->op == WK_OP_SCATTER_SUM) && is_own_axis)
        return wk_fixed(node->shape[axis]);
    return met.value == node->shape[axis] ? met : wk_fixed(node->shape[axis]);
}

wk_lengths wk_infer_lengths(const wk_checker *checker, const wk_node *node) {
    wk_lengths lengths = wk_lengths_of(node->shape, node->formulas);
    for (int axis = 0; !node->formulas && axis < WK_MAX_RANK; axis++)
        lengths.formulas[axis] = inferred(checker, node, axis).formula;
    return lengths;
}

/* Each of these arrays has one owner, so none is settled twice. */
static void settle(const int64_t *shape, const wk_formula *const *formulas) {
    for (int axis = 0; axis < WK_MAX_RANK; axis++)
        ((const wk_formula **)formulas)[axis] = wk_settled((wk_extent){shape[axis], formulas[axis]}).formula;
}

void wk_settle_lengths(wk_checker *checker) {
    for (const wk_graph_tensor *at = checker->tensors; at < checker->tensors + checker->tensor_count; at++)
        settle(at->shape, at->length_formulas);
    for (const wk_node *node = checker->nodes; node < checker->nodes + checker->node_count; node++) {
        settle(node->shape, node->formulas);
        for (int axis = 0; node->view && axis < WK_MAX_RANK; axis++)
            ((wk_view *)node->view)->first[axis] = wk_settled(node->view->first[axis]);
    }
}
