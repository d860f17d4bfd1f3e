/* The views that are written as calls or attributes: transpose, reshape, broadcast_to and window. */
#include <inttypes.h>

#include "program/views.h"

static wk_status reversed(wk_checker *checker, wk_term x, wk_span text, wk_term *out) {
    const wk_lengths shape = wk_term_lengths(checker, &x);
    wk_view_draft draft = {0};
    for (int axis = WK_MAX_RANK - 1; axis >= WK_MAX_RANK - x.rank; axis--)
        wk_draft_keep(&draft, &shape, axis, axis + 1);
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
    const wk_lengths shape = wk_term_lengths(checker, x);
    wk_view_draft draft = {0};
    wk_draft_keep(&draft, &shape, WK_MAX_RANK - x->rank, WK_MAX_RANK - 2);
    wk_draft_keep(&draft, &shape, WK_MAX_RANK - 1, WK_MAX_RANK);
    wk_draft_keep(&draft, &shape, WK_MAX_RANK - 2, WK_MAX_RANK - 1);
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
    const wk_lengths shape = wk_term_lengths(checker, x);
    wk_view_draft draft = {0};
    uint32_t seen = 0;
    for (int i = 0; i < count; i++) {
        int axis;
        WK_TRY(wk_term_new_axis(checker, &axes[i], x->rank, &seen, &axis));
        wk_draft_keep(&draft, &shape, axis, axis + 1);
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

/* The first of x's axes from one end that the constant lengths at that end of `shape` do not spell out. The
 * `step` is 1 from the front, and -1 from the back. */
static int first_unspelt(const int64_t *x, const int64_t *shape, int step) {
    int next = step > 0 ? 0 : WK_MAX_RANK - 1, first = next;
    int64_t own = 1, spelt = 1;
    for (int axis = next; axis >= 0 && axis < WK_MAX_RANK; axis += step) {
        own *= x[axis];
        for (; spelt < own && next >= 0 && next < WK_MAX_RANK && shape[next] >= 0; next += step)
            spelt *= shape[next];
        first = own == spelt ? axis + step : first;
    }
    return first;
}

/* A kernel would have to divide by lengths that may change. So it is hoped that those which the shape spells
 * out stay, and all but the slowest if the -1 takes in the fastest. With no -1, all must. */
static wk_extent reshaped_elements(const wk_lengths *x, const int64_t *shape, bool has_unknown) {
    const int slowest = first_unspelt(x->shape, shape, 1), fastest = first_unspelt(x->shape, shape, -1);
    const bool takes_fastest = wk_next_long_axis(x->shape, fastest + 1) == WK_MAX_RANK;
    wk_extent elements = wk_fixed(1);
    for (int axis = 0; axis < WK_MAX_RANK; axis++) {
        wk_extent length = wk_length_at(x, axis);
        if (!has_unknown)
            length = wk_tie(length, wk_fixed(length.value), "as a reshape spells it out");
        else if (axis < slowest || axis > fastest || (takes_fastest && axis > wk_next_long_axis(x->shape, 0)))
            length = wk_hope_fixed(length);
        elements = wk_times(elements, length);
    }
    return elements;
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
    const wk_lengths own = wk_term_lengths(checker, &args[0]);
    const wk_extent left = elements ? reshaped_elements(&own, shape, unknown >= 0) : wk_fixed(0);
    wk_lengths lengths = wk_lengths_of(shape, NULL);
    if (unknown >= 0) {
        wk_require(left, WK_MULTIPLE, wk_fixed(known), "for a reshape to work out its -1");
        wk_put_length(&lengths, unknown, wk_covered(left, known));
    }
    return wk_term_reshape(checker, args[0], &lengths, rank, text, out);
}

wk_status wk_apply_broadcast_to(wk_checker *checker, wk_span text, wk_term *args, wk_term *out) {
    int64_t shape[WK_MAX_RANK];
    int rank;
    WK_TRY(wk_names_resolve(checker, &args[0]));
    WK_TRY(read_shape(checker, text, &args[1], 0, shape, &rank));
    const wk_lengths own = wk_term_lengths(checker, &args[0]);
    wk_view_draft draft = {0};
    bool fits = args[0].rank <= rank;
    for (int axis = WK_MAX_RANK - rank; axis < WK_MAX_RANK; axis++) {
        fits &= own.shape[axis] == 1 || own.shape[axis] == shape[axis];
        if (own.shape[axis] == shape[axis])
            wk_tie(wk_length_at(&own, axis), wk_fixed(shape[axis]), "as broadcast_to spells it out");
        wk_draft_add(&draft, wk_fixed(shape[axis]), axis, own.shape[axis] != 1);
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

    const wk_lengths shape = wk_term_lengths(checker, x);
    const int64_t last = wk_saturating_mul(width - 1, dilation);
    if (last >= shape.shape[axis])
        return wk_refuse(checker, text,
                         "a window of width %" PRId64 " and dilation %" PRId64
                         " does not fit axis %d, of length %" PRId64,
                         width, dilation, axis - (WK_MAX_RANK - x->rank), shape.shape[axis]);
    wk_require(wk_length_at(&shape, axis), WK_AT_LEAST, wk_fixed(last + 1), "for a window to fit");
    wk_view_draft draft = {0};
    wk_draft_keep(&draft, &shape, WK_MAX_RANK - x->rank, axis);
    wk_draft_add(&draft, wk_covered(wk_shifted(wk_length_at(&shape, axis), -last), step), axis, step);
    wk_draft_keep(&draft, &shape, axis + 1, WK_MAX_RANK);
    wk_draft_add(&draft, wk_fixed(width), axis, dilation);
    return wk_term_view(checker, *x, &draft, text, out);
}
