/* Configurations that keep a row on chip through every pass, in registers or in LDS. */
#include "algorithms/reduce/rows.h"

/* A narrow input takes twice the registers once it has been computed on, which only dear work is worth.
 * Measured. */
bool wk_keeps_work(const wk_rows *rows, const wk_config *config) {
    return rows->repeated_work >= WK_DEAR_WORK && config->runs * config->width <= WK_LOAD_WORDS;
}

bool wk_hold_in_registers(const wk_rows *rows, int block, int reduced_lanes, int64_t parts, wk_config *out) {
    if (block > rows->problem->device->max_block || reduced_lanes > block || reduced_lanes < 1 ||
        !rows->length)
        return false;
    const int64_t least = wk_ceil_div(rows->runs, reduced_lanes * parts);
    for (int64_t runs = least; runs <= wk_most_runs(rows); runs++) {
        *out =
            wk_deal(rows, block, reduced_lanes, (int)(parts == 1 ? wk_max(runs, wk_usual_runs(rows)) : runs));
        if (wk_count_boxes(&rows->axes, &out->tiling, true, NULL) <= parts) {
            out->parts = (int)wk_chunk_count(rows, out);
            out->resident_chunks = 1;
            return true;
        }
    }
    return false;
}

/* A staged box takes a kept axis whole, which may be more rows than the blocks can hold. It can take less, as
 * long as its spans are whole sectors and at least a line. */
static wk_config deal_fewer_rows(const wk_rows *rows, int block, int64_t parts) {
    wk_rows fewer = *rows;
    int axis = rows->axes.rank - 1;
    int64_t row_bytes = rows->element_size, *length;
    for (; wk_is_reduced(&rows->axes, axis); axis--)
        row_bytes *= rows->axes.lengths[axis];
    for (length = &fewer.axes.lengths[axis]; axis > 0 && *length % 2 == 0; *length /= 2) {
        const int64_t halved = *length / 2 * row_bytes;
        if (*length * rows->bytes / parts <= wk_tile_budget(rows->problem->device) * 2 / 3 ||
            halved < WK_LINE_BYTES || halved % WK_SECTOR_BYTES)
            break;
    }
    return wk_deal_staged(&fewer, block, wk_staged_runs(rows, block));
}

bool wk_hold_in_lds(const wk_rows *rows, int block, int runs, int64_t parts, wk_config *out) {
    if (!rows->length || rows->bytes / parts > rows->problem->device->lds_per_block)
        return false;
    if (rows->awkward) {
        *out = deal_fewer_rows(rows, block, parts);
    } else if (rows->along_rows) {
        *out = wk_stream(rows, block, runs);
    } else if (wk_has_odd_columns(rows)) {
        /* Outputs go through LDS too, and misaligned spans of them need to be long. */
        const int64_t across = wk_tile_budget(rows->problem->device) * 2 / 3 / wk_max(rows->bytes / parts, 1);
        const int64_t lanes = wk_clamp(wk_floor_pow2(across), WK_LINE_BYTES / rows->element_size, block);
        *out = wk_deal(rows, block, (int)wk_max(block / lanes, 1), 16);
        out->staged_outputs = true;
    } else {
        *out = wk_deal(rows, block, (int)wk_floor_pow2(block / wk_least_lanes_across(rows)), runs);
    }
    const int64_t chunks = wk_count_boxes(&rows->axes, &out->tiling, true, NULL);
    const int64_t own_chunks = wk_chunk_count(rows, out);
    if (chunks > WK_MOST_CHUNKS_A_BLOCK * parts)
        return false;
    out->resident_chunks =
        (int)wk_ceil_div(rows->problem->options->dynamic ? own_chunks : chunks, wk_min(parts, own_chunks));
    out->parts = (int)(rows->problem->options->dynamic ? wk_min(parts, own_chunks)
                                                       : wk_ceil_div(own_chunks, out->resident_chunks));
    out->staged_inputs = true;
    return wk_reduce_lds_bytes(rows, out) <= rows->problem->device->lds_per_block;
}

/* While the device has lanes to spare, a row takes more of its wave; and more waves, if each of its runs
 * needs masks in each pass. Measured. */
int wk_usual_lanes(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const int64_t spare = wk_resident_lanes(device) / 2 / wk_max(rows->count, 1),
                  most = wk_ceil_pow2(rows->runs);
    int lanes = (int)wk_min(wk_lanes_to_hold(rows, wk_usual_runs(rows)), device->max_block);
    if (lanes <= device->wave_size)
        return 2 * lanes <= wk_min(most, device->wave_size) && lanes <= spare && rows->state_words <= 2
                   ? 2 * lanes
                   : lanes;
    while (rows->rereads && rows->unit.ends == WK_ENDS_PEELED &&
           lanes < wk_min(wk_min(most, spare), device->max_block / 2))
        lanes *= 2;
    return lanes;
}

/* The smallest box that is whole rows. */
static bool hold_staged(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    const int most_lanes = wk_cooperative_block(device) * (rows->along_rows ? 1 : 2);
    for (int block = wk_pointwise_block(device); block <= most_lanes; block *= 2) {
        const int usual = wk_staged_runs(rows, block);
        for (int runs = usual; runs <= wk_min(2 * usual, WK_LOAD_WORDS); runs *= 2) {
            *out = wk_deal_staged(rows, block, runs);
            if (out->resident_chunks && wk_reduce_lds_bytes(rows, out) <= wk_tile_budget(device))
                return true;
        }
    }
    return false;
}

/* Past these, blocks are too few on a compute unit to take turns, and LDS or streaming is faster. Measured.
 */
static int most_lanes_along(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const int block = wk_cooperative_block(device);
    if (rows->count <= 2 * device->compute_units && !rows->rereads)
        return device->max_block;
    if (rows->count <= device->compute_units || wk_is_brief(rows, 4))
        return 2 * block;
    /* With many elements and their exponentials, two such blocks would not fit a compute unit's registers. */
    const bool is_heavy =
        rows->state_words > 1 && rows->length > (int64_t)2 * block * WK_LOAD_WORDS && device->max_cluster > 1;
    return rows->rereads && rows->unit.ends == WK_ENDS_WHOLE && !is_heavy ? 2 * block : block;
}

/* A lane computes its dead runs too. That counts on CDNA, which has the least arithmetic for its bandwidth
 * and the registers for longer shares. Derived. */
static bool fits_half_the_lanes_better(const wk_rows *rows, int lanes) {
    const int64_t runs = wk_ceil_div(rows->runs, lanes), longer = wk_ceil_div(2 * rows->runs, lanes);
    return rows->rereads && !wk_is_brief(rows, 4) && lanes > 1 && longer < 2 * runs &&
           longer <= wk_most_runs(rows);
}

static bool hold_along(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    int lanes = wk_usual_lanes(rows);
    if (device->family == WK_FAMILY_CDNA && fits_half_the_lanes_better(rows, lanes))
        lanes /= 2;
    return lanes <= most_lanes_along(rows) &&
           wk_hold_in_registers(rows, (int)wk_max(lanes, wk_pointwise_block(device)), lanes, 1, out);
}

bool wk_hold_long_columns(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    const int block = wk_cooperative_block(device), runs = wk_usual_runs(rows);
    const int lanes = (int)wk_min(wk_ceil_pow2(wk_ceil_div(rows->runs, 2 * runs)), device->max_block);
    const int across = wk_least_lanes_across(rows);
    return lanes * across <= 2 * block &&
           wk_hold_in_registers(rows, (int)wk_max(lanes * across, block), lanes, 1, out);
}

/* Odd columns gain little by whole lines, and a brief stage is bound by latency. Measured. */
static int64_t least_lanes_to_hold_across(const wk_rows *rows, bool is_brief) {
    const int run_bytes = rows->unit.width * rows->element_size,
              usual = (int)wk_max(wk_least_lanes_across(rows), 1);
    return is_brief                   ? wk_min(usual, wk_ceil_div(WK_SECTOR_BYTES, run_bytes))
           : wk_has_odd_columns(rows) ? wk_min(usual, wk_ceil_div(WK_LINE_BYTES / 2, run_bytes))
                                      : usual;
}

/* The fewest lanes down that hold a column, as merging is dear; but more while most compute units are idle.
 * Measured. */
static bool hold_across(const wk_rows *rows, wk_config *out) {
    enum { LEAST_RUNS = 4, MOST_RUNS = 16 };
    const wk_device_props *const device = rows->problem->device;
    const bool is_brief = wk_is_brief(rows, wk_has_odd_columns(rows) ? 8 : 2);
    if (rows->rereads && !is_brief && !rows->is_narrowed && !wk_has_odd_columns(rows))
        return wk_hold_long_columns(rows, out);
    /* Taller columns of an odd width store spans too short for memory, unless they go through LDS. Measured.
     */
    if (rows->rereads && !is_brief && rows->axes.lengths[rows->axes.rank - 1] % 2 &&
        rows->runs > 2 * MOST_RUNS)
        return false;
    const int elements = rows->state_words > 1 || rows->rereads ? WK_LOAD_WORDS : 2 * WK_LOAD_WORDS;
    const int64_t runs = wk_clamp(elements / rows->unit.width, 1, wk_min(wk_most_runs(rows), MOST_RUNS));
    const int64_t across = least_lanes_to_hold_across(rows, is_brief), usual = wk_cooperative_block(device);
    int64_t lanes = wk_ceil_pow2(wk_ceil_div(rows->runs, runs));
    if (lanes > usual / across)
        return false;
    while (2 * lanes <= usual / across && rows->runs > 2 * LEAST_RUNS * lanes &&
           rows->count / rows->unit.width < usual * device->compute_units / 3 / lanes)
        lanes *= 2;
    const bool halves = is_brief && rows->unit.width * rows->element_size > 4 && lanes <= usual / 2 / across;
    return wk_hold_in_registers(rows, (int)(halves ? usual / 2 : usual), (int)lanes, 1, out);
}

bool wk_hold_in_tile(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    const int runs = wk_usual_runs(rows);
    const int block = rows->along_rows && rows->bytes <= wk_tile_budget(device) / 3
                          ? wk_pointwise_block(device)
                          : wk_cooperative_block(device);
    return wk_hold_in_lds(rows, block, rows->along_rows ? (runs + 1) / 2 : runs, 1, out) &&
           wk_reduce_lds_bytes(rows, out) <= wk_tile_budget(device);
}

/* A block that is alone on its compute unit loads, computes and stores in turn, with nothing to fill the
 * gaps. That pays only if the row would otherwise come from memory twice. Derived. */
static bool is_worth_a_whole_unit(const wk_rows *rows, const wk_config *held) {
    const wk_device_props *const device = rows->problem->device;
    const int64_t registers = device->registers_per_unit / (2 * held->block);
    const bool two_fit = 4 * held->runs * rows->run_words <= registers &&
                         2 * held->block <= device->waves_per_unit * device->wave_size;
    return two_fit || (rows->rereads && rows->bytes > wk_longest_cached_row(device));
}

bool wk_hold_in_block(const wk_rows *rows, wk_config *out) {
    const wk_device_props *const device = rows->problem->device;
    if (!rows->length)
        return false;
    if (rows->awkward      ? hold_staged(rows, out)
        : rows->along_rows ? hold_along(rows, out)
                           : hold_across(rows, out))
        return true;
    if (rows->rereads && wk_hold_in_tile(rows, out))
        return true;
    /* Where LDS is small, the registers of a full block are the larger store. */
    return rows->along_rows && !rows->awkward && device->max_cluster == 1 &&
           wk_hold_in_registers(rows, device->max_block, device->max_block, 1, out) &&
           (device->vendor != WK_VENDOR_AMD || is_worth_a_whole_unit(rows, out));
}
