/* Rows shared by a cluster of blocks, which merge through each other's LDS with no second launch. */
#include "algorithms/reduce/rows.h"

/* The largest cluster that every device with clusters can schedule well. */
enum { PORTABLE_CLUSTER = 8 };

static bool clustered(bool fits, wk_config *config) {
    config->completion = WK_COMPLETION_CLUSTER;
    return fits && config->parts > 1;
}

static bool in_registers(const wk_rows *rows, int block, int parts, wk_config *out) {
    const int lanes = wk_stream(rows, block, wk_usual_runs(rows)).lanes;
    return !rows->awkward && !wk_has_odd_columns(rows) &&
           clustered(wk_hold_in_registers(rows, block, lanes, parts, out), out);
}

static bool in_lds(const wk_rows *rows, int block, int runs, int parts, wk_config *out) {
    return rows->rereads && clustered(wk_hold_in_lds(rows, block, runs, parts, out), out) &&
           wk_reduce_lds_bytes(rows, out) <= rows->problem->device->lds_per_block;
}

static bool streamed(const wk_rows *rows, int block, int parts, wk_config *out) {
    *out = wk_stream(rows, block, wk_usual_runs(rows));
    out->parts = (int)wk_min(parts, wk_chunk_count(rows, out));
    out->resident_chunks = 0;
    return clustered(true, out);
}

/* A brief stage is bound by latency: each row is spread as wide as can be, and loaded all at once. Measured.
 */
static bool spread_in_registers(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    const int block = wk_cooperative_block(device), runs = wk_usual_runs(rows);
    const wk_config unsplit = wk_stream(rows, block, runs);
    const bool has_spare_units =
        wk_tile_count(rows, &unsplit) * device->max_cluster <= device->compute_units * 7 / 8;
    if (!wk_is_brief(rows, rows->rereads ? 4 : 2))
        return false;
    const int most_lanes = rows->rereads && has_spare_units ? device->max_block : block;
    for (int lanes = has_spare_units ? block : block / 2; lanes <= most_lanes; lanes *= 2)
        if (in_registers(rows, lanes, device->max_cluster, out) &&
            (out->runs <= runs || (lanes == most_lanes && (lanes == block || out->runs <= runs + 1))))
            return true;
    return false;
}

/* In blocks of the usual size and runs, as few as hold the row; past a full cluster of those, in larger. */
static bool share_in_registers(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    const int usual = wk_cooperative_block(device), runs = wk_usual_runs(rows);
    const wk_config unsplit = wk_stream(rows, usual, runs);
    const int parts = (int)wk_clamp(wk_floor_pow2(wk_saturating_mul(wk_chunk_count(rows, &unsplit), 3) / 2),
                                    2, device->max_cluster);
    for (int block = usual; block <= 2 * usual; block *= 2)
        if (in_registers(rows, block, parts, out) && (out->runs <= runs + runs / 2 || block > usual))
            return true;
    return false;
}

/* With the masks of ragged rows, large blocks are too few on a compute unit to keep memory busy. Measured. */
static bool starves_memory(const wk_rows *rows, const wk_config *shared) {
    const wk_device_props *const device = rows->problem->device;
    return !rows->rereads && rows->unit.ends != WK_ENDS_WHOLE &&
           shared->block > wk_cooperative_block(device) && rows->class_bytes > device->last_level_bytes;
}

/* A block's share is small, so that many are resident and take turns to load and compute. Across odd columns
 * a block has many states to post, so there the shares are larger and the blocks fewer. Measured. */
static bool share_in_lds(const wk_rows *rows, bool finely, wk_config *out) {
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
    if (finely && wanted <= (int64_t)2 * device->max_cluster)
        return in_lds(rows, block / 2, 4, (int)wk_clamp(2 * wanted, 2, device->max_cluster), out);
    return in_lds(rows, wanted <= (int64_t)2 * device->max_cluster ? block / 2 : block,
                  rows->along_rows ? 2 : wk_usual_runs(rows), (int)wk_clamp(wanted, 2, device->max_cluster),
                  out);
}

/* With few rows, smaller shares even out the compute units. Measured. */
static bool shares_finely(const wk_rows *rows) { return rows->along_rows && wk_is_brief(rows, 8); }

/* Such blocks are few to a compute unit, so a split does better while the cache keeps its rows. Measured. */
static int64_t most_lds_bytes(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const bool is_cached =
        rows->along_rows && !rows->awkward && rows->class_bytes <= device->last_level_bytes;
    return (is_cached ? wk_tile_budget(device) : device->lds_per_unit) * 2 / 3;
}

/* False where a cluster cannot keep the row on chip, or has too few blocks for the work. */
static bool usual_config(const wk_rows *rows, wk_config *out) {
    const int units = rows->problem->device->compute_units;
    if (spread_in_registers(rows, out))
        return true;
    /* Narrow elements take as many registers to compute on, and so do better in LDS. Measured. */
    const bool suits_registers = rows->rereads ? rows->element_size >= 4 : rows->along_rows;
    if (suits_registers && share_in_registers(rows, out) && !starves_memory(rows, out) &&
        wk_tile_count(rows, out) * out->parts >= units / 2)
        return true;
    return share_in_lds(rows, shares_finely(rows), out) &&
           wk_reduce_lds_bytes(rows, out) <= most_lds_bytes(rows) &&
           wk_tile_count(rows, out) * out->parts >= units / 4;
}

/* A few blocks for each compute unit, each with a long row to stream, would leave many idle at the end.
 * Measured. */
static bool evens_out_streams(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const bool is_one_stretch = rows->along_rows && rows->axes.reduced == 1u << (rows->axes.rank - 1);
    return is_one_stretch && rows->count > device->compute_units &&
           rows->count <= (int64_t)4 * device->compute_units &&
           rows->runs >= (int64_t)4 * wk_cooperative_block(device) * wk_usual_runs(rows);
}

/* While compute units are idle, one block's arithmetic on a long row takes longer than a cluster's merge.
 * Measured. */
static bool is_too_much_work(const wk_rows *rows, const wk_config *held) {
    const wk_device_props *const device = rows->problem->device;
    const int64_t tiles = wk_tile_count(rows, held), units = device->compute_units;
    const int64_t elements = (int64_t)held->block * held->runs * held->width;
    const int64_t least = (int64_t)wk_cooperative_block(device) * WK_LOAD_WORDS * (rows->rereads ? 1 : 2);
    return rows->along_rows && (rows->rereads || rows->state_words > 1) && tiles < units &&
           elements * units >= least * (units + 3 * tiles);
}

static bool gains_by_sharing(const wk_rows *rows) {
    wk_config held;
    if (!wk_hold_in_block(rows, &held))
        return rows->rereads || evens_out_streams(rows);
    /* Rows that fill a block's LDS are slow to load and few to a compute unit. Measured. */
    if (held.resident_chunks > 1)
        return wk_tile_count(rows, &held) <= (int64_t)4 * rows->problem->device->compute_units;
    return is_too_much_work(rows, &held);
}

static wk_fit applies(const wk_problem *problem) {
    const wk_rows *const rows = problem->rows;
    const wk_options *const options = problem->options;
    if (problem->device->max_cluster < 2 || !rows->length ||
        (wk_writer_for(problem, 0).wide && !options->batch_invariant))
        return WK_FIT_NONE;
    wk_config config;
    const bool gains = wk_should_split(rows) || gains_by_sharing(rows);
    return gains && !options->split_mode && usual_config(rows, &config) ? WK_FIT_PREFERRED : WK_FIT_POSSIBLE;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows *const rows = problem->rows;
    const int usual = wk_cooperative_block(problem->device);
    wk_config config;
    if (usual_config(rows, &config)) {
        wk_offer_reduce(rows, list, &config);
        if (!config.staged_inputs && config.runs > 1 &&
            in_registers(rows, 2 * config.block, (int)config.parts, &config))
            wk_offer_reduce(rows, list, &config);
    }
    if (wk_wants_more(list) && share_in_registers(rows, &config))
        wk_offer_reduce(rows, list, &config);
    for (int other = 0; other < 2 && wk_wants_more(list); other++)
        if (share_in_lds(rows, shares_finely(rows) != other, &config))
            wk_offer_reduce(rows, list, &config);
    for (int parts = problem->device->max_cluster; parts >= 4 && wk_wants_more(list); parts /= 2) {
        for (int block = usual / 2; block <= problem->device->max_block; block *= 2) {
            if (in_registers(rows, block, parts, &config))
                wk_offer_reduce(rows, list, &config);
            if (block <= usual && in_lds(rows, block, 4, parts, &config))
                wk_offer_reduce(rows, list, &config);
            if (in_lds(rows, block, 2, parts, &config) || streamed(rows, block, parts, &config))
                wk_offer_reduce(rows, list, &config);
        }
    }
}

/* A name says neither where the row waits, nor how many blocks it was allowed. */
static bool share_like(const wk_rows *rows, wk_config *config) {
    const wk_device_props *const device = rows->problem->device;
    const int runs[] = {4, 2, wk_usual_runs(rows)};
    for (int parts = device->max_cluster; parts >= config->parts; parts--) {
        for (int lanes = wk_cooperative_block(device) / 2; lanes <= 2 * device->max_block; lanes *= 2) {
            const int block = lanes <= device->max_block ? lanes : config->block;
            for (int way = 0; way <= WK_COUNT(runs) + 1; way++) {
                wk_config dealt;
                const bool fits =
                    !way ? in_registers(rows, block, parts, &dealt)
                    : way <= WK_COUNT(runs)
                        ? config->staged_inputs && in_lds(rows, block, runs[way - 1], parts, &dealt)
                        : streamed(rows, block, parts, &dealt);
                if (fits && dealt.parts == config->parts && wk_adopt_tiling(config, &dealt))
                    return clustered(true, config);
            }
        }
    }
    return false;
}

static bool configure(const wk_problem *problem, wk_config *config) {
    return (config->tiling.width || share_like(problem->rows, config)) &&
           wk_complete_reduce(problem->rows, config);
}

const wk_algorithm wk_cluster_algorithm = {
    "cluster",
    WK_STAGE_REDUCE,
    "a row needs several blocks, and a cluster of them holds it on chip in one launch",
    applies,
    candidates,
    wk_lower_reduce,
    WK_KNOBS(WK_NUMBER_KNOB("groups", parts, WK_MOST_PARTS), WK_TILING_KNOBS),
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
