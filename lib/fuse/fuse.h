/* A graph as a sequence of stages. What cannot be one stage passes through temporaries. */
#pragma once

#include "fuse/stage.h"

/* What a plan assumes of one tensor's pointer. */
typedef struct {
    uint8_t alignment; /* bytes, up to WK_VECTOR_BYTES */
    bool snapshot;     /* an input that is copied first, as an output may overwrite it too early */
    bool written_last; /* the output of a put, whose few values wait in a temporary to spare such a copy */
} wk_binding;

/* The last stage to touch a tensor, and its place there if the stage touches it in just one way. */
typedef struct {
    int stage;
    const wk_affine *place;
    bool per_row;
    int first_stage;
} wk_last_use;

typedef struct {
    int stage_count, buffer_count, tensor_count;
    wk_stage *stages; /* each reads only what earlier ones wrote */
    wk_buffer *buffers;
    wk_last_use *last_uses; /* of each tensor */
} wk_pipeline;

wk_status wk_fuse(wk_arena *arena, const wk_graph *graph, const wk_binding *bindings, wk_axis_order order,
                  wk_pipeline *out);

/* After any change to the stages. */
wk_status wk_find_last_uses(wk_arena *arena, wk_pipeline *pipeline);

/* Whether the program still sees the input's old values if the output is the same memory. */
bool wk_may_overwrite(const wk_pipeline *pipeline, int input, int output);

/* The same wherever the two overlap: the input is done with before any of the output is written. */
bool wk_is_read_before(const wk_pipeline *pipeline, int input, int output);
