/* Keeps the library usable in the child of a fork, which has none of the other threads but all of their
 * locks.
 *
 * A compiler's locks are out of reach, so a fork waits for the compiles in flight. It then takes each watched
 * lock that is only ever held briefly. What a lost thread held for longer is put right in the child. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

/* Either of the first two may be NULL. */
typedef struct wk_fork_watch {
    pthread_mutex_t *lock;        /* whose holders take no other, and neither log nor call a driver */
    void (*recover)(void *owner); /* in the child, while it has one thread */
    void *owner;
    LIST_ENTRY(wk_fork_watch) in_list;
} wk_fork_watch;

/* Not while a watched lock is held. */
void wk_watch_forks(wk_fork_watch *watch);
void wk_unwatch_forks(wk_fork_watch *watch);

/* Around a call into a compiler. Nothing between them may log, since the callback may wait for the forking
 * thread. */
void wk_hold_off_forks(void);
void wk_allow_forks(void);

/* Frees a lock, in the child, and returns whether a lost thread held it. */
bool wk_recover_lock(pthread_mutex_t *lock);

/* 1 in the process that loaded the library, and one more in each child. */
int wk_fork_generation(void);
