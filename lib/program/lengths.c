/* `length=`: only the first elements of each row count. */
#include "program/views.h"

static wk_status broadcast(wk_checker *checker, const wk_lengths *shape, int rank, wk_span text, wk_term *x) {
    const int64_t *const own = wk_term_shape(checker, x);
    wk_view_draft draft = {0};
    for (int axis = WK_MAX_RANK - rank; axis < WK_MAX_RANK; axis++)
        wk_draft_add(&draft, wk_length_at(shape, axis), axis, own[axis] != 1);
    return wk_term_view(checker, *x, &draft, text, x);
}

/* To the axis, and so to the type of its positions. */
static wk_status clamp(wk_checker *checker, wk_extent most, wk_span text, wk_term *length) {
    wk_term bounded[] = {*length, wk_integer_term(0, text), {0}};
    WK_TRY(wk_length_term(checker, most, text, &bounded[2]));
    WK_TRY(wk_term_as(checker, length, wk_term_type(checker, length), &bounded[0].node));
    bounded[0].kind = WK_TERM_NODE;
    WK_TRY(wk_apply(checker, WK_OP_CLIP, text, bounded, length));
    return wk_term_as(checker, length, most.value > INT32_MAX ? WK_I64 : WK_I32, &length->node);
}

wk_status wk_check_length(wk_checker *checker, wk_span text, uint32_t axes, wk_term *x, wk_term *length) {
    WK_TRY(wk_names_resolve(checker, length));
    if (wk_dtypes[wk_term_type(checker, length)].is_float)
        return wk_refuse(checker, length->text, "a length must be an integer, not a float");
    if (__builtin_popcount(axes) != 1)
        return wk_refuse(checker, text,
                         "with a length, '%.*s' needs exactly one axis of its operand, which has rank %d",
                         WK_QUOTE(text), x->rank);
    const int axis = __builtin_ctz(axes);
    wk_lengths shape = wk_term_lengths(checker, x);
    if (wk_term_shape(checker, length)[axis] != 1 || !wk_term_broadcast(checker, length, axis, shape.shape))
        return wk_refuse(
            checker, length->text,
            "a row has one length, but the shape %s does not broadcast with the rows of %s along axis %d",
            wk_term_shape_text(checker, length).text, wk_term_shape_text(checker, x).text,
            axis - (WK_MAX_RANK - x->rank));
    const wk_lengths rows = wk_term_lengths(checker, length);
    for (int other = 0; other < WK_MAX_RANK; other++)
        if (wk_term_shape(checker, x)[other] == 1)
            wk_put_length(&shape, other, wk_length_at(&rows, other));
    WK_TRY(broadcast(checker, &shape, (int)wk_max(x->rank, length->rank), text, x));
    return clamp(checker, wk_length_at(&shape, axis), text, length);
}

wk_status wk_term_within(wk_checker *checker, wk_span text, wk_term x, uint32_t axes, wk_term length,
                         wk_term *out) {
    wk_term indexed[] = {x, wk_integer_term(__builtin_ctz(axes) - WK_MAX_RANK, text)}, position;
    WK_TRY(wk_apply_index(checker, text, indexed, &position));
    return wk_apply_to_two(checker, WK_OP_LESS, text, position, length, out);
}

wk_status wk_limited_arguments(wk_checker *checker, wk_span text, wk_term x, uint32_t axes, wk_term length,
                               int args[2]) {
    wk_lengths shape = wk_term_lengths(checker, &x);
    /* An axis of one element would not be reduced at all. The second is past any length. */
    shape.shape[__builtin_ctz(axes)] += shape.shape[__builtin_ctz(axes)] == 1;
    WK_TRY(broadcast(checker, &shape, x.rank, text, &x));
    wk_term within;
    WK_TRY(wk_term_within(checker, text, x, axes, length, &within));
    args[0] = x.node, args[1] = within.node;
    return WK_OK;
}
