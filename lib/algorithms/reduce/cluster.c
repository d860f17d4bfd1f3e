/* Rows shared by a cluster of blocks, which merge through each other's LDS with no second launch. */
#include "algorithms/reduce/rows.h"

/* The largest cluster that every device with clusters can schedule well. */
enum { PORTABLE_CLUSTER = 8 };

static bool clustered(bool fits, wk_config *config) {
    config->completion = WK_COMPLETION_CLUSTER;
    return fits && config->parts > 1;
}

static bool in_registers(const wk_rows *rows, int block, int parts, wk_config *out) {
    const int lanes =
        wk_product_over(&rows->axes, wk_stream(rows, block, wk_usual_runs(rows)).tiling.lanes, true);
    return !rows->awkward && clustered(wk_hold_in_registers(rows, block, lanes, parts, out), out);
}

static bool in_lds(const wk_rows *rows, int block, int runs, int parts, wk_config *out) {
    return rows->rereads && clustered(wk_hold_in_lds(rows, block, runs, parts, out), out) &&
           wk_reduce_lds_bytes(rows, out) <= rows->problem->device->lds_per_block;
}

static bool streamed(const wk_rows *rows, int block, int parts, wk_config *out) {
    *out = wk_stream(rows, block, wk_usual_runs(rows));
    out->parts = wk_min(parts, wk_chunk_count(rows, out));
    out->resident_chunks = 0;
    return clustered(true, out);
}

/* False where a cluster cannot keep the row on chip, or has too few blocks for the work. */
static bool usual_config(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    const int block = wk_cooperative_block(device);
    const wk_config unsplit = wk_stream(rows, block, wk_usual_runs(rows));
    const int64_t tiles = wk_tile_count(rows, &unsplit);
    /* So few rows are bound by latency: spread each as wide as can be, and load it all at once. */
    if (tiles * PORTABLE_CLUSTER <= device->compute_units) {
        const int parts =
            tiles * device->max_cluster <= device->compute_units ? device->max_cluster : PORTABLE_CLUSTER;
        for (int lanes = block; lanes <= device->max_block; lanes *= 2)
            if (in_registers(rows, lanes, parts, out) &&
                (out->runs <= wk_usual_runs(rows) || lanes == device->max_block || !rows->rereads))
                return true;
    }
    /* A block's share is small enough that several are resident, and take turns to load and compute. */
    const int runs = rows->state_words > 2 ? wk_usual_runs(rows) : 2;
    for (int64_t budget = wk_tile_budget(device) * 9 / 16; budget <= device->lds_per_unit / 2;
         budget += wk_tile_budget(device) / 4)
        for (int64_t parts = wk_max(rows->bytes / budget, 2); parts <= device->max_cluster; parts++)
            if (in_lds(rows, block, runs, (int)parts, out) && wk_reduce_lds_bytes(rows, out) <= budget &&
                (parts >= PORTABLE_CLUSTER ||
                 wk_tile_count(rows, out) * parts >= (int64_t)2 * device->compute_units))
                return true;
    return false;
}

static wk_fit applies(const wk_problem *problem) {
    const wk_rows rows = wk_study_rows(problem);
    const wk_options *const options = problem->options;
    if (problem->device->max_cluster < 2 || !rows.length || wk_writer_for(problem, 0).wide)
        return WK_FIT_NONE;
    wk_config config;
    const bool gains = wk_should_split(&rows) || (rows.rereads && !wk_hold_in_block(&rows, &config));
    /* A cluster cannot read odd columns in whole vectors. */
    const bool is_aligned =
        rows.along_rows ? !rows.awkward : rows.aligned_width * rows.element_size >= WK_VECTOR_BYTES / 2;
    return gains && is_aligned && !options->split_mode && usual_config(&rows, &config) ? WK_FIT_PREFERRED
                                                                                       : WK_FIT_POSSIBLE;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows rows = wk_study_rows(problem);
    const int usual = wk_cooperative_block(problem->device);
    wk_config config;
    if (usual_config(&rows, &config))
        wk_offer_reduce(&rows, list, &config);
    for (int parts = problem->device->max_cluster; parts >= 4 && wk_wants_more(list); parts /= 2) {
        for (int block = usual; block <= problem->device->max_block; block *= 2) {
            if (in_registers(&rows, block, parts, &config))
                wk_offer_reduce(&rows, list, &config);
            if (block == usual && in_lds(&rows, block, 4, parts, &config))
                wk_offer_reduce(&rows, list, &config);
            if (in_lds(&rows, block, 2, parts, &config))
                wk_offer_reduce(&rows, list, &config);
            else if (streamed(&rows, block, parts, &config))
                wk_offer_reduce(&rows, list, &config);
        }
    }
}

const wk_algorithm wk_cluster_algorithm = {
    "cluster",
    WK_STAGE_REDUCE,
    "a row needs several blocks, and a cluster of them holds it on chip in one launch",
    applies,
    candidates,
    wk_lower_reduce};
