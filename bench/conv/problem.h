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
