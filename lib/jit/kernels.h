/* Source to a loaded kernel, through the memory cache, the disk cache and the compiler. Thread-safe. */
#pragma once

#include "jit/compiler.h"
#include "jit/digest.h"

typedef struct wk_kernel_cache wk_kernel_cache;

typedef struct {
    wk_module *module;
    wk_function *function;        /* NULL on a device that only compiles */
    int registers, scratch_bytes; /* a lane's; 0 on the emulator */
    size_t code_bytes;
} wk_kernel;

/* The device must outlive the cache, and the cache its acquired kernels. */
wk_status wk_kernel_cache_create(wk_device *device, wk_kernel_cache **out);
void wk_kernel_cache_destroy(wk_kernel_cache *cache);

/* The same with a given compiler, which it takes over, and a bound on the kernels that nobody holds. */
wk_status wk_kernel_cache_create_with(wk_device *device, wk_compiler *compiler, int max_idle,
                                      wk_kernel_cache **out);

/* `source` may include <kernels/...>. `compiled` tells whether both caches missed. */
wk_status wk_kernel_acquire(wk_kernel_cache *cache, const char *source, const char *entry,
                            const wk_kernel **out, bool *compiled);
void wk_kernel_release(wk_kernel_cache *cache, const wk_kernel *kernel);

/* Acquires the kernel if it is in memory, and gives NULL if not. It never waits. */
wk_digest wk_kernel_key(const char *source, const char *entry);
const wk_kernel *wk_kernel_find(wk_kernel_cache *cache, wk_digest key);

typedef struct {
    const char *source, *entry;
    const wk_kernel *kernel;
    bool compiled;
} wk_kernel_order;

/* Compiles on several threads, and loads on this one. An order is left to wk_kernel_acquire, with no kernel,
 * if it is the only one, if it fails, or if another thread has begun it. */
void wk_kernel_acquire_together(wk_kernel_cache *cache, wk_kernel_order *orders, int count);
