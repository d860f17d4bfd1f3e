/* Small integer arithmetic that the planner's formulas are written in. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WK_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static inline int64_t wk_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t wk_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t wk_abs(int64_t a) { return a < 0 ? -a : a; }
static inline int64_t wk_clamp(int64_t a, int64_t low, int64_t high) { return wk_max(low, wk_min(a, high)); }
static inline int64_t wk_ceil_div(int64_t a, int64_t b) { return a / b + (a % b > 0); }
static inline int64_t wk_round_up(int64_t a, int64_t step) { return wk_ceil_div(a, step) * step; }

/* For counts of bytes and work, where INT64_MAX serves as "too many". */
static inline int64_t wk_saturating_mul(int64_t a, int64_t b) {
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

static inline int64_t wk_saturating_add(int64_t a, int64_t b) {
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

/* Both give 1 for anything below 1. */
static inline int64_t wk_floor_pow2(int64_t a) {
    return a < 1 ? 1 : (int64_t)1 << (63 - __builtin_clzll((uint64_t)a));
}
static inline int64_t wk_ceil_pow2(int64_t a) {
    return a <= 1 ? 1 : 2 * wk_floor_pow2(wk_min(a - 1, INT64_MAX / 2));
}

/* The largest power of two that divides `a`, up to `most`. */
static inline int64_t wk_pow2_factor(int64_t a, int64_t most) {
    return (int64_t)1 << __builtin_ctzll((uint64_t)(a | most));
}
