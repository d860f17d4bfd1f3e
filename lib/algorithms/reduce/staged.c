/* Short and odd rows or columns, which are copied to LDS as they lie and picked apart there. */
#include "algorithms/reduce/rows.h"

static wk_fit applies(const wk_problem *problem) {
    const wk_rows *const rows = problem->rows;
    const wk_axes *const axes = &problem->stage->axes;
    const bool is_short =
        rows->length && axes->lengths[axes->rank - 1] <= 8 * WK_LINE_BYTES / rows->element_size;
    return rows->awkward                                    ? WK_FIT_PREFERRED
           : is_short && !problem->options->batch_invariant ? WK_FIT_POSSIBLE
                                                            : WK_FIT_NONE;
}

static void offer(const wk_rows *rows, wk_candidates *list, int block, int runs) {
    if (runs >= 1 && runs <= WK_LOAD_WORDS)
        WK_OFFER(rows, list, wk_deal_staged(rows, block, runs));
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows *const rows = problem->rows;
    const int usual = wk_pointwise_block(problem->device), runs = wk_staged_runs(rows, usual);
    const wk_config held = rows->awkward ? wk_hold_in_block(rows) : WK_NO_FIT;
    if (wk_fits(held))
        WK_OFFER(rows, list, held);
    else if (rows->awkward)
        offer(rows, list, wk_cooperative_block(problem->device), runs);
    offer(rows, list, usual, runs);
    offer(rows, list, usual, runs / 2);
    offer(rows, list, 2 * usual, runs);
    for (int block = usual; block <= 4 * usual; block *= 2)
        for (int more = 2 * runs; more >= runs / 2 && more; more /= 2)
            offer(rows, list, block, more);
}

static bool configure(const wk_problem *problem, wk_config *config) {
    wk_deal_like(problem->rows, WK_DEAL_STAGED, config);
    return wk_configure_in_block(problem, config);
}

const wk_algorithm wk_staged_algorithm = WK_REDUCE_ALGORITHM(
    "staged", "the fastest axis is short or odd, so tiles are copied flat to LDS and reduced there", applies,
    candidates, configure, WK_TILING_KNOBS);
