/* A double of the HIP runtime, defined against HIP's own header. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hip/hip_runtime_api.h>

#include "machine.h"

/* Later headers rename the call and its struct, but this symbol keeps the old layout. */
#ifdef hipGetDeviceProperties
#include <hip/hip_deprecated.h>
#undef hipGetDeviceProperties
typedef hipDeviceProp_tR0000 old_properties;
#else
typedef hipDeviceProp_t old_properties;
#endif

/* Later headers also make the source of a copy const. */
#if HIP_VERSION_MAJOR >= 7
typedef const void *host_source;
#else
typedef void *host_source;
#endif

static int begin(void) {
    if (machine_this_thread()->device < 0)
        machine_this_thread()->device = 0;
    return machine_call();
}

static hipError_t end(int error) {
    if (error)
        machine_this_thread()->last_error = error;
    return (hipError_t)error;
}

/* An injected failure stops a call, but for one that gives something back: that has no second chance. */
#define CALL(body)                \
    const int injected = begin(); \
    return end(injected ? injected : (body))
#define RELEASE(body)                             \
    const int injected = begin(), error = (body); \
    return end(injected ? injected : error)

/* From gfx10 on, HIP counts workgroup processors, unless it is told not to use them. */
static int processors(const machine_gpu *gpu) {
    const char *const mode = getenv("GPU_ENABLE_WGP_MODE");
    return gpu->compute_units / (gpu->wave_size == 32 && !(mode && *mode == '0') ? 2 : 1);
}

static int attribute_of(const machine_gpu *gpu, hipDeviceAttribute_t attribute, int *out) {
    switch (attribute) {
    case hipDeviceAttributeClockRate: *out = 2100000; return 0;
    case hipDeviceAttributeL2CacheSize: *out = (int)gpu->cache_bytes[1]; return 0;
    case hipDeviceAttributeMaxThreadsPerBlock: *out = 1024; return 0;
    case hipDeviceAttributeMultiprocessorCount: *out = processors(gpu); return 0;
    case hipDeviceAttributeMaxSharedMemoryPerBlock: *out = gpu->lds_per_block; return 0;
    case hipDeviceAttributeWarpSize: *out = gpu->wave_size; return 0;
    default: return hipErrorInvalidValue;
    }
}

static int begin_on(int device) {
    const int injected = begin();
    return injected ? injected : machine_check_device(device);
}

const char *hipGetErrorString(hipError_t error) {
    switch (error) {
    case hipErrorOutOfMemory: return "out of memory";
    case hipErrorNoDevice: return "no ROCm-capable device is detected";
    default: return "some HIP error";
    }
}

hipError_t hipGetLastError(void) {
    const int error = machine_this_thread()->last_error;
    machine_this_thread()->last_error = 0;
    return (hipError_t)error;
}

hipError_t hipInit(unsigned flags) {
    CALL(flags ? hipErrorInvalidValue : machine.gpu_count ? 0 : hipErrorNoDevice);
}
hipError_t hipRuntimeGetVersion(int *out) { CALL((*out = machine.hip_version, 0)); }
hipError_t hipGetDeviceCount(int *out) { CALL((*out = machine.gpu_count) ? 0 : hipErrorNoDevice); }
hipError_t hipDeviceGet(hipDevice_t *out, int ordinal) { CALL(machine_check_device(*out = ordinal)); }
hipError_t hipGetDevice(int *out) { CALL((*out = machine_this_thread()->device, 0)); }

hipError_t hipSetDevice(int ordinal) {
    const int error = begin_on(ordinal);
    if (!error)
        machine_this_thread()->device = ordinal;
    machine.switches++;
    return end(error);
}

hipError_t hipDeviceGetName(char *out, int size, hipDevice_t device) {
    const int error = begin_on(device);
    if (!error)
        snprintf(out, (size_t)size, "%s", machine.gpus[device].name);
    return end(error);
}

hipError_t hipDeviceTotalMem(size_t *out, hipDevice_t device) {
    const int error = begin_on(device);
    if (!error)
        *out = machine.gpus[device].memory_bytes;
    return end(error);
}

hipError_t hipDeviceGetAttribute(int *out, hipDeviceAttribute_t attribute, int device) {
    const int error = begin_on(device);
    return end(error ? error : attribute_of(&machine.gpus[device], attribute, out));
}

hipError_t hipGetDeviceProperties(old_properties *out, int device) {
    const int error = begin_on(device);
    if (!error) {
        memset(out, 0xFF, sizeof *out);
        snprintf(out->gcnArchName, sizeof out->gcnArchName, "%s", machine.gpus[device].target);
    }
    return end(error);
}

hipError_t hipDeviceGetPCIBusId(char *out, int size, int device) {
    const int error = begin_on(device);
    if (error)
        return end(error);
    const machine_gpu *const gpu = &machine.gpus[device];
    const int length =
        snprintf(out, (size_t)size, "%04x:%02x:00.%x", gpu->pci_domain, gpu->pci_bus, gpu->pci_function);
    return end(length < size ? 0 : hipErrorInvalidValue);
}

hipError_t hipMemGetInfo(size_t *available, size_t *total) { CALL(machine_memory_info(available, total)); }
hipError_t hipMalloc(void **out, size_t bytes) { CALL(machine_alloc(out, bytes)); }
hipError_t hipFree(void *data) { RELEASE(machine_free(data)); }

hipError_t hipMemset(void *data, int value, size_t bytes) {
    CALL(machine_blocking_fill(data, (unsigned char)value, bytes));
}

hipError_t hipMemsetD8Async(hipDeviceptr_t data, unsigned char value, size_t bytes, hipStream_t stream) {
    CALL(machine_fill(data, value, bytes, stream));
}

hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, host_source from, size_t bytes, hipStream_t stream) {
    CALL(machine_copy(to, from, bytes, stream));
}

hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    CALL(machine_copy(to, from, bytes, stream));
}

hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t bytes, hipStream_t stream) {
    CALL(machine_copy(to, from, bytes, stream));
}

hipError_t hipModuleLoadData(hipModule_t *out, const void *code) {
    CALL(machine_module_load((void **)out, code,
                             (unsigned)machine.gpus[machine_this_thread()->device].lds_per_block, 1));
}

hipError_t hipModuleUnload(hipModule_t module) { RELEASE(machine_module_unload(module)); }

hipError_t hipModuleGetFunction(hipFunction_t *out, hipModule_t module, const char *name) {
    CALL(machine_module_function((void **)out, module, name));
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                                 hipStream_t stream, void **parameters, void **extra) {
    const machine_shape shape = {(uint64_t)grid_x * grid_y * grid_z, (uint64_t)block_x * block_y * block_z,
                                 lds_bytes, 1};
    CALL((uint64_t)grid_x * block_x > UINT32_MAX
             ? hipErrorInvalidConfiguration
             : machine_launch(function, shape, stream, parameters, extra));
}

hipError_t hipStreamCreateWithFlags(hipStream_t *out, unsigned flags) {
    CALL(machine_stream_create((void **)out, flags != hipStreamNonBlocking));
}

hipError_t hipStreamDestroy(hipStream_t stream) { RELEASE(machine_stream_destroy(stream)); }
hipError_t hipStreamSynchronize(hipStream_t stream) { RELEASE(machine_stream_synchronize(stream)); }

/* ROCm has it from 7.1. */
hipError_t hipStreamGetId(hipStream_t stream, unsigned long long *out) {
    CALL(machine_stream_id(stream, out));
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags) {
    CALL(flags ? hipErrorInvalidValue : machine_stream_wait(stream, event));
}

hipError_t hipEventCreateWithFlags(hipEvent_t *out, unsigned flags) {
    CALL(machine_event_create((void **)out, !(flags & hipEventDisableTiming)));
}

hipError_t hipEventDestroy(hipEvent_t event) { RELEASE(machine_event_destroy(event)); }
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) { CALL(machine_event_record(event, stream)); }
hipError_t hipEventSynchronize(hipEvent_t event) { CALL(machine_event_synchronize(event)); }

hipError_t hipEventElapsedTime(float *out, hipEvent_t start, hipEvent_t stop) {
    CALL(machine_event_elapsed(out, start, stop));
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode) {
    CALL(machine_exchange_capture_mode((int *)mode));
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode) {
    CALL(machine_capture_begin(stream, (int)mode));
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t *out) {
    CALL(machine_capture_end(stream, (void **)out));
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *out) {
    CALL(machine_capture_status(stream, (int *)out));
}

hipError_t hipStreamGetCaptureInfo(hipStream_t stream, hipStreamCaptureStatus *status,
                                   unsigned long long *id) {
    CALL(machine_capture_status(stream, (int *)status) ? hipErrorInvalidHandle
                                                       : machine_capture_id(stream, id));
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t *out, hipGraph_t graph, unsigned long long flags) {
    CALL(flags ? hipErrorInvalidValue : machine_graph_instantiate((void **)out, graph));
}

hipError_t hipGraphDestroy(hipGraph_t graph) { RELEASE(machine_graph_destroy(graph)); }
hipError_t hipGraphExecDestroy(hipGraphExec_t graph) { RELEASE(machine_graph_destroy(graph)); }
hipError_t hipGraphLaunch(hipGraphExec_t graph, hipStream_t stream) {
    CALL(machine_graph_launch(graph, stream));
}
