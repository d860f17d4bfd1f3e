/* The parts of wavekit bench: timing one problem, and writing the results. */
#pragma once

#include "problem.h"

typedef struct {
    const char *config;    /* the kernels' configurations, in order */
    const char *chosen_by; /* "" unless a plain plan chooses it */
    int candidate;         /* the K of candidate=K; -1 if it was planned without one */
    double seconds;
    const char *check; /* "ok", "WRONG", or "unchecked" if the reference could decide nothing */
} timing;

typedef struct {
    const char *label, *device;
    size_t bytes, rotated_bytes;
    double copy_seconds;
    timing *timings; /* best first */
    int count;
} benchmark;

wk_status benchmark_problem(wk_arena *arena, wk_context *context, problem *p, const char *options, bool sweep,
                            benchmark *out);

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } report_format;

/* Rows are written as they come, so a run that is cut short keeps what it has. */
typedef struct {
    report_format format;
    int label_width, rows;
} report;

wk_status report_add(report *r, const benchmark *b);
void report_finish(const report *r);
