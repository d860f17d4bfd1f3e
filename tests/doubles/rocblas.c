/* A double of rocBLAS. Its header comes only with the whole library, so the numbers are repeated here. */
#include "blas.h"
#include "machine.h"

enum { SUCCESS = 0, INVALID_VALUE = 11 };
enum { OPERATION_NONE = 111, OPERATION_TRANSPOSE = 112 };
enum { F16_R = 150, F32_R = 151, F64_R = 152, BF16_R = 168 };
enum { ATOMICS_NOT_ALLOWED = 0, GEMM_ALGO_STANDARD = 0 };

int rocblas_create_handle(blas_handle **handle) {
    unsigned char counters;
    if (blas_double.has_hipblaslt && machine_blocking_fill(&counters, 0, 1))
        blas_double.misuses++; /* hipBLASLt would end the process */
    if (!blas_double.create_failure)
        *handle = blas_create();
    return blas_double.create_failure;
}

int rocblas_destroy_handle(blas_handle *handle) {
    blas_destroy(handle);
    return SUCCESS;
}

int rocblas_set_atomics_mode(blas_handle *handle, int mode) {
    handle->is_exact = mode == ATOMICS_NOT_ALLOWED;
    return SUCCESS;
}

/* It asks whether the old stream captures, which is a misuse if that is gone. */
int rocblas_set_stream(blas_handle *handle, void *stream) {
    int capture;
    if (machine.gpu_count && handle->stream && handle->stream != stream)
        machine_capture_status(handle->stream, &capture);
    blas_set_stream(handle, stream);
    return SUCCESS;
}

int rocblas_set_workspace(blas_handle *handle, void *address, size_t size) {
    handle->workspace = address;
    handle->workspace_bytes = size;
    return SUCCESS;
}

const char *rocblas_status_to_string(int status) { return status ? "the double refuses" : "success"; }

static wk_dtype dtype_of(int type) {
    switch (type) {
    case F16_R: return WK_F16;
    case BF16_R: return WK_BF16;
    case F32_R: return WK_F32;
    case F64_R: return WK_F64;
    default: return WK_BOOL;
    }
}

static bool is_operation(int operation) {
    return operation == OPERATION_NONE || operation == OPERATION_TRANSPOSE;
}

int rocblas_gemm_strided_batched_ex(blas_handle *handle, int trans_a, int trans_b, int m, int n, int k,
                                    const void *alpha, const void *a, int a_type, int lda, int64_t stride_a,
                                    const void *b, int b_type, int ldb, int64_t stride_b, const void *beta,
                                    const void *c, int c_type, int ldc, int64_t stride_c, void *d, int d_type,
                                    int ldd, int64_t stride_d, int batch_count, int compute_type, int algo,
                                    int32_t solution_index, uint32_t flags) {
    if (blas_double.product_failure)
        return blas_double.product_failure;
    const blas_product product = {
        .m = m,
        .n = n,
        .k = k,
        .batch = batch_count,
        .a = {trans_a == OPERATION_TRANSPOSE, dtype_of(a_type), (void *)a, lda, stride_a},
        .b = {trans_b == OPERATION_TRANSPOSE, dtype_of(b_type), (void *)b, ldb, stride_b},
        .c = {false, dtype_of(d_type), d, ldd, stride_d},
        .compute_type = dtype_of(compute_type),
        .alpha = alpha,
        .beta = beta,
    };
    const bool d_is_c = c == d && c_type == d_type && ldc == ldd && stride_c == stride_d;
    const bool is_known = is_operation(trans_a) && is_operation(trans_b) && algo == GEMM_ALGO_STANDARD &&
                          !solution_index && !flags;
    return d_is_c && is_known && blas_multiply(handle, &product) ? SUCCESS : INVALID_VALUE;
}

int rocblas_gemm_ex(blas_handle *handle, int trans_a, int trans_b, int m, int n, int k, const void *alpha,
                    const void *a, int a_type, int lda, const void *b, int b_type, int ldb, const void *beta,
                    const void *c, int c_type, int ldc, void *d, int d_type, int ldd, int compute_type,
                    int algo, int32_t solution_index, uint32_t flags) {
    return rocblas_gemm_strided_batched_ex(handle, trans_a, trans_b, m, n, k, alpha, a, a_type, lda, 0, b,
                                           b_type, ldb, 0, beta, c, c_type, ldc, 0, d, d_type, ldd, 0, 1,
                                           compute_type, algo, solution_index, flags);
}
