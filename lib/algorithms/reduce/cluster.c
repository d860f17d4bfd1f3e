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
    const bool is_odd = !rows->along_rows && rows->unit.width * rows->element_size < WK_VECTOR_BYTES / 2;
    return !rows->awkward && !is_odd && clustered(wk_hold_in_registers(rows, block, lanes, parts, out), out);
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
    /* A block's share is small, so that many are resident and take turns to load and compute. Measured. */
    /* Across columns a block has many states to post, so there the shares are larger and the blocks fewer. */
    const int64_t share = rows->along_rows
                              ? wk_tile_budget(device) / 5
                              : wk_tile_budget(device) * 3 / 5 / (2 * WK_LINE_BYTES / rows->element_size);
    const int64_t parts =
        rows->awkward ? device->max_cluster
                      : wk_clamp(rows->bytes / wk_max(share, 1) + !rows->along_rows, 2, device->max_cluster);
    const bool has_plain_rows = rows->along_rows && !rows->awkward;
    if (!rows->along_rows && parts > PORTABLE_CLUSTER)
        return false;
    return in_lds(rows, has_plain_rows && parts * share >= rows->bytes / 2 ? block / 2 : block, 2, (int)parts,
                  out) &&
           wk_reduce_lds_bytes(rows, out) <= device->lds_per_unit * 2 / 3 &&
           wk_tile_count(rows, out) * out->parts >= device->compute_units / 4;
}

static wk_fit applies(const wk_problem *problem) {
    const wk_rows rows = wk_study_rows(problem);
    const wk_options *const options = problem->options;
    if (problem->device->max_cluster < 2 || !rows.length ||
        (wk_writer_for(problem, 0).wide && !options->batch_invariant))
        return WK_FIT_NONE;
    wk_config config;
    const bool gains = wk_should_split(&rows) || (rows.rereads && !wk_hold_in_block(&rows, &config));
    return gains && !options->split_mode && usual_config(&rows, &config) ? WK_FIT_PREFERRED : WK_FIT_POSSIBLE;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows rows = wk_study_rows(problem);
    const int usual = wk_cooperative_block(problem->device);
    wk_config config;
    if (usual_config(&rows, &config))
        wk_offer_reduce(&rows, list, &config);
    for (int parts = problem->device->max_cluster; parts >= 4 && wk_wants_more(list); parts /= 2) {
        for (int block = usual / 2; block <= problem->device->max_block; block *= 2) {
            if (in_registers(&rows, block, parts, &config))
                wk_offer_reduce(&rows, list, &config);
            if (block <= usual && in_lds(&rows, block, 4, parts, &config))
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
