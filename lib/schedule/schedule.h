/* Places temporaries and scratch in the workspace. */
#pragma once

#include "algorithms/steps.h"
#include "fuse/fuse.h"

typedef struct {
    int64_t workspace_bytes;
    int64_t zeroed_bytes; /* at its start, which are zero before and after a run */
    int64_t *offsets;     /* by buffer; those of the caller's tensors are unused */
} wk_schedule;

wk_status wk_make_schedule(wk_arena *arena, const wk_pipeline *pipeline, const wk_steps *steps,
                           wk_schedule *out);
