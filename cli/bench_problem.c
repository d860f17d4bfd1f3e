/* Checks and times one problem's plans, and a copy of as many bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "bench.h"
#include "commands.h"
#include "interpreter.h"
#include "reference.h"

enum { CHECKED_SAMPLES = 1 << 14 };

/* A brief check takes up to so many samples, and reduces up to so many elements for them. */
enum { BRIEF_SAMPLES = 1 << 10, BRIEF_ELEMENTS = 1 << 19 };

typedef struct {
    wk_arena *arena;
    wk_context *context;
    workbench *bench;
    problem *problem;
    bool uses_pool_data;
    wk_rotation rotation;
    wk_expectation expectation;
    wk_plan *plan; /* the one being timed */
} session;

static wk_status run_plan(void *argument, char *set, void *stream) {
    const session *const s = argument;
    return problem_run(s->problem, s->plan, set, stream);
}

static wk_status take_rotation(session *s, size_t touched_bytes) {
    const size_t set_bytes = s->problem->set_bytes + WK_BUFFER_ALIGNMENT; /* the copy aligns its target */
    return wk_pool_rotation(&s->bench->pool, set_bytes, touched_bytes, &s->rotation);
}

static wk_status time_work(const session *s, wk_work work, void *argument, double *seconds) {
    wk_timing measured;
    WK_TRY(wk_measure_at(s->bench->brief ? WK_PACE_BRIEF : WK_PACE_CAREFUL, &s->rotation, work, argument,
                         &measured));
    *seconds = measured.seconds;
    return WK_OK;
}

static wk_status check_plan(session *s, const benchmark *b, timing *t) {
    const problem *const p = s->problem;
    t->check = "unchecked";
    if (!s->expectation.graph)
        return WK_OK;
    WK_TRY(s->uses_pool_data ? take_rotation(s, b->bytes)
                             : problem_upload(p, s->context, s->rotation.memory, true));
    WK_TRY(run_plan(s, s->rotation.memory, NULL));
    void **results;
    WK_NEW(s->arena, results, (size_t)p->count);
    for (int i = 0; i < p->count; i++) {
        char *const copy = s->bench->results + p->offsets[i];
        results[i] = copy + p->operands[i].start;
        if (p->operands[i].is_output)
            WK_TRY(wk_download(s->context, copy, s->rotation.memory + p->offsets[i], p->operands[i].bytes));
    }
    const bool agrees = wk_reference_agrees(&s->expectation, results);
    if (!agrees)
        fprintf(stderr, "wavekit: %s with %s: %s\n", b->label, t->config, wk_last_error());
    t->check = !agrees ? "WRONG" : s->expectation.count || !s->expectation.undecided ? "ok" : "unchecked";
    return WK_OK;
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
    const wk_request request = problem_request(s->problem, options);
    wk_plan_destroy(s->plan);
    const wk_status status = wk_plan_request(s->context, &request, candidate, WK_EVERY_STAGE, &s->plan);
    if (status == WK_ERROR_UNSUPPORTED && candidate != WK_AS_CHOSEN) {
        fprintf(stderr, "wavekit: %s: candidate %d is left out: %s\n", out->label, candidate,
                wk_last_error());
        return WK_OK;
    }
    WK_TRY(status);

    timing t = {.candidate = candidate};
    WK_TRY(name_plan(s, &t, candidates));
    for (timing *earlier = out->timings; earlier && earlier < out->timings + out->count; earlier++)
        if (strcmp(earlier->config, t.config) == 0) {
            earlier->candidate = earlier->candidate < 0 ? candidate : earlier->candidate;
            return WK_OK;
        }
    WK_TRY(check_plan(s, out, &t));
    WK_TRY(time_work(s, run_plan, s, &t.seconds));
    WK_APPEND(s->arena, out->timings, out->count, t);
    return WK_OK;
}

/* The pool's numbers will not do for files, ranges, scalars, booleans or indices. */
static bool takes_any_numbers(const problem *p) {
    for (int i = 0; i < p->count; i++)
        if (p->operands[i].memory || p->operands[i].has_range || p->graph.tensors[i].on_host ||
            (p->operands[i].dtype == WK_BOOL && !p->operands[i].is_output))
            return false;
    for (int i = 0; i < p->graph.node_count; i++)
        if (p->graph.nodes[i].op == WK_OP_TAKE || p->graph.nodes[i].op == WK_OP_PUT)
            return false;
    return true;
}

/* The rotation is fresh from the pool. */
static wk_status grow_host_memory(const session *s) {
    workbench *const bench = s->bench;
    const size_t bytes = s->problem->set_bytes;
    if (bytes <= bench->host_bytes)
        return WK_OK;
    free(bench->pool_image);
    bench->host_bytes = 0;
    if (!(bench->pool_image = malloc(2 * bytes)))
        return wk_out_of_memory();
    bench->results = bench->pool_image + bytes;
    if (bench->brief)
        WK_TRY(wk_download(s->context, bench->pool_image, s->rotation.memory, bytes));
    bench->host_bytes = bytes;
    return WK_OK;
}

static wk_status provide_data(session *s) {
    problem *const p = s->problem;
    WK_TRY(grow_host_memory(s));
    s->uses_pool_data = s->bench->brief && takes_any_numbers(p);
    for (int i = 0; s->uses_pool_data && i < p->count; i++)
        p->operands[i].memory = s->bench->pool_image + p->offsets[i];
    if (s->uses_pool_data)
        return WK_OK;
    WK_TRY(problem_fill(s->arena, p));
    WK_TRY(problem_upload(p, s->context, s->rotation.memory, false));
    return wk_rotation_spread(&s->rotation);
}

/* 0 if even one would take too long. */
static int64_t brief_samples(const wk_graph *graph) {
    int64_t longest = 1;
    for (const wk_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->axes)
            longest = wk_max(longest, wk_position_count(graph, graph->nodes[node->args[0]].shape) /
                                          wk_max(wk_position_count(graph, node->shape), 1));
    return wk_min(BRIEF_ELEMENTS / longest, BRIEF_SAMPLES);
}

static wk_status time_plans(session *s, const char *options, benchmark *out) {
    WK_TRY(take_rotation(s, out->bytes));
    out->rotated_bytes = out->bytes * (size_t)s->rotation.sets;
    WK_TRY(provide_data(s));
    void **before;
    const int64_t samples = s->bench->brief ? brief_samples(&s->problem->graph) : CHECKED_SAMPLES;
    WK_TRY(problem_host_data(s->arena, s->problem, &before));
    if (samples)
        WK_TRY(wk_reference_expect(s->arena, &s->problem->graph, before, samples, &s->expectation));

    int candidates, ignored;
    WK_TRY(time_candidate(s, options, WK_AS_CHOSEN, &candidates, out));
    for (int k = 0; s->bench->sweep && k < candidates; k++)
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
    WK_TRY(time_work(s, copy_by_driver, &c, &by_driver));
    WK_TRY(time_work(s, copy_by_kernel, &c, &by_kernel));
    out->copy_seconds = by_driver < by_kernel ? by_driver : by_kernel;
    return WK_OK;
}

static int faster_first(const void *a, const void *b) {
    const double first = ((const timing *)a)->seconds, second = ((const timing *)b)->seconds;
    return (first > second) - (first < second);
}

wk_status benchmark_problem(wk_arena *arena, wk_context *context, workbench *bench, problem *p,
                            const char *options, benchmark *out) {
    session s = {arena, context, bench, p};
    bench->pool.device = context->device;
    out->device = wk_device_spec(context->device);
    out->bytes = problem_traffic(p);
    wk_status status = time_plans(&s, options, out);
    if (status == WK_OK)
        status = time_copy(&s, out);
    if (status == WK_OK && out->timings)
        qsort(out->timings, (size_t)out->count, sizeof *out->timings, faster_first);
    wk_plan_destroy(s.plan);
    return status;
}

void workbench_release(workbench *bench) {
    wk_pool_release(&bench->pool);
    free(bench->pool_image);
}
