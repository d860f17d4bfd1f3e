/* A kernel's shared object, loaded from its bytes. */
#pragma once

#include <kernels/platform/emulated_abi.hpp>

#include "base/error.h"

typedef struct {
    void *library;
    int file; /* -1 unless AddressSanitizer needs it, to name the lines in a report */
    const struct wk_emulated_entry *entry;
    uint32_t launch_bound;
} wk_shared_kernel;

wk_status wk_shared_kernel_load(const void *code, size_t bytes, wk_shared_kernel **out);
void wk_shared_kernel_unload(wk_shared_kernel *kernel);
