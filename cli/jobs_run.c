/* Works through the jobs, with compilers running ahead, progress on a terminal, and a time limit. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/processors.h"
#include "jobs.h"
#include "plan/context.h"

/* Leaves `out` as it is if the flag was not given. */
static wk_status parse_count(const char *flag, const char *text, long most, long *out) {
    char *end;
    if (!text)
        return WK_OK;
    *out = strtol(text, &end, 10);
    if (end == text || *end || *out < 0 || *out > most)
        return wk_fail(WK_ERROR_ARGUMENT, "--%s takes a whole number from 0 to %ld, not '%s'", flag, most,
                       text);
    return WK_OK;
}

/* The library's own "line 1, column 5" is a place in the program, not in the list. */
static void place_last_error(const job_list *jobs, const job *j) {
    const char *const within = strncmp(wk_last_error(), "line ", 5) == 0 ? "in the program, " : "";
    if (j->line)
        wk_set_error("%s, line %d (%.60s): %s%s", jobs->file, j->line, j->label, within, wk_last_error());
    else if (jobs->count > 1)
        wk_set_error("%.60s: %s", j->label, wk_last_error());
}

static wk_status run_each(wk_context *context, const job_list *jobs, const job_runner *runner,
                          compilers *ahead, time_t deadline) {
    const bool shows_progress = jobs->count > 1 && isatty(STDERR_FILENO);
    int failed = 0, done = 0;
    wk_status last = WK_OK;
    for (bool is_usable = true; is_usable && done < jobs->count && time(NULL) < deadline; done++) {
        const job *const j = &jobs->at[done];
        if (shows_progress) /* the cursor goes back, so that the next line of output covers it */
            fprintf(stderr, "\033[K%d of %d: %.40s\r", done + 1, jobs->count, j->label);
        compilers_await(ahead, done);
        wk_arena arena = {0};
        const wk_status status = j->fault ? wk_fail(WK_ERROR_ARGUMENT, "%s", j->fault)
                                          : runner->run(runner->state, &arena, context, j);
        wk_arena_release(&arena);
        if (status == WK_OK)
            continue;
        failed++;
        last = status;
        place_last_error(jobs, j);
        if (jobs->count > 1)
            fprintf(stderr, "wavekit: %s\n", wk_last_error());
        is_usable = status != WK_ERROR_DEVICE || wk_synchronize(context, NULL) == WK_OK;
    }
    if (shows_progress)
        fputs("\033[K", stderr);
    if (done < jobs->count)
        fprintf(stderr, "wavekit: stopped after %d of %d problems\n", done, jobs->count);
    runner->finish(runner->state);
    return failed && jobs->count > 1 ? wk_fail(last, "%d of %d problems failed", failed, done) : last;
}

wk_status jobs_run(const arguments *given, const job_list *jobs, const job_runner *runner) {
    long processes = wk_min(wk_min(wk_allowed_processors() - 1, MOST_COMPILERS), jobs->count - 1),
         seconds = INT_MAX;
    WK_TRY(parse_count("jobs", given->jobs, MOST_COMPILERS, &processes));
    WK_TRY(parse_count("seconds", given->seconds, INT_MAX, &seconds));
    const time_t deadline = time(NULL) + seconds;
    compilers ahead;
    compilers_fork(&ahead, (int)processes, jobs, runner->every_candidate);
    wk_context *context;
    wk_status status = open_context(given->device, &context);
    if (status == WK_OK) {
        const wk_device_kind kind = wk_device_kind_of(context->device);
        if (kind == WK_DEVICE_EMULATED) {
            fprintf(stderr, "wavekit: %s is not a GPU, so its times say nothing about one\n",
                    wk_device_spec(context->device));
            compilers_stop(&ahead);
        }
        compilers_start(&ahead, wk_device_props_of(context->device)->arch);
        status = run_each(context, jobs, runner, &ahead, deadline);
        wk_context_destroy(context);
    }
    compilers_stop(&ahead);
    return status;
}
