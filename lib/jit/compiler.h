/* A compiler: source and headers to the code that wk_device_load takes. */
#pragma once

#include "device/device.h"
#include "jit/headers.h"

/* A source that starts with this line is compiled sooner, since the library need not be read. */
#define WK_WITHOUT_LIBRARY "// Calls nothing of the vendor's device library.\n"

typedef struct {
    const char *source, *entry;
    const wk_header *const *headers; /* all that the source can reach by #include */
    int header_count;
} wk_unit;

typedef struct {
    void *bytes; /* from malloc */
    size_t size;
    int registers, scratch_bytes; /* of one lane of the entry; 0 on the emulator */
} wk_code;

/* The first member of each compiler's own struct. */
typedef struct wk_compiler wk_compiler;
struct wk_compiler {
    /* Both are in every cache key. `options` is what wavekit asks for, and is known with no compiler
     * installed. `identity` is the installed compiler's name and version, and whatever else changes its
     * output; it is NULL if there is none, and then a cached kernel from any compiler serves. */
    const char *options, *identity;
    const char *code_suffix; /* of a dumped file: "cubin" */

    /* Safe from many threads at once. With no compiler it gives WK_ERROR_NO_DEVICE, and the reason. */
    wk_status (*compile)(wk_compiler *compiler, const wk_unit *unit, wk_code *out);
    void (*close)(wk_compiler *compiler);

    int max_argument_bytes; /* of one kernel; 0 if it takes as many as any device */
};

/* A missing compiler is no failure here. The device outlives its compiler. */
wk_status wk_gpu_compiler_open(const wk_device *device, wk_compiler **out);
wk_status wk_host_compiler_open(const wk_device *device, wk_compiler **out);
