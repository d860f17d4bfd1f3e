/* One device behind one interface: a GPU, the emulator, or a target that only compiles.
 * Every function is safe from any thread, and leaves the caller's current device as it was. */
#pragma once

#include "device/props.h"

typedef struct wk_device wk_device;
typedef struct wk_module wk_module;
typedef struct wk_function wk_function;
typedef struct wk_event wk_event;
typedef struct wk_recording wk_recording; /* a captured graph, ready to launch */

typedef enum { WK_DEVICE_GPU, WK_DEVICE_EMULATED, WK_DEVICE_COMPILE_ONLY } wk_device_kind;

/* `spec` is as for wk_context_create. */
wk_status wk_device_open(const char *spec, wk_device **out);
void wk_device_close(wk_device *device);

/* Whether it is a GPU that was opened before a fork, of which this is the child. The check fails if so. */
bool wk_device_is_lost(const wk_device *device);
wk_status wk_device_check(const wk_device *device);

const char *wk_device_spec(const wk_device *device); /* resolved: "cuda:0", "cpu:gfx942" */
wk_device_kind wk_device_kind_of(const wk_device *device);
const wk_device_props *wk_device_props_of(const wk_device *device);

/* Lowers `max_argument_bytes` to what the compiler takes. Only before anything is planned. */
void wk_device_limit_arguments(wk_device *device, int bytes);

/* The version of a GPU's CUDA or ROCm; 0 on any other device. */
int wk_device_driver_major(const wk_device *device);
int wk_device_driver_minor(const wk_device *device);

/* Allocating, freeing, loading, unloading and the calls that block do not disturb a graph capture, on this
 * thread or another. Uploads and downloads follow the work on the default stream, and any stream sees their
 * result on return. Freeing or destroying NULL does nothing. */
wk_status wk_device_alloc(wk_device *device, size_t bytes, void **out);
void wk_device_free(wk_device *device, void *data);                    /* after the work in flight */
wk_status wk_device_zero(wk_device *device, void *data, size_t bytes); /* blocks; waits for no stream */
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
    bool dependent;   /* may start before its predecessor ends; see "Kernels that overlap" in serving.md */
} wk_launch;

/* A kernel takes one struct by value. This allocates nothing on a GPU. */
wk_status wk_device_launch(wk_device *device, wk_function *function, const wk_launch *launch,
                           const void *arguments, size_t argument_bytes, void *stream);

wk_status wk_device_copy_async(wk_device *device, void *to, const void *from, size_t bytes, void *stream);
wk_status wk_device_free_memory(wk_device *device, size_t *out);

/* Calls back with the device current on this thread, as a vendor's library needs it. */
wk_status wk_device_call(wk_device *device, wk_status (*callback)(void *), void *argument);

/* ---- Streams and events. On the emulator, work ends within its call and events read the clock. ---- */

/* The stream does not wait for the default stream. It may be destroyed with work in flight. */
wk_status wk_device_stream_create(wk_device *device, void **out);
void wk_device_stream_destroy(wk_device *device, void *stream);
wk_status wk_device_stream_wait(wk_device *device, void *stream, wk_event *event);

/* An event that is not timed is cheaper, and only orders streams. */
wk_status wk_device_event_create(wk_device *device, bool timed, wk_event **out);
void wk_device_event_destroy(wk_device *device, wk_event *event);
wk_status wk_device_event_record(wk_device *device, wk_event *event, void *stream);

/* Waits for `stop`. */
wk_status wk_device_event_elapsed(wk_device *device, wk_event *start, wk_event *stop, double *seconds);

/* ---- Graph capture, which restricts only the capturing thread. WK_ERROR_UNSUPPORTED but on a GPU. ---- */

wk_status wk_device_capture_begin(wk_device *device, void *stream);
wk_status wk_device_capture_end(wk_device *device, void *stream, wk_recording **out);
wk_status wk_device_recording_launch(wk_device *device, wk_recording *recording, void *stream);
void wk_device_recording_destroy(wk_device *device, wk_recording *recording);

/* Whoever began the capture. Always false on the emulator. */
wk_status wk_device_is_capturing(wk_device *device, void *stream, bool *out);

/* Numbers that are never used again, as a handle is; 0 where the driver does not say. HIP tells a stream's
 * from ROCm 7.1, and a capture's. CUDA tells only a stream's, and not while it captures. */
typedef struct {
    uint64_t stream, capture;
} wk_stream_ids;

wk_status wk_device_stream_ids(wk_device *device, void *stream, bool is_capturing, wk_stream_ids *out);

/* Whether any thread captures, on HIP. It has no such query, so a capture on a non-blocking stream is found
 * only by a call that ends it. */
typedef enum { WK_CAPTURES_NONE, WK_CAPTURES_OPEN, WK_CAPTURES_ENDED } wk_captures;
wk_status wk_device_find_captures(wk_device *device, wk_captures *out);
