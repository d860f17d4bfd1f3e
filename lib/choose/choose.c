#include "choose/choose.h"

#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "choose/stage_key.h"

void wk_experience_open(wk_experience *experience, const wk_device *device) {
    wk_store_open(&experience->store, device);
    const char *const picker = getenv("WAVEKIT_PICKER");
    const bool uses_model = picker && *picker ? strcmp(picker, "0") != 0 : wk_picker_model.beats_the_rules;
    experience->model = uses_model ? &wk_picker_model : NULL;
    wk_plan_log_open(&experience->plan_log);
}

void wk_experience_close(wk_experience *experience) {
    wk_store_close(&experience->store);
    wk_plan_log_close(&experience->plan_log);
}

/* Under batch_invariant a choice must not depend on the batch, and both of these do. */
bool wk_choice_is_open(const wk_options *options) {
    return !options->batch_invariant && !options->split_from && !options->split_always_from &&
           !options->split_most_rows && options->split_mode == WK_SPLIT_BY_RULE;
}

static void overrule(wk_choice *choice, int chosen, wk_chooser by, const char *reason) {
    choice->chosen = chosen;
    choice->by = by;
    ((wk_config *)choice->candidates)[chosen].reason = reason;
}

/* A configuration that the rules do not list, such as the winner of a wide search, joins the candidates. Its
 * place is -1 if it does not fit. Unless `exactly`, its algorithm may round its knobs. */
static wk_status find_named(const wk_problem *problem, const char *name, bool exactly, wk_choice *choice,
                            int *place) {
    for (*place = 0; *place < choice->count; ++*place) {
        const wk_config *const listed = &choice->candidates[*place];
        if (strcmp(listed->name, name) == 0 || strcmp(listed->algorithm->name, name) == 0)
            return WK_OK;
    }
    wk_config named, *candidates = (wk_config *)choice->candidates;
    if (wk_parse_name(name, &named) && wk_configure(problem, &named) &&
        (!exactly || strcmp(named.name, name) == 0))
        WK_APPEND(problem->arena, candidates, choice->count, named);
    else
        *place = -1;
    choice->candidates = candidates;
    return problem->arena->failed ? wk_out_of_memory() : WK_OK;
}

static wk_status consult_store(wk_store *store, const wk_problem *problem, wk_choice *choice) {
    char name[WK_NAME_BYTES + 1];
    int place;
    if (wk_store_is_empty(store) || !wk_store_find(store, wk_stage_key(problem), name, sizeof name))
        return WK_OK;
    WK_TRY(find_named(problem, name, true, choice, &place));
    if (place >= 0)
        overrule(choice, place, WK_CHOSEN_BY_TUNING, "it was the fastest when this stage was tuned");
    else
        wk_log(WK_LOG_INFO, "skipping the tuned %s, which does not fit its stage", name);
    return WK_OK;
}

wk_status wk_choose(wk_experience *experience, const wk_problem *problem, int stage, wk_choice *out) {
    const wk_options *const options = problem->options;
    *out = (wk_choice){.by = WK_CHOSEN_BY_RULE};
    WK_TRY(wk_list_candidates(problem, &out->candidates, &out->count));
    if (options->has_candidate && (!options->has_stage || options->stage == stage)) {
        int place = (int)(options->candidate % out->count);
        if (*options->config)
            WK_TRY(find_named(problem, options->config, false, out, &place));
        if (place >= 0) {
            overrule(out, place, WK_CHOSEN_BY_OPTION,
                     *options->config ? "it was asked for by name" : out->candidates[place].reason);
            return WK_OK;
        }
    }
    if (!wk_choice_is_open(options))
        return WK_OK;
    WK_TRY(consult_store(&experience->store, problem, out));
    const bool asks_model = out->by == WK_CHOSEN_BY_RULE && experience->model;
    const int picked = asks_model ? wk_pick(experience->model, problem, out->candidates, out->count) : 0;
    if (picked)
        overrule(out, picked, WK_CHOSEN_BY_MODEL,
                 "it was clearly faster than the rules' choice on stages like this");
    return WK_OK;
}

const char *wk_chooser_name(wk_chooser by) {
    static const char *const names[] = {"rule", "model", "tuned", "option"};
    return names[by];
}
