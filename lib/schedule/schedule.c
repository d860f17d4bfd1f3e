/* Keeps a deal of the stages to several streams if it pays, and lists what a run has to do. */
#include "schedule/costs.h"
#include "schedule/timeline.h"

static bool saves_enough(double forked, double serial) { return forked < (1 - wk_least_gain()) * serial; }

static bool pays_in_capture(const wk_timeline *timeline) {
    return saves_enough(timeline->tasks[timeline->task_count - 1].ends_at, timeline->serial_time) &&
           saves_enough(timeline->least_time, timeline->serial_time);
}

/* Outside a capture, the device cannot be ahead of the host's calls. */
static bool pays_for_its_calls(const wk_timeline *timeline) {
    return saves_enough(wk_launch_call_time() * timeline->steps->step_count +
                            wk_event_call_time() * (timeline->event_count + timeline->wait_count),
                        timeline->serial_time);
}

static wk_status list_actions(wk_arena *arena, const wk_timeline *timeline, wk_schedule *out) {
    WK_NEW(arena, out->actions,
           (size_t)timeline->steps->step_count + (size_t)(timeline->event_count + timeline->wait_count));
    for (const wk_task *task = timeline->tasks; task < timeline->tasks + timeline->task_count; task++) {
        for (int stream = 0; stream < timeline->stream_count; stream++)
            if (task->waits.on[stream] >= 0)
                out->actions[out->action_count++] =
                    (wk_action){WK_ACTION_WAIT, task->stream, timeline->tasks[task->waits.on[stream]].event};
        for (int step = task->first_step; step < task->end_step; step++)
            out->actions[out->action_count++] = (wk_action){WK_ACTION_STEP, task->stream, step};
        if (task->event >= 0)
            out->actions[out->action_count++] = (wk_action){WK_ACTION_RECORD, task->stream, task->event};
    }
    return WK_OK;
}

wk_status wk_make_schedule(wk_arena *arena, const wk_device_props *device, int64_t streams,
                           const wk_pipeline *pipeline, const wk_steps *steps, wk_schedule *out) {
    wk_timeline timeline = {device, pipeline, steps, pipeline->stage_count + 2,
                            steps->first_scratch_buffer + steps->scratch_count};
    WK_NEW(arena, timeline.tasks, (size_t)timeline.task_count);
    WK_NEW(arena, timeline.uses, (size_t)timeline.buffer_count);
    wk_deal_streams(&timeline, streams ? (int)wk_min(streams, WK_MOST_STREAMS) : wk_usual_streams(device),
                    streams != 0);
    if (timeline.stream_count > 1 &&
        (timeline.event_count > WK_MOST_EVENTS || (!streams && !pays_in_capture(&timeline))))
        wk_deal_streams(&timeline, 1, false);

    *out = (wk_schedule){timeline.stream_count, timeline.event_count};
    out->forks_only_in_capture = timeline.stream_count > 1 && !streams && !pays_for_its_calls(&timeline);
    WK_NEW(arena, out->streams_of, (size_t)pipeline->tensor_count);
    for (int tensor = 0; tensor < pipeline->tensor_count; tensor++)
        for (int stream = 0; stream < timeline.stream_count; stream++)
            out->streams_of[tensor] |= (uint8_t)((timeline.uses[tensor].last.on[stream] != 0) << stream);
    WK_TRY(list_actions(arena, &timeline, out));
    return wk_place_buffers(arena, &timeline, out);
}
