/* The parts of wavekit bench: timing one problem, and writing the results. */
#pragma once

#include "problem.h"

typedef struct {
    const char *config;    /* the kernels' configurations, in order */
    const char *chosen_by; /* "" unless a plain plan chooses it */
    int candidate;         /* the K of candidate=K; -1 if it was planned without one */
    double seconds;
    const char *check; /* "ok", "WRONG", or "unchecked" if the reference cannot decide or is too slow */
} timing;

typedef struct {
    const char *label, *device;
    size_t bytes, rotated_bytes;
    double copy_seconds;
    timing *timings; /* best first */
    int count;
} benchmark;

/* What lasts from one problem to the next. */
typedef struct {
    bool sweep, brief;
    wk_pool pool;
    char *pool_image, *results; /* on the host: a set as the pool fills it, and room for one after a run */
    size_t host_bytes;
} workbench;

wk_status benchmark_problem(wk_arena *arena, wk_context *context, workbench *bench, problem *p,
                            const char *options, benchmark *out);
void workbench_release(workbench *bench);

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } report_format;

/* Rows are written as they come, so a run that is cut short keeps what it has. */
typedef struct {
    report_format format;
    int label_width, rows;
} report;

wk_status report_add(report *r, const benchmark *b);
void report_finish(const report *r);
