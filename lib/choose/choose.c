#include "choose/choose.h"

wk_status wk_choose(const wk_problem *problem, wk_choice *out) {
    *out = (wk_choice){.by = WK_CHOSEN_BY_RULE};
    WK_TRY(wk_list_candidates(problem, &out->candidates, &out->count));
    if (problem->options->has_candidate) {
        out->chosen = (int)(problem->options->candidate % out->count);
        out->by = WK_CHOSEN_BY_OPTION;
    }
    return WK_OK;
}

const char *wk_chooser_name(wk_chooser by) {
    static const char *const names[] = {"rule", "model", "tuned", "option"};
    return names[by];
}
