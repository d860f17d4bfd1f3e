/* What HIP's module API and CUDA's driver API have in common: one table, with two columns of names.
 * Handles and device addresses are pointers here, and enums are ints. 0 is success. */
#pragma once

#include "device/library.h"

/* clang-format off */
#define WK_DRIVER_FUNCTIONS(X) \
    X(init, int, (unsigned flags), hipInit, cuInit) \
    X(version, int, (int *out), hipRuntimeGetVersion, cuDriverGetVersion) \
    X(device_count, int, (int *out), hipGetDeviceCount, cuDeviceGetCount) \
    X(device_get, int, (int *out, int ordinal), hipDeviceGet, cuDeviceGet) \
    X(device_name, int, (char *out, int size, int device), hipDeviceGetName, cuDeviceGetName) \
    X(device_memory, int, (size_t *out, int device), hipDeviceTotalMem, cuDeviceTotalMem_v2) \
    X(attribute, int, (int *out, int attribute, int device), hipDeviceGetAttribute, cuDeviceGetAttribute) \
    X(memory_info, int, (size_t *available, size_t *total), hipMemGetInfo, cuMemGetInfo_v2) \
    X(alloc, int, (void **out, size_t bytes), hipMalloc, cuMemAlloc_v2) \
    X(free, int, (void *data), hipFree, cuMemFree_v2) \
    X(fill, int, (void *data, unsigned char value, size_t bytes, void *stream), \
      hipMemsetD8Async, cuMemsetD8Async) \
    X(upload, int, (void *to, const void *from, size_t bytes, void *stream), \
      hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2) \
    X(download, int, (void *to, const void *from, size_t bytes, void *stream), \
      hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2) \
    X(copy, int, (void *to, const void *from, size_t bytes, void *stream), \
      hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2) \
    X(module_load, int, (void **out, const void *code), hipModuleLoadData, cuModuleLoadData) \
    X(module_unload, int, (void *module), hipModuleUnload, cuModuleUnload) \
    X(module_function, int, (void **out, void *module, const char *name), \
      hipModuleGetFunction, cuModuleGetFunction) \
    X(launch, int, (void *function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
                    unsigned block_y, unsigned block_z, unsigned lds_bytes, void *stream, \
                    void **parameters, void **extra), hipModuleLaunchKernel, cuLaunchKernel) \
    X(stream_create, int, (void **out, unsigned flags), hipStreamCreateWithFlags, cuStreamCreate) \
    X(stream_destroy, int, (void *stream), hipStreamDestroy, cuStreamDestroy_v2) \
    X(stream_synchronize, int, (void *stream), hipStreamSynchronize, cuStreamSynchronize) \
    X(stream_wait, int, (void *stream, void *event, unsigned flags), hipStreamWaitEvent, cuStreamWaitEvent) \
    X(event_create, int, (void **out, unsigned flags), hipEventCreateWithFlags, cuEventCreate) \
    X(event_destroy, int, (void *event), hipEventDestroy, cuEventDestroy_v2) \
    X(event_record, int, (void *event, void *stream), hipEventRecord, cuEventRecord) \
    X(event_synchronize, int, (void *event), hipEventSynchronize, cuEventSynchronize) \
    X(event_elapsed, int, (float *ms, void *start, void *stop), hipEventElapsedTime, cuEventElapsedTime) \
    X(exchange_capture_mode, int, (int *mode), \
      hipThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode) \
    X(capture_begin, int, (void *stream, int mode), hipStreamBeginCapture, cuStreamBeginCapture_v2) \
    X(capture_end, int, (void *stream, void **graph), hipStreamEndCapture, cuStreamEndCapture) \
    X(capture_status, int, (void *stream, int *out), hipStreamIsCapturing, cuStreamIsCapturing) \
    X(graph_instantiate, int, (void **out, void *graph, unsigned long long flags), \
      hipGraphInstantiateWithFlags, cuGraphInstantiateWithFlags) \
    X(graph_destroy, int, (void *graph), hipGraphDestroy, cuGraphDestroy) \
    X(recording_launch, int, (void *recording, void *stream), hipGraphLaunch, cuGraphLaunch) \
    X(recording_destroy, int, (void *recording), hipGraphExecDestroy, cuGraphExecDestroy)

/* X(name, value, HIP's name, CUDA's name) */
#define WK_DRIVER_CONSTANTS(X) \
    X(WK_DRIVER_OUT_OF_MEMORY, 2, hipErrorOutOfMemory, CUDA_ERROR_OUT_OF_MEMORY) \
    X(WK_DRIVER_CAPTURE_IMPLICIT, 906, hipErrorStreamCaptureImplicit, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) \
    X(WK_STREAM_NON_BLOCKING, 1, hipStreamNonBlocking, CU_STREAM_NON_BLOCKING) \
    X(WK_EVENT_UNTIMED, 2, hipEventDisableTiming, CU_EVENT_DISABLE_TIMING) \
    X(WK_CAPTURE_THREAD_LOCAL, 1, hipStreamCaptureModeThreadLocal, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL) \
    X(WK_CAPTURE_RELAXED, 2, hipStreamCaptureModeRelaxed, CU_STREAM_CAPTURE_MODE_RELAXED) \
    X(WK_NOT_CAPTURING, 0, hipStreamCaptureStatusNone, CU_STREAM_CAPTURE_STATUS_NONE)
/* clang-format on */

enum { WK_DRIVER_CONSTANTS(WK_ENUM_MEMBER) };

typedef struct {
    WK_DRIVER_FUNCTIONS(WK_TABLE_MEMBER)
} wk_driver_api;
