/* The 128-bit hashes that name kernels and guard cache entries. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t low, high;
} wk_digest;

/* Start from `{0}`. Each part is hashed alone, so where one part ends and the next begins counts too. */
wk_digest wk_digest_add(wk_digest so_far, const void *bytes, size_t size);
wk_digest wk_digest_add_string(wk_digest so_far, const char *string);

static inline bool wk_digest_equal(wk_digest a, wk_digest b) { return a.low == b.low && a.high == b.high; }
