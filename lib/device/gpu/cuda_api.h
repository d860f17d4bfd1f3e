/* The part of CUDA's driver API that HIP does not mirror. */
#pragma once

#include "device/gpu/driver_api.h"

typedef struct {
    int id;
    union {
        unsigned words[16]; /* a cluster's x, y and z; or a flag */
        void *alignment;
    } value;
} wk_cuda_launch_attribute;

typedef struct {
    unsigned grid[3], block[3], lds_bytes;
    void *stream;
    wk_cuda_launch_attribute *attributes;
    unsigned attribute_count;
} wk_cuda_launch_config;

/* clang-format off */
#define WK_CUDA_FUNCTIONS(X) \
    X(error_string, int, (int error, const char **out), cuGetErrorString) \
    X(context_retain, int, (void **out, int device), cuDevicePrimaryCtxRetain) \
    X(context_release, int, (int device), cuDevicePrimaryCtxRelease_v2) \
    X(context_id, int, (void *context, unsigned long long *out), cuCtxGetId) \
    X(context_current, int, (void **out), cuCtxGetCurrent) \
    X(context_push, int, (void *context), cuCtxPushCurrent_v2) \
    X(context_pop, int, (void **out), cuCtxPopCurrent_v2) \
    X(stream_id, int, (void *stream, unsigned long long *out), cuStreamGetId) \
    X(function_get, int, (int *out, int attribute, void *function), cuFuncGetAttribute) \
    X(function_set, int, (void *function, int attribute, int value), cuFuncSetAttribute) \
    X(active_clusters, int, (int *out, void *function, const wk_cuda_launch_config *config), \
      cuOccupancyMaxActiveClusters) \
    X(launch, int, (const wk_cuda_launch_config *config, void *function, void **parameters, void **extra), \
      cuLaunchKernelEx)

/* From CUDA 12.4. */
#define WK_CUDA_OPTIONAL_FUNCTIONS(X) X(function_load, int, (void *function), cuFuncLoad)

#define WK_CUDA_CONSTANTS(X) \
    X(WK_CUDA_INVALID_CLUSTER, 912, CUDA_ERROR_INVALID_CLUSTER_SIZE) \
    X(WK_CUDA_MAX_BLOCK, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK) \
    X(WK_CUDA_CLOCK_KHZ, 13, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) \
    X(WK_CUDA_UNITS, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) \
    X(WK_CUDA_MEMORY_KHZ, 36, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) \
    X(WK_CUDA_BUS_BITS, 37, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) \
    X(WK_CUDA_L2_BYTES, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE) \
    X(WK_CUDA_THREADS_PER_UNIT, 39, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) \
    X(WK_CUDA_MAJOR, 75, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) \
    X(WK_CUDA_MINOR, 76, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) \
    X(WK_CUDA_LDS_PER_UNIT, 81, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) \
    X(WK_CUDA_REGISTERS_PER_UNIT, 82, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR) \
    X(WK_CUDA_LDS_PER_BLOCK, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) \
    X(WK_CUDA_BLOCKS_PER_UNIT, 106, CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR) \
    X(WK_CUDA_HAS_CLUSTERS, 120, CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH) \
    X(WK_CUDA_FUNCTION_STATIC_LDS, 1, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES) \
    X(WK_CUDA_FUNCTION_DYNAMIC_LDS, 8, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) \
    X(WK_CUDA_FUNCTION_LARGE_CLUSTERS, 14, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) \
    X(WK_CUDA_LAUNCH_CLUSTER, 4, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) \
    X(WK_CUDA_LAUNCH_DEPENDENT, 6, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
/* clang-format on */

enum { WK_CUDA_CONSTANTS(WK_ENUM_MEMBER) };

typedef struct {
    WK_CUDA_FUNCTIONS(WK_TABLE_MEMBER)
    WK_CUDA_OPTIONAL_FUNCTIONS(WK_TABLE_MEMBER)
} wk_cuda_api;
