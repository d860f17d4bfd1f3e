/* A length, a stride or an offset: the number that was planned, and a formula if a run may change it.
 * Arithmetic on fixed extents is plain arithmetic. On any other it adds to the table that the formula is in.
 */
#pragma once

#include <stddef.h>

#include "base/numbers.h"

typedef struct {
    int64_t value;                    /* of a length, also its bound */
    const struct wk_formula *formula; /* or NULL */
} wk_extent;

typedef enum {
    /* Of a run's tensor number a, along its axis b. */
    WK_FORMULA_LENGTH,
    WK_FORMULA_STRIDE,
    WK_FORMULA_ADDRESS,

    WK_FORMULA_PLUS,
    WK_FORMULA_TIMES,
    WK_FORMULA_MIN,
    WK_FORMULA_MAX,
    WK_FORMULA_OR,
    WK_FORMULA_AND,
    WK_FORMULA_CEIL_DIVIDE, /* b is positive in every run */
    WK_FORMULA_IF_ZERO,     /* a if b is 0, else 0 */
    WK_FORMULA_DIVISOR,     /* a 31-bit length with its multiplier, as wk::divisor has it */
} wk_formula_op;

static inline int64_t wk_apply_formula(wk_formula_op op, int64_t a, int64_t b) {
    switch (op) {
    case WK_FORMULA_PLUS: return wk_saturating_add(a, b);
    case WK_FORMULA_TIMES: return wk_saturating_mul(a, b);
    case WK_FORMULA_MIN: return wk_min(a, b);
    case WK_FORMULA_MAX: return wk_max(a, b);
    case WK_FORMULA_OR: return a | b;
    case WK_FORMULA_AND: return a & b;
    case WK_FORMULA_CEIL_DIVIDE: return wk_ceil_div(a, b);
    case WK_FORMULA_IF_ZERO: return b ? 0 : a;
    default:
        return a > 0 ? (int64_t)((((uint64_t)(wk_ceil_pow2(a) - a) << 32) / (uint64_t)a + 1) << 32) | a : 0;
    }
}

static inline wk_extent wk_fixed(int64_t value) { return (wk_extent){value}; }
static inline bool wk_is_fixed(wk_extent a) { return !a.formula; }

/* In every run. Formulas that differ in form may still be equal, so false only means that it is not known. */
static inline bool wk_is(wk_extent a, int64_t value) { return !a.formula && a.value == value; }
static inline bool wk_same(wk_extent a, wk_extent b) { return a.formula == b.formula && a.value == b.value; }

wk_extent wk_combine_formulas(wk_formula_op op, wk_extent a, wk_extent b);

static inline wk_extent wk_combine(wk_formula_op op, wk_extent a, wk_extent b) {
    return a.formula || b.formula ? wk_combine_formulas(op, a, b)
                                  : wk_fixed(wk_apply_formula(op, a.value, b.value));
}

static inline wk_extent wk_plus(wk_extent a, wk_extent b) { return wk_combine(WK_FORMULA_PLUS, a, b); }
static inline wk_extent wk_times(wk_extent a, wk_extent b) { return wk_combine(WK_FORMULA_TIMES, a, b); }
static inline wk_extent wk_least(wk_extent a, wk_extent b) { return wk_combine(WK_FORMULA_MIN, a, b); }
static inline wk_extent wk_most(wk_extent a, wk_extent b) { return wk_combine(WK_FORMULA_MAX, a, b); }
static inline wk_extent wk_or(wk_extent a, wk_extent b) { return wk_combine(WK_FORMULA_OR, a, b); }
static inline wk_extent wk_shifted(wk_extent a, int64_t by) { return wk_plus(a, wk_fixed(by)); }
static inline wk_extent wk_scaled(wk_extent a, int64_t factor) { return wk_times(a, wk_fixed(factor)); }
static inline wk_extent wk_minus(wk_extent a, wk_extent b) { return wk_plus(a, wk_scaled(b, -1)); }

/* How many of `size` cover it. */
static inline wk_extent wk_covered(wk_extent a, int64_t size) {
    return wk_combine(WK_FORMULA_CEIL_DIVIDE, a, wk_fixed(size));
}

/* Modulo a power of two, and never negative. */
static inline wk_extent wk_low_bits(wk_extent a, int64_t power) {
    return wk_combine(WK_FORMULA_AND, a, wk_fixed(power - 1));
}

/* Not 0 in a run where a is less than b. */
static inline wk_extent wk_shortfall(wk_extent a, wk_extent b) {
    return wk_most(wk_minus(b, a), wk_fixed(0));
}
