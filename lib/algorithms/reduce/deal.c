/* Deals the lanes of a block, and their repeats, to the axes of a reduce stage. */
#include "algorithms/reduce/rows.h"

enum { REDUCED_UNITS_TO_AN_IDLE_ONE = 8, KEPT_UNITS_TO_AN_IDLE_ONE = 4 };

static int64_t units(const wk_rows *rows, const wk_tiling *tiling, int axis) {
    return wk_max(wk_units_along(&rows->axes, tiling, axis), 1);
}

static int slowest_axis(const wk_axes *axes, bool reduced) {
    int axis = 0;
    while (wk_is_reduced(axes, axis) != reduced)
        axis++;
    return axis;
}

static int lanes_in_line(const wk_rows *rows) { return WK_LINE_BYTES / wk_run_bytes(rows); }

/* Whether the last step of these lanes along an axis would idle more than that share of its units. */
static bool idles_over(int64_t count, int64_t lanes, int one_in) {
    return wk_round_up(count, lanes) - count > count / one_in;
}

/* Powers of two, fastest axis first. An axis takes fewer where it would leave many idle. */
static void deal_reduced_lanes(const wk_rows *rows, wk_tiling *tiling, int lanes) {
    const int last = rows->axes.rank - 1, slowest = slowest_axis(&rows->axes, true);
    for (int axis = last; axis > slowest; axis--) {
        if (!wk_is_reduced(&rows->axes, axis))
            continue;
        const int64_t count = units(rows, tiling, axis), least = axis == last ? lanes_in_line(rows) : 1;
        int64_t taken = wk_max(wk_min(lanes, wk_ceil_pow2(count)), 1);
        while (taken > 1 && taken > least && idles_over(count, taken, REDUCED_UNITS_TO_AN_IDLE_ONE))
            taken /= 2;
        tiling->lanes[axis] = (int)taken;
        lanes /= (int)taken;
    }
    tiling->lanes[slowest] = lanes;
}

/* Any number, so that a few columns are one contiguous stretch of lanes. */
static void deal_kept_lanes(const wk_rows *rows, wk_tiling *tiling, int lanes) {
    for (int axis = rows->axes.rank - 1; axis >= 0; axis--) {
        if (wk_is_reduced(&rows->axes, axis))
            continue;
        const int64_t count = units(rows, tiling, axis);
        const bool is_batch = axis == 0 && rows->count > 1;
        const bool leaves_idle = idles_over(count, lanes, KEPT_UNITS_TO_AN_IDLE_ONE);
        tiling->lanes[axis] = is_batch || !leaves_idle ? lanes : (int)wk_even_share(count, lanes);
        lanes /= tiling->lanes[axis];
    }
}

/* Fastest axis first; one that does not fit is cut into boxes of about equal size. Returns what is left. */
static int deal_repeats(const wk_rows *rows, wk_tiling *tiling, bool reduced, int repeats) {
    for (int axis = rows->axes.rank - 1; axis >= 0; axis--) {
        if (wk_is_reduced(&rows->axes, axis) != reduced)
            continue;
        const int64_t needed = wk_ceil_div(units(rows, tiling, axis), tiling->lanes[axis]);
        tiling->repeats[axis] = (int)wk_even_share(needed, repeats);
        repeats = needed > repeats ? 1 : repeats / tiling->repeats[axis];
    }
    return repeats;
}

static int most_kept_repeats(const wk_rows *rows, const wk_tiling *tiling) {
    return (int)wk_max(WK_LOAD_WORDS / (rows->state_words * (rows->along_rows ? 1 : tiling->width)), 1);
}

static wk_config config_of(const wk_rows *rows, const wk_tiling *tiling) {
    wk_config config = {.block = wk_tiling_block(&rows->axes, tiling, rows->problem->device->wave_size),
                        .lanes = wk_product_over(&rows->axes, tiling->lanes, true),
                        .width = tiling->width,
                        .own[WK_NARROWED_WIDTH] = rows->is_narrowed ? tiling->width : 0,
                        .runs = wk_runs_per_lane(&rows->axes, tiling),
                        .tiling = *tiling,
                        .parts = 1};
    config.resident_chunks = wk_count_boxes(&rows->axes, tiling, true, NULL) == 1;
    return config;
}

wk_config wk_deal(const wk_rows *rows, int block, int reduced_lanes, int runs) {
    wk_tiling tiling = rows->unit;
    deal_reduced_lanes(rows, &tiling, reduced_lanes);
    deal_kept_lanes(rows, &tiling, (int)wk_max(block / reduced_lanes, 1));
    const int spare = deal_repeats(rows, &tiling, true, runs);
    /* Short rows are taken several at a time, once there are enough to fill the device. */
    const int64_t lanes = wk_saturating_mul(wk_count_boxes(&rows->axes, &tiling, false, NULL), block);
    const int64_t filling_device = lanes / wk_running_lanes(rows->problem->device);
    deal_repeats(rows, &tiling, false,
                 (int)wk_floor_pow2(wk_min(wk_min(spare, most_kept_repeats(rows, &tiling)), filling_device)));
    return config_of(rows, &tiling);
}

wk_config wk_deal_across(const wk_rows *rows, int block, int64_t kept_lanes, int runs) {
    return wk_deal(rows, block, (int)wk_floor_pow2(block / kept_lanes), runs);
}

/* Deals to the axes after `cut`, which the box takes whole: `row_lanes` to the reduced ones, and then what it
 * can of the rest to the kept ones. Returns the lanes that are left. */
static int64_t deal_whole_axes(const wk_rows *rows, wk_tiling *tiling, int cut, int64_t lanes,
                               int64_t row_lanes) {
    for (int reduced = 1; reduced >= 0; reduced--) {
        for (int axis = rows->axes.rank - 1; axis > cut; axis--) {
            if (wk_is_reduced(&rows->axes, axis) != reduced)
                continue;
            const int64_t count = units(rows, tiling, axis);
            const int64_t taken =
                reduced ? wk_min(row_lanes, wk_ceil_pow2(count)) : wk_even_share(count, lanes);
            tiling->lanes[axis] = (int)taken;
            tiling->repeats[axis] = (int)wk_ceil_div(count, taken);
            row_lanes /= reduced ? taken : 1;
            lanes /= taken;
        }
    }
    return lanes;
}

/* The axis that the box takes a part of gets the lanes and runs that are left. A kept one is repeated only as
 * far as leaves enough tiles to fill the device. */
static void deal_cut_axis(const wk_rows *rows, wk_tiling *tiling, int cut, int block, int64_t lanes,
                          int runs) {
    const wk_axes *const axes = &rows->axes;
    const bool cuts_rows = wk_is_reduced(axes, cut);
    const int64_t count = units(rows, tiling, cut);
    tiling->lanes[cut] = (int)wk_min(cuts_rows ? wk_floor_pow2(lanes) : lanes, wk_ceil_pow2(count));
    int64_t repeats = wk_min(runs / wk_runs_per_lane(axes, tiling), wk_ceil_div(count, tiling->lanes[cut]));
    if (!cuts_rows) {
        const int in_registers =
            most_kept_repeats(rows, tiling) / wk_product_over(axes, tiling->repeats, false);
        const int64_t filling_device =
            wk_count_boxes(axes, tiling, false, NULL) / wk_resident_blocks(rows->problem->device, block);
        repeats = wk_floor_pow2(wk_min(wk_min(repeats, in_registers), filling_device));
    }
    tiling->repeats[cut] = (int)wk_max(repeats, 1);
}

/* The box takes whole axes from the fastest on, so that it is contiguous, and part of the next. A row gets
 * the fewest lanes that can hold it, at up to a quarter more runs, since merging costs more than reading LDS.
 */
wk_config wk_deal_staged(const wk_rows *rows, int block, int runs) {
    const int last = rows->axes.rank - 1;
    wk_tiling tiling = wk_unit_tiling(rows->aligned_width, WK_ENDS_WHOLE, true);
    const int64_t half_a_box = (int64_t)block * runs / 2;
    int64_t whole_runs = 1, runs_a_row = 1;
    int cut = last;
    for (; cut > 0 && units(rows, &tiling, cut) <= half_a_box / whole_runs; cut--) {
        whole_runs *= units(rows, &tiling, cut);
        runs_a_row *= wk_is_reduced(&rows->axes, cut) ? units(rows, &tiling, cut) : 1;
    }
    const int64_t row_lanes = wk_ceil_pow2(wk_ceil_div(runs_a_row, runs + runs / 4));
    const int64_t spare_lanes = deal_whole_axes(rows, &tiling, cut, block, row_lanes);
    deal_cut_axis(rows, &tiling, cut, block, spare_lanes, runs);
    tiling.kept_lanes_adjoin = !rows->along_rows || tiling.lanes[last] == 1;

    wk_config config = config_of(rows, &tiling);
    config.staged_inputs = config.staged_outputs = true;
    return config;
}

int wk_lanes_to_hold(const wk_rows *rows, int runs) {
    enum { LEAST_LANES = 4, RESIDENT_LANES_TO_A_BUSY_ONE = 64 };
    const wk_device_props *const device = rows->problem->device;
    const int64_t most = wk_ceil_pow2(rows->runs);
    /* A run more is cheaper than twice the lanes, each of which has to merge. */
    const int64_t most_runs = wk_min(runs + (runs + 3) / 4, wk_max(wk_most_runs(rows), runs));
    int64_t lanes = wk_max(wk_ceil_pow2(wk_ceil_div(rows->runs, most_runs)),
                           wk_min(most, wk_min(lanes_in_line(rows), LEAST_LANES)));
    /* Few rows are bound by latency, so they are spread thin. */
    while (lanes < wk_min(most, device->max_block / 2) &&
           wk_saturating_mul(rows->count, lanes) < wk_resident_lanes(device) / RESIDENT_LANES_TO_A_BUSY_ONE)
        lanes *= 2;
    return (int)wk_min(lanes, INT32_MAX / 2 + 1);
}

/* A line at least, and a short fastest axis whole, so that a block's reads are contiguous. */
int wk_least_lanes_across(const wk_rows *rows) {
    const int64_t count = units(rows, &rows->unit, rows->axes.rank - 1), line = lanes_in_line(rows);
    if (rows->has_long_spans)
        return (int)wk_min(count, 2 * line);
    if (rows->is_folded)
        return (int)(count <= WK_MOST_WHOLE_RUNS ? count : 2 * line);
    return (int)wk_min(count < 4 * line && count % line ? count : wk_min(count, line), WK_MOST_WHOLE_RUNS);
}

/* Lanes go down the rows only as far as filling the device needs, and leave a full line across. */
static int lanes_down_columns(const wk_rows *rows, int block, int runs) {
    const int64_t across = wk_ceil_div(rows->count, rows->unit.width);
    const int64_t least_across = wk_least_lanes_across(rows);
    int lanes = 1;
    while (2 * least_across * lanes <= block + block / 4 && (int64_t)lanes * runs < rows->runs &&
           (wk_saturating_mul(across, lanes) < wk_resident_lanes(rows->problem->device) ||
            rows->runs / ((int64_t)lanes * runs) > WK_MOST_CHUNKS_A_BLOCK / 4))
        lanes *= 2;
    return lanes;
}

wk_config wk_stream(const wk_rows *rows, int block, int runs) {
    if (rows->awkward) {
        const wk_config staged = wk_within_lds(rows, wk_deal_staged(rows, block, wk_staged_runs(rows, block)),
                                               rows->problem->device->lds_per_block);
        if (wk_fits(staged))
            return staged;
    }
    const int lanes = rows->along_rows ? (int)wk_min(wk_lanes_to_hold(rows, runs), block)
                                       : lanes_down_columns(rows, block, runs);
    return wk_deal(
        rows, rows->along_rows ? block : (int)wk_max(block, (int64_t)lanes * wk_least_lanes_across(rows)),
        lanes, runs);
}

wk_config wk_usual_stream(const wk_rows *rows) {
    return wk_stream(rows, wk_cooperative_block(rows->problem->device), wk_usual_runs(rows));
}

int wk_staged_runs(const wk_rows *rows, int block) {
    const int64_t run_bytes = wk_max(rows->bytes / rows->length, 1) * rows->aligned_width;
    const int64_t copies = rows->problem->stage->elements.output_count ? 2 : 1;
    const int64_t in_lds = wk_tile_budget(rows->problem->device) / (copies * block * run_bytes);
    /* With eight lanes to a row or more, holding and storing 32 elements each takes too many registers.
     * Measured. */
    enum { LEAST_RUNS = 4, BYTES_A_LANE = 4 * WK_VECTOR_BYTES, LONGEST_WITH_FEW_LANES = 5 * WK_LOAD_WORDS };
    const bool is_crowded = copies > 1 && wk_reduced_count(&rows->axes) > LONGEST_WITH_FEW_LANES;
    const int most_runs = is_crowded ? WK_LOAD_WORDS / 2 : WK_LOAD_WORDS;
    return (int)wk_floor_pow2(wk_min(in_lds, wk_clamp(BYTES_A_LANE / run_bytes, LEAST_RUNS, most_runs)));
}

int64_t wk_tile_count(const wk_rows *rows, const wk_config *config) {
    const wk_axes *const axes =
        rows->problem->options->batch_invariant ? &rows->axes : &rows->problem->stage->axes;
    const int64_t tiles = wk_count_boxes(axes, &config->tiling, false, NULL);
    return rows->problem->options->batch_invariant ? wk_min(tiles, rows->count) : tiles;
}

int64_t wk_chunk_count(const wk_rows *rows, const wk_config *config) {
    return wk_count_boxes(&rows->problem->stage->axes, &config->tiling, true, NULL);
}
