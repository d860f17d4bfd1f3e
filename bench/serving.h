/* What the benchmarks of serving share. They stop at the first failure. */
#pragma once

#include <inttypes.h>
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

/* Ends the program with its usage if that is asked for, or if it has more than `most` arguments. */
static inline void check_usage(int argc, char **argv, int most, const char *usage) {
    const bool is_asked = argc > 1 && strcmp(argv[1], "--help") == 0;
    if (!is_asked && argc <= 1 + most)
        return;
    fprintf(is_asked ? stdout : stderr, "usage: %s\n", usage);
    exit(is_asked ? EXIT_SUCCESS : EXIT_FAILURE);
}

static inline int64_t parse_number(const char *text, const char *name, int64_t least, int64_t most) {
    char *end;
    const int64_t number = strtoll(text, &end, 10);
    if (end != text && !*end && number >= least && number <= most)
        return number;
    fprintf(stderr, "%s must be from %" PRId64 " to %" PRId64 ", not '%s'\n", name, least, most, text);
    exit(EXIT_FAILURE);
}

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
