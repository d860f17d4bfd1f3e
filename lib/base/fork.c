#include "base/fork.h"

/* Shared by compiles, and a fork's alone. It prefers the fork, which a run of compiles would otherwise
 * starve. */
static pthread_rwlock_t compiling = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, wk_fork_watch) watches;
static int generation = 1;

static void before_fork(void) {
    pthread_rwlock_wrlock(&compiling);
    pthread_mutex_lock(&listing);
    for (wk_fork_watch *watch = LIST_FIRST(&watches); watch; watch = LIST_NEXT(watch, in_list))
        if (watch->lock)
            pthread_mutex_lock(watch->lock);
}

static void unlock_watches(void) {
    for (wk_fork_watch *watch = LIST_FIRST(&watches); watch; watch = LIST_NEXT(watch, in_list))
        if (watch->lock)
            pthread_mutex_unlock(watch->lock);
    pthread_mutex_unlock(&listing);
}

static void in_parent(void) {
    unlock_watches();
    pthread_rwlock_unlock(&compiling);
}

static void in_child(void) {
    unlock_watches();
    compiling =
        (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; /* lost threads wait on it */
    generation++;
    for (wk_fork_watch *watch = LIST_FIRST(&watches); watch; watch = LIST_NEXT(watch, in_list))
        if (watch->recover)
            watch->recover(watch->owner);
}

/* When the library is loaded, since a fork that is under way would miss handlers that come later. */
__attribute__((constructor)) static void register_handlers(void) {
    pthread_atfork(before_fork, in_parent, in_child);
}

void wk_watch_forks(wk_fork_watch *watch) {
    pthread_mutex_lock(&listing);
    LIST_INSERT_HEAD(&watches, watch, in_list);
    pthread_mutex_unlock(&listing);
}

void wk_unwatch_forks(wk_fork_watch *watch) {
    pthread_mutex_lock(&listing);
    LIST_REMOVE(watch, in_list);
    pthread_mutex_unlock(&listing);
}

void wk_hold_off_forks(void) { pthread_rwlock_rdlock(&compiling); }
void wk_allow_forks(void) { pthread_rwlock_unlock(&compiling); }

bool wk_recover_lock(pthread_mutex_t *lock) {
    const bool was_held = pthread_mutex_trylock(lock) != 0;
    if (was_held)
        pthread_mutex_init(lock, NULL);
    else
        pthread_mutex_unlock(lock);
    return was_held;
}

int wk_fork_generation(void) { return generation; }
