/* The parts of cuBLAS and rocBLAS that are used. hipBLAS only wraps rocBLAS, and its GEMM has changed its
 * enums between versions, so rocBLAS is called directly. */
#pragma once

#include "device/library.h"

/* clang-format off */
/* X(member, result, parameters, rocBLAS's name, cuBLAS's name). The mode is that of atomics, or of math. */
#define WK_BLAS_FUNCTIONS(X) \
    X(create, int, (void **out), rocblas_create_handle, cublasCreate_v2) \
    X(destroy, int, (void *handle), rocblas_destroy_handle, cublasDestroy_v2) \
    X(set_mode, int, (void *handle, int mode), rocblas_set_atomics_mode, cublasSetMathMode) \
    X(set_stream, int, (void *handle, void *stream), rocblas_set_stream, cublasSetStream_v2) \
    X(set_workspace, int, (void *handle, void *data, size_t bytes), rocblas_set_workspace, cublasSetWorkspace_v2) \
    X(status_text, const char *, (int status), rocblas_status_to_string, cublasGetStatusString)

#define WK_CUBLAS_FUNCTIONS(X) \
    X(gemm, int, (void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha, \
                  const void *a, int a_type, int lda, const void *b, int b_type, int ldb, const void *beta, \
                  void *c, int c_type, int ldc, int compute_type, int algorithm), cublasGemmEx) \
    X(gemm_batch, int, (void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha, \
                        const void *a, int a_type, int lda, long long stride_a, \
                        const void *b, int b_type, int ldb, long long stride_b, const void *beta, \
                        void *c, int c_type, int ldc, long long stride_c, \
                        int batch, int compute_type, int algorithm), cublasGemmStridedBatchedEx)

#define WK_CUBLAS_CONSTANTS(X) \
    X(WK_CUBLAS_OUT_OF_MEMORY, 3, CUBLAS_STATUS_ALLOC_FAILED) \
    X(WK_CUBLAS_PLAIN, 0, CUBLAS_OP_N) \
    X(WK_CUBLAS_TRANSPOSED, 1, CUBLAS_OP_T) \
    X(WK_CUBLAS_F16, 2, CUDA_R_16F) \
    X(WK_CUBLAS_BF16, 14, CUDA_R_16BF) \
    X(WK_CUBLAS_F32, 0, CUDA_R_32F) \
    X(WK_CUBLAS_F64, 1, CUDA_R_64F) \
    X(WK_CUBLAS_COMPUTE_F32, 68, CUBLAS_COMPUTE_32F) \
    X(WK_CUBLAS_COMPUTE_F64, 70, CUBLAS_COMPUTE_64F) \
    X(WK_CUBLAS_DEFAULT_ALGORITHM, -1, CUBLAS_GEMM_DEFAULT) \
    X(WK_CUBLAS_FULL_PRECISION, 16, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION)

#define WK_ROCBLAS_FUNCTIONS(X) \
    X(gemm, int, (void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha, \
                  const void *a, int a_type, int lda, const void *b, int b_type, int ldb, const void *beta, \
                  const void *c, int c_type, int ldc, void *d, int d_type, int ldd, \
                  int compute_type, int algorithm, int32_t solution, uint32_t flags), rocblas_gemm_ex) \
    X(gemm_batch, int, (void *handle, int op_a, int op_b, int m, int n, int k, const void *alpha, \
                        const void *a, int a_type, int lda, int64_t stride_a, \
                        const void *b, int b_type, int ldb, int64_t stride_b, const void *beta, \
                        const void *c, int c_type, int ldc, int64_t stride_c, \
                        void *d, int d_type, int ldd, int64_t stride_d, \
                        int batch, int compute_type, int algorithm, int32_t solution, uint32_t flags), \
      rocblas_gemm_strided_batched_ex)

#define WK_ROCBLAS_CONSTANTS(X) \
    X(WK_ROCBLAS_OUT_OF_MEMORY, 5, rocblas_status_memory_error) \
    X(WK_ROCBLAS_PLAIN, 111, rocblas_operation_none) \
    X(WK_ROCBLAS_TRANSPOSED, 112, rocblas_operation_transpose) \
    X(WK_ROCBLAS_F16, 150, rocblas_datatype_f16_r) \
    X(WK_ROCBLAS_BF16, 168, rocblas_datatype_bf16_r) \
    X(WK_ROCBLAS_F32, 151, rocblas_datatype_f32_r) \
    X(WK_ROCBLAS_F64, 152, rocblas_datatype_f64_r) \
    X(WK_ROCBLAS_DEFAULT_ALGORITHM, 0, rocblas_gemm_algo_standard) \
    X(WK_ROCBLAS_NO_ATOMICS, 0, rocblas_atomics_not_allowed)
/* clang-format on */

enum { WK_CUBLAS_CONSTANTS(WK_ENUM_MEMBER) WK_ROCBLAS_CONSTANTS(WK_ENUM_MEMBER) };

typedef struct {
    WK_BLAS_FUNCTIONS(WK_TABLE_MEMBER)
} wk_blas_api;

typedef struct {
    WK_CUBLAS_FUNCTIONS(WK_TABLE_MEMBER)
} wk_cublas_api;

typedef struct {
    WK_ROCBLAS_FUNCTIONS(WK_TABLE_MEMBER)
} wk_rocblas_api;
