/* One device behind one interface: a GPU, the emulator, or a target that only compiles.
 * Every function is safe from any thread, and leaves the caller's current device as it was. */
#pragma once

#include "device/props.h"

typedef struct wk_device wk_device;
typedef struct wk_module wk_module;
typedef struct wk_function wk_function;

typedef enum { WK_DEVICE_GPU, WK_DEVICE_EMULATED, WK_DEVICE_COMPILE_ONLY } wk_device_kind;

/* `spec` is as for wk_context_create. */
wk_status wk_device_open(const char *spec, wk_device **out);
void wk_device_close(wk_device *device);

const char *wk_device_spec(const wk_device *device); /* resolved: "cuda:0", "cpu:gfx942" */
wk_device_kind wk_device_kind_of(const wk_device *device);
const wk_device_props *wk_device_props_of(const wk_device *device);

/* Allocating, freeing and zeroing do not disturb a graph capture, on this thread or another. */
wk_status wk_device_alloc(wk_device *device, size_t bytes, void **out);
void wk_device_free(wk_device *device, void *data);                    /* after the work in flight */
wk_status wk_device_zero(wk_device *device, void *data, size_t bytes); /* blocks */
wk_status wk_device_zero_async(wk_device *device, void *data, size_t bytes, void *stream);
wk_status wk_device_upload(wk_device *device, void *to, const void *from, size_t bytes);
wk_status wk_device_download(wk_device *device, void *to, const void *from, size_t bytes);
wk_status wk_device_synchronize(wk_device *device, void *stream);

wk_status wk_device_load(wk_device *device, const void *code, size_t bytes, wk_module **out);
void wk_device_unload(wk_device *device, wk_module *module); /* after the work in flight */

/* The module owns the function, which is ready to launch with any LDS and cluster that the device has. */
wk_status wk_device_function(wk_device *device, wk_module *module, const char *name, wk_function **out);

typedef struct {
    uint32_t grid, block; /* one-dimensional */
    uint32_t lds_bytes;
    uint32_t cluster; /* blocks a cluster; 0 or 1: none */
    bool dependent;   /* may start before its predecessor ends; the kernel calls platform::begin_kernel */
} wk_launch;

/* A kernel takes one struct by value. This allocates nothing on a GPU. */
wk_status wk_device_launch(wk_device *device, wk_function *function, const wk_launch *launch,
                           const void *arguments, size_t argument_bytes, void *stream);
