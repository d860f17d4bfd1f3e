/* A vendor's library of primitives, behind a C interface: cub.cu or rocprim.hip. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum { VENDOR_SUM, VENDOR_MAX, VENDOR_ARGMAX } vendor_op;

/* Along the rows of a packed f32 matrix. An argmax has one row, and writes an i64 with 8 spare bytes after
 * it. */
typedef struct {
    vendor_op op;
    int rows, length;
} vendor_job;

extern const char vendor_name[], vendor_device[];

/* Returns NULL, or the vendor's message. */
const char *vendor_reduce(const vendor_job *job, const float *x, void *y, void *scratch, size_t scratch_bytes,
                          void *stream);

#ifdef __cplusplus
}
#endif
