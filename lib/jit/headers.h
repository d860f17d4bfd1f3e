/* The files of include/kernels, embedded at build time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* as it is included: "kernels/platform/amd.hpp" */
    const char *text; /* ends in a NUL, which `size` leaves out */
    size_t size;
    uint8_t digest[16]; /* of the name and the text */
    const int *reach;   /* the indices of this header and all that it includes, at any depth; then -1 */
} wk_header;

/* Sorted by name. */
extern const wk_header wk_headers[];
extern const int wk_header_count;

/* Lists in `out`, which has room for wk_header_count, the headers that `source` reaches by
 * `#include <kernels/...>` under any setting of the macros. Returns their number. */
int wk_headers_reached(const char *source, const wk_header **out);
