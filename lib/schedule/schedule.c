#include "schedule/schedule.h"

enum { WORKSPACE_ALIGNMENT = 256 };

static void place(wk_schedule *schedule, int buffer, int64_t bytes) {
    schedule->offsets[buffer] = schedule->workspace_bytes;
    const int64_t end =
        wk_saturating_add(wk_saturating_add(schedule->workspace_bytes, bytes), WORKSPACE_ALIGNMENT - 1);
    schedule->workspace_bytes = end - end % WORKSPACE_ALIGNMENT;
}

wk_status wk_make_schedule(wk_arena *arena, const wk_pipeline *pipeline, const wk_steps *steps,
                           wk_schedule *out) {
    *out = (wk_schedule){0};
    WK_NEW(arena, out->offsets, (size_t)pipeline->buffer_count + (size_t)steps->scratch_count);
    for (int i = 0; i < steps->scratch_count; i++)
        if (steps->scratch[i].zeroed)
            place(out, steps->first_scratch_buffer + i, steps->scratch[i].bytes);
    out->zeroed_bytes = out->workspace_bytes;
    for (int i = 0; i < steps->scratch_count; i++)
        if (!steps->scratch[i].zeroed)
            place(out, steps->first_scratch_buffer + i, steps->scratch[i].bytes);
    for (int i = pipeline->tensor_count; i < pipeline->buffer_count; i++)
        place(out, i,
              wk_saturating_mul(pipeline->buffers[i].high, wk_dtypes[pipeline->buffers[i].dtype].size));
    return WK_OK;
}
