/* cuBLAS and cuDNN, called as a runtime of its own would call them. */
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include "problem.h"

#define CHECK(call)                                                                  \
    do {                                                                             \
        const int status_ = (int)(call);                                             \
        if (status_)                                                                 \
            return wk_fail(WK_ERROR_DEVICE, "%.40s gave status %d", #call, status_); \
    } while (0)

static const float one = 1, zero = 0;

wk_status open_vendor_libraries(vendor_libraries *out) {
    *out = (vendor_libraries){.workspace_bytes = 512 << 20};
    CHECK(cudaSetDevice(0));
    CHECK(cudaMalloc(&out->workspace, out->workspace_bytes));
    CHECK(cublasCreate((cublasHandle_t *)&out->cublas));
    CHECK(cudnnCreate((cudnnHandle_t *)&out->cudnn));
    return WK_OK;
}

void close_vendor_libraries(vendor_libraries *libraries) {
    if (libraries->cudnn)
        cudnnDestroy(libraries->cudnn);
    if (libraries->cublas)
        cublasDestroy(libraries->cublas);
    cudaFree(libraries->workspace);
}

typedef struct {
    const vendor_libraries *libraries;
    const conv_problem *problem;
    cudnnTensorDescriptor_t x, y;
    cudnnFilterDescriptor_t w;
    cudnnConvolutionDescriptor_t convolution;
    cudnnConvolutionFwdAlgo_t algorithm;
} vendor_call;

static wk_status run_cublas(void *argument, char *set, void *stream) {
    enum { ADVISED_WORKSPACE_BYTES = 32 << 20 };
    const vendor_call *const call = argument;
    const conv_problem *const p = call->problem;
    cublasHandle_t handle = call->libraries->cublas;
    const int pixels = p->shape.side * p->shape.side, c = p->shape.channels, k = p->shape.filters;
    CHECK(cublasSetStream(handle, stream));
    CHECK(cublasSetWorkspace(handle, call->libraries->workspace, ADVISED_WORKSPACE_BYTES));
    if (p->nhwc)
        CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, k, p->shape.batch * pixels, c, &one,
                           set + p->w_at, CUDA_R_16F, c, set, CUDA_R_16F, c, &zero, set + p->y_at, CUDA_R_16F,
                           k, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    else
        CHECK(cublasGemmStridedBatchedEx(
            handle, CUBLAS_OP_N, CUBLAS_OP_N, pixels, k, c, &one, set, CUDA_R_16F, pixels,
            (long long)c * pixels, set + p->w_at, CUDA_R_16F, c, 0, &zero, set + p->y_at, CUDA_R_16F, pixels,
            (long long)k * pixels, p->shape.batch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    return WK_OK;
}

/* A handle must not keep the stream of a measurement, which is gone afterwards. */
wk_status time_cublas(const vendor_libraries *libraries, const conv_problem *problem, double *out) {
    const wk_status status =
        wk_measure(&problem->rotation, run_cublas, &(vendor_call){libraries, problem}, out);
    CHECK(cublasSetStream(libraries->cublas, NULL));
    return status;
}

static wk_status describe(vendor_call *call) {
    const conv_problem *const p = call->problem;
    const conv_shape s = p->shape;
    const cudnnTensorFormat_t format = p->nhwc ? CUDNN_TENSOR_NHWC : CUDNN_TENSOR_NCHW;
    const cudnnDataType_t type = p->dtype == WK_F16    ? CUDNN_DATA_HALF
                                 : p->dtype == WK_BF16 ? CUDNN_DATA_BFLOAT16
                                                       : CUDNN_DATA_FLOAT;
    CHECK(cudnnCreateTensorDescriptor(&call->x));
    CHECK(cudnnCreateTensorDescriptor(&call->y));
    CHECK(cudnnCreateFilterDescriptor(&call->w));
    CHECK(cudnnCreateConvolutionDescriptor(&call->convolution));
    CHECK(cudnnSetTensor4dDescriptor(call->x, format, type, s.batch, s.channels, s.side, s.side));
    CHECK(cudnnSetTensor4dDescriptor(call->y, format, type, s.batch, s.filters, s.side, s.side));
    CHECK(cudnnSetFilter4dDescriptor(call->w, type, format, s.filters, s.channels, p->window, p->window));
    CHECK(cudnnSetConvolution2dDescriptor(call->convolution, p->window / 2, p->window / 2, 1, 1, 1, 1,
                                          CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
    CHECK(cudnnSetConvolutionMathType(call->convolution,
                                      p->dtype == WK_F32 ? CUDNN_DEFAULT_MATH : CUDNN_TENSOR_OP_MATH));
    return WK_OK;
}

/* The first choice of cuDNN's heuristics that fits the workspace. */
static wk_status choose_algorithm(vendor_call *call) {
    enum { MOST_CHOICES = 2 * CUDNN_CONVOLUTION_FWD_ALGO_COUNT };
    cudnnConvolutionFwdAlgoPerf_t choices[MOST_CHOICES];
    int count;
    CHECK(cudnnGetConvolutionForwardAlgorithm_v7(call->libraries->cudnn, call->x, call->w, call->convolution,
                                                 call->y, MOST_CHOICES, &count, choices));
    for (int i = 0; i < count; i++) {
        if (choices[i].status == CUDNN_STATUS_SUCCESS &&
            choices[i].memory <= call->libraries->workspace_bytes) {
            call->algorithm = choices[i].algo;
            CHECK(cudnnSetConvolutionMathType(call->convolution, choices[i].mathType));
            return WK_OK;
        }
    }
    return wk_fail(WK_ERROR_UNSUPPORTED, "cuDNN has no algorithm");
}

static wk_status run_cudnn(void *argument, char *set, void *stream) {
    const vendor_call *const call = argument;
    const vendor_libraries *const libraries = call->libraries;
    cudaStream_t current;
    CHECK(cudnnGetStream(libraries->cudnn, &current));
    if (current != stream)
        CHECK(cudnnSetStream(libraries->cudnn, stream));
    CHECK(cudnnConvolutionForward(libraries->cudnn, &one, call->x, set, call->w, set + call->problem->w_at,
                                  call->convolution, call->algorithm, libraries->workspace,
                                  libraries->workspace_bytes, &zero, call->y, set + call->problem->y_at));
    return WK_OK;
}

wk_status time_cudnn(const vendor_libraries *libraries, const conv_problem *problem, double *out) {
    vendor_call call = {libraries, problem};
    wk_status status = describe(&call);
    if (status == WK_OK)
        status = choose_algorithm(&call);
    if (status == WK_OK)
        status = wk_measure(&problem->rotation, run_cudnn, &call, out);
    cudnnSetStream(libraries->cudnn, NULL);
    cudnnDestroyConvolutionDescriptor(call.convolution);
    cudnnDestroyFilterDescriptor(call.w);
    cudnnDestroyTensorDescriptor(call.y);
    cudnnDestroyTensorDescriptor(call.x);
    return status;
}
