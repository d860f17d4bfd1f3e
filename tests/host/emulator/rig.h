/* Runs a few lines of device code on the emulator. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "jit/kernels.h"
#include "testing.h"

enum { RIG_BYTES = 4100 }; /* not a multiple of a vector */

/* A kernel's body starts at line 1 of "body", and sees `data` (u32 *), `bytes` (the same as u8 *), `id`
 * (its thread) and everything in wk::platform. */
typedef struct {
    wk_device *device;
    wk_kernel_cache *cache;
    const wk_kernel *kernel;
    uint32_t *data; /* RIG_BYTES, zeroed */
} rig;

static inline wk_status rig_compile(rig *self, int bound, const char *body) {
    char source[4096];
    snprintf(source, sizeof source,
             "#include <kernels/platform.hpp>\n"
             "using namespace wk; using namespace wk::platform;\n"
             "struct given { u32 *data; };\n"
             "WK_KERNEL(%d) probe(const WK_GRID_CONSTANT given g) {\n"
             "u32 *data = g.data; u8 *bytes = (u8 *)data; const u32 id = thread_id();\n"
             "#line 1 \"body\"\n%s\n}\n",
             bound, body);
    if (self->kernel)
        wk_kernel_release(self->cache, self->kernel);
    self->kernel = NULL;
    bool compiled;
    return wk_kernel_acquire(self->cache, source, "probe", &self->kernel, &compiled);
}

static inline wk_status rig_launch(const rig *self, wk_launch launch, void *data) {
    return wk_device_launch(self->device, self->kernel->function, &launch, &data, sizeof data, NULL);
}

static inline wk_status rig_run(rig *self, wk_launch launch, const char *body) {
    assert_ok(rig_compile(self, 1024, body));
    return rig_launch(self, launch, self->data);
}

static inline void rig_open(rig *self, const char *device) {
    *self = (rig){0};
    assert_ok(wk_device_open(device, &self->device));
    assert_ok(wk_kernel_cache_create(self->device, &self->cache));
    assert_ok(wk_device_alloc(self->device, RIG_BYTES, (void **)&self->data));
    assert_ok(wk_device_zero(self->device, self->data, RIG_BYTES));
}

static inline void rig_close(rig *self) {
    if (self->kernel)
        wk_kernel_release(self->cache, self->kernel);
    wk_device_free(self->device, self->data);
    wk_kernel_cache_destroy(self->cache);
    wk_device_close(self->device);
}

/* Waves of 32, and clusters. */
static inline int rig_setup(void **state) {
    *state = malloc(sizeof(rig));
    assert_non_null(*state);
    rig_open(*state, "cpu:sm_90");
    return 0;
}

static inline int rig_teardown(void **state) {
    rig_close(*state);
    free(*state);
    return 0;
}

#define rig_test(test) cmocka_unit_test_setup_teardown(test, rig_setup, rig_teardown)
