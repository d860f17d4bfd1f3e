/* The vendor's BLAS: rocBLAS or cuBLAS, loaded when a device first needs it. Safe from any thread. */
#pragma once

#include "device/device.h"
#include "device/library.h"

typedef struct wk_blas wk_blas;

/* Column-major, as in BLAS. The numbers count elements. */
typedef struct {
    bool transposed;
    int64_t leading, batch_stride;
} wk_gemm_matrix;

/* c = a b, with a of m x k and b of k x n, `batch` times. It adds in f32, or f64 for f64, and always in the
 * same order. `result_type` is `type`, or f32 for f16 and bf16. c is never transposed. */
typedef struct {
    wk_dtype type, result_type;
    int m, n, k, batch;
    wk_gemm_matrix a, b, c;
} wk_gemm;

typedef struct {
    const void *a, *b;
    void *c;
    void *workspace; /* aligned to 256 bytes, and this call's alone until it has run */
    size_t workspace_bytes;
} wk_gemm_memory;

/* For a GPU, which owns the result. WK_ERROR_NO_DEVICE, with the remedy, if there is no usable library. */
wk_status wk_blas_of(wk_device *device, wk_blas **out);

/* The file that wk_blas_of would use, or its reason for using none. This starts nothing in the library. */
wk_status wk_blas_find(wk_device *device, wk_library *out);

/* Queues the product on the stream, which may be capturing. */
wk_status wk_blas_gemm(wk_blas *blas, const wk_gemm *gemm, const wk_gemm_memory *memory, void *stream);

/* For wk_device_close. */
void wk_blas_close(wk_device *device);
