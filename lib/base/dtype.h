/* What the host knows of each element type. */
#pragma once

#include <stdbool.h>

#include <wavekit.h>

enum { WK_DTYPE_COUNT = WK_F8E5M2FNUZ + 1 };

typedef struct {
    const char *name; /* in programs, and in device code */
    int size;
    bool is_float, is_signed;
    wk_dtype compute; /* what a load widens it to */
} wk_dtype_info;

extern const wk_dtype_info wk_dtypes[WK_DTYPE_COUNT];
