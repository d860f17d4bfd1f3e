/* Checks and times one problem's plans, and a copy of as many bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "bench.h"
#include "commands.h"
#include "plan/context.h"
#include "reference.h"
#include "tune/measure.h"

enum { CHECKED_SAMPLES = 1 << 14 };

typedef struct {
    wk_arena *arena;
    wk_context *context;
    problem *problem;
    wk_rotation rotation;
    wk_expectation expectation;
    wk_plan *plan; /* the one being timed */
} session;

static wk_status run_plan(void *argument, char *set, void *stream) {
    const session *const s = argument;
    return problem_run(s->problem, s->plan, set, stream);
}

static wk_status check_plan(session *s, const char *label, timing *t) {
    wk_arena copies = {0};
    void **results;
    WK_TRY(problem_upload(s->problem, s->context, s->rotation.memory, true));
    WK_TRY(run_plan(s, s->rotation.memory, NULL));
    const wk_status status = problem_download(&copies, s->problem, s->context, s->rotation.memory, &results);
    const bool agrees = status != WK_OK || wk_reference_agrees(&s->expectation, results);
    wk_arena_release(&copies);
    if (!agrees)
        fprintf(stderr, "wavekit: %s with %s: %s\n", label, t->config, wk_last_error());
    t->check = !agrees ? "WRONG" : s->expectation.count || !s->expectation.undecided ? "ok" : "unchecked";
    return status;
}

static wk_status name_plan(const session *s, timing *t, int *candidates) {
    json_t *description, *kernel;
    WK_TRY(describe_plan(s->plan, &description));
    wk_text config = {s->arena}, chosen_by = {s->arena};
    size_t i;
    json_array_foreach(json_object_get(description, "kernels"), i, kernel) {
        wk_text_printf(&config, "%s%s", i ? " + " : "", json_string_value(json_object_get(kernel, "config")));
    }
    if (t->candidate < 0)
        wk_text_put(&chosen_by, json_string_value(json_object_get(description, "chosen_by")));
    *candidates = (int)json_integer_value(json_object_get(description, "candidates"));
    json_decref(description);
    WK_TRY(wk_text_finish(&chosen_by, &t->chosen_by));
    return wk_text_finish(&config, &t->config);
}

/* A candidate that is the same plan as an earlier one is not timed again. */
static wk_status time_candidate(session *s, const char *options, int candidate, int *candidates,
                                benchmark *out) {
    wk_text text = {s->arena};
    wk_text_put(&text, options ? options : "");
    if (candidate >= 0)
        wk_text_printf(&text, "%scandidate=%d", text.length ? "," : "", candidate);
    WK_TRY(wk_text_finish(&text, &options));
    wk_plan_destroy(s->plan);
    s->plan = NULL;
    WK_TRY(problem_plan(s->problem, s->context, *options ? options : NULL, &s->plan));

    timing t = {.candidate = candidate};
    WK_TRY(name_plan(s, &t, candidates));
    for (timing *earlier = out->timings; earlier && earlier < out->timings + out->count; earlier++)
        if (strcmp(earlier->config, t.config) == 0) {
            earlier->candidate = earlier->candidate < 0 ? candidate : earlier->candidate;
            return WK_OK;
        }
    WK_TRY(check_plan(s, out->label, &t));
    WK_TRY(wk_measure(&s->rotation, run_plan, s, &t.seconds));
    WK_APPEND(s->arena, out->timings, out->count, t);
    return WK_OK;
}

static wk_status time_plans(session *s, const char *options, bool sweep, benchmark *out) {
    void **before;
    const size_t set_bytes = s->problem->set_bytes + WK_BUFFER_ALIGNMENT; /* the copy aligns its target */
    WK_TRY(wk_rotation_create(s->context->device, set_bytes, out->bytes, &s->rotation));
    out->rotated_bytes = out->bytes * (size_t)s->rotation.sets;
    WK_TRY(problem_fill(s->arena, s->problem));
    WK_TRY(problem_upload(s->problem, s->context, s->rotation.memory, false));
    WK_TRY(wk_rotation_spread(&s->rotation));
    WK_TRY(problem_host_data(s->arena, s->problem, &before));
    WK_TRY(wk_reference_expect(s->arena, &s->problem->graph, before, CHECKED_SAMPLES, &s->expectation));

    int candidates, ignored;
    WK_TRY(time_candidate(s, options, -1, &candidates, out));
    for (int k = 0; sweep && k < candidates; k++)
        WK_TRY(time_candidate(s, options, k, &ignored, out));
    return WK_OK;
}

/* ---- The ceiling: the faster of the driver's copy and a kernel's, each reading half the bytes. ---- */

typedef struct {
    wk_context *context;
    int64_t words; /* of 4 bytes */
    size_t target; /* its offset in a set */
} copy;

static wk_status copy_by_driver(void *argument, char *set, void *stream) {
    const copy *const c = argument;
    return wk_device_copy_async(c->context->device, set + c->target, set, 4 * (size_t)c->words, stream);
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is a wk_work
static wk_status copy_by_kernel(void *argument, char *set, void *stream) {
    const copy *const c = argument;
    const wk_tensor from = {NULL, set, WK_I32, 1, &c->words},
                    to = {NULL, set + c->target, WK_I32, 1, &c->words};
    return wk_pointwise(c->context, WK_FN_COPY, &from, 1, &to, stream);
}

/* It copies the problem's own data, since some memories move zeros faster. */
static wk_status time_copy(session *s, benchmark *out) {
    copy c = {s->context, wk_max((int64_t)out->bytes / 8, 1)};
    c.target = (size_t)wk_round_up(4 * c.words, WK_BUFFER_ALIGNMENT);
    double by_driver, by_kernel;
    WK_TRY(wk_measure(&s->rotation, copy_by_driver, &c, &by_driver));
    WK_TRY(wk_measure(&s->rotation, copy_by_kernel, &c, &by_kernel));
    out->copy_seconds = by_driver < by_kernel ? by_driver : by_kernel;
    return WK_OK;
}

static int faster_first(const void *a, const void *b) {
    const double first = ((const timing *)a)->seconds, second = ((const timing *)b)->seconds;
    return (first > second) - (first < second);
}

wk_status benchmark_problem(wk_arena *arena, wk_context *context, problem *p, const char *options, bool sweep,
                            benchmark *out) {
    session s = {arena, context, p};
    out->device = wk_device_spec(context->device);
    out->bytes = problem_traffic(p);
    wk_status status = time_plans(&s, options, sweep, out);
    if (status == WK_OK)
        status = time_copy(&s, out);
    if (status == WK_OK && out->timings)
        qsort(out->timings, (size_t)out->count, sizeof *out->timings, faster_first);
    wk_plan_destroy(s.plan);
    wk_rotation_destroy(&s.rotation);
    return status;
}
