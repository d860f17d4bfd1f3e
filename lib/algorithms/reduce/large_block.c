/* Long rows that a block streams, once for each pass. */
#include "algorithms/reduce/rows.h"

static wk_fit applies(const wk_problem *problem) {
    return problem->rows->along_rows ? WK_FIT_PREFERRED : WK_FIT_NONE;
}

static void offer(const wk_rows *rows, wk_candidates *list, int block, int runs) {
    if (!wk_wants_more(list) || runs < 1 || runs > wk_most_runs(rows))
        return;
    const wk_config config = wk_deal(rows, block, (int)wk_min(wk_lanes_to_hold(rows, runs), block), runs);
    if (!config.resident_chunks || !list->count || rows->problem->options->wide_search)
        wk_offer_reduce(rows, list, config);
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows *const rows = problem->rows;
    const int runs = wk_usual_runs(rows), usual = wk_cooperative_block(problem->device);
    /* Fewer and larger blocks keep fewer rows in flight, and so more of each in the cache for its next pass.
     */
    const int block =
        rows->rereads || rows->count < wk_resident_blocks(problem->device, usual) ? 2 * usual : usual;
    /* Alone on its compute unit, a block needs all the loads in flight that it can have. Among many, one with
     * much to compute does better with few registers. Measured. */
    const bool is_alone = rows->count <= problem->device->compute_units;
    /* A vector of states is dear to rescale, which is done once a chunk. Measured. */
    const bool is_light = rows->state_words > 1 && rows->state_words <= 4 && !rows->rereads;
    offer(rows, list, block, is_alone ? wk_most_runs(rows) : is_light ? (runs + 1) / 2 : runs);
    offer(rows, list, usual, 1);
    for (int lanes = usual / 2; lanes <= problem->device->max_block; lanes *= 2)
        for (int more = runs / 2; more && more <= 2 * runs; more *= 2)
            offer(rows, list, lanes, more);
}

const wk_algorithm wk_large_block_algorithm =
    WK_REDUCE_ALGORITHM("large_block", "the rows are long and fill the device, so a block streams each",
                        applies, candidates, wk_configure_in_block, WK_TILING_KNOBS);
