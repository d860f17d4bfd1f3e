/* What the benchmarks of serving share. They stop at the first failure. */
#pragma once

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../tests/host/tensors.h"
#include "plan/plan.h"

#define MUST(call)                                                               \
    do {                                                                         \
        if ((call) != WK_OK) {                                                   \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, wk_last_error()); \
            exit(EXIT_FAILURE);                                                  \
        }                                                                        \
    } while (0)

static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline int by_size(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, by_size);
    return values[count / 2];
}

static inline double heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (double)heap.uordblks + (double)heap.hblkhd;
}

static inline bool is_gpu(const wk_context *context) {
    return wk_device_kind_of(context->device) == WK_DEVICE_GPU;
}

static inline void *zeros(wk_context *context, size_t bytes) {
    void *data;
    MUST(wk_alloc(context, bytes, &data));
    MUST(wk_device_zero(context->device, data, bytes));
    return data;
}
