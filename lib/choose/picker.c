#include "choose/picker.h"

#include <string.h>

static int place_in(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

/* These options change the candidates or their kernels, and no sweep has them. */
static bool knows(const wk_model_trees *model, const wk_problem *problem, const wk_config *candidates,
                  int count) {
    const wk_options *const options = problem->options;
    bool is_known = !options->dynamic && !options->wide_search && !options->allow_atomics &&
                    place_in(model->architectures, problem->device->arch) >= 0;
    for (int i = 0; is_known && i < count; i++)
        is_known = place_in(model->algorithms, candidates[i].algorithm->name) >= 0;
    return is_known;
}

int wk_pick(const wk_model_trees *model, const wk_problem *problem, const wk_config *candidates, int count) {
    if (count < 2 || count > WK_MOST_SCORED || !knows(model, problem, candidates, count))
        return 0;
    const wk_features stage = wk_stage_features(problem);
    if (stage.at[WK_FEATURE_bytes_per_unit] < model->least_bytes_per_unit)
        return 0;
    wk_features features[WK_MOST_SCORED];
    for (int i = 0; i < count; i++) {
        features[i] = wk_candidate_features(problem, &stage, &candidates[i], i, i ? features : NULL);
        features[i].at[WK_FEATURE_algorithm] =
            (float)place_in(model->algorithms, candidates[i].algorithm->name);
    }
    double scores[WK_MOST_SCORED];
    wk_score(model, features, count, scores);
    const bool is_large = wk_stage_bytes(problem->stage) > problem->device->last_level_bytes;
    scores[0] += is_large ? model->large_margin : model->margin;
    int best = 0;
    for (int i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    return best;
}
