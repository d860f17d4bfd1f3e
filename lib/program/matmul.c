/* a @ b, as a sum over a product of views:
 *
 *   a  (..., M, K, 1)
 *   b  (..., 1, K, N)      summed over K, which is then dropped: (..., M, N)
 *
 * A vector stands for a matrix of one row on the left, or of one column on the right, and the result lacks
 * that axis. */
#include <inttypes.h>

#include "program/views.h"

enum { ROWS = WK_MAX_RANK - 2, COLUMNS = WK_MAX_RANK - 1 };

static wk_status check_shapes(const wk_checker *checker, wk_span text, const wk_term *a, const wk_term *b) {
    const int64_t *const left = wk_term_shape(checker, a), *const right = wk_term_shape(checker, b);
    if (!a->rank || !b->rank)
        return wk_refuse(
            checker, text, "'%.*s' takes no scalar, but has the shapes %s and %s; to scale, write *",
            WK_QUOTE(text), wk_term_shape_text(checker, a).text, wk_term_shape_text(checker, b).text);
    const int64_t inner = right[b->rank > 1 ? ROWS : COLUMNS];
    if (left[COLUMNS] != inner)
        return wk_refuse(checker, text,
                         "the inner lengths of '%.*s' differ: %" PRId64 " in %s, and %" PRId64 " in %s",
                         WK_QUOTE(text), left[COLUMNS], wk_term_shape_text(checker, a).text, inner,
                         wk_term_shape_text(checker, b).text);
    for (int axis = 0; axis < ROWS; axis++)
        if (left[axis] != right[axis] && left[axis] != 1 && right[axis] != 1)
            return wk_refuse(
                checker, text, "the batch axes of the shapes %s and %s of '%.*s' do not broadcast",
                wk_term_shape_text(checker, a).text, wk_term_shape_text(checker, b).text, WK_QUOTE(text));
    return WK_OK;
}

/* The terms of the sums, of shape (..., M, K, N). */
static wk_status multiply(wk_checker *checker, wk_span text, wk_term a, wk_term b, wk_term *out) {
    if (a.rank == 1)
        WK_TRY(wk_term_insert_axes(checker, a, 1, 1, text, &a));
    if (b.rank == 1)
        WK_TRY(wk_term_insert_axes(checker, b, 1, 0, text, &b));
    wk_term factors[2];
    WK_TRY(wk_term_insert_axes(checker, a, 1, 0, text, &factors[0]));
    WK_TRY(wk_term_insert_axes(checker, b, 1, 2, text, &factors[1]));
    const wk_dtype type = wk_common_type(checker, WK_OP_MATMUL, factors, 2);
    for (int i = 0; i < 2; i++)
        WK_TRY(wk_term_as(checker, &factors[i], type, &factors[i].node));
    return wk_apply(checker, WK_OP_MULTIPLY, text, factors, out);
}

/* From the axes of the result to those of the terms. */
static wk_status spread_length(wk_checker *checker, wk_span text, const wk_term *a, const wk_term *b,
                               wk_term *length) {
    WK_TRY(wk_names_resolve(checker, length));
    if (!length->rank)
        return WK_OK;
    if (b->rank == 1)
        WK_TRY(wk_term_insert_axes(checker, *length, 1, 0, text, length));
    return wk_term_insert_axes(checker, *length, 1 + (a->rank == 1), 1, text, length);
}

wk_status wk_apply_matmul(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    const wk_term *const a = &args[0], *const b = &args[1];
    WK_TRY(wk_names_resolve(checker, &args[0]));
    WK_TRY(wk_names_resolve(checker, &args[1]));
    WK_TRY(check_shapes(checker, text, a, b));
    wk_term summed[WK_MAX_PARAMETERS] = {[1] = wk_integer_term(-2, text), args[2]};
    if (args[2].kind != WK_TERM_ABSENT)
        WK_TRY(spread_length(checker, text, a, b, &summed[2]));
    WK_TRY(multiply(checker, text, *a, *b, &summed[0]));
    WK_TRY(wk_apply(checker, WK_OP_SUM, text, summed, out));
    checker->nodes[out->node].is_matmul = true;
    WK_TRY(wk_term_drop_axis(checker, *out, 1, text, out));
    if (a->rank == 1)
        WK_TRY(wk_term_drop_axis(checker, *out, 1, text, out));
    return b->rank == 1 ? wk_term_drop_axis(checker, *out, 0, text, out) : WK_OK;
}
