/* Reductions whose fastest axis is kept: a lane's vector lies across outputs, and lanes go down the rows only
 * where there are too few outputs. With one lane down, nothing is merged at all. */
#include "algorithms/reduce/rows.h"

static wk_fit applies(const wk_problem *problem) {
    return problem->rows->along_rows ? WK_FIT_NONE : WK_FIT_PREFERRED;
}

static void offer_streamed(const wk_rows *rows, wk_candidates *list, int block, int runs) {
    if (runs <= wk_max(wk_most_runs(rows), wk_usual_runs(rows)))
        WK_OFFER(rows, list, wk_stream(rows, block, runs));
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows direct = wk_unstaged(problem->rows), *const rows = &direct;
    const int usual = wk_cooperative_block(problem->device), runs = wk_usual_runs(rows);
    const wk_config held = wk_hold_in_block(rows);
    if (wk_fits(held)) {
        const int other_block = held.block < usual ? usual : (int)wk_floor_pow2(held.block / 2);
        WK_OFFER(rows, list, held);
        if (held.lanes < rows->runs &&
            2 * held.lanes * WK_SECTOR_BYTES <= usual * held.width * rows->element_size)
            WK_OFFER(rows, list, wk_hold_in_registers(rows, usual, 2 * held.lanes, 1));
        if (rows->rereads)
            WK_OFFER(rows, list, wk_hold_in_registers(rows, other_block, held.lanes, 1));
    }
    offer_streamed(rows, list, usual, runs);
    offer_streamed(rows, list, usual / 2, runs);
    offer_streamed(rows, list, 2 * usual, runs);
    offer_streamed(rows, list, usual, 2 * runs);
    if (rows->rereads) {
        WK_OFFER(rows, list, wk_hold_long_columns(rows));
        WK_OFFER(rows, list, wk_hold_in_tile(rows));
    }
    for (int lanes = 1; lanes <= wk_min(usual / 4, wk_max(rows->runs / 2, 1)); lanes *= 2) {
        for (int block = usual / 2; block <= usual; block *= 2) {
            if (rows->rereads)
                WK_OFFER(rows, list, wk_hold_in_registers(rows, block, lanes, 1));
            for (int more = runs;
                 more <= wk_min(2 * runs, wk_most_runs(rows)) && (!rows->rereads || lanes == 1); more *= 2)
                WK_OFFER(rows, list, wk_deal(rows, block, lanes, more));
        }
    }
}

static bool configure(const wk_problem *problem, wk_config *config) {
    const wk_rows direct = wk_unstaged(problem->rows);
    return wk_configure_in_block(&(wk_problem){.rows = &direct}, config);
}

const wk_algorithm wk_columns_algorithm = WK_REDUCE_ALGORITHM(
    "columns", "the fastest axis is kept, so vectors lie across outputs and lanes go down the rows", applies,
    candidates, configure, WK_TILING_KNOBS);
