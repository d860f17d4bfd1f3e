/* Which of a stage's candidates runs. */
#pragma once

#include "algorithms/algorithm.h"

/* In rising order of authority. */
typedef enum { WK_CHOSEN_BY_RULE, WK_CHOSEN_BY_MODEL, WK_CHOSEN_BY_TUNING, WK_CHOSEN_BY_OPTION } wk_chooser;

typedef struct {
    int count, chosen;
    const wk_config *candidates; /* in the rules' order */
    wk_chooser by;
} wk_choice;

wk_status wk_choose(const wk_problem *problem, wk_choice *out);

const char *wk_chooser_name(wk_chooser by);
