/* The plans that an application makes, written down so that they can be tuned later. A line has fields
 * between tabs: the options, the program, and for each tensor "NAME TYPE FIRST OFFSET SHAPE [STRIDES]". FIRST
 * is the first tensor with the same pointer, and OFFSET is how far that is past an aligned address. */
#pragma once

#include "base/arena.h"

/* The arguments of wk_plan_create. The tensors' `data` are only ever compared, never followed. */
typedef struct {
    const char *program;
    const wk_tensor *tensors;
    size_t count;
    const char *options;
} wk_request;

/* Of a request that has been planned, and so is valid. A failure is only logged. */
void wk_log_request(const char *path, const wk_request *request);

/* Each once, however often it was written. */
wk_status wk_read_requests(wk_arena *arena, const char *path, const wk_request **out, int *count);
