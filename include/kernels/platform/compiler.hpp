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

// Whether the compiler is that of a CUDA before this release.
#if defined(WK_NVIDIA) && defined(__CUDACC_VER_MAJOR__)
#define WK_CUDA_BEFORE(major, minor) \
    (__CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < (major)*100 + (minor))
#else
#define WK_CUDA_BEFORE(major, minor) 0
#endif
