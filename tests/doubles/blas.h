/* What the doubles of cuBLAS and rocBLAS share. They hold a call to the rules of BLAS, and then really
 * multiply, at once, in the host's memory. So they serve the make-believe machine and the emulator alike. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include <wavekit.h>

typedef struct {
    bool transposed;
    wk_dtype dtype;
    void *data;
    int64_t leading, batch_stride;
} blas_matrix;

typedef struct {
    int m, n, k, batch;
    blas_matrix a, b, c;
    wk_dtype compute_type;
    const void *alpha, *beta;
} blas_product;

typedef struct {
    void *stream, *workspace;
    size_t workspace_bytes;
    bool is_exact; /* its mode forbids atomics, or sums in a narrow type */
} blas_handle;

typedef struct {
    /* What a test sets: the status that creating a handle, or a product, gives. */
    int create_failure, product_failure;
    bool has_hipblaslt;

    /* What a test reads. */
    atomic_int created, live_handles, products;
    atomic_int misuses; /* that a real library would answer with a crash, a race or an inexact result */
    blas_product last;
    blas_handle last_handle;
} blas_state;

extern blas_state blas_double;

/* ---- For the doubles. ---- */

blas_handle *blas_create(void);
void blas_destroy(blas_handle *handle);
void blas_set_stream(blas_handle *handle, void *stream);

/* False if BLAS refuses these arguments. */
bool blas_multiply(const blas_handle *handle, const blas_product *product);
