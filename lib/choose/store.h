/* Tuning results: the winning configuration of each stage on each device, in a file that processes share.
 *
 *     wavekit tuning 1
 *     sm_90/132 8c1f0e5a77d3b209 split:groups=16:block=256:lanes=256:runs=4:last_block # any remark
 *
 * Of two lines for one device and stage, the later counts. */
#pragma once

#include <limits.h>
#include <pthread.h>

#include "base/arena.h"
#include "base/fork.h"
#include "device/device.h"

typedef struct {
    const char *device;
    uint64_t stage;
    const char *config, *remark;
    int order; /* in which they were read */
} wk_tuned;

typedef struct {
    wk_tuned *at;
    int count;
} wk_tuned_list;

/* Adds to the list. */
wk_status wk_read_tuned(wk_arena *arena, const char *path, wk_tuned_list *list);

/* The file as one context last saw it. Safe from any thread. */
typedef struct {
    char path[PATH_MAX]; /* empty where there is none */
    bool is_named;       /* by WAVEKIT_TUNING_FILE, so others may be meant to share it */
    char device[64];     /* as the file names it */
    pthread_mutex_t lock;
    wk_fork_watch fork_watch;
    wk_arena arena;
    wk_tuned_list entries; /* sorted */
} wk_store;

/* From the environment. A file that cannot be read is logged, and counts as empty. */
void wk_store_open(wk_store *store, const wk_device *device);
void wk_store_close(wk_store *store);

/* Reads the file again. It is no failure that there is none. */
wk_status wk_store_refresh(wk_store *store);

bool wk_store_is_empty(wk_store *store);
bool wk_store_find(wk_store *store, uint64_t stage, char *config, size_t room);

/* Adds to what the file has by now, unless that cannot be read. */
wk_status wk_store_add(wk_store *store, const wk_tuned *entries, int count);
