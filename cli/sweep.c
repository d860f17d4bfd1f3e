/* wavekit sweep: the picker's training data, as lines of JSON. The first names the device and the features.
 */
#include <math.h>
#include <stdio.h>

#include "choose/features.h"
#include "jobs.h"
#include "problem.h"

enum { SWEEP_VERSION = 1, FLOAT_DIGITS = 4 };

typedef struct {
    wk_pool pool;
    bool has_header;
} sweep_state;

static wk_status print_line(json_t *line) {
    if (!line)
        return wk_out_of_memory();
    json_dumpf(line, stdout, JSON_COMPACT | JSON_REAL_PRECISION(FLOAT_DIGITS));
    json_decref(line);
    putchar('\n');
    fflush(stdout);
    return WK_OK;
}

static json_t *strings(const char *const *items, int count) {
    json_t *const array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, json_text(items[i]));
    return array;
}

static json_t *number(double value) {
    return !isfinite(value)                                ? json_null()
           : value == floor(value) && fabs(value) < 0x1p62 ? json_integer((json_int_t)value)
                                                           : json_real(value);
}

static wk_status print_header(const wk_device *device) {
    const wk_device_props *const props = wk_device_props_of(device);
    return print_line(json_pack("{si ss ss ss sb so}", "wavekit_sweep", SWEEP_VERSION, "version",
                                wk_version(), "arch", props->arch, "product", props->name, "synthetic",
                                wk_device_kind_of(device) != WK_DEVICE_GPU, "features",
                                strings(wk_feature_names, WK_FEATURE_COUNT)));
}

static json_t *describe_candidate(const wk_plan *plan, int rank, wk_timing timing) {
    wk_variant *const variant = plan->variants;
    const wk_problem stage = wk_problem_of(plan, variant, 0);
    const wk_config *const candidates = variant->choices[0].candidates, *const config = &candidates[rank];
    const wk_features shared = wk_stage_features(&stage),
                      first = wk_candidate_features(&stage, &shared, candidates, 0, NULL),
                      features = wk_candidate_features(&stage, &shared, config, rank, &first);
    json_t *const values = json_array();
    for (int i = 0; i < WK_FEATURE_COUNT; i++)
        json_array_append_new(values, number(features.at[i]));
    int scratch_bytes = 0;
    for (int i = 0; i < variant->kernel_count; i++)
        scratch_bytes += variant->kernels[i]->scratch_bytes;
    return json_pack("{ss so so sI si si so}", "config", config->name, "ns",
                     number(round(1e9 * timing.seconds)), "noise_ns", number(round(1e9 * timing.noise)),
                     "grid", (json_int_t)variant->steps.steps[0].grid, "registers",
                     variant->kernels[0]->registers, "scratch_bytes", scratch_bytes, "features", values);
}

/* One that does not fit the device is left out. */
static wk_status measure_candidates(wk_context *context, const wk_request *request, wk_trial *trial,
                                    int count, json_t *rows) {
    for (int rank = 0; rank < count; rank++) {
        wk_plan *plan;
        wk_timing timing;
        wk_status status = wk_plan_request(context, request, rank, WK_EVERY_STAGE, &plan);
        if (status == WK_ERROR_UNSUPPORTED)
            continue;
        if (status == WK_OK && (status = wk_trial_time(trial, plan, WK_PACE_BRIEF, &timing)) == WK_OK)
            json_array_append_new(rows, describe_candidate(plan, rank, timing));
        wk_plan_destroy(plan);
        WK_TRY(status);
    }
    return WK_OK;
}

static wk_status start_trial(wk_arena *arena, wk_pool *pool, const wk_request *request, const wk_plan *plan,
                             wk_trial *trial, int *count) {
    const int stages = plan->variants->pipeline.stage_count;
    if (stages != 1)
        return wk_fail(WK_ERROR_UNSUPPORTED, "it has %d stages, and a sweep times problems of one", stages);
    *count = plan->variants->choices[0].count;
    return wk_trial_start(arena, pool, request, plan, trial);
}

static wk_status sweep_job(void *argument, wk_arena *arena, wk_context *context, const job *j) {
    sweep_state *const state = argument;
    problem p;
    wk_plan *plan;
    wk_trial trial;
    int count;
    if (!state->has_header)
        WK_TRY(print_header(state->pool.device = context->device));
    state->has_header = true;
    WK_TRY(problem_parse(arena, j->words, j->word_count, &p));
    const wk_request request = problem_request(&p, j->options);
    WK_TRY(wk_plan_request(context, &request, WK_AS_CHOSEN, WK_EVERY_STAGE, &plan));
    wk_status status = start_trial(arena, &state->pool, &request, plan, &trial, &count);
    wk_plan_destroy(plan);
    WK_TRY(status);

    json_t *const rows = json_array();
    if ((status = measure_candidates(context, &request, &trial, count, rows)) == WK_OK)
        status = print_line(json_pack("{so so ss? sO}", "family", json_text(j->label), "problem",
                                      strings((const char *const *)j->words, j->word_count), "options",
                                      j->options, "candidates", rows));
    json_decref(rows);
    return status;
}

static void finish(void *state) { wk_pool_release(&((sweep_state *)state)->pool); }

static wk_status sweep(wk_arena *arena, const arguments *given) {
    job_list jobs;
    WK_TRY(jobs_given(arena, given, &jobs));
    return jobs_run(given, &jobs,
                    &(job_runner){sweep_job, finish, &(sweep_state){.has_header = false}, true});
}

const command sweep_command = {
    "sweep",
    "time every candidate of many problems, to train the picker",
    "usage: wavekit sweep [FLAGS] --file FILE > SWEEP.jsonl\n\n"
    "Writes a line of JSON for each problem as it is measured, with each candidate's features and time. It "
    "takes\n"
    "a few milliseconds a candidate, and checks no result. A problem's label is its shape "
    "family.\n\n" HELP_DEVICE HELP_OPTIONS
    "  -f, --file FILE      problems, as for bench; gen/picker/problems.py writes some\n" HELP_JOBS,
    "dofjT",
    sweep,
};
