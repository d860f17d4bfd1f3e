#include "choose/picker.h"

#include <math.h>
#include <string.h>

double wk_score(const wk_model_trees *model, const wk_features *features) {
    double score = 0;
    for (int tree = 0; tree < model->tree_count; tree++) {
        const wk_tree_node *node = &model->nodes[model->roots[tree]];
        while (node->feature != WK_LEAF) {
            const float value = features->at[node->feature];
            node += (isnan(value) ? node->missing_goes_first : value <= node->value) ? 1 : node->to_second;
        }
        score += node->value;
    }
    return score;
}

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
    if (count == 1 || !knows(model, problem, candidates, count))
        return 0;
    const wk_features stage = wk_stage_features(problem);
    if (stage.at[WK_FEATURE_bytes_per_unit] < model->least_bytes_per_unit)
        return 0;
    int best = 0;
    double to_beat = -INFINITY;
    for (int i = 0; i < count; i++) {
        wk_features features = wk_candidate_features(problem, &stage, &candidates[i]);
        features.at[WK_FEATURE_algorithm] = (float)place_in(model->algorithms, candidates[i].algorithm->name);
        const double score = wk_score(model, &features);
        if (score > to_beat) {
            best = i;
            to_beat = i ? score : score + model->margin;
        }
    }
    return best;
}
