/* Streams, events and capture: the back end's, or else those of a device whose work ends within its call. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "device/backend.h"

static wk_status host_stream_create(wk_device *device, void **out) {
    (void)device;
    *out = malloc(1); /* only its address matters */
    return *out ? WK_OK : wk_out_of_memory();
}

wk_status wk_device_stream_create(wk_device *device, void **out) {
    const wk_stream_backend *const streams = device->backend->streams;
    *out = NULL;
    return streams ? streams->stream_create(device, out) : host_stream_create(device, out);
}

void wk_device_stream_destroy(wk_device *device, void *stream) {
    const wk_stream_backend *const streams = device->backend->streams;
    if (!streams)
        free(stream);
    else if (stream)
        streams->stream_destroy(device, stream);
}

wk_status wk_device_stream_wait(wk_device *device, void *stream, wk_event *event) {
    const wk_stream_backend *const streams = device->backend->streams;
    return streams ? streams->stream_wait(device, stream, event) : WK_OK;
}

/* On the host, an event is the time at which it was recorded. */
static struct timespec *time_of(wk_event *event) { return (struct timespec *)event; }

wk_status wk_device_event_create(wk_device *device, bool timed, wk_event **out) {
    const wk_stream_backend *const streams = device->backend->streams;
    *out = NULL;
    if (streams)
        return streams->event_create(device, timed, out);
    struct timespec *const time = calloc(1, sizeof *time);
    *out = (wk_event *)time;
    return time ? WK_OK : wk_out_of_memory();
}

void wk_device_event_destroy(wk_device *device, wk_event *event) {
    const wk_stream_backend *const streams = device->backend->streams;
    if (!streams)
        free(event);
    else if (event)
        streams->event_destroy(device, event);
}

wk_status wk_device_event_record(wk_device *device, wk_event *event, void *stream) {
    const wk_stream_backend *const streams = device->backend->streams;
    if (streams)
        return streams->event_record(device, event, stream);
    clock_gettime(CLOCK_MONOTONIC, time_of(event));
    return WK_OK;
}

wk_status wk_device_event_elapsed(wk_device *device, wk_event *start, wk_event *stop, double *seconds) {
    const wk_stream_backend *const streams = device->backend->streams;
    if (streams)
        return streams->event_elapsed(device, start, stop, seconds);
    *seconds = (double)(time_of(stop)->tv_sec - time_of(start)->tv_sec) +
               1e-9 * (double)(time_of(stop)->tv_nsec - time_of(start)->tv_nsec);
    return WK_OK;
}

static wk_status refuse_capture(const wk_device *device) {
    return wk_fail(WK_ERROR_UNSUPPORTED, "%s has no graph capture", device->spec);
}

wk_status wk_device_capture_begin(wk_device *device, void *stream) {
    const wk_stream_backend *const streams = device->backend->streams;
    return streams ? streams->capture_begin(device, stream) : refuse_capture(device);
}

wk_status wk_device_capture_end(wk_device *device, void *stream, wk_recording **out) {
    const wk_stream_backend *const streams = device->backend->streams;
    *out = NULL;
    return streams ? streams->capture_end(device, stream, out) : refuse_capture(device);
}

wk_status wk_device_recording_launch(wk_device *device, wk_recording *recording, void *stream) {
    const wk_stream_backend *const streams = device->backend->streams;
    return streams ? streams->recording_launch(device, recording, stream) : refuse_capture(device);
}

void wk_device_recording_destroy(wk_device *device, wk_recording *recording) {
    if (recording)
        device->backend->streams->recording_destroy(device, recording);
}

wk_status wk_device_is_capturing(wk_device *device, void *stream, bool *out) {
    const wk_stream_backend *const streams = device->backend->streams;
    *out = false;
    return streams ? streams->is_capturing(device, stream, out) : WK_OK;
}

wk_status wk_device_stream_ids(wk_device *device, void *stream, bool is_capturing, wk_stream_ids *out) {
    const wk_stream_backend *const streams = device->backend->streams;
    *out = (wk_stream_ids){0};
    return streams && stream ? streams->stream_ids(device, stream, is_capturing, out) : WK_OK;
}

wk_status wk_device_find_captures(wk_device *device, wk_captures *out) {
    const wk_stream_backend *const streams = device->backend->streams;
    *out = WK_CAPTURES_NONE;
    return streams ? streams->find_captures(device, out) : WK_OK;
}

wk_status wk_device_copy_async(wk_device *device, void *to, const void *from, size_t bytes, void *stream) {
    const wk_stream_backend *const streams = device->backend->streams;
    if (streams && bytes)
        return streams->copy_async(device, to, from, bytes, stream);
    return wk_device_upload(device, to, from, bytes);
}

wk_status wk_device_free_memory(wk_device *device, size_t *out) {
    const wk_stream_backend *const streams = device->backend->streams;
    if (streams)
        return streams->free_memory(device, out);
    const bool has_memory = device->kind == WK_DEVICE_EMULATED;
    *out = has_memory ? (size_t)sysconf(_SC_AVPHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) : 0;
    return WK_OK;
}

wk_status wk_device_call(wk_device *device, wk_status (*callback)(void *), void *argument) {
    const wk_stream_backend *const streams = device->backend->streams;
    return streams ? streams->call(device, callback, argument) : callback(argument);
}
