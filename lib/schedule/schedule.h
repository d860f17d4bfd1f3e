/* Deals a pipeline's stages to streams, and places its temporaries and scratch in the workspace. */
#pragma once

#include "algorithms/steps.h"
#include "fuse/fuse.h"

/* Stream 0 is the caller's. */
enum { WK_MOST_STREAMS = 8, WK_MOST_EVENTS = 64, WK_WORKSPACE_ALIGNMENT = 256 };

typedef struct {
    enum { WK_ACTION_STEP, WK_ACTION_RECORD, WK_ACTION_WAIT } kind;
    int stream;
    int subject; /* the step or the event */
} wk_action;

/* The steps are in an order that is also right on one stream, with no events. */
typedef struct {
    int stream_count, event_count, action_count;
    wk_action *actions;
    bool forks_only_in_capture; /* where events cost the host nothing */
    uint8_t *streams_of;        /* each tensor, as bits */

    int64_t workspace_bytes;
    int64_t zeroed_bytes; /* at its start, which are zero before and after a run */
    int64_t *offsets;     /* by buffer; those of the caller's tensors are unused */
} wk_schedule;

/* With `streams` 0, a cost model decides. Any other count is used wherever stages are independent. */
wk_status wk_make_schedule(wk_arena *arena, const wk_device_props *device, int64_t streams,
                           const wk_pipeline *pipeline, const wk_steps *steps, wk_schedule *out);
