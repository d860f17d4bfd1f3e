/* Which matrix cores a device has, as kernels/platform/matrix.hpp finds them from the compiler's macros. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "device/props.h"

typedef enum {
    WK_MATRIX_NONE,
    WK_MATRIX_MMA,
    WK_MATRIX_MFMA,
    WK_MATRIX_WMMA_RDNA3,
    WK_MATRIX_WMMA_RDNA4,
} wk_matrix_core;

static inline wk_matrix_core wk_matrix_core_of(const wk_device_props *device) {
    const char *const arch = device->arch;
    if (strncmp(arch, "sm_", 3) == 0)
        return strtol(arch + 3, NULL, 10) >= 80 ? WK_MATRIX_MMA : WK_MATRIX_NONE;
    if (!strcmp(arch, "gfx908") || !strcmp(arch, "gfx90a") || !strcmp(arch, "gfx942") ||
        !strcmp(arch, "gfx950"))
        return WK_MATRIX_MFMA;
    if (strncmp(arch, "gfx11", 5) == 0)
        return WK_MATRIX_WMMA_RDNA3;
    return !strcmp(arch, "gfx1200") || !strcmp(arch, "gfx1201") ? WK_MATRIX_WMMA_RDNA4 : WK_MATRIX_NONE;
}

/* A tile has 16 rows, this many columns, and a depth of 16. */
static inline int wk_matrix_columns(const wk_device_props *device) {
    return wk_matrix_core_of(device) == WK_MATRIX_MMA ? 8 : 16;
}

/* The lanes that share a row of a tile. */
static inline int wk_matrix_parts(const wk_device_props *device) {
    return device->wave_size / wk_matrix_columns(device);
}
