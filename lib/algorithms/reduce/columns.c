/* Reductions whose fastest axis is kept: a lane's vector lies across outputs, and lanes go down the rows only
 * where there are too few outputs. With one lane down, nothing is merged at all. */
#include "algorithms/reduce/rows.h"

static wk_fit applies(const wk_problem *problem) {
    return problem->rows->along_rows ? WK_FIT_NONE : WK_FIT_PREFERRED;
}

static void offer_held(const wk_rows *rows, wk_candidates *list, int block, int lanes) {
    wk_config config;
    if (wk_wants_more(list) && wk_hold_in_registers(rows, block, lanes, 1, &config))
        wk_offer_reduce(rows, list, &config);
}

static void offer_streamed(const wk_rows *rows, wk_candidates *list, int block, int runs) {
    if (!wk_wants_more(list) || runs > wk_max(wk_most_runs(rows), wk_usual_runs(rows)))
        return;
    const wk_config config = wk_stream(rows, block, runs);
    wk_offer_reduce(rows, list, &config);
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    wk_rows direct = *problem->rows;
    direct.awkward = false;
    const wk_rows *const rows = &direct;
    const int usual = wk_cooperative_block(problem->device), runs = wk_usual_runs(rows);
    wk_config config;
    if (wk_hold_in_block(rows, &config)) {
        const int lanes = config.lanes;
        wk_offer_reduce(rows, list, &config);
        if (lanes < rows->runs && 2 * lanes * WK_SECTOR_BYTES <= usual * config.width * rows->element_size)
            offer_held(rows, list, usual, 2 * lanes);
        if (rows->rereads)
            offer_held(rows, list, config.block < usual ? usual : (int)wk_floor_pow2(config.block / 2),
                       lanes);
    }
    offer_streamed(rows, list, usual, runs);
    offer_streamed(rows, list, usual / 2, runs);
    offer_streamed(rows, list, 2 * usual, runs);
    offer_streamed(rows, list, usual, 2 * runs);
    if (rows->rereads && wk_hold_long_columns(rows, &config))
        wk_offer_reduce(rows, list, &config);
    if (rows->rereads && wk_hold_in_tile(rows, &config))
        wk_offer_reduce(rows, list, &config);
    for (int lanes = 1; lanes <= wk_min(usual / 4, wk_max(rows->runs / 2, 1)); lanes *= 2) {
        for (int block = usual / 2; block <= usual && wk_wants_more(list); block *= 2) {
            if (rows->rereads)
                offer_held(rows, list, block, lanes);
            for (int more = runs;
                 more <= wk_min(2 * runs, wk_most_runs(rows)) && (!rows->rereads || lanes == 1); more *= 2) {
                config = wk_deal(rows, block, lanes, more);
                wk_offer_reduce(rows, list, &config);
            }
        }
    }
}

static bool configure(const wk_problem *problem, wk_config *config) {
    wk_rows direct = *problem->rows;
    direct.awkward = false;
    return wk_configure_in_block(&(wk_problem){.rows = &direct}, config);
}

const wk_algorithm wk_columns_algorithm = {
    "columns",
    WK_STAGE_REDUCE,
    "the fastest axis is kept, so vectors lie across outputs and lanes go down the rows",
    applies,
    candidates,
    wk_lower_reduce,
    WK_KNOBS(WK_TILING_KNOBS),
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
