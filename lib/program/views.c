/* Makes the nodes of views and reshapes: composes them, and leaves out those that change nothing. */
#include "program/views.h"

void wk_draft_add(wk_view_draft *draft, wk_extent length, int source, int64_t step) {
    const int axis = draft->rank++;
    if (axis >= WK_MAX_RANK)
        return;
    draft->axes[axis].length = length;
    draft->axes[axis].source = source;
    /* A step that is taken stays inside x, so no product of steps overflows. */
    draft->axes[axis].step = length.value > 1 ? step : 0;
}

void wk_draft_keep(wk_view_draft *draft, const wk_lengths *of, int from, int to) {
    for (int axis = from; axis < to; axis++)
        wk_draft_add(draft, wk_length_at(of, axis), axis, 1);
}

wk_status wk_check_rank(const wk_checker *checker, int rank, wk_span text) {
    if (rank > WK_MAX_RANK)
        return wk_refuse(checker, text, "'%.*s' needs rank %d, which is past the limit of %d", WK_QUOTE(text),
                         rank, WK_MAX_RANK);
    return WK_OK;
}

wk_status wk_term_moved(wk_checker *checker, wk_term x, wk_node node, int rank, wk_span text, wk_term *out) {
    const wk_node *const source = &checker->nodes[node.args[0]];
    if (wk_shape_elements(node.shape) == 0)
        node = (wk_node){WK_OP_CONSTANT, node.type, .shape = node.shape, .formulas = node.formulas};
    else if (source->op == WK_OP_CONSTANT)
        node = (wk_node){WK_OP_CONSTANT, node.type, .shape = node.shape, .formulas = node.formulas,
                         .constant = source->constant};
    WK_TRY(wk_node_term(checker, node, rank, text, out));
    out->bits = x.bits;
    return WK_OK;
}

/* The node itself, which the program now sees at another rank. */
static wk_status unmoved(wk_checker *checker, wk_term x, int node, int rank, wk_span text, wk_term *out) {
    checker->rank = (int)wk_max(checker->rank, rank);
    *out = (wk_term){WK_TERM_NODE, rank, text, .node = node, .bits = x.bits};
    return WK_OK;
}

static wk_view composed(const wk_view *outer, const wk_view *inner) {
    wk_view view = *inner;
    for (int axis = 0; axis < WK_MAX_RANK; axis++) {
        wk_extent *const first = &view.first[inner->source[axis]];
        *first = wk_plus(*first, wk_scaled(outer->first[axis], inner->step[axis]));
        view.step[axis] = outer->step[axis] * inner->step[outer->source[axis]];
        view.source[axis] = inner->source[outer->source[axis]];
    }
    return view;
}

/* The view that only moves axes of length 1, if there is one between these shapes. */
static bool moves_unit_axes(const int64_t *from, const int64_t *to, wk_view *view) {
    *view = (wk_view){0};
    int source = wk_next_long_axis(from, 0);
    for (int axis = 0; axis < WK_MAX_RANK; axis++) {
        view->source[axis] = axis;
        if (to[axis] == 1)
            continue;
        if (source == WK_MAX_RANK || from[source] != to[axis])
            return false;
        view->source[axis] = source;
        view->step[axis] = 1;
        source = wk_next_long_axis(from, source + 1);
    }
    return source == WK_MAX_RANK;
}

static bool keeps_order(const wk_view *view, const wk_node *from, const wk_node *to) {
    wk_view plain;
    bool keeps = moves_unit_axes(from->shape, to->shape, &plain) && wk_same_view(view, &plain);
    for (int axis = 0; keeps && axis < WK_MAX_RANK; axis++)
        keeps = !plain.step[axis] ||
                wk_are_tied(wk_node_length(to, axis), wk_node_length(from, plain.source[axis]));
    return keeps;
}

static wk_status view_of(wk_checker *checker, wk_term x, int source, wk_view view, const wk_lengths *lengths,
                         int rank, wk_span text, wk_term *out) {
    const int64_t *const shape = lengths->shape;
    if (checker->nodes[source].op == WK_OP_VIEW && wk_shape_elements(shape) > 0) {
        view = composed(&view, checker->nodes[source].view);
        source = checker->nodes[source].args[0];
    }
    for (int axis = 0; axis < WK_MAX_RANK; axis++)
        view.source[axis] = view.step[axis] ? view.source[axis] : axis;
    const wk_node *const viewed = &checker->nodes[source];
    if (wk_same_shape(viewed->shape, shape) && keeps_order(&view, viewed, &(wk_node){WK_SHAPED(*lengths)}))
        return unmoved(checker, x, source, rank, text, out);
    const wk_node node = {WK_OP_VIEW,      viewed->type,        .arg_count = 1,
                          .args = &source, WK_SHAPED(*lengths), .view = &view};
    return wk_term_moved(checker, x, node, rank, text, out);
}

wk_status wk_term_view(wk_checker *checker, wk_term x, const wk_view_draft *draft, wk_span text,
                       wk_term *out) {
    WK_TRY(wk_check_rank(checker, draft->rank, text));
    wk_view view = {0};
    wk_lengths lengths = wk_lengths_of(wk_scalar_shape, NULL);
    memcpy(view.first, draft->first, sizeof view.first);
    for (int i = 0, axis = WK_MAX_RANK - draft->rank; i < draft->rank; i++, axis++) {
        wk_put_length(&lengths, axis, draft->axes[i].length);
        view.step[axis] = draft->axes[i].step;
        view.source[axis] = draft->axes[i].source;
    }
    int source;
    WK_TRY(wk_term_as(checker, &x, wk_term_type(checker, &x), &source));
    return view_of(checker, x, source, view, &lengths, draft->rank, text, out);
}

wk_status wk_term_insert_axes(wk_checker *checker, wk_term x, int count, int after, wk_span text,
                              wk_term *out) {
    const wk_lengths shape = wk_term_lengths(checker, &x);
    wk_view_draft draft = {0};
    wk_draft_keep(&draft, &shape, WK_MAX_RANK - x.rank, WK_MAX_RANK - after);
    for (int i = 0; i < count; i++)
        wk_draft_add(&draft, wk_fixed(1), 0, 0);
    wk_draft_keep(&draft, &shape, WK_MAX_RANK - after, WK_MAX_RANK);
    return wk_term_view(checker, x, &draft, text, out);
}

wk_status wk_term_drop_axis(wk_checker *checker, wk_term x, int after, wk_span text, wk_term *out) {
    const wk_lengths shape = wk_term_lengths(checker, &x);
    wk_view_draft draft = {0};
    wk_draft_keep(&draft, &shape, WK_MAX_RANK - x.rank, WK_MAX_RANK - after - 1);
    wk_draft_keep(&draft, &shape, WK_MAX_RANK - after, WK_MAX_RANK);
    return wk_term_view(checker, x, &draft, text, out);
}

/* Whether the node has all its argument's elements, in the same row-major order. */
static bool only_reshapes(const wk_checker *checker, const wk_node *node) {
    return node->op == WK_OP_RESHAPE ||
           (node->op == WK_OP_VIEW && keeps_order(node->view, &checker->nodes[node->args[0]], node));
}

wk_status wk_term_reshape(wk_checker *checker, wk_term x, const wk_lengths *to, int rank, wk_span text,
                          wk_term *out) {
    int source;
    WK_TRY(wk_term_as(checker, &x, wk_term_type(checker, &x), &source));
    while (only_reshapes(checker, &checker->nodes[source]))
        source = checker->nodes[source].args[0];
    wk_view view;
    if (moves_unit_axes(checker->nodes[source].shape, to->shape, &view) &&
        keeps_order(&view, &checker->nodes[source], &(wk_node){WK_SHAPED(*to)}))
        return view_of(checker, x, source, view, to, rank, text, out);
    const wk_node node = {WK_OP_RESHAPE, checker->nodes[source].type, .arg_count = 1, .args = &source,
                          WK_SHAPED(*to)};
    return wk_term_moved(checker, x, node, rank, text, out);
}
