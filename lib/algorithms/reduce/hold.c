/* Configurations that keep a row on chip through every pass, in registers or in LDS.
 *
 * The rules' choice is `wk_hold_in_block`, at the end. It tries registers in the way that suits the rows
 * (`hold_staged`, `hold_along` or `hold_across`), then a tile of LDS, and last the registers of a full block.
 */
#include "algorithms/reduce/rows.h"

/* A lane's runs down a column. With fewer than the least, it does more merging than loading. */
enum { LEAST_RUNS_DOWN = 4, MOST_RUNS_DOWN = 16 };

/* A narrow input takes twice the registers once it has been computed on, which only dear work is worth.
 * Measured. */
bool wk_keeps_work(const wk_rows *rows, const wk_config *config) {
    return rows->repeated_work >= WK_DEAR_WORK && config->runs * config->width <= WK_LOAD_WORDS;
}

wk_config wk_hold_in_registers(const wk_rows *rows, int block, int reduced_lanes, int64_t parts) {
    if (block > rows->problem->device->max_block || reduced_lanes > block || reduced_lanes < 1 ||
        !rows->length)
        return WK_NO_FIT;
    for (int64_t runs = wk_ceil_div(rows->runs, reduced_lanes * parts); runs <= wk_most_runs(rows); runs++) {
        wk_config config =
            wk_deal(rows, block, reduced_lanes, (int)(parts == 1 ? wk_max(runs, wk_usual_runs(rows)) : runs));
        if (wk_count_boxes(&rows->axes, &config.tiling, true, NULL) <= parts) {
            config.parts = (int)wk_chunk_count(rows, &config);
            config.resident_chunks = 1;
            return config;
        }
    }
    return WK_NO_FIT;
}

static int64_t room_in_tile(const wk_rows *rows) {
    return wk_room_for_rows(wk_tile_budget(rows->problem->device));
}

/* A staged box takes a kept axis whole, which may be more rows than the blocks can hold. It can take less, as
 * long as its spans are whole sectors and at least a line. */
static wk_config deal_fewer_rows(const wk_rows *rows, int block, int64_t parts) {
    int kept = rows->axes.rank - 1;
    int64_t row_bytes = rows->element_size;
    for (; wk_is_reduced(&rows->axes, kept); kept--)
        row_bytes *= rows->axes.lengths[kept];
    wk_rows fewer = *rows;
    for (int64_t *const count = &fewer.axes.lengths[kept]; kept > 0 && *count % 2 == 0; *count /= 2) {
        const int64_t halved_span = *count / 2 * row_bytes;
        if (*count * rows->bytes / parts <= room_in_tile(rows) || halved_span < WK_LINE_BYTES ||
            halved_span % WK_SECTOR_BYTES)
            break;
    }
    return wk_deal_staged(&fewer, block, wk_staged_runs(rows, block));
}

/* Outputs go through LDS too, and misaligned spans of them need to be long. */
static wk_config deal_odd_columns(const wk_rows *rows, int block, int64_t parts) {
    const int64_t columns = room_in_tile(rows) / wk_max(rows->bytes / parts, 1);
    const int64_t across = rows->has_long_spans
                               ? wk_min(wk_least_lanes_across(rows), block)
                               : wk_clamp(wk_floor_pow2(columns), wk_line_elements(rows), block);
    wk_config config = wk_deal(rows, block, (int)wk_max(block / across, 1), MOST_RUNS_DOWN);
    config.staged_outputs = true;
    return config;
}

static wk_config deal_for_lds(const wk_rows *rows, int block, int runs, int64_t parts) {
    if (rows->awkward)
        return deal_fewer_rows(rows, block, parts);
    if (rows->along_rows)
        return wk_stream(rows, block, runs);
    if (wk_has_odd_columns(rows))
        return deal_odd_columns(rows, block, parts);
    return wk_deal_across(rows, block, wk_least_lanes_across(rows), runs);
}

wk_config wk_hold_in_lds(const wk_rows *rows, int block, int runs, int64_t parts) {
    const int most_bytes = rows->problem->device->lds_per_block;
    if (!rows->length || rows->bytes / parts > most_bytes)
        return WK_NO_FIT;
    wk_config config = deal_for_lds(rows, block, runs, parts);
    const int64_t class_chunks = wk_count_boxes(&rows->axes, &config.tiling, true, NULL);
    if (class_chunks > WK_MOST_CHUNKS_A_BLOCK * parts)
        return WK_NO_FIT;
    const bool is_dynamic = rows->problem->options->dynamic;
    const int64_t chunks = wk_chunk_count(rows, &config), sharing = wk_min(parts, chunks);
    config.resident_chunks = (int)wk_ceil_div(is_dynamic ? chunks : class_chunks, sharing);
    config.parts = (int)(is_dynamic ? sharing : wk_ceil_div(chunks, config.resident_chunks));
    config.staged_inputs = true;
    return wk_within_lds(rows, config, most_bytes);
}

/* While the device has lanes to spare, a row takes more of its wave; and more waves, if each of its runs
 * needs masks in each pass. Measured. */
int wk_usual_lanes(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const int64_t spare = wk_running_lanes(device) / wk_max(rows->count, 1),
                  useful = wk_ceil_pow2(rows->runs);
    int lanes = (int)wk_min(wk_lanes_to_hold(rows, wk_usual_runs(rows)), device->max_block);
    if (lanes <= device->wave_size) {
        const bool can_double = lanes <= spare && 2 * lanes <= wk_min(useful, device->wave_size);
        return can_double && wk_merges_cheaply(rows) ? 2 * lanes : lanes;
    }
    const bool is_masked = rows->rereads && rows->unit.ends == WK_ENDS_PEELED;
    while (is_masked && lanes < wk_min(wk_min(useful, spare), device->max_block / 2))
        lanes *= 2;
    return lanes;
}

/* The smallest box that is whole rows. */
static wk_config hold_staged(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const int most_lanes = wk_cooperative_block(device) * (rows->along_rows ? 1 : 2);
    for (int block = wk_pointwise_block(device); block <= most_lanes; block *= 2) {
        const int usual = wk_staged_runs(rows, block);
        for (int runs = usual; runs <= wk_min(2 * usual, WK_LOAD_WORDS); runs *= 2) {
            const wk_config config = wk_deal_staged(rows, block, runs);
            if (config.resident_chunks && wk_fits(wk_within_lds(rows, config, wk_tile_budget(device))))
                return config;
        }
    }
    return WK_NO_FIT;
}

/* Past these, blocks are too few on a compute unit to take turns, and LDS or streaming is faster. Measured.
 */
static int most_lanes_along(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const int block = wk_cooperative_block(device);
    if (rows->count <= 2 * device->compute_units && !rows->rereads)
        return device->max_block;
    if (rows->count <= device->compute_units || wk_is_brief(rows, WK_BRIEF))
        return 2 * block;
    /* With many elements and their exponentials, two such blocks would not fit a compute unit's registers. */
    const bool is_heavy =
        rows->state_words > 1 && rows->length > (int64_t)2 * block * WK_LOAD_WORDS && device->max_cluster > 1;
    return rows->rereads && rows->unit.ends == WK_ENDS_WHOLE && !is_heavy ? 2 * block : block;
}

/* A lane computes its dead runs too. That counts on CDNA, which has the least arithmetic for its bandwidth
 * and the registers for longer shares. Derived. */
static bool fits_half_the_lanes_better(const wk_rows *rows, int lanes) {
    if (!rows->rereads || wk_is_brief(rows, WK_BRIEF) || lanes <= 1)
        return false;
    const int64_t runs = wk_ceil_div(rows->runs, lanes), longer = wk_ceil_div(rows->runs, lanes / 2);
    return longer <= wk_most_runs(rows) && longer < 2 * runs;
}

static wk_config hold_along(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    int lanes = wk_usual_lanes(rows);
    if (device->family == WK_FAMILY_CDNA && fits_half_the_lanes_better(rows, lanes))
        lanes /= 2;
    const int block = (int)wk_max(lanes, wk_pointwise_block(device));
    return lanes <= most_lanes_along(rows) ? wk_hold_in_registers(rows, block, lanes, 1) : WK_NO_FIT;
}

wk_config wk_hold_long_columns(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const int usual = wk_cooperative_block(device), runs = 2 * wk_usual_runs(rows);
    const int down = (int)wk_min(wk_ceil_pow2(wk_ceil_div(rows->runs, runs)), device->max_block);
    const int block = (int)wk_max((int64_t)down * wk_least_lanes_across(rows), usual);
    return block <= 2 * usual ? wk_hold_in_registers(rows, block, down, 1) : WK_NO_FIT;
}

/* Odd columns gain little by whole lines, and a brief stage is bound by latency. Measured. */
static int64_t least_lanes_to_hold_across(const wk_rows *rows, bool is_brief) {
    const int run_bytes = wk_run_bytes(rows), usual = (int)wk_max(wk_least_lanes_across(rows), 1);
    return is_brief                   ? wk_min(usual, wk_ceil_div(WK_SECTOR_BYTES, run_bytes))
           : wk_has_odd_columns(rows) ? wk_min(usual, wk_ceil_div(WK_LINE_BYTES / 2, run_bytes))
                                      : usual;
}

/* The fewest lanes down that hold a column, as merging is dear; but more, up to `most`, while most compute
 * units are idle. Measured. */
static int64_t lanes_to_hold_down(const wk_rows *rows, int64_t most) {
    enum { UNITS_TO_A_BUSY_ONE = 3 };
    const wk_device_props *const device = rows->problem->device;
    const int64_t enough_lanes =
        (int64_t)wk_cooperative_block(device) * device->compute_units / UNITS_TO_A_BUSY_ONE;
    /* CDNA has the registers for wide states too. Derived. */
    const bool lacks_registers = rows->rereads || (rows->state_words > 1 && device->family != WK_FAMILY_CDNA);
    const int elements = lacks_registers ? WK_LOAD_WORDS : 2 * WK_LOAD_WORDS;
    const int64_t runs = wk_clamp(elements / rows->unit.width, 1, wk_min(wk_most_runs(rows), MOST_RUNS_DOWN));
    int64_t lanes = wk_ceil_pow2(wk_ceil_div(rows->runs, runs));
    while (lanes <= most / 2 && rows->runs > 2 * LEAST_RUNS_DOWN * lanes &&
           rows->count / rows->unit.width < enough_lanes / lanes)
        lanes *= 2;
    return lanes;
}

/* Of the columns that are stored in narrow runs, the worst: with an odd count, no row starts where the last
 * one did. Past two lanes down, their spans are too short for memory unless they go through LDS. Measured. */
static bool store_spans_too_short(const wk_rows *rows) {
    return rows->axes.lengths[rows->axes.rank - 1] % 2 && rows->runs > 2 * MOST_RUNS_DOWN;
}

static wk_config hold_across(const wk_rows *rows) {
    const bool is_brief = wk_is_brief(rows, wk_has_odd_columns(rows) ? WK_TWICE_BRIEF : WK_HALF_BRIEF);
    if (rows->rereads && !is_brief && !rows->is_narrowed && !wk_has_odd_columns(rows))
        return wk_hold_long_columns(rows);
    const int block = wk_cooperative_block(rows->problem->device);
    const int64_t most = block / least_lanes_to_hold_across(rows, is_brief),
                  lanes = lanes_to_hold_down(rows, most);
    if (lanes > most || (rows->rereads && !is_brief && store_spans_too_short(rows)))
        return WK_NO_FIT;
    /* Half blocks spread a brief stage over more compute units, if they are still wide enough across. */
    const bool halves = is_brief && wk_run_bytes(rows) > WK_WORD_BYTES && lanes <= most / 2;
    return wk_hold_in_registers(rows, halves ? block / 2 : block, (int)lanes, 1);
}

wk_config wk_hold_in_tile(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    const int runs = rows->along_rows ? (wk_usual_runs(rows) + 1) / 2 : wk_usual_runs(rows);
    /* Three or more such rows fit the budget, so small blocks still give a compute unit enough waves. */
    const bool is_short = rows->along_rows && rows->bytes <= wk_tile_budget(device) / 3;
    const int block = is_short ? wk_pointwise_block(device) : wk_cooperative_block(device);
    return wk_within_lds(rows, wk_hold_in_lds(rows, block, runs, 1), wk_tile_budget(device));
}

/* A block that is alone on its compute unit loads, computes and stores in turn, with nothing to fill the
 * gaps. That pays only if the row would otherwise come from memory twice. Derived. */
static bool is_worth_a_whole_unit(const wk_rows *rows, const wk_config *held) {
    enum { REGISTERS_A_HELD_WORD = 4 }; /* with its widened copy, addresses and arithmetic */
    const wk_device_props *const device = rows->problem->device;
    const int64_t registers_a_lane = device->registers_per_unit / (2 * held->block);
    const bool two_fit = REGISTERS_A_HELD_WORD * held->runs * rows->run_words <= registers_a_lane &&
                         2 * held->block <= device->waves_per_unit * device->wave_size;
    return two_fit || (rows->rereads && rows->bytes > wk_longest_cached_row(device));
}

/* Where LDS is small, the registers of a full block are the larger store. */
static wk_config hold_in_full_block(const wk_rows *rows) {
    const wk_device_props *const device = rows->problem->device;
    if (!rows->along_rows || rows->awkward || device->max_cluster != 1)
        return WK_NO_FIT;
    const wk_config held = wk_hold_in_registers(rows, device->max_block, device->max_block, 1);
    const bool pays =
        device->vendor != WK_VENDOR_AMD || (wk_fits(held) && is_worth_a_whole_unit(rows, &held));
    return pays ? held : WK_NO_FIT;
}

wk_config wk_hold_in_block(const wk_rows *rows) {
    if (!rows->length)
        return WK_NO_FIT;
    wk_config config = rows->awkward      ? hold_staged(rows)
                       : rows->along_rows ? hold_along(rows)
                                          : hold_across(rows);
    if (!wk_fits(config) && rows->rereads)
        config = wk_hold_in_tile(rows);
    return wk_fits(config) ? config : hold_in_full_block(rows);
}
