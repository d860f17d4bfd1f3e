/* Maps lanes' stacks, each aligned to its size and with a guard below it, and keeps them for reuse. */
#include "device/emulator/stacks.h"

#include <sys/mman.h>

/* A stack and its guard are two of the 65,530 mappings that Linux gives a process by default. The first
 * number is the largest cluster; the second is what a device may hold on to between launches. */
enum { MOST_LANES_AT_ONCE = 16 * 1024, MOST_IDLE_STACKS = 4 * 1024 };

static wk_stack *map_stack(void) {
    const size_t size = WK_LANE_STACK_BYTES;
    char *const room = mmap(NULL, 2 * size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return NULL;
    const size_t below = size - (uintptr_t)room % size;
    char *const start = room + below;
    munmap(room, below);
    if (below < size)
        munmap(start + size, size - below);
    if (mprotect(start + WK_STACK_GUARD_BYTES, WK_STACK_USABLE_BYTES, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, size);
        return NULL;
    }
    return (wk_stack *)(start + size) - 1;
}

static void unmap_stacks(wk_stack *stack) {
    while (stack) {
        wk_stack *const next = stack->next;
        munmap((char *)(stack + 1) - WK_LANE_STACK_BYTES, WK_LANE_STACK_BYTES);
        stack = next;
    }
}

void wk_stack_pool_init(wk_stack_pool *pool) {
    *pool = (wk_stack_pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

void wk_stack_pool_destroy(wk_stack_pool *pool) {
    unmap_stacks(pool->idle);
    pthread_cond_destroy(&pool->left);
    pthread_mutex_destroy(&pool->lock);
}

void wk_stack_pool_enter(wk_stack_pool *pool, size_t lanes) {
    pthread_mutex_lock(&pool->lock);
    while (pool->admitted_lanes > 0 && pool->admitted_lanes + lanes > MOST_LANES_AT_ONCE)
        pthread_cond_wait(&pool->left, &pool->lock);
    pool->admitted_lanes += lanes;
    pthread_mutex_unlock(&pool->lock);
}

wk_stack *wk_stack_take(wk_stack_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    wk_stack *const stack = pool->idle;
    if (stack) {
        pool->idle = stack->next;
        pool->idle_count--;
    }
    pthread_mutex_unlock(&pool->lock);
    return stack ? stack : map_stack();
}

void wk_stack_pool_leave(wk_stack_pool *pool, size_t lanes, wk_stack *stacks) {
    pthread_mutex_lock(&pool->lock);
    while (stacks && pool->idle_count < MOST_IDLE_STACKS) {
        wk_stack *const stack = stacks;
        stacks = stack->next;
        stack->next = pool->idle;
        pool->idle = stack;
        pool->idle_count++;
    }
    unmap_stacks(stacks);
    pool->admitted_lanes -= lanes;
    pthread_cond_broadcast(&pool->left);
    pthread_mutex_unlock(&pool->lock);
}
