/* The operators that read no element, only a shape: size, index and arange. */
#include "program/views.h"

/* A tensor is not read, so it may even be the output that is being assigned. */
static wk_status shape_of(wk_checker *checker, wk_term *x, wk_lengths *shape, int *rank) {
    wk_symbol *const symbol = wk_names_unassigned_tensor(checker, x);
    if (symbol)
        symbol->is_named = true;
    else
        WK_TRY(wk_names_resolve(checker, x));
    const wk_graph_tensor *const tensor = symbol ? &checker->tensors[symbol->tensor] : NULL;
    *rank = symbol ? checker->given[symbol->tensor].rank : x->rank;
    *shape = tensor ? wk_lengths_of(tensor->shape, tensor->length_formulas) : wk_term_lengths(checker, x);
    checker->rank = (int)wk_max(checker->rank, *rank);
    return WK_OK;
}

static wk_status positions(wk_checker *checker, const wk_lengths *shape, int rank, int axis, wk_span text,
                           wk_term *out) {
    const wk_node node = {WK_OP_INDEX, shape->shape[axis] - 1 > INT32_MAX ? WK_I64 : WK_I32,
                          WK_SHAPED(*shape), .axis = axis};
    return wk_node_term(checker, node, rank, text, out);
}

/* It is the position just past the end of an axis that long. */
wk_status wk_length_term(wk_checker *checker, wk_extent length, wk_span text, wk_term *out) {
    *out = wk_integer_term(length.value, text);
    if (wk_is_fixed(length))
        return WK_OK;
    wk_lengths axis = wk_lengths_of(wk_scalar_shape, NULL);
    wk_put_length(&axis, WK_MAX_RANK - 1, wk_shifted(length, 1));
    WK_TRY(positions(checker, &axis, 1, WK_MAX_RANK - 1, text, out));
    return wk_term_view(checker, *out, &(wk_view_draft){.first[WK_MAX_RANK - 1] = length}, text, out);
}

wk_status wk_apply_size(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    wk_lengths shape;
    int rank;
    uint32_t axes;
    WK_TRY(shape_of(checker, &args[0], &shape, &rank));
    WK_TRY(wk_term_axes(checker, &args[1], rank, &axes));
    int64_t size = 1;
    for (int axis = 0; axis < WK_MAX_RANK; axis++)
        if (axes >> axis & 1)
            size *= wk_tie(wk_length_at(&shape, axis), wk_fixed(shape.shape[axis]),
                           "as size() made it a constant")
                        .value;
    *out = wk_integer_term(size, text);
    return WK_OK;
}

wk_status wk_apply_index(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    wk_lengths shape;
    int rank, axis;
    WK_TRY(shape_of(checker, &args[0], &shape, &rank));
    WK_TRY(wk_term_single_axis(checker, WK_OP_INDEX, text, &args[1], rank, &axis));
    return positions(checker, &shape, rank, axis, text, out);
}

wk_status wk_apply_arange(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    wk_lengths shape = wk_lengths_of(wk_scalar_shape, NULL);
    WK_TRY(wk_term_at_least(checker, &args[0], "arange's length", 0, &shape.shape[WK_MAX_RANK - 1]));
    return positions(checker, &shape, 1, WK_MAX_RANK - 1, text, out);
}
