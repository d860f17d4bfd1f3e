/* Packed arrays on one device, and programs on them. Any failure ends the process. */
#pragma once

#include <wavekit.h>

typedef struct {
    void *data;
    wk_dtype dtype;
    int32_t rank;
    int64_t shape[4];
} array;

extern wk_context *context;

/* Opens WAVEKIT_DEVICE or the first GPU. Closing it frees every array. */
void open_device(void);
void close_device(void);

array allocate(array shaped);
void release(array unused);
int64_t bytes_of(array a);

/* Some of an array, along its first axis. */
array rows_of(array a, int64_t first, int64_t count);

/* clang-format off */
#define COUNT_OF(list) (sizeof(list) / sizeof *(list))
#define ALLOCATE(dtype, ...) allocate((array){NULL, dtype, COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

/* The tensors of EVALUATE. */
#define NAMED(name, a) {name, (a).data, (a).dtype, (a).rank, (a).shape}
#define ON_HOST(name, dtype, variable) {name, (void *)&(variable), dtype}

#define EVALUATE(stream, program, ...)                                                  \
    do {                                                                                \
        const wk_tensor given[] = {__VA_ARGS__};                                        \
        check(wk_evaluate(context, program, given, COUNT_OF(given), NULL, stream));     \
    } while (0)
/* clang-format on */

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
void check(wk_status status);

/* A whole number from 0 to `most`. */
int64_t parse_number(const char *text, int64_t most, const char *what);
