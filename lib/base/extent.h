/* A length, a stride or an offset: the number that was planned, and a formula if a run may change it. */
#pragma once

#include "base/numbers.h"

typedef struct {
    int64_t value;                    /* of a length, also its bound */
    const struct wk_formula *formula; /* or NULL */
} wk_extent;

static inline wk_extent wk_fixed(int64_t value) { return (wk_extent){value}; }
static inline bool wk_is_fixed(wk_extent a) { return !a.formula; }

/* In every run. */
static inline bool wk_is(wk_extent a, int64_t value) { return !a.formula && a.value == value; }
static inline bool wk_same(wk_extent a, wk_extent b) { return a.formula == b.formula && a.value == b.value; }

static inline wk_extent wk_plus(wk_extent a, wk_extent b) {
    return wk_fixed(wk_saturating_add(a.value, b.value));
}
static inline wk_extent wk_times(wk_extent a, wk_extent b) {
    return wk_fixed(wk_saturating_mul(a.value, b.value));
}
static inline wk_extent wk_scaled(wk_extent a, int64_t factor) { return wk_times(a, wk_fixed(factor)); }
static inline wk_extent wk_minus(wk_extent a, wk_extent b) { return wk_plus(a, wk_scaled(b, -1)); }
