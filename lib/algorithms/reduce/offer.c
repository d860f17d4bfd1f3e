/* Lists a reduce configuration under its name, if the device can run it. */
#include <inttypes.h>
#include <stdio.h>

#include "algorithms/reduce/rows.h"

static bool can_launch(const wk_rows *rows, const wk_config *config) {
    const bool splits = config->completion > WK_COMPLETION_CLUSTER;
    if (config->block > rows->problem->device->max_block || config->runs > 2 * WK_LOAD_WORDS ||
        (!splits && wk_chunk_count(rows, config) > WK_MOST_CHUNKS_A_BLOCK * config->parts))
        return false;
    /* A grid of several launches could be cut within a cluster. */
    return config->completion != WK_COMPLETION_CLUSTER ||
           wk_count_boxes(&rows->problem->stage->axes, &config->tiling, false, NULL) <=
               INT32_MAX / config->parts;
}

static wk_demand demand_of(const wk_rows *rows, const wk_config *config) {
    const wk_problem *const problem = rows->problem;
    const wk_run_shape run = wk_run_of(rows, &config->tiling);
    wk_demand demand = wk_tiled_demand(problem->stage, &config->tiling, config->parts);
    wk_add_lds_demand(rows, config, &demand);
    demand.load_words = config->runs * wk_words_in_flight(problem, problem->stage, &run, false);
    demand.lane_outputs = wk_lane_outputs(rows, &config->tiling);
    demand.merged_lanes = wk_product_over(&rows->axes, config->tiling.lanes, true);
    return demand;
}

void wk_offer_reduce(const wk_rows *rows, wk_candidates *list, const wk_config *config) {
    static const char *const completions[] = {"", "", ":last_block", ":two_launches", ":atomic"};
    if (!wk_wants_more(list) || !can_launch(rows, config))
        return;
    wk_config offered = *config;
    offered.demand = demand_of(rows, config);
    if (offered.demand.lds_bytes > rows->problem->device->lds_per_block)
        return;
    char groups[32] = "", width[32] = "";
    if (config->completion != WK_COMPLETION_NONE)
        snprintf(groups, sizeof groups, "groups=%" PRId64 ":", config->parts);
    if (rows->is_narrowed)
        snprintf(width, sizeof width, ":width=%d", config->width);
    wk_offer(rows->problem, list, &offered, "%sblock=%d:lanes=%d%s:runs=%d%s%s", groups, config->block,
             offered.demand.merged_lanes, width, config->runs,
             config->staged_inputs ? ":lds"
             : config->folded      ? ":folded"
                                   : "",
             completions[config->completion]);
}
