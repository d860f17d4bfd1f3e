/* Sums that a softmax weights, in the softmax's own pass. Any other reduce algorithm runs that form. */
#include "algorithms/algorithm.h"
#include "fuse/weighted.h"

static bool in_one_pass(const wk_problem *problem, wk_stage *stage, wk_problem *out) {
    *out = *problem;
    out->stage = stage;
    out->rows = NULL;
    return wk_weigh_in_one_pass(problem->arena, problem->stage, stage);
}

static wk_fit applies(const wk_problem *problem) {
    wk_stage stage;
    wk_problem weighted;
    /* A row that can be resized can be empty, and the logarithm of its total would then make its sum
     * infinite. */
    for (int axis = 0; axis < problem->stage->axes.rank; axis++)
        if (wk_is_reduced(&problem->stage->axes, axis) && problem->stage->axes.formulas[axis])
            return WK_FIT_NONE;
    return in_one_pass(problem, &stage, &weighted) ? WK_FIT_PREFERRED : WK_FIT_NONE;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    wk_stage stage;
    wk_problem weighted;
    const wk_config *configs;
    int count;
    if (!in_one_pass(problem, &stage, &weighted) || wk_list_candidates(&weighted, &configs, &count) != WK_OK)
        return;
    for (int i = 0; i < count; i++) {
        wk_config config = configs[i];
        config.delegate = config.algorithm;
        wk_offer(problem, list, config);
    }
}

static wk_config of_delegate(wk_config config) {
    config.algorithm = config.delegate;
    config.delegate = NULL;
    return config;
}

/* One that the delegate has listed is complete already, and so has its demand. */
static bool configure(const wk_problem *problem, wk_config *config) {
    wk_stage stage;
    wk_problem weighted;
    wk_config own = of_delegate(*config);
    if (!config->demand.blocks &&
        (!in_one_pass(problem, &stage, &weighted) || !wk_configure(&weighted, &own)))
        return false;
    own.delegate = own.algorithm;
    own.algorithm = config->algorithm;
    *config = own;
    return true;
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    wk_stage stage;
    wk_problem weighted;
    const wk_config own = of_delegate(*config);
    return in_one_pass(problem, &stage, &weighted) ? own.algorithm->lower(&weighted, &own, steps)
                                                   : wk_out_of_memory();
}

const wk_algorithm wk_one_pass_algorithm = {
    "one_pass",
    WK_STAGE_REDUCE,
    "the sums are weighted by a softmax, so they are rescaled along with its total and need no second pass",
    applies,
    candidates,
    lower,
    .delegates = true,
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
