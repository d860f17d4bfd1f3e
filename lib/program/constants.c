/* Arguments that must be constant: integers, lists of them, and axes. */
#include <inttypes.h>

#include "program/checker.h"

wk_status wk_term_integer(wk_checker *checker, wk_term *value, const char *what, int64_t *out) {
    WK_TRY(wk_names_resolve(checker, value));
    if (value->kind != WK_TERM_LITERAL || value->literal.type == WK_BOOL)
        return wk_refuse(checker, value->text, "%s must be a constant integer", what);
    if (value->literal.type == WK_F64)
        return wk_refuse(checker, value->text, "%s must be a constant integer, not a float%s", what,
                         *value->text.start == '/' ? "; // divides integers" : "");
    const bool is_huge = value->literal.type == WK_U64;
    *out = is_huge ? INT64_MAX : value->literal.number.integer;
    return WK_OK;
}

wk_status wk_term_at_least(wk_checker *checker, wk_term *value, const char *what, int64_t least,
                           int64_t *out) {
    WK_TRY(wk_term_integer(checker, value, what, out));
    if (*out < least)
        return wk_refuse(checker, value->text, "%s must be at least %" PRId64 ", not %" PRId64, what, least,
                         *out);
    return WK_OK;
}

int wk_term_items(const wk_checker *checker, wk_term *value, wk_term **items) {
    const wk_symbol *const symbol = value->kind == WK_TERM_NAME ? wk_names_find(checker, value->text) : NULL;
    const wk_term *const list = symbol ? &symbol->value : value;
    *items = list->kind == WK_TERM_LIST ? list->list.items : value;
    return list->kind == WK_TERM_LIST ? list->list.count : 1;
}

wk_status wk_term_new_axis(wk_checker *checker, wk_term *value, int rank, uint32_t *seen, int *out) {
    int64_t axis;
    WK_TRY(wk_term_integer(checker, value, "an axis", &axis));
    if (axis < -rank || axis >= rank)
        return wk_refuse(checker, value->text, "axis %" PRId64 " is out of range for a value of rank %d",
                         axis, rank);
    *out = WK_MAX_RANK + (int)(axis < 0 ? axis : axis - rank);
    if (*seen >> *out & 1)
        return wk_refuse(checker, value->text, "axis %" PRId64 " is given twice",
                         axis < 0 ? axis + rank : axis);
    *seen |= 1U << *out;
    return WK_OK;
}

wk_status wk_term_axes(wk_checker *checker, wk_term *axis, int rank, uint32_t *out) {
    *out = 0;
    if (wk_term_is_none(axis)) {
        *out = ((1U << rank) - 1) << (WK_MAX_RANK - rank);
        return WK_OK;
    }
    wk_term *items;
    for (int i = 0, count = wk_term_items(checker, axis, &items), position; i < count; i++)
        WK_TRY(wk_term_new_axis(checker, &items[i], rank, out, &position));
    return WK_OK;
}

wk_status wk_term_single_axis(wk_checker *checker, wk_op op, wk_span text, wk_term *axis, int rank,
                              int *out) {
    uint32_t axes;
    WK_TRY(wk_term_axes(checker, axis, rank, &axes));
    if (__builtin_popcount(axes) != 1)
        return wk_refuse(checker, text, "%s needs exactly one axis of its operand, which has rank %d",
                         wk_operators[op].name, rank);
    *out = __builtin_ctz(axes);
    return WK_OK;
}
