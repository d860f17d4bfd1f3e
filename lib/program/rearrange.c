/* The views that are written as calls or attributes: transpose, reshape, broadcast_to and window. */
#include <inttypes.h>

#include "program/views.h"

static wk_status reversed(wk_checker *checker, wk_term x, wk_span text, wk_term *out) {
    wk_view_draft draft = {0};
    for (int axis = WK_MAX_RANK - 1; axis >= WK_MAX_RANK - x.rank; axis--)
        wk_draft_add(&draft, wk_term_shape(checker, &x)[axis], axis, 1);
    return wk_term_view(checker, x, &draft, text, out);
}

wk_status wk_apply_attribute(wk_checker *checker, wk_span name, wk_term *x) {
    if (!wk_span_is(name, "T") && !wk_span_is(name, "mT"))
        return wk_refuse_attribute(checker->program, name);
    WK_TRY(wk_names_resolve(checker, x));
    if (wk_span_is(name, "T"))
        return reversed(checker, *x, name, x);
    if (x->rank < 2)
        return wk_refuse(checker, name, "mT swaps the last two axes, but the value has shape %s",
                         wk_term_shape_text(checker, x).text);
    const int64_t *const shape = wk_term_shape(checker, x);
    wk_view_draft draft = {0};
    wk_draft_keep(&draft, shape, WK_MAX_RANK - x->rank, WK_MAX_RANK - 2);
    wk_draft_keep(&draft, shape, WK_MAX_RANK - 1, WK_MAX_RANK);
    wk_draft_keep(&draft, shape, WK_MAX_RANK - 2, WK_MAX_RANK - 1);
    return wk_term_view(checker, *x, &draft, name, x);
}

wk_status wk_apply_transpose(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    wk_term *const x = &args[0], *axes;
    WK_TRY(wk_names_resolve(checker, x));
    if (wk_term_is_none(&args[1]))
        return reversed(checker, *x, text, out);
    const int count = wk_term_items(checker, &args[1], &axes);
    if (count != x->rank)
        return wk_refuse(checker, args[1].text,
                         "transpose needs all %d axes of the shape %s in a tuple, not %d", x->rank,
                         wk_term_shape_text(checker, x).text, count);
    wk_view_draft draft = {0};
    uint32_t seen = 0;
    for (int i = 0; i < count; i++) {
        int axis;
        WK_TRY(wk_term_new_axis(checker, &axes[i], x->rank, &seen, &axis));
        wk_draft_add(&draft, wk_term_shape(checker, x)[axis], axis, 1);
    }
    return wk_term_view(checker, *x, &draft, text, out);
}

/* A `shape` argument: one constant, or a tuple of them. */
static wk_status read_shape(wk_checker *checker, wk_span text, wk_term *given, int64_t least, int64_t *shape,
                            int *rank) {
    wk_term *lengths;
    *rank = wk_term_items(checker, given, &lengths);
    WK_TRY(wk_check_rank(checker, *rank, text));
    memcpy(shape, wk_scalar_shape, sizeof wk_scalar_shape);
    for (int i = 0; i < *rank; i++)
        WK_TRY(wk_term_at_least(checker, &lengths[i], "a length", least, &shape[WK_MAX_RANK - *rank + i]));
    return WK_OK;
}

wk_status wk_apply_reshape(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    int64_t shape[WK_MAX_RANK], known = 1;
    int rank, unknown = -1;
    WK_TRY(wk_names_resolve(checker, &args[0]));
    WK_TRY(read_shape(checker, text, &args[1], -1, shape, &rank));
    for (int axis = 0; axis < WK_MAX_RANK; axis++) {
        if (shape[axis] >= 0)
            known = wk_saturating_mul(known, shape[axis]);
        else if (unknown < 0)
            unknown = axis;
        else
            return wk_refuse(checker, args[1].text, "reshape can work out only one length of -1");
    }
    if (unknown >= 0 && known == 0)
        return wk_refuse(checker, args[1].text, "reshape cannot work out a length of -1 beside one of 0");
    const int64_t elements = wk_shape_elements(wk_term_shape(checker, &args[0]));
    if (unknown < 0 ? elements != known : elements % known != 0)
        return wk_refuse(checker, text, "reshape cannot make the shape %s of the %" PRId64 " elements of %s",
                         wk_format_shape(shape + WK_MAX_RANK - rank, rank).text, elements,
                         wk_term_shape_text(checker, &args[0]).text);
    if (unknown >= 0)
        shape[unknown] = elements / known;
    return wk_term_reshape(checker, args[0], shape, rank, text, out);
}

wk_status wk_apply_broadcast_to(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    int64_t shape[WK_MAX_RANK];
    int rank;
    WK_TRY(wk_names_resolve(checker, &args[0]));
    WK_TRY(read_shape(checker, text, &args[1], 0, shape, &rank));
    const int64_t *const own = wk_term_shape(checker, &args[0]);
    wk_view_draft draft = {0};
    bool fits = args[0].rank <= rank;
    for (int axis = WK_MAX_RANK - rank; axis < WK_MAX_RANK; axis++) {
        fits &= own[axis] == 1 || own[axis] == shape[axis];
        wk_draft_add(&draft, shape[axis], axis, own[axis] != 1);
    }
    if (!fits)
        return wk_refuse(checker, text, "the shape %s does not broadcast to %s",
                         wk_term_shape_text(checker, &args[0]).text,
                         wk_format_shape(shape + WK_MAX_RANK - rank, rank).text);
    return wk_term_view(checker, args[0], &draft, text, out);
}

wk_status wk_apply_window(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    wk_term *const x = &args[0];
    int axis;
    int64_t width, step = 1, dilation = 1;
    WK_TRY(wk_names_resolve(checker, x));
    WK_TRY(wk_term_single_axis(checker, WK_OP_WINDOW, text, &args[1], x->rank, &axis));
    WK_TRY(wk_term_at_least(checker, &args[2], "a window's width", 1, &width));
    if (args[3].kind != WK_TERM_ABSENT)
        WK_TRY(wk_term_at_least(checker, &args[3], "a window's step", 1, &step));
    if (args[4].kind != WK_TERM_ABSENT)
        WK_TRY(wk_term_at_least(checker, &args[4], "a window's dilation", 1, &dilation));

    const int64_t *const shape = wk_term_shape(checker, x);
    const int64_t last = wk_saturating_mul(width - 1, dilation);
    if (last >= shape[axis])
        return wk_refuse(checker, text,
                         "a window of width %" PRId64 " and dilation %" PRId64
                         " does not fit axis %d, of length %" PRId64,
                         width, dilation, axis - (WK_MAX_RANK - x->rank), shape[axis]);
    wk_view_draft draft = {0};
    wk_draft_keep(&draft, shape, WK_MAX_RANK - x->rank, axis);
    wk_draft_add(&draft, wk_ceil_div(shape[axis] - last, step), axis, step);
    wk_draft_keep(&draft, shape, axis + 1, WK_MAX_RANK);
    wk_draft_add(&draft, width, axis, dilation);
    return wk_term_view(checker, *x, &draft, text, out);
}
