/* Keeps the device, and a list of all that is allocated on it. */
#include "arrays.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct allocation {
    struct allocation *next;
    void *data;
} allocation;

wk_context *context;
static allocation *allocations;

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void check(wk_status status) {
    if (status != WK_OK)
        fail("%s", wk_last_error());
}

int64_t parse_number(const char *text, int64_t most, const char *what) {
    char *end;
    errno = 0;
    const long long number = strtoll(text, &end, 10);
    if (end == text || *end || errno || number < 0 || number > most)
        fail("%s must be from 0 to %lld, not '%s'", what, (long long)most, text);
    return number;
}

void open_device(void) { check(wk_context_create(NULL, &context)); }

void close_device(void) {
    while (allocations)
        release((array){allocations->data});
    wk_context_destroy(context);
}

int64_t bytes_of(array a) {
    int64_t bytes = (int64_t)wk_dtype_size(a.dtype);
    for (int axis = 0; axis < a.rank; axis++)
        if (__builtin_mul_overflow(bytes, a.shape[axis], &bytes))
            fail("the model is too large");
    return bytes;
}

array allocate(array shaped) {
    check(wk_alloc(context, (size_t)bytes_of(shaped), &shaped.data));
    allocation *const newest = malloc(sizeof *newest);
    if (!newest)
        fail("out of memory");
    *newest = (allocation){allocations, shaped.data};
    allocations = newest;
    return shaped;
}

void release(array unused) {
    allocation **link = &allocations;
    while ((*link)->data != unused.data)
        link = &(*link)->next;
    allocation *const found = *link;
    *link = found->next;
    wk_free(context, found->data);
    free(found);
}

array rows_of(array a, int64_t first, int64_t count) {
    a.shape[0] = 1;
    a.data = (char *)a.data + first * bytes_of(a);
    a.shape[0] = count;
    return a;
}
