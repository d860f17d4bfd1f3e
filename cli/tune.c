/* wavekit tune: tunes problems or an application's logged plans, or merges another store into this one. */
#include "tune/tune.h"

#include <stdio.h>
#include <string.h>

#include "jobs.h"
#include "problem.h"

typedef struct {
    wk_pool pool;
    const char *store;
    int stages, improved;
} tune_state;

static wk_status tune_one(tune_state *state, wk_context *context, const char *label,
                          const wk_request *request) {
    wk_tune_result result = {0};
    state->pool.device = context->device;
    state->store = context->experience.store.path;
    WK_TRY(wk_tune_request(context, &state->pool, request, &result));
    if (!state->stages)
        printf("%10s %10s %9s  %s\n", "us before", "us after", "improved", "problem");
    printf("%10.2f %10.2f %4d of %d  %.*s\n", 1e6 * result.seconds_before, 1e6 * result.seconds_after,
           result.improved, result.stages, (int)wk_min((int64_t)strcspn(label, "\r\n"), 80), label);
    fflush(stdout);
    state->stages += result.stages;
    state->improved += result.improved;
    return WK_OK;
}

static wk_status tune_job(void *state, wk_arena *arena, wk_context *context, const job *j) {
    if (j->logged)
        return tune_one(state, context, j->label, j->logged);
    problem p;
    WK_TRY(problem_parse(arena, j->words, j->word_count, &p));
    const wk_request request = problem_request(&p, j->options);
    return tune_one(state, context, j->label, &request);
}

static void finish(void *argument) {
    tune_state *const state = argument;
    if (state->improved)
        printf("stored the winners of %d of %d stages in %s\n", state->improved, state->stages, state->store);
    else if (state->stages)
        puts("nothing clearly beat the present choices, so nothing was stored");
    wk_pool_release(&state->pool);
}

static void print_warning(wk_log_level level, const char *message, void *user) {
    (void)level, (void)user;
    fprintf(stderr, "wavekit: %s\n", message);
}

static wk_status read_log(wk_arena *arena, const char *path, job_list *out) {
    const wk_request *requests;
    wk_set_log_callback(WK_LOG_WARNING, print_warning, NULL);
    const wk_status status = wk_read_requests(arena, path, &requests, &out->count);
    wk_set_log_callback(WK_LOG_OFF, NULL, NULL);
    WK_TRY(status);
    WK_NEW(arena, out->at, (size_t)out->count);
    for (int i = 0; i < out->count; i++)
        out->at[i] = (job){requests[i].program, .logged = &requests[i]};
    return out->count ? WK_OK : wk_fail(WK_ERROR_ARGUMENT, "%s: it has no plans", path);
}

/* The file has every device's results, so any context will do. */
static wk_status merge(const char *path) {
    wk_context *context;
    WK_TRY(wk_context_create("compile:gfx942", &context));
    const wk_status status = wk_merge_tuning(context, path);
    const wk_store *const store = &context->experience.store;
    if (status == WK_OK)
        printf("%s now has %d result%s\n", store->path, store->entries.count,
               store->entries.count == 1 ? "" : "s");
    wk_context_destroy(context);
    return status;
}

static wk_status tune(wk_arena *arena, const arguments *given) {
    if (!!given->merge + !!given->log + !!given->file + given->suite + !!given->word_count != 1)
        return wk_fail(WK_ERROR_ARGUMENT,
                       "give one of: a program and its tensors, --file, --suite, --log and --merge");
    if (given->merge)
        return merge(given->merge);
    job_list jobs = {0};
    WK_TRY(given->log ? read_log(arena, given->log, &jobs) : jobs_given(arena, given, &jobs));
    if (given->log && given->options)
        return wk_fail(WK_ERROR_ARGUMENT, "logged plans have their own options, so --log takes no --options");
    return jobs_run(given, &jobs, &(job_runner){tune_job, finish, &(tune_state){.stages = 0}, true});
}

const command tune_command = {
    "tune",
    "measure the candidates, and store the winners for later plans",
    "usage: wavekit tune [FLAGS] PROGRAM TENSOR...\n"
    "       wavekit tune [FLAGS] --file FILE | --suite | --log FILE | --merge FILE\n\n"
    "A candidate that clearly beats a stage's present choice is stored in WAVEKIT_TUNING_FILE, or else in\n"
    "tuning.txt in the cache folder. With --options search=wide it tries many more.\n\n" HELP_DEVICE
        HELP_OPTIONS "  -f, --file FILE      problems, as for bench\n"
    "      --suite          those of bench --suite\n"
    "      --log FILE       the plans of an application that ran with WAVEKIT_PLAN_LOG=FILE\n"
    "      --merge FILE     measure nothing, and add another store's results to this one\n" HELP_JOBS
    "\n" HELP_TENSORS,
    "dofjTLMU",
    tune,
};
