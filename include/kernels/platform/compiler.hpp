// Which platform this translation unit is for, and how its compiler spells a device function.
#pragma once

#if defined(WK_EMULATED)
#define WK_DEVICE inline
#elif defined(__HIP__) || defined(__AMDGCN__)
#define WK_AMD 1
#define WK_DEVICE __attribute__((device, always_inline)) inline
#elif defined(__CUDACC__) || defined(__CUDACC_RTC__)
#define WK_NVIDIA 1
#define WK_DEVICE __device__ __forceinline__
#else
#error "compile as HIP or CUDA, or define WK_EMULATED"
#endif
