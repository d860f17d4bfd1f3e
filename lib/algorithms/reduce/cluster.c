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
    return !rows->awkward && !wk_has_odd_columns(rows) &&
           clustered(wk_hold_in_registers(rows, block, lanes, parts, out), out);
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

/* A brief stage is bound by latency: each row is spread as wide as can be, and loaded all at once. Measured.
 */
static bool spread_in_registers(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    const int block = wk_cooperative_block(device), runs = wk_usual_runs(rows);
    const wk_config unsplit = wk_stream(rows, block, runs);
    const bool has_spare_units = wk_tile_count(rows, &unsplit) * device->max_cluster <= device->compute_units;
    if (rows->class_bytes > wk_brief_bytes(device) / (rows->rereads ? 1 : 2))
        return false;
    const int most_lanes = rows->rereads && has_spare_units ? device->max_block : block;
    for (int lanes = has_spare_units ? block : block / 2; lanes <= most_lanes; lanes *= 2)
        if (in_registers(rows, lanes, device->max_cluster, out) && (out->runs <= runs || lanes == most_lanes))
            return true;
    return false;
}

/* A block's share is small, so that many are resident and take turns to load and compute. Across odd columns
 * a block has many states to post, so there the shares are larger and the blocks fewer. Measured. */
static bool share_in_lds(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    const int block = wk_cooperative_block(device);
    const int64_t budget = wk_tile_budget(device);
    if (rows->awkward)
        return in_lds(rows, block, 2, device->max_cluster, out);
    if (wk_has_odd_columns(rows)) {
        const int64_t share = wk_max(budget * 3 / 5 / (2 * WK_LINE_BYTES / rows->element_size), 1);
        const int64_t parts = wk_max(rows->bytes / share + 1, 2);
        return parts <= PORTABLE_CLUSTER && in_lds(rows, block, 2, (int)parts, out);
    }
    const int64_t tile_bytes =
        wk_saturating_mul(rows->bytes, rows->along_rows ? 1 : WK_LINE_BYTES / rows->element_size);
    const int64_t wanted = tile_bytes / (budget / 5);
    return in_lds(rows, wanted <= (int64_t)2 * device->max_cluster ? block / 2 : block,
                  rows->along_rows ? 2 : wk_usual_runs(rows), (int)wk_clamp(wanted, 2, device->max_cluster),
                  out);
}

/* False where a cluster cannot keep the row on chip, or has too few blocks for the work. */
static bool usual_config(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    return spread_in_registers(rows, out) ||
           (share_in_lds(rows, out) && wk_reduce_lds_bytes(rows, out) <= device->lds_per_unit * 2 / 3 &&
            wk_tile_count(rows, out) * out->parts >= device->compute_units / 4);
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
            if (in_lds(&rows, block, 2, parts, &config) || streamed(&rows, block, parts, &config))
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
