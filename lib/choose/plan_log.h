/* The plans that an application makes, written down so that they can be tuned later: each once, in a file of
 * bounded size that processes may share. */
#pragma once

#include <limits.h>
#include <pthread.h>
#include <sys/types.h>

#include "base/fork.h"
#include "choose/line_set.h"
#include "choose/request.h"

/* Tens of thousands of plans, which is more than a day of tuning. */
enum { WK_MOST_PLAN_LOG_BYTES = 8 << 20 };

/* What one context knows of the file. Safe from any thread. */
typedef struct {
    char path[PATH_MAX]; /* empty where there is none */
    pthread_mutex_t lock;
    wk_fork_watch fork_watch;
    ino_t inode;
    off_t known_bytes; /* the whole lines that have been read */
    wk_line_set lines;
    bool has_warned;
} wk_plan_log;

/* From the environment. It touches no file. */
void wk_plan_log_open(wk_plan_log *log);
void wk_plan_log_close(wk_plan_log *log);

/* A failure is only logged, and only the first of a row. */
void wk_log_request(wk_plan_log *log, const wk_request *request);

/* Each once, however often it was written. A damaged line is logged and skipped, unless all lines are. */
wk_status wk_read_requests(wk_arena *arena, const char *path, const wk_request **out, int *count);
