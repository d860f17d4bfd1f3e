/* Graph replay keeps the host's launch cost out of the time, and rotation keeps the cache out of it. */
#include "tune/measure.h"

#include <stdlib.h>

#include "base/numbers.h"

enum { CACHE_TURNOVERS = 4, MOST_RUNS_A_REPLAY = 1024, REPLAYS = 11 };

/* Long enough that the events around a replay, a few microseconds, are lost in it. */
static const double replay_seconds = 2e-3;

static bool is_gpu(const wk_device *device) { return wk_device_kind_of(device) == WK_DEVICE_GPU; }

wk_status wk_rotation_create(wk_device *device, size_t set_bytes, size_t touched_bytes, wk_rotation *out) {
    size_t available;
    *out = (wk_rotation){device};
    WK_TRY(wk_device_free_memory(device, &available));
    if (is_gpu(device) && set_bytes > available)
        return wk_fail(WK_ERROR_OUT_OF_MEMORY, "the buffers take %zu bytes, and %s has %zu free", set_bytes,
                       wk_device_spec(device), available);
    if (set_bytes > INT64_MAX - WK_BUFFER_ALIGNMENT)
        return wk_fail(WK_ERROR_OUT_OF_MEMORY, "the buffers take %zu bytes", set_bytes);
    out->set_bytes = (size_t)wk_round_up(wk_max((int64_t)set_bytes, 1), WK_BUFFER_ALIGNMENT);
    const int64_t wanted = wk_ceil_div(CACHE_TURNOVERS * wk_device_props_of(device)->last_level_bytes,
                                       wk_max((int64_t)touched_bytes, 1));
    const int64_t affordable = (int64_t)(available / 2 / out->set_bytes);
    out->sets = is_gpu(device) ? (int)wk_clamp(wk_min(wanted, affordable), 1, MOST_RUNS_A_REPLAY) : 1;
    return wk_device_alloc(device, out->set_bytes * (size_t)out->sets, (void **)&out->memory);
}

void wk_rotation_destroy(wk_rotation *rotation) {
    if (rotation->memory)
        wk_device_free(rotation->device, rotation->memory);
    *rotation = (wk_rotation){0};
}

static char *set_at(const wk_rotation *rotation, int run) {
    return rotation->memory + (size_t)(run % rotation->sets) * rotation->set_bytes;
}

wk_status wk_rotation_spread(const wk_rotation *rotation) {
    for (int set = 1; set < rotation->sets; set++)
        WK_TRY(wk_device_copy_async(rotation->device, set_at(rotation, set), rotation->memory,
                                    rotation->set_bytes, NULL));
    return wk_device_synchronize(rotation->device, NULL);
}

typedef struct {
    const wk_rotation *rotation;
    wk_work work;
    void *argument;
    wk_device *device;
    void *stream;
    wk_event *start, *stop;
    wk_recording *recording;
    int runs;
} stopwatch;

static wk_status queue_runs(const stopwatch *s) {
    for (int run = 0; run < s->runs; run++)
        WK_TRY(s->work(s->argument, set_at(s->rotation, run), s->stream));
    return WK_OK;
}

static wk_status replay(const stopwatch *s) {
    return s->recording ? wk_device_recording_launch(s->device, s->recording, s->stream) : queue_runs(s);
}

/* An untimed replay goes first, so that the device is busy while the host queues the timed one. */
static wk_status time_one_run(const stopwatch *s, double *seconds) {
    if (s->recording)
        WK_TRY(replay(s));
    WK_TRY(wk_device_event_record(s->device, s->start, s->stream));
    WK_TRY(replay(s));
    WK_TRY(wk_device_event_record(s->device, s->stop, s->stream));
    WK_TRY(wk_device_event_elapsed(s->device, s->start, s->stop, seconds));
    *seconds /= s->runs;
    return WK_OK;
}

static wk_status record(stopwatch *s) {
    WK_TRY(wk_device_capture_begin(s->device, s->stream));
    const wk_status queued = queue_runs(s),
                    ended = wk_device_capture_end(s->device, s->stream, &s->recording);
    return queued != WK_OK ? queued : ended;
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static wk_status measure(stopwatch *s, double *out) {
    WK_TRY(wk_device_stream_create(s->device, &s->stream));
    WK_TRY(wk_device_event_create(s->device, true, &s->start));
    WK_TRY(wk_device_event_create(s->device, true, &s->stop));
    WK_TRY(queue_runs(s)); /* the first run on a stream may allocate */
    WK_TRY(time_one_run(s, out));
    if (!is_gpu(s->device))
        return WK_OK;

    const int64_t runs = *out * MOST_RUNS_A_REPLAY < replay_seconds ? MOST_RUNS_A_REPLAY
                                                                    : 1 + (int64_t)(replay_seconds / *out);
    s->runs = (int)wk_round_up(runs, s->rotation->sets);
    WK_TRY(record(s));
    double times[REPLAYS];
    for (int i = 0; i < REPLAYS; i++)
        WK_TRY(time_one_run(s, &times[i]));
    qsort(times, REPLAYS, sizeof *times, compare_times);
    *out = times[REPLAYS / 2];
    return WK_OK;
}

wk_status wk_measure(const wk_rotation *rotation, wk_work work, void *argument, double *out) {
    stopwatch s = {rotation, work, argument, rotation->device, .runs = 1};
    const wk_status status = measure(&s, out);
    wk_device_recording_destroy(s.device, s.recording);
    wk_device_event_destroy(s.device, s.start);
    wk_device_event_destroy(s.device, s.stop);
    wk_device_stream_destroy(s.device, s.stream);
    return status;
}
