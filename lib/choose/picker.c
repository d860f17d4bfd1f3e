#include "choose/picker.h"

#include <string.h>

static int place_in(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

/* These options change the candidates or their kernels, and no sweep has them, or computed indices. */
static bool knows(const wk_model_trees *model, const wk_problem *problem) {
    const wk_options *const options = problem->options;
    return !options->dynamic && !options->wide_search && !options->allow_atomics &&
           !wk_computes_indices(problem->stage) && place_in(model->architectures, problem->device->arch) >= 0;
}

/* Candidates of other algorithms than it was trained on are passed over, as if they were not listed. */
int wk_pick(const wk_model_trees *model, const wk_problem *problem, const wk_config *candidates, int listed) {
    if (listed < 2 || !knows(model, problem) || place_in(model->algorithms, candidates->algorithm->name) < 0)
        return 0;
    const wk_features stage = wk_stage_features(problem);
    if (stage.at[WK_FEATURE_bytes_per_unit] < model->least_bytes_per_unit)
        return 0;
    wk_features features[WK_MOST_SCORED];
    int places[WK_MOST_SCORED] = {0}, count = 0;
    for (int i = 0; i < listed && count < WK_MOST_SCORED; i++) {
        const int algorithm = place_in(model->algorithms, candidates[i].algorithm->name);
        if (algorithm < 0)
            continue;
        features[count] = wk_candidate_features(problem, &stage, &candidates[i], count, i ? features : NULL);
        features[count].at[WK_FEATURE_algorithm] = (float)algorithm;
        places[count++] = i;
    }
    double scores[WK_MOST_SCORED];
    wk_score(model, features, count, scores);
    const bool is_large = wk_stage_bytes(problem->stage) > problem->device->last_level_bytes;
    scores[0] += is_large ? model->large_margin : model->margin;
    int best = 0;
    for (int i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    return places[best];
}
