/* The pool of lanes' stacks, which the launches of one device share. */
#pragma once

#include <pthread.h>

#include <kernels/platform/emulated_abi.hpp>

#include "base/error.h"
#include "base/fork.h"

/* The top of a stack, which grows down from here. */
typedef struct wk_stack {
    struct wk_stack *next; /* while it is unused */
    struct wk_lane_view *lane;
} wk_stack;

/* Wider than a frame is likely to be, so that an overflow cannot step over it. */
enum { WK_STACK_GUARD_BYTES = 128 << 10, WK_STACK_USABLE_BYTES = WK_LANE_STACK_BYTES - WK_STACK_GUARD_BYTES };

static inline char *wk_stack_bottom(wk_stack *stack) { return (char *)(stack + 1) - WK_STACK_USABLE_BYTES; }

/* A stack and its guard are two of the 65,530 mappings that Linux gives a process by default, so only the
 * lanes of one largest cluster run at a time. */
enum { WK_MOST_LANES_AT_ONCE = 16 * 1024, WK_SLAB_STACKS = 64 };

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t left;
    wk_fork_watch fork_watch;
    wk_stack *idle;
    size_t admitted_lanes, slab_count;
    char *slabs[WK_MOST_LANES_AT_ONCE / WK_SLAB_STACKS];
} wk_stack_pool;

void wk_stack_pool_init(wk_stack_pool *pool);
void wk_stack_pool_destroy(wk_stack_pool *pool);

/* Waits until a launch that runs so many lanes together may have a stack for each. */
void wk_stack_pool_enter(wk_stack_pool *pool, size_t lanes);
wk_stack *wk_stack_take(wk_stack_pool *pool); /* NULL if there is no memory */

/* `stacks` lists all that the launch took. */
void wk_stack_pool_leave(wk_stack_pool *pool, size_t lanes, wk_stack *stacks);
