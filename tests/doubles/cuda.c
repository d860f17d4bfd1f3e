/* A double of the CUDA driver, defined against CUDA's header, which gives each call its versioned name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cuda.h>

#include "machine.h"

#undef cuEventElapsedTime /* the library uses the first version, which every driver has */

/* An injected failure stops a call, but for one that gives something back: that has no second chance. */
#define CALL(body)                       \
    const int injected = machine_call(); \
    return (CUresult)(injected ? injected : (body))
#define RELEASE(body)                                    \
    const int injected = machine_call(), error = (body); \
    return (CUresult)(injected ? injected : error)

enum { DEFAULT_LDS = 48 << 10, PORTABLE_CLUSTER = 8, LARGEST_CLUSTER = 16 };

static _Thread_local int pushed_over[8], depth;

static void *host(CUdeviceptr address) { return (void *)(uintptr_t)address; } /* NOLINT */
static int major_of(const machine_gpu *gpu) { return (int)strtol(gpu->target + 3, NULL, 10) / 10; }

/* A primary context is the address of its GPU. */
static CUcontext context_of(int device) { return device < 0 ? NULL : (CUcontext)&machine.gpus[device]; }

static int push(CUcontext context) {
    pushed_over[depth++] = machine_this_thread()->device;
    machine_this_thread()->device = (int)((machine_gpu *)context - machine.gpus);
    machine.switches++;
    return 0;
}

static int pop(CUcontext *out) {
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    *out = context_of(machine_this_thread()->device);
    machine_this_thread()->device = pushed_over[--depth];
    return 0;
}

static int attribute_of(const machine_gpu *gpu, CUdevice_attribute attribute, int *out) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *out = 1024; return 0;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: *out = 1980000; return 0;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *out = gpu->compute_units; return 0;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: *out = 2619000; return 0;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: *out = 5120; return 0;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *out = (int)gpu->cache_bytes[1]; return 0;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *out = gpu->waves_per_unit * 32; return 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *out = major_of(gpu); return 0;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
        *out = (int)strtol(gpu->target + 3, NULL, 10) % 10;
        return 0;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: *out = gpu->lds_per_block + 1024; return 0;
    case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR: *out = 65536; return 0;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *out = gpu->lds_per_block; return 0;
    case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: *out = 32; return 0;
    case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH: *out = major_of(gpu) >= 9; return 0;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
}

static int set_attribute(machine_function *function, CUfunction_attribute attribute, int value) {
    if (machine_this_thread()->device < 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    const machine_gpu *const gpu = &machine.gpus[machine_this_thread()->device];
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= gpu->lds_per_block)
        function->lds_limit = (unsigned)value;
    else if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED && major_of(gpu) >= 9)
        function->cluster_limit = value ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return 0;
}

CUresult cuGetErrorString(CUresult error, const char **out) {
    *out = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory"
           : error == CUDA_ERROR_NO_DEVICE   ? "no CUDA-capable device is detected"
                                             : NULL;
    return *out ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuInit(unsigned flags) {
    CALL(flags ? CUDA_ERROR_INVALID_VALUE : machine.gpu_count ? 0 : CUDA_ERROR_NO_DEVICE);
}
CUresult cuDriverGetVersion(int *out) { CALL((*out = machine.cuda_version, 0)); }
CUresult cuDeviceGetCount(int *out) { CALL((*out = machine.gpu_count, 0)); }
CUresult cuDeviceGet(CUdevice *out, int ordinal) { CALL(machine_check_device(*out = ordinal)); }
CUresult cuDeviceTotalMem(size_t *out, CUdevice device) {
    CALL((*out = machine.gpus[device].memory_bytes, 0));
}

CUresult cuDeviceGetName(char *out, int size, CUdevice device) {
    CALL((snprintf(out, (size_t)size, "%s", machine.gpus[device].name), 0));
}

CUresult cuDeviceGetAttribute(int *out, CUdevice_attribute attribute, CUdevice device) {
    CALL(attribute_of(&machine.gpus[device], attribute, out));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *out, CUdevice device) {
    CALL((*out = context_of(device), machine.context_users++, 0));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    RELEASE((machine.context_users--, machine_check_device(device)));
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *out) {
    CALL((*out = machine.resets * 100ULL + (unsigned)((machine_gpu *)context - machine.gpus), 0));
}

CUresult cuCtxGetCurrent(CUcontext *out) { CALL((*out = context_of(machine_this_thread()->device), 0)); }
CUresult cuCtxPushCurrent(CUcontext context) { CALL(push(context)); }
CUresult cuCtxPopCurrent(CUcontext *out) { RELEASE(pop(out)); }

CUresult cuMemGetInfo(size_t *available, size_t *total) { CALL(machine_memory_info(available, total)); }
CUresult cuMemAlloc(CUdeviceptr *out, size_t bytes) { CALL(machine_alloc((void **)out, bytes)); }
CUresult cuMemFree(CUdeviceptr data) { RELEASE(machine_free(host(data))); }

CUresult cuMemsetD8Async(CUdeviceptr data, unsigned char value, size_t bytes, CUstream stream) {
    CALL(machine_fill(host(data), value, bytes, stream));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    CALL(machine_copy(host(to), from, bytes, stream));
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    CALL(machine_copy(to, host(from), bytes, stream));
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    CALL(machine_copy(host(to), host(from), bytes, stream));
}

/* PTX becomes a kernel of that name for the current GPU, which is never run. */
static int load_module(void **out, const void *code) {
    machine_code from_ptx = {0};
    const int device = machine_this_thread()->device;
    if (device >= 0 && strncmp(code, ".version", strlen(".version")) == 0) {
        snprintf(from_ptx.arch, sizeof from_ptx.arch, "%s", machine.gpus[device].target);
        sscanf(strstr(code, ".entry"), ".entry %47[a-z_]", from_ptx.entry);
        code = &from_ptx;
    }
    return machine_module_load(out, code, DEFAULT_LDS, PORTABLE_CLUSTER);
}

CUresult cuModuleLoadData(CUmodule *out, const void *code) { CALL(load_module((void **)out, code)); }

CUresult cuModuleUnload(CUmodule module) { RELEASE(machine_module_unload(module)); }

CUresult cuModuleGetFunction(CUfunction *out, CUmodule module, const char *name) {
    CALL(machine_module_function((void **)out, module, name));
}

CUresult cuFuncGetAttribute(int *out, CUfunction_attribute attribute, CUfunction function) {
    CALL(function && attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES ? (*out = 0)
                                                                      : CUDA_ERROR_INVALID_VALUE);
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    CALL(set_attribute((machine_function *)function, attribute, value));
}

static machine_shape shape_of(const CUlaunchConfig *config) {
    machine_shape shape = {(uint64_t)config->gridDimX * config->gridDimY * config->gridDimZ,
                           (uint64_t)config->blockDimX * config->blockDimY * config->blockDimZ,
                           config->sharedMemBytes, 1};
    for (unsigned i = 0; i < config->numAttrs; i++) {
        const CUlaunchAttributeValue *const value = &config->attrs[i].value;
        if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            shape.cluster = value->clusterDim.x * value->clusterDim.y * value->clusterDim.z;
        else if (config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            shape.dependent = value->programmaticStreamSerializationAllowed;
        else
            machine.misuses++;
    }
    return shape;
}

static int count_clusters(const machine_function *function, machine_shape shape, int *out) {
    if (machine_this_thread()->device < 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    const machine_gpu *const gpu = &machine.gpus[machine_this_thread()->device];
    if (shape.cluster > function->cluster_limit || shape.grid % shape.cluster)
        return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    const bool fits = !gpu->largest_cluster || shape.cluster <= gpu->largest_cluster;
    *out = fits ? gpu->compute_units / (int)shape.cluster : 0;
    return 0;
}

CUresult cuOccupancyMaxActiveClusters(int *out, CUfunction function, const CUlaunchConfig *config) {
    CALL(count_clusters((machine_function *)function, shape_of(config), out));
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters,
                          void **extra) {
    CALL(machine_launch(function, shape_of(config), config->hStream, parameters, extra));
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned lds_bytes,
                        CUstream stream, void **parameters, void **extra) {
    const CUlaunchConfig config = {grid_x, grid_y, grid_z, block_x, block_y, block_z, lds_bytes, stream};
    return cuLaunchKernelEx(&config, function, parameters, extra);
}

CUresult cuStreamCreate(CUstream *out, unsigned flags) {
    CALL(machine_stream_create((void **)out, flags != CU_STREAM_NON_BLOCKING));
}

CUresult cuStreamDestroy(CUstream stream) { RELEASE(machine_stream_destroy(stream)); }
CUresult cuStreamSynchronize(CUstream stream) { RELEASE(machine_stream_synchronize(stream)); }

/* As on the drivers that refuse it in a capture. */
static int identify(CUstream stream, unsigned long long *out) {
    int capture = 0;
    const int error = machine_capture_status(stream, &capture);
    return error ? error : capture ? machine_stream_synchronize(stream) : machine_stream_id(stream, out);
}

CUresult cuStreamGetId(CUstream stream, unsigned long long *out) { CALL(identify(stream, out)); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    CALL(flags ? CUDA_ERROR_INVALID_VALUE : machine_stream_wait(stream, event));
}

CUresult cuEventCreate(CUevent *out, unsigned flags) {
    CALL(machine_event_create((void **)out, !(flags & CU_EVENT_DISABLE_TIMING)));
}

CUresult cuEventDestroy(CUevent event) { RELEASE(machine_event_destroy(event)); }
CUresult cuEventRecord(CUevent event, CUstream stream) { CALL(machine_event_record(event, stream)); }
CUresult cuEventSynchronize(CUevent event) { CALL(machine_event_synchronize(event)); }
CUresult cuEventElapsedTime(float *out, CUevent start, CUevent stop) {
    CALL(machine_event_elapsed(out, start, stop));
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    CALL(machine_exchange_capture_mode((int *)mode));
}
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) {
    CALL(machine_capture_begin(stream, (int)mode));
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph *out) {
    CALL(machine_capture_end(stream, (void **)out));
}
CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *out) {
    CALL(machine_capture_status(stream, (int *)out));
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *out, CUgraph graph, unsigned long long flags) {
    CALL(flags ? CUDA_ERROR_INVALID_VALUE : machine_graph_instantiate((void **)out, graph));
}

CUresult cuGraphDestroy(CUgraph graph) { RELEASE(machine_graph_destroy(graph)); }
CUresult cuGraphExecDestroy(CUgraphExec graph) { RELEASE(machine_graph_destroy(graph)); }
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) { CALL(machine_graph_launch(graph, stream)); }
