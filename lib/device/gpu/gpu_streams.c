/* Streams, events and graph capture on a GPU. */
#include "device/gpu/gpu.h"

static wk_status stream_create(wk_device *device, void **out) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    int error = wk_gpu_enter_relaxed(gpu, &scope);
    if (!error)
        error = gpu->api.stream_create(out, WK_STREAM_NON_BLOCKING);
    return wk_gpu_leave(gpu, &scope, error, "create a stream");
}

static void stream_destroy(wk_device *device, void *stream) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_release(gpu, gpu->api.stream_destroy, stream);
}

static wk_status stream_wait(wk_device *device, void *stream, wk_event *event) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    int error = wk_gpu_enter(gpu, &scope);
    if (!error)
        error = gpu->api.stream_wait(stream, event, 0);
    return wk_gpu_leave(gpu, &scope, error, "make a stream wait");
}

static wk_status event_create(wk_device *device, bool timed, wk_event **out) {
    const wk_gpu *const gpu = device->state;
    void *event = NULL;
    wk_gpu_scope scope;
    int error = wk_gpu_enter_relaxed(gpu, &scope);
    if (!error)
        error = gpu->api.event_create(&event, timed ? 0 : WK_EVENT_UNTIMED);
    *out = event;
    return wk_gpu_leave(gpu, &scope, error, "create an event");
}

static void event_destroy(wk_device *device, wk_event *event) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_release(gpu, gpu->api.event_destroy, event);
}

static wk_status event_record(wk_device *device, wk_event *event, void *stream) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    int error = wk_gpu_enter(gpu, &scope);
    if (!error)
        error = gpu->api.event_record(event, stream);
    return wk_gpu_leave(gpu, &scope, error, "record an event");
}

static wk_status event_elapsed(wk_device *device, wk_event *start, wk_event *stop, double *seconds) {
    const wk_gpu *const gpu = device->state;
    float milliseconds = 0;
    wk_gpu_scope scope;
    int error = wk_gpu_enter_relaxed(gpu, &scope);
    if (!error)
        error = gpu->api.event_synchronize(stop);
    if (!error)
        error = gpu->api.event_elapsed(&milliseconds, start, stop);
    *seconds = 1e-3 * milliseconds;
    return wk_gpu_leave(gpu, &scope, error, "time two events");
}

static wk_status capture_begin(wk_device *device, void *stream) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    int error = wk_gpu_enter(gpu, &scope);
    if (!error)
        error = gpu->api.capture_begin(stream, WK_CAPTURE_THREAD_LOCAL);
    return wk_gpu_leave(gpu, &scope, error, "begin a capture");
}

static wk_status capture_end(wk_device *device, void *stream, wk_recording **out) {
    const wk_gpu *const gpu = device->state;
    void *graph = NULL, *recording = NULL;
    wk_gpu_scope scope;
    int error = wk_gpu_enter_relaxed(gpu, &scope);
    if (!error)
        error = gpu->api.capture_end(stream, &graph);
    if (!error)
        error = gpu->api.graph_instantiate(&recording, graph, 0);
    wk_gpu_release(gpu, gpu->api.graph_destroy, graph);
    *out = recording;
    return wk_gpu_leave(gpu, &scope, error, "capture a graph");
}

static wk_status is_capturing(wk_device *device, void *stream, bool *out) {
    const wk_gpu *const gpu = device->state;
    int capture = WK_NOT_CAPTURING;
    wk_gpu_scope scope;
    int error = wk_gpu_enter(gpu, &scope);
    if (!error)
        error = gpu->api.capture_status(stream, &capture);
    *out = capture != WK_NOT_CAPTURING;
    return wk_gpu_leave(gpu, &scope, error, "ask whether a stream captures");
}

static wk_status stream_ids(wk_device *device, void *stream, bool is_capturing, wk_stream_ids *out) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    int error = wk_gpu_enter(gpu, &scope);
    if (!error)
        error = gpu->vendor->identify(gpu, stream, is_capturing, out);
    return wk_gpu_leave(gpu, &scope, error, "identify a stream");
}

static wk_status find_captures(wk_device *device, wk_captures *out) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    int error = wk_gpu_enter_relaxed(gpu, &scope);
    if (!error && gpu->vendor->find_captures)
        error = gpu->vendor->find_captures(gpu, out);
    return wk_gpu_leave(gpu, &scope, error, "look for captures");
}

static wk_status recording_launch(wk_device *device, wk_recording *recording, void *stream) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    int error = wk_gpu_enter(gpu, &scope);
    if (!error)
        error = gpu->api.recording_launch(recording, stream);
    return wk_gpu_leave(gpu, &scope, error, "launch a graph");
}

static void recording_destroy(wk_device *device, wk_recording *recording) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_release(gpu, gpu->api.recording_destroy, recording);
}

static wk_status copy_async(wk_device *device, void *to, const void *from, size_t bytes, void *stream) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    int error = wk_gpu_enter(gpu, &scope);
    if (!error)
        error = gpu->api.copy(to, from, bytes, stream);
    return wk_gpu_leave(gpu, &scope, error, "copy device memory");
}

static wk_status free_memory(wk_device *device, size_t *out) {
    const wk_gpu *const gpu = device->state;
    size_t total;
    wk_gpu_scope scope;
    int error = wk_gpu_enter_relaxed(gpu, &scope);
    if (!error)
        error = gpu->api.memory_info(out, &total);
    return wk_gpu_leave(gpu, &scope, error, "query free memory");
}

/* Relaxed, as a vendor's library allocates when it likes. */
static wk_status call(wk_device *device, wk_status (*callback)(void *), void *argument) {
    const wk_gpu *const gpu = device->state;
    wk_gpu_scope scope;
    const int error = wk_gpu_enter_relaxed(gpu, &scope);
    const wk_status status = error ? WK_OK : callback(argument);
    WK_TRY(wk_gpu_leave(gpu, &scope, error, "make the GPU current"));
    return status;
}

const wk_stream_backend wk_gpu_streams = {
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .stream_wait = stream_wait,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_elapsed = event_elapsed,
    .capture_begin = capture_begin,
    .capture_end = capture_end,
    .is_capturing = is_capturing,
    .stream_ids = stream_ids,
    .find_captures = find_captures,
    .recording_launch = recording_launch,
    .recording_destroy = recording_destroy,
    .copy_async = copy_async,
    .free_memory = free_memory,
    .call = call,
};
