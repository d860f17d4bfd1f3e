/* The launches of a reduce configuration: one, or for a split, one or two for each phase and one to apply
 * them. */
#include "algorithms/cache_order.h"
#include "algorithms/reduce/launch.h"

/* Lanes lie as far down the parts as reads them all at once, and across a sector of outputs if those are
 * many. */
static wk_config collector_of(const wk_rows *rows, const wk_config *split, int64_t parts) {
    const wk_device_props *const device = rows->problem->device;
    const int state_bytes = WK_WORD_BYTES * rows->state_words;
    const int64_t least_across =
        wk_floor_pow2(wk_min(rows->count / device->compute_units, WK_SECTOR_BYTES / state_bytes));
    /* Their states may take half of a tile's LDS. */
    const int64_t most_lanes =
        wk_floor_pow2(wk_min(device->max_block, wk_tile_budget(device) / 2 / state_bytes));
    /* One wave needs no barrier, and each of its lanes can have several parts in flight. */
    enum { WORDS_IN_FLIGHT = 24, MOST_IN_FLIGHT = 8 };
    const int64_t in_flight = wk_clamp(WORDS_IN_FLIGHT / rows->state_words, 1, MOST_IN_FLIGHT);
    const int64_t wave = device->wave_size / least_across;
    const int64_t spread = wk_min(wk_ceil_pow2(wk_ceil_div(parts, 2)), most_lanes / least_across);
    const int64_t down = parts <= in_flight * wave ? wk_min(spread, wave) : spread;
    wk_rows single = *rows;
    single.unit = wk_unit_tiling(1, WK_ENDS_WHOLE, true);
    wk_config config =
        wk_deal(&single, (int)wk_max(down * least_across, wk_pointwise_block(device)), (int)down, 1);
    config.algorithm = split->algorithm;
    config.resident_chunks = 0;
    return config;
}

/* The launch that merges the states which `sweep` has deposited. */
static wk_status add_collector(const wk_rows *rows, const wk_reduce_launch *sweep, const char *successor,
                               wk_steps *steps) {
    const wk_config collector = collector_of(rows, sweep->config, sweep->stored_parts.value);
    return wk_add_reduce_launch(&(wk_reduce_launch){rows, &collector, NULL, wk_fixed(1), false, "collect",
                                                    successor, sweep->phase, sweep->stored_parts,
                                                    .partials = sweep->partials, .merged = sweep->merged,
                                                    .piles = sweep->piles},
                                steps);
}

static wk_status reserve(const wk_rows *rows, wk_steps *steps, int64_t parts, int piles, bool zeroed,
                         wk_word *address) {
    const int64_t outputs = wk_round_up(wk_kept_count(&rows->problem->stage->axes), wk_max(piles, 1));
    const int64_t part_bytes = wk_saturating_mul(outputs, (int64_t)WK_WORD_BYTES * rows->stored_words);
    return wk_add_scratch(rows->problem->arena, steps,
                          (wk_scratch){wk_saturating_mul(part_bytes, parts), zeroed}, address);
}

/* The blocks' states, the merged ones of each phase, and a count for each tile of the blocks that are done.
 */
static wk_status reserve_for_split(const wk_rows *rows, wk_reduce_launch *sweep, wk_steps *steps) {
    const wk_problem *const problem = rows->problem;
    const bool atomic = sweep->config->completion == WK_COMPLETION_ATOMIC;
    WK_TRY(reserve(rows, steps, atomic ? 1 : sweep->stored_parts.value, 0, atomic, &sweep->partials));
    WK_TRY(reserve(rows, steps, problem->stage->phase_count, sweep->piles, false, &sweep->merged));
    if (sweep->config->completion == WK_COMPLETION_LAUNCH)
        return WK_OK;
    const int64_t tiles = wk_count_boxes(&problem->stage->axes, &sweep->config->tiling, false, NULL);
    return wk_add_scratch(problem->arena, steps, (wk_scratch){wk_saturating_mul(tiles, WK_WORD_BYTES), true},
                          &sweep->counters);
}

static wk_status add_split_launches(const wk_rows *rows, wk_reduce_launch sweep, wk_steps *steps) {
    const wk_problem *const problem = rows->problem;
    const bool atomic = sweep.config->completion == WK_COMPLETION_ATOMIC,
               apart = sweep.config->completion == WK_COMPLETION_LAUNCH;
    sweep.parts = wk_least(sweep.parts, wk_chunks_of(&sweep));
    sweep.stored_parts = wk_scaled(sweep.parts, sweep.fold ? wk_columns_an_output(sweep.fold) : 1);
    const wk_applying applying = wk_choose_applying(&sweep);
    sweep.piles = applying == WK_APPLIES_ACROSS ? sweep.config->width : 0;
    WK_TRY(reserve_for_split(rows, &sweep, steps));

    const bool is_long = wk_is_long_split(problem);
    const char *const once_running = is_long ? "once_running" : NULL;
    sweep.successor = is_long && !apart ? "at_end" : NULL;
    sweep.step = apart ? "deposit" : atomic ? "add_and_collect" : "deposit_and_collect";
    for (; sweep.phase < problem->stage->phase_count; sweep.phase++) {
        const bool is_left_to_apply =
            applying == WK_APPLIES_COLLECTING && sweep.phase + 1 == problem->stage->phase_count;
        if (is_left_to_apply)
            sweep.successor = once_running;
        WK_TRY(wk_add_reduce_launch(&sweep, steps));
        if (apart && !is_left_to_apply)
            WK_TRY(add_collector(rows, &sweep, once_running, steps));
    }
    return wk_add_applying(rows, &sweep, applying, steps);
}

wk_status wk_reserve_partials(const wk_problem *problem, int64_t parts, wk_steps *steps, wk_word *partials) {
    const wk_rows rows = wk_study_rows(problem);
    return reserve(&rows, steps, parts, 0, false, partials);
}

wk_status wk_collect_partials(const wk_problem *problem, const wk_config *config, wk_word partials,
                              wk_steps *steps) {
    const wk_rows rows = wk_study_rows(problem);
    wk_reduce_launch sweep = {
        .config = config, .stored_parts = wk_fixed(config->parts), .partials = partials};
    WK_TRY(reserve(&rows, steps, 1, 0, false, &sweep.merged));
    return add_collector(&rows, &sweep, "once_running", steps);
}

wk_status wk_lower_reduce(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    if (config->own[WK_BATCHES] && !problem->in_batches)
        return wk_lower_in_batches(problem, config, steps);
    const wk_rows rows = wk_study_rows(problem);
    wk_config fitted = *config;
    wk_reduce_launch launch = {&rows, &fitted, NULL, wk_fixed(config->parts)};
    wk_fold fold;
    if (config->folded && wk_fold_rows(&rows, config->folded, &fold)) {
        launch.rows = &fold.rows;
        launch.fold = &fold;
    }
    WK_TRY(wk_make_room_to_merge(launch.rows, &fitted));
    const bool splits = config->completion > WK_COMPLETION_CLUSTER;
    const int passes = problem->stage->phase_count + (problem->stage->elements.output_count > 0);
    launch.from_end = wk_starts_at_end(problem, splits ? passes : 1, steps);
    return splits ? add_split_launches(&rows, launch, steps) : wk_add_reduce_launch(&launch, steps);
}
