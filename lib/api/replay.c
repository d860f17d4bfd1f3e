/* Replays: the caller's calls, captured as a graph where the device has those. */
#include <stdlib.h>

#include "base/error.h"
#include "plan/context.h"

struct wk_replay {
    wk_context *context;
    wk_queue_callback queue;
    void *user;
    void *stream;            /* that captured it; kept, since the plans' workspaces belong to a stream */
    wk_recording *recording; /* or NULL */
};

static wk_status capture(wk_replay *replay) {
    wk_device *const device = replay->context->device;
    WK_TRY(wk_device_stream_create(device, &replay->stream));
    WK_TRY(wk_device_capture_begin(device, replay->stream));
    const wk_status queued = replay->queue(replay->user, replay->stream);
    const wk_status ended = wk_device_capture_end(device, replay->stream, &replay->recording);
    return queued != WK_OK ? queued : ended;
}

wk_status wk_replay_create(wk_context *context, wk_queue_callback queue, void *user, wk_replay **out) {
    if (out)
        *out = NULL;
    if (!context || !queue || !out)
        return wk_fail(WK_ERROR_ARGUMENT, "wk_replay_create: %s is NULL",
                       !context ? "context"
                       : !queue ? "queue"
                                : "out");
    wk_replay *const replay = malloc(sizeof *replay);
    if (!replay)
        return wk_out_of_memory();
    *replay = (wk_replay){context, queue, user};
    wk_context_retain(context);
    const wk_status status = wk_device_kind_of(context->device) == WK_DEVICE_GPU ? capture(replay) : WK_OK;
    if (status == WK_OK)
        *out = replay;
    else
        wk_replay_destroy(replay);
    return status;
}

wk_status wk_replay_run(wk_replay *replay, void *stream) {
    if (!replay)
        return wk_fail(WK_ERROR_ARGUMENT, "wk_replay_run: replay is NULL");
    return replay->recording ? wk_device_recording_launch(replay->context->device, replay->recording, stream)
                             : replay->queue(replay->user, stream);
}

void wk_replay_destroy(wk_replay *replay) {
    if (!replay)
        return;
    wk_device_recording_destroy(replay->context->device, replay->recording);
    if (replay->stream)
        wk_device_stream_destroy(replay->context->device, replay->stream);
    wk_context_release(replay->context);
    free(replay);
}
