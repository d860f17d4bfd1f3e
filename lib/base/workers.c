#include "base/workers.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/fork.h"
#include "base/log.h"
#include "base/numbers.h"
#include "base/processors.h"

/* A compile takes 100 MiB or more, so a very large machine does not get a thread for every processor. */
enum { USUAL_MOST_WORKERS = 32, MOST_WORKERS = 256 };

/* Compilers recurse deeply, and expect the stack of a main thread. */
enum { STACK_BYTES = 16 << 20 };

/* Of the whole process, callers too, so that threads which plan at once do not each start a full set. */
static atomic_int busy;

static void forget_busy(void *unused) {
    (void)unused;
    busy = 0;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    static wk_fork_watch watch = {.recover = forget_busy};
    wk_watch_forks(&watch);
}

int wk_most_workers(void) {
    const char *const text = getenv("WAVEKIT_COMPILE_THREADS");
    if (text && *text) {
        char *end;
        const long asked = strtol(text, &end, 10);
        if (!*end && asked >= 1 && asked <= MOST_WORKERS)
            return (int)asked;
        wk_log(WK_LOG_WARNING, "ignoring WAVEKIT_COMPILE_THREADS=%s, which is not from 1 to %d", text,
               MOST_WORKERS);
    }
    return (int)wk_min(wk_allowed_processors(), USUAL_MOST_WORKERS);
}

typedef struct {
    int count;
    void (*task)(void *context, int index);
    void *context;
    atomic_int next;
} task_list;

/* It counts as busy from before it starts. */
static void *work(void *argument) {
    task_list *const tasks = argument;
    for (int index; (index = tasks->next++) < tasks->count;)
        tasks->task(tasks->context, index);
    busy--;
    return NULL;
}

/* With every signal blocked, so that the caller's handlers stay on the caller's threads. */
static bool start_worker(task_list *tasks, pthread_t *out) {
    pthread_attr_t attributes;
    sigset_t all, before;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool has_started = pthread_create(out, &attributes, work, tasks) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}

void wk_share_tasks(int count, int most, void (*task)(void *context, int index), void *context) {
    task_list tasks = {count, task, context};
    pthread_t workers[MOST_WORKERS];
    int started = 0;
    busy++;
    for (; started < wk_min(count - 1, MOST_WORKERS); started++)
        if (++busy > most || !start_worker(&tasks, &workers[started])) {
            busy--;
            break;
        }
    work(&tasks);
    while (started)
        pthread_join(workers[--started], NULL);
}
