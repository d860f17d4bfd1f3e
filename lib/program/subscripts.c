/* x[...]: NumPy's basic indexing as a view, and a subscript that is a value as a take between views. */
#include <inttypes.h>

#include "program/views.h"

static bool is_new_axis(const wk_subscript *item) {
    return item->kind == WK_SUBSCRIPT_INDEX && wk_term_is_none(&item->start);
}

static bool is_value(const wk_subscript *item) {
    return item->kind == WK_SUBSCRIPT_INDEX && item->start.kind == WK_TERM_NODE;
}

static wk_status resolve_index(wk_checker *checker, wk_term *index) {
    WK_TRY(wk_names_resolve(checker, index));
    const wk_dtype type = wk_term_type(checker, index);
    if (wk_dtypes[type].is_float)
        return wk_refuse(checker, index->text, "a subscript must be an integer, not a float");
    if (type == WK_BOOL)
        return wk_refuse(checker, index->text,
                         "a subscript must be an integer, not a bool; to mask, write where(c, a, b)");
    return WK_OK;
}

/* Resolves the indices, and counts the axes of x that the subscripts name. */
static wk_status check_subscripts(wk_checker *checker, const wk_term *x, wk_subscript *items, int count,
                                  int *named) {
    int ellipses = 0, values = 0, constants = 0;
    *named = 0;
    for (wk_subscript *item = items; item < items + count; item++) {
        if (item->kind == WK_SUBSCRIPT_ELLIPSIS && ellipses++)
            return wk_refuse(checker, item->text, "only one subscript may be '...'");
        if (item->kind == WK_SUBSCRIPT_ELLIPSIS || is_new_axis(item))
            continue;
        if (++*named > x->rank)
            return wk_refuse(checker, item->text, "too many subscripts for a value of shape %s",
                             wk_term_shape_text(checker, x).text);
        if (item->kind == WK_SUBSCRIPT_SLICE)
            continue;
        WK_TRY(resolve_index(checker, &item->start));
        values += is_value(item);
        constants += !is_value(item);
        if (values > 1)
            return wk_refuse(checker, item->text,
                             "only one subscript may be a value; to pair indices, write take(x, i, axis)");
        if (values && constants)
            return wk_refuse(checker, item->text,
                             "a subscript that is a value cannot stand beside an integer constant; "
                             "write the two in turn, as in x[0][i]");
    }
    return WK_OK;
}

static wk_status pick(wk_checker *checker, wk_term *given, const wk_term *x, wk_extent own, int axis,
                      wk_view_draft *draft) {
    const int64_t length = own.value;
    int64_t index;
    WK_TRY(wk_term_integer(checker, given, "an index", &index));
    if (index < -length || index >= length)
        return wk_refuse(checker, given->text,
                         "index %" PRId64 " is out of range for axis %d, of length %" PRId64, index,
                         axis - (WK_MAX_RANK - x->rank), length);
    wk_require(own, WK_AT_LEAST, wk_fixed(index < 0 ? -index : index + 1),
               "for a constant index to be in range");
    draft->first[axis] = index < 0 ? wk_shifted(own, index) : wk_fixed(index);
    return WK_OK;
}

/* Leaves `*place` as it is where no bound is given. Going backwards, -1 is the place before the first. */
static wk_status read_bound(wk_checker *checker, wk_term *given, wk_extent length, bool backwards,
                            wk_extent *place) {
    if (wk_term_is_none(given))
        return WK_OK;
    int64_t bound;
    WK_TRY(wk_term_integer(checker, given, "a slice's bound", &bound));
    *place = bound < 0 ? wk_most(wk_shifted(length, wk_max(bound, -length.value - 1)), wk_fixed(-backwards))
                       : wk_least(wk_fixed(wk_min(bound, length.value)), wk_shifted(length, -backwards));
    return WK_OK;
}

static wk_status slice(wk_checker *checker, wk_subscript *item, wk_extent length, int axis,
                       wk_view_draft *draft) {
    int64_t step = 1;
    if (!wk_term_is_none(&item->step))
        WK_TRY(wk_term_integer(checker, &item->step, "a slice's step", &step));
    if (step == 0)
        return wk_refuse(checker, item->step.text, "a slice's step cannot be 0");
    step = wk_max(step, -INT64_MAX);
    const bool backwards = step < 0;
    wk_extent start = backwards ? wk_shifted(length, -1) : wk_fixed(0),
              stop = backwards ? wk_fixed(-1) : length;
    WK_TRY(read_bound(checker, &item->start, length, backwards, &start));
    /* Where a run ends before a constant start the slice is empty, so the start can stay as it is. */
    if (!backwards && !wk_term_is_none(&item->start) && item->start.literal.number.integer >= 0)
        start = wk_fixed(start.value);
    WK_TRY(read_bound(checker, &item->stop, length, backwards, &stop));
    const wk_extent reach = backwards ? wk_shortfall(stop, start) : wk_shortfall(start, stop);
    draft->first[axis] = start;
    wk_draft_add(draft, wk_covered(reach, wk_abs(step)), axis, step);
    return WK_OK;
}

/* where(i < 0, i + length, i). The sum is in a type that holds the length, and counts only where i is
 * negative, so it cannot have wrapped. */
static wk_status count_from_end(wk_checker *checker, wk_term i, wk_extent length, wk_span text,
                                wk_term *out) {
    wk_term choice[3] = {[2] = i};
    WK_TRY(wk_apply_to_two(checker, WK_OP_LESS, text, i, wk_integer_term(0, text), &choice[0]));
    WK_TRY(wk_length_term(checker, length, text, &choice[1]));
    WK_TRY(wk_apply_to_two(checker, WK_OP_ADD, text, i, choice[1], &choice[1]));
    return wk_apply(checker, WK_OP_WHERE, text, choice, out);
}

/* Replaces the axis of x that has `after` more after it by the axes of i:
 *
 *   x  (A, 1, N, B)      taken along N
 *   i     (P, Q, 1)      gives (A, P, Q, B) */
static wk_status gather(wk_checker *checker, wk_term x, wk_term i, int after, wk_span text, wk_term *out) {
    const wk_lengths lengths = wk_term_lengths(checker, &x);
    const wk_extent length = wk_length_at(&lengths, WK_MAX_RANK - 1 - after);
    if (length.value == 0 && wk_term_shape(checker, &i)[WK_MAX_RANK - 1] != 0)
        return wk_refuse(checker, i.text, "this subscript has nothing to take from its axis, which is empty");
    if (wk_may_be_negative(checker, i.node))
        WK_TRY(count_from_end(checker, i, length, text, &i));
    wk_term operands[3] = {[2] = wk_integer_term(-1 - after, text)};
    WK_TRY(wk_term_insert_axes(checker, x, i.rank - 1, after + 1, text, &operands[0]));
    WK_TRY(wk_term_insert_axes(checker, i, after, 0, text, &operands[1]));
    WK_TRY(wk_apply(checker, WK_OP_TAKE, text, operands, out));
    return i.rank ? WK_OK : wk_term_drop_axis(checker, *out, after, text, out);
}

wk_status wk_apply_subscripts(wk_checker *checker, wk_span text, wk_subscript *items, int count, wk_term *x) {
    int named, axis = WK_MAX_RANK - x->rank, up_to_value = 0;
    WK_TRY(check_subscripts(checker, x, items, count, &named));
    const wk_lengths shape = wk_term_lengths(checker, x);
    const wk_term *value = NULL;
    wk_view_draft draft = {0};
    for (wk_subscript *item = items; item < items + count; item++) {
        if (item->kind == WK_SUBSCRIPT_ELLIPSIS) {
            wk_draft_keep(&draft, &shape, axis, axis + x->rank - named);
            axis += x->rank - named;
        } else if (is_new_axis(item)) {
            wk_draft_add(&draft, wk_fixed(1), 0, 0);
        } else if (item->kind == WK_SUBSCRIPT_SLICE) {
            WK_TRY(slice(checker, item, wk_length_at(&shape, axis), axis, &draft));
            axis++;
        } else if (is_value(item)) {
            wk_draft_keep(&draft, &shape, axis, axis + 1);
            axis++;
            value = &item->start;
            up_to_value = draft.rank;
        } else {
            WK_TRY(pick(checker, &item->start, x, wk_length_at(&shape, axis), axis, &draft));
            axis++;
        }
    }
    wk_draft_keep(&draft, &shape, axis, WK_MAX_RANK);
    WK_TRY(wk_term_view(checker, *x, &draft, text, x));
    return value ? gather(checker, *x, *value, x->rank - up_to_value, text, x) : WK_OK;
}
