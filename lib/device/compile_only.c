/* The back end of `compile:ARCH`: it has properties, and refuses all that needs a device. */
#include "base/error.h"
#include "device/backend.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

static wk_status refuse(const wk_device *device) {
    return wk_fail(WK_ERROR_UNSUPPORTED, "%s only compiles: it has no memory and cannot run", device->spec);
}

static void close_nothing(wk_device *device) {}
static void free_nothing(wk_device *device, void *data) {}
static void unload_nothing(wk_device *device, wk_module *module) {}
static wk_status await_nothing(wk_device *device, void *stream) { return WK_OK; }

static wk_status alloc(wk_device *device, size_t bytes, void **out) { return refuse(device); }
static wk_status zero(wk_device *device, void *data, size_t bytes) { return refuse(device); }
static wk_status zero_async(wk_device *device, void *data, size_t bytes, void *stream) {
    return refuse(device);
}
static wk_status copy(wk_device *device, void *to, const void *from, size_t bytes) { return refuse(device); }
static wk_status load(wk_device *device, const void *code, size_t bytes, wk_module **out) {
    return refuse(device);
}

static wk_status find(wk_device *device, wk_module *module, const char *name, wk_function **out) {
    return refuse(device);
}

static wk_status run(wk_device *device, wk_function *function, const wk_launch *launch, const void *arguments,
                     size_t argument_bytes, void *stream) {
    return refuse(device);
}

/* NOLINTEND(misc-unused-parameters) */

wk_status wk_compile_only_open(wk_device *device) {
    static const wk_backend backend = {
        .close = close_nothing,
        .alloc = alloc,
        .free = free_nothing,
        .zero = zero,
        .zero_async = zero_async,
        .upload = copy,
        .download = copy,
        .synchronize = await_nothing,
        .load = load,
        .unload = unload_nothing,
        .function = find,
        .launch = run,
    };
    device->backend = &backend;
    return WK_OK;
}
