/* What the steps of scheduling share: which stream each stage is on, and what is known to be over by then. */
#pragma once

#include "schedule/schedule.h"

/* For each stream, one of its tasks. */
typedef struct {
    int on[WK_MOST_STREAMS];
} wk_frontier;

/* Task 0 is the start of the run, then come the stages, and the last task is the end of the run. */
typedef struct {
    int first_step, end_step;
    int stream;
    wk_frontier waits; /* -1 where it waits for no event */
    wk_frontier over;  /* the latest tasks that have ended when it starts */
    int event;         /* that is recorded after it, or -1 */
    double ends_at;    /* estimated, in microseconds */
} wk_task;

typedef struct {
    int last_write; /* a task; 0 if there is none */
    wk_frontier last;
    int read_in, written_in; /* the latest tasks whose stages have it as an input, and as an output */
} wk_buffer_uses;

typedef struct {
    const wk_device_props *device;
    const wk_pipeline *pipeline;
    const wk_steps *steps;
    int task_count, buffer_count;
    wk_task *tasks;
    wk_buffer_uses *uses;

    int stream_count, event_count, wait_count;
    double serial_time, least_time; /* on one stream, and if the device were always full */
} wk_timeline;

/* streams.c: fills in the tasks and the uses. Unless `eager`, a stage moves only if it then starts sooner. */
void wk_deal_streams(wk_timeline *timeline, int most_streams, bool eager);

/* memory.c */
wk_status wk_place_buffers(wk_arena *arena, const wk_timeline *timeline, wk_schedule *out);
