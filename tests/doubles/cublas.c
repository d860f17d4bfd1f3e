/* A double of cuBLAS, compiled against its header. */
#include <cublas_v2.h>

#include "blas.h"
#include "machine.h"

static blas_handle *own(cublasHandle_t handle) { return (blas_handle *)handle; }

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle) {
    if (!blas_double.create_failure)
        *handle = (cublasHandle_t)blas_create();
    return (cublasStatus_t)blas_double.create_failure;
}

/* As documented, it synchronises the device. */
cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
    machine_synchronize_device();
    blas_destroy(own(handle));
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    own(handle)->is_exact =
        (int)mode == (CUBLAS_DEFAULT_MATH | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    return CUBLAS_STATUS_SUCCESS;
}

/* As documented, it also goes back to the default workspace. */
cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId) {
    own(handle)->workspace = NULL;
    blas_set_stream(own(handle), streamId);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace, size_t workspaceSizeInBytes) {
    own(handle)->workspace = workspace;
    own(handle)->workspace_bytes = workspaceSizeInBytes;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t status) { return status ? "the double refuses" : "success"; }

static wk_dtype dtype_of(cudaDataType type) {
    switch (type) {
    case CUDA_R_16F: return WK_F16;
    case CUDA_R_16BF: return WK_BF16;
    case CUDA_R_32F: return WK_F32;
    case CUDA_R_64F: return WK_F64;
    default: return WK_BOOL;
    }
}

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t handle, cublasOperation_t transa,
                                          cublasOperation_t transb, int m, int n, int k, const void *alpha,
                                          const void *A, cudaDataType Atype, int lda, long long strideA,
                                          const void *B, cudaDataType Btype, int ldb, long long strideB,
                                          const void *beta, void *C, cudaDataType Ctype, int ldc,
                                          long long strideC, int batchCount, cublasComputeType_t computeType,
                                          cublasGemmAlgo_t algo) {
    if (blas_double.product_failure)
        return (cublasStatus_t)blas_double.product_failure;
    const blas_product product = {
        .m = m,
        .n = n,
        .k = k,
        .batch = batchCount,
        .a = {transa == CUBLAS_OP_T, dtype_of(Atype), (void *)A, lda, strideA},
        .b = {transb == CUBLAS_OP_T, dtype_of(Btype), (void *)B, ldb, strideB},
        .c = {false, dtype_of(Ctype), C, ldc, strideC},
        .compute_type = computeType == CUBLAS_COMPUTE_32F   ? WK_F32
                        : computeType == CUBLAS_COMPUTE_64F ? WK_F64
                                                            : WK_BOOL,
        .alpha = alpha,
        .beta = beta,
    };
    const bool is_known = transa <= CUBLAS_OP_T && transb <= CUBLAS_OP_T && algo == CUBLAS_GEMM_DEFAULT;
    return is_known && blas_multiply(own(handle), &product) ? CUBLAS_STATUS_SUCCESS
                                                            : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m,
                            int n, int k, const void *alpha, const void *A, cudaDataType Atype, int lda,
                            const void *B, cudaDataType Btype, int ldb, const void *beta, void *C,
                            cudaDataType Ctype, int ldc, cublasComputeType_t computeType,
                            cublasGemmAlgo_t algo) {
    return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, A, Atype, lda, 0, B, Btype, ldb,
                                      0, beta, C, Ctype, ldc, 0, 1, computeType, algo);
}
