/* Rows that a block holds, in registers or in LDS, through every pass. */
#include "algorithms/reduce/rows.h"

static wk_fit applies(const wk_problem *problem) {
    const wk_rows *const rows = problem->rows;
    if (!rows->along_rows || rows->runs <= problem->device->wave_size)
        return WK_FIT_NONE;
    return wk_fits(wk_hold_in_block(rows)) ? WK_FIT_PREFERRED : WK_FIT_POSSIBLE;
}

static void offer_in_registers(const wk_rows *rows, wk_candidates *list, int lanes) {
    const wk_device_props *const device = rows->problem->device;
    if (lanes > device->wave_size && lanes <= wk_ceil_pow2(rows->runs))
        WK_OFFER(rows, list,
                 wk_hold_in_registers(rows, (int)wk_max(lanes, wk_pointwise_block(device)), lanes, 1));
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows *const rows = problem->rows;
    const wk_device_props *const device = problem->device;
    const wk_config held = wk_hold_in_block(rows);
    if (held.lanes > device->wave_size)
        WK_OFFER(rows, list, held);
    const int usual = wk_usual_lanes(rows);
    offer_in_registers(rows, list, usual);
    offer_in_registers(rows, list, 2 * usual);
    offer_in_registers(rows, list, usual / 2);
    if (rows->runs > wk_cooperative_block(device))
        WK_OFFER(rows, list, wk_hold_in_tile(rows));
    offer_in_registers(rows, list, 4 * usual);
    const int most_lanes = (int)wk_min(wk_ceil_pow2(rows->runs), device->max_block);
    for (int lanes = 2 * device->wave_size; lanes <= most_lanes; lanes *= 2) {
        offer_in_registers(rows, list, lanes);
        if (rows->rereads && rows->runs > 2 * lanes)
            WK_OFFER(rows, list, wk_hold_in_lds(rows, lanes, 2, 1));
    }
}

const wk_algorithm wk_block_algorithm =
    WK_REDUCE_ALGORITHM("block", "a row fits the registers or the LDS of a block, so it is read once",
                        applies, candidates, wk_configure_in_block, WK_TILING_KNOBS);
