/* A tensor as the command line gives it, and its copy in host memory. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

typedef struct {
    int count;
    int64_t at[WK_MAX_RANK];
} integers;

typedef struct {
    const char *name;
    const char *path; /* of its .npy file, if it has one */
    bool has_dtype, has_shape, has_range, is_output;
    wk_dtype dtype;
    integers shape, order, strides;
    int64_t offset; /* in elements */
    double low, high;

    char *memory; /* on the host; NULL until it is read or filled */
    size_t bytes;
    size_t start; /* of the element at index 0, in that memory */
} given_tensor;

/* "name=f16[8,4096]:order=1,0", "name=file.npy:bf16" or "name=0.7". The program tells whether it is an
 * output. */
wk_status operand_parse(wk_arena *arena, const char *program, const char *text, given_tensor *out);

/* Once the type and shape are known: checks them, and works out the strides, the bytes and the start. */
wk_status operand_lay_out(given_tensor *o);

wk_tensor operand_tensor(const given_tensor *o);

/* Gives it memory full of seeded random values: floats in its range, or else integers. */
wk_status operand_fill(wk_arena *arena, given_tensor *o, uint64_t seed);

/* ---- npy.c ---- */

/* Sets the type, shape, order and memory from the file. A type that was given must agree with the file's,
 * unless that is raw bytes, as NumPy saves bf16 and fp8. */
wk_status npy_read(wk_arena *arena, given_tensor *o);

/* Of a packed, row-major operand. A failure leaves the old file as it was. */
wk_status npy_write(const given_tensor *o, const void *elements);
