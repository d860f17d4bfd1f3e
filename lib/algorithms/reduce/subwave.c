/* Rows that a wave or part of one holds in registers. They merge by shuffles alone. */
#include "algorithms/reduce/rows.h"

static wk_fit applies(const wk_problem *problem) {
    const wk_rows *const rows = problem->rows;
    if (!rows->along_rows || rows->runs > (int64_t)problem->device->wave_size * wk_most_runs(rows))
        return WK_FIT_NONE;
    return wk_usual_lanes(rows) <= problem->device->wave_size ? WK_FIT_PREFERRED : WK_FIT_POSSIBLE;
}

static void offer(const wk_rows *rows, wk_candidates *list, int block, int lanes) {
    wk_config config;
    if (wk_wants_more(list) && lanes <= wk_min(rows->problem->device->wave_size, wk_ceil_pow2(rows->runs)) &&
        wk_hold_in_registers(rows, block, lanes, 1, &config))
        wk_offer_reduce(rows, list, &config);
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows *const rows = problem->rows;
    const int lanes = (int)wk_min(wk_usual_lanes(rows), problem->device->wave_size);
    for (int block = wk_pointwise_block(problem->device); block <= 2 * wk_cooperative_block(problem->device);
         block *= 2) {
        offer(rows, list, block, lanes);
        offer(rows, list, block, 2 * lanes);
        offer(rows, list, block, lanes / 2);
    }
    for (int block = wk_pointwise_block(problem->device); block <= 2 * wk_cooperative_block(problem->device);
         block *= 2)
        offer(rows, list, block, lanes / 4);
}

const wk_algorithm wk_subwave_algorithm = {
    "subwave",
    WK_STAGE_REDUCE,
    "a row fits the registers of a wave or less, so it is read once and needs no barrier",
    applies,
    candidates,
    wk_lower_reduce,
    WK_KNOBS(WK_TILING_KNOBS),
    .configure = wk_configure_in_block,
    .resizes = WK_RESIZES_ALL};
