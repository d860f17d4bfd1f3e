/* A context lives until its creator and all of its plans have let go. */
#pragma once

#include <stdatomic.h>

#include "choose/choose.h"
#include "jit/kernels.h"

struct wk_context {
    atomic_int references;
    wk_device *device;
    wk_kernel_cache *kernels;
    wk_experience experience; /* open while the device is */

    /* The plans of the one-call entry points, made on first use. They hold references, so they go first. */
    _Atomic(struct wk_call_cache *) calls;
    void (*destroy_calls)(struct wk_call_cache *);
};

void wk_context_retain(wk_context *context);
void wk_context_release(wk_context *context);
