/* Shares some independent tasks among threads that last only as long as the call. */
#pragma once

/* WAVEKIT_COMPILE_THREADS, or else as many as the process is allowed processors. */
int wk_most_workers(void);

/* Returns once task(context, i) has run for each i below `count`, on the calling thread and as many more as
 * keep the whole process within `most`. It cannot fail: a thread that does not start leaves its tasks to the
 * others. */
void wk_share_tasks(int count, int most, void (*task)(void *context, int index), void *context);
