/* A compiler that counts its calls, and gives the test's own bytes for any source but "bad". */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "jit/compiler.h"

typedef struct {
    wk_compiler compiler;
    const void *code;
    size_t code_bytes;
    atomic_int compiles;
    pthread_barrier_t *meeting; /* if set, no compile ends until others have begun */
} fake_compiler;

static inline wk_status fake_compile(wk_compiler *compiler, const wk_unit *unit, wk_code *out) {
    fake_compiler *const fake = (fake_compiler *)compiler;
    if (!compiler->identity)
        return wk_fail(WK_ERROR_NO_DEVICE, "no compiler");
    fake->compiles++;
    if (fake->meeting)
        pthread_barrier_wait(fake->meeting);
    if (strcmp(unit->source, "bad") == 0)
        return wk_fail(WK_ERROR_COMPILE, "bad source");
    *out = (wk_code){malloc(fake->code_bytes), fake->code_bytes, (int)strlen(unit->source), 0};
    if (!out->bytes)
        return wk_out_of_memory();
    memcpy(out->bytes, fake->code, fake->code_bytes);
    return WK_OK;
}

static inline void fake_close(wk_compiler *compiler) { (void)compiler; }

static inline fake_compiler make_fake_compiler(const char *identity, const void *code, size_t code_bytes) {
    return (fake_compiler){{"-O3", identity, "bin", fake_compile, fake_close}, code, code_bytes};
}
