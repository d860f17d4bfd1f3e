/* A context that plans for an architecture, and skips the compiles. */
#pragma once

#include <stdlib.h>

#include "base/error.h"
#include "plan/context.h"

static inline wk_status compile_nothing(wk_compiler *compiler, const wk_unit *unit, wk_code *out) {
    (void)compiler;
    (void)unit;
    *out = (wk_code){calloc(1, 1), 1};
    return out->bytes ? WK_OK : wk_out_of_memory();
}

static inline void close_nothing(wk_compiler *compiler) { (void)compiler; }

/* What `compile` gives is no real code, so this turns the process's disk cache off. */
static inline wk_status open_with_compiler(const char *device, wk_compiler *compiler, wk_context **out) {
    enum { MOST_IDLE_KERNELS = 1024 };
    setenv("WAVEKIT_CACHE_MAX_MIB", "0", 1);
    WK_TRY(wk_context_create(device, out));
    wk_kernel_cache_destroy((*out)->kernels);
    return wk_kernel_cache_create_with((*out)->device, compiler, MOST_IDLE_KERNELS, &(*out)->kernels);
}

/* `device` is "compile:ARCH". */
static inline wk_status open_without_compiler(const char *device, wk_context **out) {
    static wk_compiler none = {"", "none", "none", compile_nothing, close_nothing};
    return open_with_compiler(device, &none, out);
}
