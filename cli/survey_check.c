/* Runs one of the survey's checks. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "jobs.h"
#include "plan/plan.h"
#include "problem.h"
#include "reference.h"
#include "survey.h"

typedef struct {
    wk_context *context;
    wk_plan *plan;
    void *set;
} resources;

/* The name of the first candidate that matches, or NULL. It lasts as long as the plan. */
static const char *find_config(const wk_plan *plan, const char *pattern) {
    const wk_variant *const variant = plan->variants;
    for (const wk_choice *choice = variant->choices;
         choice < variant->choices + variant->pipeline.stage_count; choice++)
        for (int i = 0; i < choice->count; i++)
            if (fnmatch(pattern, choice->candidates[i].name, 0) == 0)
                return choice->candidates[i].name;
    return NULL;
}

static wk_status plan_with(resources *held, wk_arena *arena, const problem *p, const job *j, const char *key,
                           const char *value) {
    wk_text text = {arena};
    const char *options;
    wk_text_printf(&text, "%s=%s%s%s", key, value, j->options ? "," : "", j->options ? j->options : "");
    WK_TRY(wk_text_finish(&text, &options));
    wk_plan_destroy(held->plan);
    held->plan = NULL;
    return problem_plan(p, held->context, options, &held->plan);
}

static wk_status compare(resources *held, wk_arena *arena, problem *p) {
    void **before, **results;
    wk_expectation expectation;
    WK_TRY(wk_alloc(held->context, p->set_bytes, &held->set));
    WK_TRY(problem_fill(arena, p));
    WK_TRY(problem_upload(p, held->context, held->set, false));
    /* The second run finds the workspace as the first left it. */
    WK_TRY(problem_run(p, held->plan, held->set, NULL));
    WK_TRY(problem_upload(p, held->context, held->set, true));
    WK_TRY(problem_run(p, held->plan, held->set, NULL));
    WK_TRY(problem_download(arena, p, held->context, held->set, &results));
    WK_TRY(problem_host_data(arena, p, &before));
    WK_TRY(wk_reference_expect(arena, &p->graph, before, WK_EVERY_ELEMENT, &expectation));
    if (!wk_reference_agrees(&expectation, results))
        return WK_ERROR_DEVICE;
    return expectation.count ? WK_OK : wk_fail(WK_ERROR_DEVICE, "the reference could decide no element");
}

static wk_status check_with(resources *held, wk_arena *arena, const check *chosen, bool *is_absent) {
    job_list jobs;
    problem p;
    WK_TRY(jobs_parse(arena, "the check", chosen->problem, NULL, &jobs));
    WK_TRY(problem_parse(arena, jobs.at->words, jobs.at->word_count, &p));
    WK_TRY(plan_with(held, arena, &p, jobs.at, "search", "wide"));
    const char *const found = find_config(held->plan, chosen->config);
    *is_absent = !found;
    if (!found) {
        printf("absent    %s\n", chosen->config);
        return WK_OK;
    }
    char name[WK_NAME_BYTES];
    snprintf(name, sizeof name, "%s", found);
    const wk_status planned = plan_with(held, arena, &p, jobs.at, "config", name);
    if (planned == WK_ERROR_UNSUPPORTED && strstr(name, "blas")) {
        printf("absent    %s: %s\n", name, wk_last_error());
        return WK_OK;
    }
    WK_TRY(planned);
    const bool runs = wk_device_kind_of(held->context->device) != WK_DEVICE_COMPILE_ONLY;
    if (runs)
        WK_TRY(compare(held, arena, &p));
    printf("%-9s %s  %s\n", runs ? "ok" : "compiled", name, p.program);
    return WK_OK;
}

wk_status run_check(wk_arena *arena, wk_context *context, const check *chosen, bool *is_absent) {
    resources held = {context};
    const wk_status status = check_with(&held, arena, chosen, is_absent);
    wk_free(held.context, held.set);
    wk_plan_destroy(held.plan);
    return status;
}
