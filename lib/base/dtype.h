/* What the host knows of each element type. */
#pragma once

#include <stdbool.h>

#include <wavekit.h>

enum { WK_DTYPE_COUNT = WK_F8E5M2FNUZ + 1 };

/* Types of casts and bitcasts, never of a tensor. A value of one takes a byte, in a temporary too. */
#define WK_I4 ((wk_dtype)WK_DTYPE_COUNT)
#define WK_U4 ((wk_dtype)(WK_DTYPE_COUNT + 1))
#define WK_F4E2M1 ((wk_dtype)(WK_DTYPE_COUNT + 2))
#define WK_F8E8M0 ((wk_dtype)(WK_DTYPE_COUNT + 3))
enum { WK_VALUE_TYPE_COUNT = WK_DTYPE_COUNT + 4 };

typedef struct {
    const char *name; /* in programs, and in device code */
    int size;
    bool is_float, is_signed;
    wk_dtype compute; /* what a load widens it to */
} wk_dtype_info;

extern const wk_dtype_info wk_dtypes[WK_VALUE_TYPE_COUNT];

static inline int wk_dtype_bits(wk_dtype type) {
    return type == WK_I4 || type == WK_U4 || type == WK_F4E2M1 ? 4 : 8 * wk_dtypes[type].size;
}
