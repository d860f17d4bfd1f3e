/* Reductions whose fastest axis is kept: a lane's vector lies across outputs, and lanes go down the rows only
 * where there are too few outputs. With one lane down, nothing is merged at all. */
#include "algorithms/reduce/rows.h"

static wk_fit applies(const wk_problem *problem) {
    return wk_study_rows(problem).along_rows ? WK_FIT_NONE : WK_FIT_PREFERRED;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    wk_rows rows = wk_study_rows(problem);
    rows.awkward = false;
    const int usual = wk_cooperative_block(problem->device), runs = wk_usual_runs(&rows);
    wk_config config;
    if (rows.rereads && wk_hold_in_block(&rows, &config))
        wk_offer_reduce(&rows, list, &config);
    config = wk_stream(&rows, usual, runs);
    wk_offer_reduce(&rows, list, &config);
    for (int lanes = 1; lanes <= wk_min(usual / 4, wk_max(rows.runs / 2, 1)); lanes *= 2) {
        for (int block = usual / 2; block <= usual && wk_wants_more(list); block *= 2) {
            if (rows.rereads && wk_hold_in_registers(&rows, block, lanes, 1, &config))
                wk_offer_reduce(&rows, list, &config);
            for (int more = runs;
                 more <= wk_min(2 * runs, wk_most_runs(&rows)) && (!rows.rereads || lanes == 1); more *= 2) {
                config = wk_deal(&rows, block, lanes, more);
                wk_offer_reduce(&rows, list, &config);
            }
        }
    }
}

const wk_algorithm wk_columns_algorithm = {
    "columns",
    WK_STAGE_REDUCE,
    "the fastest axis is kept, so vectors lie across outputs and lanes go down the rows",
    applies,
    candidates,
    wk_lower_reduce};
