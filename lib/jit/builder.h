/* Source to a loaded kernel, through the disk cache or the compiler. It remembers nothing itself. */
#pragma once

#include "jit/disk_cache.h"
#include "jit/kernels.h"

typedef struct {
    wk_device *device;
    wk_compiler *compiler;
    wk_disk_cache disk;
} wk_builder;

/* Safe from many threads. The caller unloads the kernel's module. */
wk_status wk_build_kernel(const wk_builder *builder, const char *source, const char *entry, wk_kernel *out,
                          bool *compiled);

/* Its two halves, of which only the second calls the driver, and frees the code's bytes. */
typedef struct {
    wk_digest key;
    wk_code code;
    bool compiled;
} wk_built_code;

wk_status wk_build_code(const wk_builder *builder, const char *source, const char *entry, wk_built_code *out);
wk_status wk_load_code(const wk_builder *builder, const char *entry, wk_built_code *built, wk_kernel *out);

/* All that is asked of the compiler, but for the target's features. */
wk_digest wk_unit_key(const wk_unit *unit, const char *options, const char *arch);
