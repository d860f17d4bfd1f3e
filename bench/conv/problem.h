/* One convolution on cuda:0, and the three libraries that are timed on it. */
#pragma once

#include "tune/measure.h"

typedef struct {
    const char *name;
    int batch, side, channels, filters;
} conv_shape;

typedef struct {
    conv_shape shape;
    int window; /* 1 or 3 */
    wk_dtype dtype;
    bool nhwc;
    size_t w_at, y_at, y_bytes; /* in a set of the rotation, which starts with x */
    wk_rotation rotation;
} conv_problem;

typedef struct {
    void *workspace;
    size_t workspace_bytes;
    void *cublas, *cudnn;
} vendor_libraries;

wk_status open_vendor_libraries(vendor_libraries *out);
void close_vendor_libraries(vendor_libraries *libraries);

/* In seconds. cuBLAS takes only f16, and a window of 1. */
wk_status time_cublas(const vendor_libraries *libraries, const conv_problem *problem, double *out);
wk_status time_cudnn(const vendor_libraries *libraries, const conv_problem *problem, double *out);

typedef struct {
    wk_context *context;
    vendor_libraries libraries;
    int failures;
} conv_bench;

/* It is closed even if it did not open, and that gives the program's exit status. */
bool open_bench(conv_bench *bench);
int close_bench(conv_bench *bench);

/* Reports and counts a failure, so that the other rows are still measured. */
bool succeeded(conv_bench *bench, wk_status status);

wk_status create_problem(const conv_bench *bench, conv_shape shape, int window, wk_dtype dtype,
                         conv_problem *out);

/* Times a plan of x, w and y, and cuBLAS, whose results must be the same. */
wk_status race_cublas(const conv_bench *bench, const conv_problem *problem, wk_plan *plan, double *ours,
                      double *theirs);
