// What NVRTC and nvcc have built in, declared so that clang-tidy can read the NVIDIA platform with no
// toolkit.
#pragma once

#include <__clang_cuda_builtin_vars.h>

#include <kernels/platform/library.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define __CUDACC_RTC__
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(block) __attribute__((launch_bounds(block)))
#define __forceinline__ inline
#define __grid_constant__

struct uint2 {
    unsigned x, y;
};
struct uint4 {
    unsigned x, y, z, w;
};

__device__ double fma(double, double, double);
__device__ float fmaf(float, float, float);
__device__ void __assertfail(const char *, const char *, unsigned, const char *, unsigned long);
__device__ void __threadfence();
__device__ int __clz(int);
__device__ unsigned __umulhi(unsigned, unsigned);
__device__ unsigned __funnelshift_r(unsigned, unsigned, unsigned);
__device__ unsigned __isGlobal(const void *);
__device__ unsigned long __cvta_generic_to_global(const void *);
__device__ unsigned long __cvta_generic_to_shared(const void *);
__device__ unsigned __shfl_sync(unsigned, unsigned, int);
__device__ unsigned __shfl_xor_sync(unsigned, unsigned, int);
__device__ unsigned atomicAdd(unsigned *, unsigned);
__device__ float atomicAdd(float *, float);

#define WK_UNARY(name)              \
    __device__ double name(double); \
    __device__ float name##f(float);
#define WK_BINARY(name)                     \
    __device__ double name(double, double); \
    __device__ float name##f(float, float);
WK_LIBRARY_F64(WK_UNARY)
WK_LIBRARY_UNARY(WK_UNARY)
WK_LIBRARY_BINARY(WK_BINARY)
#define WK_EXACT_UNARY(X) X(fabs) X(floor) X(ceil) X(rint) X(trunc)
#define WK_EXACT_BINARY(X) X(copysign) X(fmin) X(fmax)
WK_EXACT_UNARY(WK_UNARY)
WK_EXACT_BINARY(WK_BINARY)
#undef WK_UNARY
#undef WK_BINARY
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
