/* What each kernel of a plan computes and moves, and why the next is another kernel. It is all worked out
 * from the finished stages when a description is asked for, so no pass of the fuser keeps a record. */
#pragma once

#include "base/text.h"
#include "plan/plan.h"

/* One stage's reads of one buffer, or its writes, at the planned lengths. */
typedef struct {
    int buffer;
    bool written;
    int64_t bytes;   /* each counted once */
    wk_range span;   /* in bytes */
    bool is_shared;  /* an element serves many of the stage's results */
    bool is_reduced; /* the stage reduces along it */
} wk_transfer;

typedef struct {
    int count;
    wk_transfer *items;
} wk_transfers;

typedef struct {
    int writer, next_reader;   /* the first stage to write it, and the first after that to read it; or -1 */
    int first_step, last_step; /* that have its address, each counted from 1 */
    int places[2];             /* of its reads and writes in the latest list that has them */
} wk_buffer_story;

typedef struct {
    wk_arena *arena;
    const wk_graph *graph;
    const wk_variant *variant;
    wk_transfers *transfers;  /* by stage */
    wk_buffer_story *buffers; /* those of scratch too */
    int *first_steps;         /* by stage, and then the count of steps */
    int *node_marks, *statement_marks, mark;
} wk_story;

/* transfers.c */
wk_status wk_start_story(wk_arena *arena, const wk_plan *plan, wk_story *out);
/* Adds more of the same buffer, which may be the same bytes again. */
void wk_include_transfer(wk_transfer *total, const wk_transfer *more);

/* traffic.c: writes the members "reads", "writes" and "bytes", and gives the last. */
int64_t wk_tell_traffic(const wk_story *story, int step, wk_text *json);
/* Each byte of the caller's tensors that the plan touches, once. */
wk_status wk_least_traffic(const wk_story *story, int64_t *out);

/* statements.c: writes the member "computes". */
wk_status wk_tell_statements(wk_story *story, int stage, wk_text *json);
void wk_name_buffer(const wk_story *story, int buffer, wk_text *text);

/* stops.c: writes the member "fusion_stops". */
void wk_tell_stop(const wk_story *story, int step, wk_text *json);
bool wk_calls_library(const wk_story *story, int stage);
