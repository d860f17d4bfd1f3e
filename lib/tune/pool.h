/* Device memory of the measurer's own, full of random numbers, which one problem after another is carved
 * from. */
#pragma once

#include "tune/measure.h"

/* Start with `{device}`. */
typedef struct {
    wk_device *device;
    char *memory;
    size_t bytes;
} wk_pool;

/* Valid until the next is taken. Wherever it is read, and as whichever float type, it holds moderate numbers;
 * and its first set always starts with the same ones. */
wk_status wk_pool_rotation(wk_pool *pool, size_t set_bytes, size_t touched_bytes, wk_rotation *out);
void wk_pool_release(wk_pool *pool);
