/* The operators that read no element, only a shape: size, index and arange. */
#include "program/checker.h"

/* A tensor is not read, so it may even be the output that is being assigned. */
static wk_status shape_of(wk_checker *checker, wk_term *x, const int64_t **shape, int *rank) {
    wk_symbol *const symbol = wk_names_unassigned_tensor(checker, x);
    if (symbol)
        symbol->is_named = true;
    else
        WK_TRY(wk_names_resolve(checker, x));
    *rank = symbol ? checker->given[symbol->tensor].rank : x->rank;
    *shape = symbol ? checker->tensors[symbol->tensor].shape : wk_term_shape(checker, x);
    checker->rank = (int)wk_max(checker->rank, *rank);
    return WK_OK;
}

static wk_status positions(wk_checker *checker, const int64_t *shape, int rank, int axis, wk_span text,
                           wk_term *out) {
    const wk_node node = {WK_OP_INDEX, shape[axis] - 1 > INT32_MAX ? WK_I64 : WK_I32, .shape = shape,
                          .axis = axis};
    return wk_node_term(checker, node, rank, text, out);
}

wk_status wk_apply_size(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    const int64_t *shape;
    int rank;
    uint32_t axes;
    WK_TRY(shape_of(checker, &args[0], &shape, &rank));
    WK_TRY(wk_term_axes(checker, &args[1], rank, &axes));
    int64_t size = 1;
    for (int axis = 0; axis < WK_MAX_RANK; axis++)
        size *= axes >> axis & 1 ? shape[axis] : 1;
    *out = wk_integer_term(size, text);
    return WK_OK;
}

wk_status wk_apply_index(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    const int64_t *shape;
    int rank, axis;
    WK_TRY(shape_of(checker, &args[0], &shape, &rank));
    WK_TRY(wk_term_single_axis(checker, WK_OP_INDEX, text, &args[1], rank, &axis));
    return positions(checker, shape, rank, axis, text, out);
}

wk_status wk_apply_arange(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    int64_t shape[WK_MAX_RANK];
    memcpy(shape, wk_scalar_shape, sizeof shape);
    WK_TRY(wk_term_at_least(checker, &args[0], "arange's length", 0, &shape[WK_MAX_RANK - 1]));
    return positions(checker, shape, 1, WK_MAX_RANK - 1, text, out);
}
