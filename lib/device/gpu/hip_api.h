/* The part of HIP that CUDA's driver API does not mirror, and the part of HSA that describes a GPU. */
#pragma once

#include <stdalign.h>

#include "device/gpu/driver_api.h"

/* The symbol hipGetDeviceProperties keeps the layout of ROCm 5 in every later release. */
typedef struct {
    alignas(8) char before[396];
    char target[256];
    char after[140];
} wk_hip_properties;

typedef int (*wk_hsa_visitor)(uint64_t agent, void *data);

/* clang-format off */
#define WK_HIP_FUNCTIONS(X) \
    X(error_string, const char *, (int error), hipGetErrorString) \
    X(take_last_error, int, (void), hipGetLastError) \
    X(current_device, int, (int *out), hipGetDevice) \
    X(set_device, int, (int ordinal), hipSetDevice) \
    X(properties, int, (wk_hip_properties *out, int ordinal), hipGetDeviceProperties) \
    X(pci_address, int, (char *out, int size, int ordinal), hipDeviceGetPCIBusId) \
    X(capture_id, int, (void *stream, int *status, unsigned long long *out), hipStreamGetCaptureInfo) \
    X(blocking_fill, int, (void *data, int value, size_t bytes), hipMemset)

/* From ROCm 7.1. */
#define WK_HIP_OPTIONAL_FUNCTIONS(X) X(stream_id, int, (void *stream, unsigned long long *out), hipStreamGetId)

#define WK_HIP_CONSTANTS(X) \
    X(WK_HIP_CLOCK_KHZ, 5, hipDeviceAttributeClockRate) \
    X(WK_HIP_L2_BYTES, 19, hipDeviceAttributeL2CacheSize) \
    X(WK_HIP_MAX_BLOCK, 56, hipDeviceAttributeMaxThreadsPerBlock) \
    X(WK_HIP_PROCESSORS, 63, hipDeviceAttributeMultiprocessorCount) \
    X(WK_HIP_LDS_PER_BLOCK, 74, hipDeviceAttributeMaxSharedMemoryPerBlock) \
    X(WK_HIP_WAVE_SIZE, 87, hipDeviceAttributeWarpSize)

#define WK_HSA_FUNCTIONS(X) \
    X(init, int, (void), hsa_init) \
    X(shut_down, int, (void), hsa_shut_down) \
    X(iterate_agents, int, (wk_hsa_visitor visit, void *data), hsa_iterate_agents) \
    X(agent_info, int, (uint64_t agent, int attribute, void *out), hsa_agent_get_info)

#define WK_HSA_CONSTANTS(X) \
    X(WK_HSA_STOP, 1, HSA_STATUS_INFO_BREAK) \
    X(WK_HSA_GPU, 1, HSA_DEVICE_TYPE_GPU) \
    X(WK_HSA_DEVICE_TYPE, 17, HSA_AGENT_INFO_DEVICE) \
    X(WK_HSA_CACHE_BYTES, 18, HSA_AGENT_INFO_CACHE_SIZE) \
    X(WK_HSA_UNITS, 0xA002, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT) \
    X(WK_HSA_PCI_LOCATION, 0xA006, HSA_AMD_AGENT_INFO_BDFID) \
    X(WK_HSA_WAVES_PER_UNIT, 0xA00A, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU) \
    X(WK_HSA_SIMDS_PER_UNIT, 0xA00B, HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU) \
    X(WK_HSA_PCI_DOMAIN, 0xA00F, HSA_AMD_AGENT_INFO_DOMAIN)

/* From ROCm 5.7. */
#define WK_HSA_LATER_CONSTANTS(X) X(WK_HSA_CHIPLETS, 0xA111, HSA_AMD_AGENT_INFO_NUM_XCC)
/* clang-format on */

enum { WK_HIP_CONSTANTS(WK_ENUM_MEMBER) };
enum { WK_HSA_CONSTANTS(WK_ENUM_MEMBER) WK_HSA_LATER_CONSTANTS(WK_ENUM_MEMBER) };

typedef struct {
    WK_HIP_FUNCTIONS(WK_TABLE_MEMBER)
    WK_HIP_OPTIONAL_FUNCTIONS(WK_TABLE_MEMBER)
} wk_hip_api;

typedef struct {
    WK_HSA_FUNCTIONS(WK_TABLE_MEMBER)
} wk_hsa_api;
