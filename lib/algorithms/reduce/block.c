/* Rows that a block holds, in registers or in LDS, through every pass. */
#include "algorithms/reduce/rows.h"

static wk_fit applies(const wk_problem *problem) {
    const wk_rows *const rows = problem->rows;
    wk_config config;
    if (!rows->along_rows || rows->runs <= problem->device->wave_size)
        return WK_FIT_NONE;
    return wk_hold_in_block(rows, &config) ? WK_FIT_PREFERRED : WK_FIT_POSSIBLE;
}

static void offer_in_registers(const wk_rows *rows, wk_candidates *list, int lanes) {
    const wk_device_props *const device = rows->problem->device;
    wk_config config;
    if (wk_wants_more(list) && lanes > device->wave_size && lanes <= wk_ceil_pow2(rows->runs) &&
        wk_hold_in_registers(rows, (int)wk_max(lanes, wk_pointwise_block(device)), lanes, 1, &config))
        wk_offer_reduce(rows, list, &config);
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows *const rows = problem->rows;
    const wk_device_props *const device = problem->device;
    wk_config config;
    if (wk_hold_in_block(rows, &config) && config.lanes > device->wave_size)
        wk_offer_reduce(rows, list, &config);
    const int usual = wk_usual_lanes(rows);
    offer_in_registers(rows, list, usual);
    offer_in_registers(rows, list, 2 * usual);
    offer_in_registers(rows, list, usual / 2);
    if (wk_wants_more(list) && rows->runs > wk_cooperative_block(device) && wk_hold_in_tile(rows, &config))
        wk_offer_reduce(rows, list, &config);
    offer_in_registers(rows, list, 4 * usual);
    const int most_lanes = (int)wk_min(wk_ceil_pow2(rows->runs), device->max_block);
    for (int lanes = 2 * device->wave_size; lanes <= most_lanes && wk_wants_more(list); lanes *= 2) {
        offer_in_registers(rows, list, lanes);
        if (rows->rereads && rows->runs > 2 * lanes && wk_hold_in_lds(rows, lanes, 2, 1, &config))
            wk_offer_reduce(rows, list, &config);
    }
}

const wk_algorithm wk_block_algorithm = {"block",
                                         WK_STAGE_REDUCE,
                                         "a row fits the registers or the LDS of a block, so it is read once",
                                         applies,
                                         candidates,
                                         wk_lower_reduce,
                                         WK_KNOBS(WK_TILING_KNOBS),
                                         .configure = wk_configure_in_block,
                                         .resizes = WK_RESIZES_ALL};
