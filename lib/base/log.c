/* Where log lines go: to the caller's callback, or to standard error if WAVEKIT_LOG asks. */
#include "base/log.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fork.h"

static const char *const level_names[] = {"off", "warning", "info", "debug"};

/* One for the process, since lines come from where there is no context yet, such as loading a driver. */
static struct {
    pthread_rwlock_t lock;
    wk_log_level level;
    wk_log_callback callback;
    void *user;
} sink = {PTHREAD_RWLOCK_INITIALIZER};

static void recover_sink(void *unused) {
    (void)unused;
    sink.lock = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

__attribute__((constructor)) static void watch_for_forks(void) {
    static wk_fork_watch watch = {.recover = recover_sink};
    wk_watch_forks(&watch);
}

void wk_set_log_callback(wk_log_level level, wk_log_callback callback, void *user) {
    pthread_rwlock_wrlock(&sink.lock);
    sink.level = level;
    sink.callback = callback;
    sink.user = user;
    pthread_rwlock_unlock(&sink.lock);
}

static wk_log_level environment_level(void) {
    const char *const asked = getenv("WAVEKIT_LOG");
    for (wk_log_level level = WK_LOG_WARNING; asked && level <= WK_LOG_DEBUG; level++)
        if (strcmp(asked, level_names[level]) == 0)
            return level;
    return asked && strcmp(asked, "1") == 0 ? WK_LOG_INFO : WK_LOG_OFF;
}

void wk_log(wk_log_level level, const char *format, ...) {
    pthread_rwlock_rdlock(&sink.lock);
    if (level <= (sink.callback ? sink.level : environment_level())) {
        char line[1024];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(line, sizeof line, format, arguments);
        va_end(arguments);
        if (sink.callback)
            sink.callback(level, line, sink.user);
        else
            fprintf(stderr, "wavekit: %s: %s\n", level_names[level], line);
    }
    pthread_rwlock_unlock(&sink.lock);
}
