/* Which of a stage's candidates runs. */
#pragma once

#include "choose/picker.h"
#include "choose/plan_log.h"
#include "choose/store.h"

/* In rising order of authority. */
typedef enum { WK_CHOSEN_BY_RULE, WK_CHOSEN_BY_MODEL, WK_CHOSEN_BY_TUNING, WK_CHOSEN_BY_OPTION } wk_chooser;

typedef struct {
    int count, chosen;
    const wk_config *candidates; /* in the rules' order */
    wk_chooser by;
} wk_choice;

/* What a context knows beyond the rules. The environment is read once, when it is opened. */
typedef struct {
    wk_store store;
    const wk_model_trees *model; /* or NULL */
    wk_plan_log plan_log;
} wk_experience;

void wk_experience_open(wk_experience *experience, const wk_device *device);
void wk_experience_close(wk_experience *experience);

/* `stage` is the problem's place in its plan. */
wk_status wk_choose(wk_experience *experience, const wk_problem *problem, int stage, wk_choice *out);

/* Whether the options leave the choice open to tuning and the model. */
bool wk_choice_is_open(const wk_options *options);

const char *wk_chooser_name(wk_chooser by);
