/* conv1x1 as the sum that `@` makes, where that is better than a stage of its own:
 *
 *   x  (N, 1, C, ...)
 *   w     (K, C, 1...)      summed over C, which is then dropped: (N, K, ...) */
#include "program/views.h"

/* The bits of the magnitude of an integer that is stored in at most 16; else 0. */
static int magnitude_bits(const wk_term *value) {
    if (!value->bits.are_stored || wk_dtypes[value->bits.type].is_float)
        return 0;
    const int bits = value->bits.type == WK_BOOL ? 1 : wk_dtype_bits(value->bits.type);
    return bits <= 16 ? bits - wk_dtypes[value->bits.type].is_signed : 0;
}

/* Some partial sum may be past the integers that an f32 holds. */
static bool needs_integer_sum(const wk_term *x, const wk_term *w, int64_t channels) {
    enum { F32_BITS = 24 };
    const int left = magnitude_bits(x), right = magnitude_bits(w);
    return left && right && wk_saturating_mul(channels, (int64_t)1 << (left + right)) > 1 << F32_BITS;
}

bool wk_convolution_is_a_sum(const wk_checker *checker, const wk_term *x, const wk_term *w) {
    const int64_t *const shape = wk_term_shape(checker, x), channels = shape[WK_MAX_RANK - x->rank + 1];
    if (x->rank == WK_MAX_RANK || !wk_shape_elements(shape) || !wk_shape_elements(wk_term_shape(checker, w)))
        return false;
    return needs_integer_sum(x, w, channels) ||
           wk_shape_elements(shape) / channels <= checker->most_fused_positions;
}

wk_status wk_convolution_as_sum(wk_checker *checker, wk_span text, wk_term x, wk_term w, wk_term *out) {
    const int spatial = x.rank - 2;
    const wk_term given[] = {x, w};
    const wk_dtype type = wk_common_type(checker, WK_OP_CONV1X1, given, 2);
    const bool is_exact = needs_integer_sum(&x, &w, wk_term_shape(checker, &x)[WK_MAX_RANK - 1 - spatial]);
    while (w.rank > 2)
        WK_TRY(wk_term_drop_axis(checker, w, 0, text, &w));
    wk_term factors[2], summed[WK_MAX_PARAMETERS] = {[1] = wk_integer_term(-1 - spatial, text)};
    WK_TRY(wk_term_insert_axes(checker, x, 1, 1 + spatial, text, &factors[0]));
    WK_TRY(wk_term_insert_axes(checker, w, spatial, 0, text, &factors[1]));
    for (int i = 0; i < 2; i++)
        WK_TRY(wk_term_as(checker, &factors[i], is_exact ? WK_I64 : type, &factors[i].node));
    WK_TRY(wk_apply(checker, WK_OP_MULTIPLY, text, factors, &summed[0]));
    WK_TRY(wk_apply(checker, WK_OP_SUM, text, summed, out));
    checker->nodes[out->node].is_matmul = true;
    WK_TRY(wk_term_drop_axis(checker, *out, spatial, text, out));
    out->bits = (wk_bits){0};
    return wk_term_as(checker, out, type, &out->node);
}
