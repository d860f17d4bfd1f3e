#include "choose/choose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "choose/stage_key.h"

void wk_experience_open(wk_experience *experience, const wk_device *device) {
    wk_store_open(&experience->store, device);
    const char *const picker = getenv("WAVEKIT_PICKER"), *const log = secure_getenv("WAVEKIT_PLAN_LOG");
    const bool uses_model = picker && *picker ? strcmp(picker, "0") != 0 : wk_picker_model.beats_the_rules;
    experience->model = uses_model ? &wk_picker_model : NULL;
    if (!log || snprintf(experience->plan_log, PATH_MAX, "%s", log) >= PATH_MAX)
        experience->plan_log[0] = '\0';
}

void wk_experience_close(wk_experience *experience) { wk_store_close(&experience->store); }

/* Under batch_invariant a choice must not depend on the batch, and both of these do. */
bool wk_choice_is_open(const wk_options *options) {
    return !options->batch_invariant && !options->split_from && !options->split_always_from &&
           !options->split_most_rows && options->split_mode == WK_SPLIT_BY_RULE;
}

static int place_of(const char *name, const wk_config *configs, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(configs[i].name, name) == 0)
            return i;
    return -1;
}

/* The winner of a wide search is not among the usual candidates. */
static wk_status add_from_wide_search(const wk_problem *problem, const char *name, wk_choice *choice) {
    wk_options options = *problem->options;
    wk_problem wide = *problem;
    options.wide_search = true;
    wide.options = &options;
    const wk_config *configs;
    int count;
    WK_TRY(wk_list_candidates(&wide, &configs, &count));
    const int found = place_of(name, configs, count);
    wk_config *usual = (wk_config *)choice->candidates;
    if (found >= 0)
        WK_APPEND(problem->arena, usual, choice->count, configs[found]);
    choice->candidates = usual;
    return WK_OK;
}

static void overrule(wk_choice *choice, int chosen, wk_chooser by, const char *reason) {
    choice->chosen = chosen;
    choice->by = by;
    ((wk_config *)choice->candidates)[chosen].reason = reason;
}

static wk_status consult_store(wk_store *store, const wk_problem *problem, wk_choice *choice) {
    char name[sizeof choice->candidates->name + 1];
    if (wk_store_is_empty(store) || !wk_store_find(store, wk_stage_key(problem), name, sizeof name))
        return WK_OK;
    if (place_of(name, choice->candidates, choice->count) < 0)
        WK_TRY(add_from_wide_search(problem, name, choice));
    const int found = place_of(name, choice->candidates, choice->count);
    if (found >= 0)
        overrule(choice, found, WK_CHOSEN_BY_TUNING, "it was the fastest when this stage was tuned");
    else
        wk_log(WK_LOG_INFO, "skipping the tuned %s, which is no longer a candidate", name);
    return WK_OK;
}

wk_status wk_choose(wk_experience *experience, const wk_problem *problem, int stage, wk_choice *out) {
    const wk_options *const options = problem->options;
    *out = (wk_choice){.by = WK_CHOSEN_BY_RULE};
    WK_TRY(wk_list_candidates(problem, &out->candidates, &out->count));
    if (options->has_candidate && (!options->has_stage || options->stage == stage)) {
        out->chosen = (int)(options->candidate % out->count);
        out->by = WK_CHOSEN_BY_OPTION;
        return WK_OK;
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
