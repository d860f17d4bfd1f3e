/* A product with few positions, as in decoding, is a reduction of the weights, and any of those algorithms
 * can run it. */
#include "algorithms/conv/product.h"
#include "algorithms/thresholds.h"

/* In any but the few-row kernel, each position reads the weights again, though from the cache. Derived. */
enum { MOST_REREADING_POSITIONS = 8 };

extern const wk_algorithm wk_few_rows_algorithm;

static bool list_reductions(const wk_problem *problem, const wk_config **configs, int *count) {
    wk_stage stage;
    wk_problem reduction = *problem;
    reduction.stage = &stage;
    return wk_product_as_reduction(problem, &stage) == WK_OK &&
           wk_list_candidates(&reduction, configs, count) == WK_OK;
}

static wk_fit applies(const wk_problem *problem) {
    const wk_product product = wk_product_of(problem->stage);
    if (problem->changes)
        return WK_FIT_PREFERRED;
    if (problem->options->batch_invariant || product.positions > WK_MOST_FEW_ROWS || product.channels < 2)
        return WK_FIT_NONE;
    const wk_config *configs;
    int count;
    if (product.positions == 1 ||
        (list_reductions(problem, &configs, &count) && configs->algorithm == &wk_few_rows_algorithm))
        return WK_FIT_PREFERRED;
    if (product.positions > MOST_REREADING_POSITIONS)
        return WK_FIT_NONE;
    return wk_blas_obstacle(problem) ? WK_FIT_PREFERRED : WK_FIT_POSSIBLE;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_config *configs;
    int count;
    if (!list_reductions(problem, &configs, &count))
        return;
    for (int i = 0; i < count; i++) {
        wk_config config = configs[i];
        config.delegate = config.algorithm;
        wk_offer(problem, list, config);
    }
}

/* One that the delegate has listed is complete already, and so has its demand. */
static bool configure(const wk_problem *problem, wk_config *config) {
    wk_stage stage;
    wk_problem reduction = *problem;
    reduction.stage = &stage;
    wk_config own = *config;
    own.algorithm = config->delegate;
    own.delegate = NULL;
    if (own.algorithm->delegates)
        return false;
    if (!config->demand.blocks &&
        (wk_product_as_reduction(problem, &stage) != WK_OK || !wk_configure(&reduction, &own)))
        return false;
    own.delegate = own.algorithm;
    own.algorithm = config->algorithm;
    *config = own;
    return true;
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    wk_stage stage;
    WK_TRY(wk_product_as_reduction(problem, &stage));
    wk_problem reduction = *problem;
    reduction.stage = &stage;
    wk_config own = *config;
    own.algorithm = config->delegate;
    return own.algorithm->lower(&reduction, &own, steps);
}

const wk_algorithm wk_dot_algorithm = {
    "dot",
    WK_STAGE_PRODUCT,
    "with so few positions the time goes in reading the weights, which a reduction does best",
    applies,
    candidates,
    lower,
    .delegates = true,
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
