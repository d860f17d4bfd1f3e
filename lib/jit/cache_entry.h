/* The bytes of one file of the disk cache: this header, then the code. */
#pragma once

#include "jit/compiler.h"
#include "jit/digest.h"

typedef struct {
    wk_digest checksum; /* of all that follows it */
    wk_digest key;
    uint64_t variant;
    int32_t registers, scratch_bytes;
    char target[64];
} wk_entry_header;

wk_entry_header wk_entry_seal(wk_digest key, uint64_t variant, const char *target, const wk_code *code);

/* Whether `bytes` are a whole entry of this key and variant, whose code runs on `target`. If so, it moves
 * the code to their start, and `out` points there. */
bool wk_entry_open(void *bytes, size_t size, wk_digest key, uint64_t variant, const char *target,
                   wk_code *out);
