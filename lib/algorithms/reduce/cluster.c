/* Rows shared by a cluster of blocks, which merge through each other's LDS with no second launch.
 *
 * A block's part of a row is its share. The file has three parts: the ways to cut shares, which wait in
 * registers or in LDS; the rules' choice among those, `usual_config`; and whether sharing gains at all. */
#include "algorithms/reduce/rows.h"

/* The largest cluster that every device with clusters can schedule well. */
enum { PORTABLE_CLUSTER = 8 };

/* Up to this many blocks for each compute unit, a last round that is not full leaves much of the device idle.
 */
enum { FEW_ROUNDS = 4 };

/* The runs that a lane takes from LDS at a time. */
enum { SHORT_STEP = 2, LONG_STEP = 4 };

static int parts_within_cluster(const wk_rows *rows, int64_t wanted) {
    return (int)wk_clamp(wanted, 2, rows->problem->device->max_cluster);
}

static wk_config clustered(wk_config config) {
    config.completion = WK_COMPLETION_CLUSTER;
    return config.parts > 1 ? config : WK_NO_FIT;
}

static wk_config in_registers(const wk_rows *rows, int block, int parts) {
    if (rows->awkward || wk_has_odd_columns(rows))
        return WK_NO_FIT;
    return clustered(
        wk_hold_in_registers(rows, block, wk_stream(rows, block, wk_usual_runs(rows)).lanes, parts));
}

static wk_config in_lds(const wk_rows *rows, int block, int runs, int parts) {
    const wk_config config = rows->rereads ? clustered(wk_hold_in_lds(rows, block, runs, parts)) : WK_NO_FIT;
    return wk_within_lds(rows, config, rows->problem->device->lds_per_block);
}

static wk_config streamed(const wk_rows *rows, int block, int parts) {
    wk_config config = wk_stream(rows, block, wk_usual_runs(rows));
    config.parts = (int)wk_min(parts, wk_chunk_count(rows, &config));
    config.resident_chunks = 0;
    return clustered(config);
}

/* A cluster lies within one group of compute units, so the last few of each group go unused. */
static int units_in_clusters(const wk_device_props *device) { return device->compute_units * 7 / 8; }

/* A brief stage is bound by latency: each row is spread as wide as can be, and loaded all at once, by the
 * smallest blocks whose lanes have no more than the usual runs. Measured. */
static wk_config spread_in_registers(const wk_rows *rows) {
    if (!wk_is_brief(rows, rows->rereads ? WK_BRIEF : WK_HALF_BRIEF))
        return WK_NO_FIT;
    const wk_device_props *const device = rows->problem->device;
    const int usual = wk_cooperative_block(device), runs = wk_usual_runs(rows);
    const wk_config unsplit = wk_usual_stream(rows);
    const bool has_spare_units =
        wk_tile_count(rows, &unsplit) * device->max_cluster <= units_in_clusters(device);
    const int largest = rows->rereads && has_spare_units ? device->max_block : usual;
    for (int block = has_spare_units ? usual : usual / 2; block < largest; block *= 2) {
        const wk_config config = in_registers(rows, block, device->max_cluster);
        if (wk_fits(config) && config.runs <= runs)
            return config;
    }
    /* Failing those, a block of the usual size takes all that it can hold, and a larger one a run more. */
    const wk_config config = in_registers(rows, largest, device->max_cluster);
    return largest == usual || config.runs <= runs + 1 ? config : WK_NO_FIT;
}

static int64_t half_as_many_again(int64_t count) { return wk_saturating_mul(count, 3) / 2; }

/* In blocks of the usual size and runs, as few as hold the row; past a full cluster of those, in larger. The
 * blocks are a power of two, so each may have to take half as many runs again. */
static wk_config share_in_registers(const wk_rows *rows) {
    const int block = wk_cooperative_block(rows->problem->device);
    const wk_config unsplit = wk_usual_stream(rows);
    const int64_t nearest = wk_floor_pow2(half_as_many_again(wk_chunk_count(rows, &unsplit)));
    const int parts = parts_within_cluster(rows, nearest);
    const wk_config usual = in_registers(rows, block, parts);
    return wk_fits(usual) && usual.runs <= half_as_many_again(wk_usual_runs(rows))
               ? usual
               : in_registers(rows, 2 * block, parts);
}

/* With the masks of ragged rows, large blocks are too few on a compute unit to keep memory busy. Measured. */
static bool starves_memory(const wk_rows *rows, const wk_config *shared) {
    const wk_device_props *const device = rows->problem->device;
    return !rows->rereads && rows->unit.ends != WK_ENDS_WHOLE &&
           shared->block > wk_cooperative_block(device) && rows->class_bytes > device->last_level_bytes;
}

/* A block's share is small, so that many are resident and take turns to load and compute. Measured. */
static int64_t usual_share_bytes(const wk_device_props *device) { return wk_tile_budget(device) / 5; }

/* Across odd columns a block has many states to post, so the shares are larger and the blocks fewer.
 * Measured. */
static int64_t odd_share_bytes(const wk_device_props *device) { return wk_tile_budget(device) * 3 / 5; }

/* A tile is about two lines across. */
static wk_config share_odd_columns(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const int64_t of_a_column = wk_max(odd_share_bytes(device) / (2 * wk_line_elements(rows)), 1);
    const int64_t parts = wk_max(rows->bytes / of_a_column + 1, 2);
    return parts <= PORTABLE_CLUSTER ? in_lds(rows, wk_cooperative_block(device), SHORT_STEP, (int)parts)
                                     : WK_NO_FIT;
}

/* With `finely`, shares are half the usual size. Up to twice the usual size, half a block runs each. */
static wk_config share_in_lds(const wk_rows *rows, bool finely) {
    const wk_device_props *const device = rows->problem->device;
    const int block = wk_cooperative_block(device);
    if (rows->awkward)
        return in_lds(rows, block, SHORT_STEP, device->max_cluster);
    if (wk_has_odd_columns(rows))
        return share_odd_columns(rows);
    const int64_t tile_bytes = wk_saturating_mul(rows->bytes, rows->along_rows ? 1 : wk_line_elements(rows));
    const int64_t shares = tile_bytes / usual_share_bytes(device);
    const bool suits_half_blocks = shares <= (int64_t)2 * device->max_cluster;
    if (finely && suits_half_blocks)
        return in_lds(rows, block / 2, LONG_STEP, parts_within_cluster(rows, 2 * shares));
    const int runs = rows->along_rows && wk_merges_cheaply(rows) ? SHORT_STEP : wk_usual_runs(rows);
    return in_lds(rows, suits_half_blocks ? block / 2 : block, runs, parts_within_cluster(rows, shares));
}

/* Each of a tile's spans then starts and ends within a sector, and memory is slow to store those ends. */
static bool splits_sectors(const wk_rows *rows) {
    enum { SHORTEST_COLUMN = 128 }; /* below which one block's tile has long spans anyway */
    const wk_stage *const stage = rows->problem->stage;
    return !rows->along_rows && !rows->awkward && stage->elements.output_count &&
           rows->length > SHORTEST_COLUMN && rows->class_bytes > rows->problem->device->last_level_bytes &&
           stage->axes.lengths[stage->axes.rank - 1] * rows->element_size % WK_SECTOR_BYTES;
}

/* Spans of two lines halve those ends. With one, or with one block to a compute unit, a split that
 * folds the rows does as well. Measured. */
static wk_config share_long_spans(const wk_rows *rows, int parts) {
    wk_rows widened = *rows;
    widened.has_long_spans = true;
    return in_lds(&widened, wk_cooperative_block(rows->problem->device), wk_usual_runs(rows), parts);
}

/* The LDS at which two blocks share a compute unit. */
static int64_t half_a_unit(const wk_device_props *device) {
    return device->lds_per_unit / 2 - WK_RESERVED_LDS_BYTES;
}

static int parts_for_long_spans(const wk_rows *rows) {
    const int64_t tile_bytes = wk_saturating_mul(rows->bytes, 2 * wk_line_elements(rows));
    return parts_within_cluster(rows, wk_ceil_div(tile_bytes, odd_share_bytes(rows->problem->device)));
}

/* Odd columns take many instructions, which the few blocks of a large cluster cannot hide. Measured. */
static wk_config usual_long_spans(const wk_rows *rows) {
    const int parts = parts_for_long_spans(rows);
    if (wk_has_odd_columns(rows) && parts > PORTABLE_CLUSTER)
        return WK_NO_FIT;
    return wk_within_lds(rows, share_long_spans(rows, parts), half_a_unit(rows->problem->device));
}

/* With few rows, smaller shares even out the compute units. Measured. */
static bool shares_finely(const wk_rows *rows) {
    return rows->along_rows && wk_is_brief(rows, WK_TWICE_BRIEF);
}

/* Such blocks are few to a compute unit, so a split does better while the cache keeps its rows. Measured. */
static int64_t most_lds_bytes(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const bool is_cached =
        rows->along_rows && !rows->awkward && rows->class_bytes <= device->last_level_bytes;
    return wk_room_for_rows(is_cached ? wk_tile_budget(device) : device->lds_per_unit);
}

static bool has_blocks(const wk_rows *rows, const wk_config *config, int least) {
    return wk_fits(*config) && wk_tile_count(rows, config) * config->parts >= least;
}

/* None where a cluster cannot keep the row on chip, or has too few blocks for the work. */
static wk_config usual_config(const wk_rows *rows) {
    const int units = rows->problem->device->compute_units;
    const int least_blocks_in_registers = units / 2, least_blocks_in_lds = units / 4;
    if (splits_sectors(rows))
        return usual_long_spans(rows);
    wk_config config = spread_in_registers(rows);
    if (wk_fits(config))
        return config;
    /* Narrow elements take as many registers to compute on, and so do better in LDS. Measured. */
    const bool suits_registers = rows->rereads ? rows->element_size >= 4 : rows->along_rows;
    config = suits_registers ? share_in_registers(rows) : WK_NO_FIT;
    if (has_blocks(rows, &config, least_blocks_in_registers) && !starves_memory(rows, &config))
        return config;
    config = wk_within_lds(rows, share_in_lds(rows, shares_finely(rows)), most_lds_bytes(rows));
    return has_blocks(rows, &config, least_blocks_in_lds) ? config : WK_NO_FIT;
}

/* A few blocks for each compute unit, each with a long row to stream, would leave many idle at the end.
 * Measured. */
static bool evens_out_streams(const wk_rows *rows) {
    enum { CHUNKS_OF_A_LONG_ROW = 4 };
    const wk_device_props *const device = rows->problem->device;
    const bool is_one_stretch = rows->along_rows && rows->axes.reduced == 1u << (rows->axes.rank - 1);
    return is_one_stretch && rows->count > device->compute_units &&
           rows->count <= (int64_t)FEW_ROUNDS * device->compute_units &&
           rows->runs >= (int64_t)CHUNKS_OF_A_LONG_ROW * wk_cooperative_block(device) * wk_usual_runs(rows);
}

/* While compute units are idle, one block's arithmetic on a long row takes longer than a cluster's merge. The
 * row that is worth it grows with the busy units, to GROWTH times the shortest when all are. Measured. */
static bool is_too_much_work(const wk_rows *rows, const wk_config *held) {
    enum { GROWTH = 4 };
    const wk_device_props *const device = rows->problem->device;
    const int64_t busy = wk_tile_count(rows, held), units = device->compute_units;
    const int64_t elements = (int64_t)held->block * held->runs * held->width;
    const int64_t shortest = (int64_t)wk_cooperative_block(device) * WK_LOAD_WORDS * (rows->rereads ? 1 : 2);
    const int64_t worth_it = shortest + wk_ceil_div((GROWTH - 1) * shortest * busy, units);
    return rows->along_rows && (rows->rereads || rows->state_words > 1) && busy < units &&
           elements >= worth_it;
}

static bool gains_by_sharing(const wk_rows *rows) {
    /* All of a cluster's blocks start and merge, however short its row turns out to be. Measured. */
    if (wk_has_lengths(rows->problem->stage) && rows->count >= rows->problem->device->compute_units)
        return false;
    const wk_config held = wk_hold_in_block(rows);
    if (!wk_fits(held) || splits_sectors(rows))
        return rows->rereads || evens_out_streams(rows);
    /* Rows that fill a block's LDS are slow to load and few to a compute unit. Measured. */
    if (held.resident_chunks > 1)
        return wk_tile_count(rows, &held) <= (int64_t)FEW_ROUNDS * rows->problem->device->compute_units;
    return is_too_much_work(rows, &held);
}

static wk_fit applies(const wk_problem *problem) {
    const wk_rows *const rows = problem->rows;
    const wk_options *const options = problem->options;
    if (problem->device->max_cluster < 2 || !rows->length ||
        (wk_writer_for(problem, 0).wide && !options->batch_invariant))
        return WK_FIT_NONE;
    const bool gains = wk_should_split(rows) || gains_by_sharing(rows);
    return gains && !options->split_mode && wk_fits(usual_config(rows)) ? WK_FIT_PREFERRED : WK_FIT_POSSIBLE;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows *const rows = problem->rows;
    const int usual_block = wk_cooperative_block(problem->device);
    const wk_config usual = usual_config(rows);
    WK_OFFER(rows, list, usual);
    if (!usual.staged_inputs && usual.runs > 1)
        WK_OFFER(rows, list, in_registers(rows, 2 * usual.block, usual.parts));
    WK_OFFER(rows, list, share_in_registers(rows));
    WK_OFFER(rows, list, share_in_lds(rows, shares_finely(rows)));
    WK_OFFER(rows, list, share_in_lds(rows, !shares_finely(rows)));
    for (int parts = problem->device->max_cluster; parts >= 4; parts /= 2) {
        for (int block = usual_block / 2; block <= problem->device->max_block && wk_wants_more(list);
             block *= 2) {
            WK_OFFER(rows, list, in_registers(rows, block, parts));
            if (block <= usual_block)
                WK_OFFER(rows, list, in_lds(rows, block, LONG_STEP, parts));
            const wk_config held = in_lds(rows, block, SHORT_STEP, parts);
            WK_OFFER(rows, list, wk_fits(held) ? held : streamed(rows, block, parts));
        }
    }
}

static bool adopt(wk_config *config, wk_config dealt) {
    return dealt.parts == config->parts && wk_adopt_tiling(config, dealt);
}

static bool share_like(const wk_rows *rows, int block, int parts, wk_config *config) {
    const int runs[] = {LONG_STEP, SHORT_STEP, wk_usual_runs(rows)};
    bool found = adopt(config, in_registers(rows, block, parts));
    for (int i = 0; !found && config->staged_inputs && i < WK_COUNT(runs); i++)
        found = adopt(config, in_lds(rows, block, runs[i], parts));
    return found || adopt(config, streamed(rows, block, parts)) ||
           (config->staged_inputs && splits_sectors(rows) && adopt(config, share_long_spans(rows, parts)));
}

/* A name says neither where the row waits, nor how many blocks it was allowed. */
static bool configure(const wk_problem *problem, wk_config *config) {
    const int most_lanes = problem->device->max_block;
    bool found = config->tiling.width;
    for (int parts = problem->device->max_cluster; !found && parts >= config->parts; parts--)
        for (int lanes = wk_cooperative_block(problem->device) / 2; !found && lanes <= 2 * most_lanes;
             lanes *= 2)
            found = share_like(problem->rows, lanes <= most_lanes ? lanes : config->block, parts, config);
    config->completion = WK_COMPLETION_CLUSTER;
    return found && wk_complete_reduce(problem->rows, config);
}

const wk_algorithm wk_cluster_algorithm = WK_REDUCE_ALGORITHM(
    "cluster", "a row needs several blocks, and a cluster of them holds it on chip in one launch", applies,
    candidates, configure, WK_NUMBER_KNOB("groups", parts, WK_MOST_PARTS), WK_TILING_KNOBS);
