/* Few, long rows, each shared by many blocks that merge through the workspace. */
#include "algorithms/reduce/fold.h"

static bool can_add_atomically(const wk_problem *problem) {
    const wk_stage *const stage = problem->stage;
    for (int i = 0; i < stage->reduction_count; i++)
        if (!wk_only_adds_floats(&stage->reductions[i]))
            return false;
    return problem->options->allow_atomics && !problem->options->batch_invariant;
}

/* A block's share of a row. Under batch_invariant the count of rows has no say, so shares are small in any
 * case. */
static int most_chunks(const wk_problem *problem) {
    enum { MOST_INVARIANT_CHUNKS = 8 };
    return problem->options->batch_invariant ? MOST_INVARIANT_CHUNKS : WK_MOST_CHUNKS_A_BLOCK;
}

wk_split_thresholds wk_split_thresholds_of(const wk_rows *rows) {
    const wk_problem *const problem = rows->problem;
    const wk_options *const options = problem->options;
    const wk_config config = wk_usual_stream(rows);
    int64_t rows_a_tile = 1, chunk = 1;
    for (int axis = 0; axis < rows->axes.rank; axis++)
        *(wk_is_reduced(&rows->axes, axis) ? &chunk : &rows_a_tile) *=
            wk_box_extent(&rows->axes, &config.tiling, axis);

    /* A split costs about two trips to memory, so it pays from about four chunks. Measured. */
    const int64_t from = 4 * chunk;
    /* Long rows that leave the last round of blocks half empty lose more than a split costs. Measured. */
    const bool is_long = rows->along_rows && rows->length >= 4 * from;
    const int64_t most_rows =
        wk_resident_blocks(problem->device, config.block) / (is_long ? 1 : 2) * rows_a_tile;
    /* An atomic saves the last block its gather, which counts only while the data is small. */
    const bool is_launch_bound = wk_stage_bytes(problem->stage) < problem->device->last_level_bytes / 4;
    /* Past what a sum's accuracy allows one block, or what the cache keeps of each row in flight. */
    int64_t longest = most_chunks(problem) * chunk;
    if (wk_usual_batches(rows) > 1)
        longest = wk_min(longest, wk_longest_cached_row(problem->device) / (rows->bytes / rows->length));
    return (wk_split_thresholds){
        options->split_from ? options->split_from : from,
        options->split_always_from ? options->split_always_from : longest + 1,
        options->split_most_rows ? options->split_most_rows : most_rows,
        can_add_atomically(problem) &&
            (options->split_mode ? options->split_mode == WK_SPLIT_ATOMIC : is_launch_bound),
    };
}

/* Folding multiplies the partials, so it needs rows enough that they are a small part of the traffic.
 * Measured. */
static bool gains_by_folding(const wk_rows *rows, wk_fold *fold) {
    const int64_t row_bytes_to_a_partial_byte = rows->rereads ? 8 : 32;
    /* For one pass with wide states, the registers of a vector of them cost more than staging or shifting. */
    const int last = rows->axes.rank - 1;
    if (!rows->rereads && rows->state_words > 1 && !rows->along_rows &&
        (!rows->awkward || rows->axes.lengths[last] <= WK_MOST_WHOLE_RUNS))
        return false;
    return (rows->awkward || !rows->along_rows) && wk_fold_rows(rows, WK_FOLDED_TO_LINES, fold) &&
           rows->bytes >=
               row_bytes_to_a_partial_byte * WK_WORD_BYTES * rows->state_words * wk_columns_an_output(fold);
}

/* In one pass, staging does as well but for the simplest states; and a few columns of bytes fold into too
 * many. Measured. */
static bool prefers_folding(const wk_rows *rows, wk_fold *fold) {
    const bool are_few_bytes = rows->element_size == 1 && rows->count <= WK_SECTOR_BYTES;
    return (rows->rereads || (!are_few_bytes && (!rows->awkward || rows->state_words == 1))) &&
           gains_by_folding(rows, fold);
}

static bool should_fold(const wk_rows *rows) {
    wk_fold fold;
    /* A smaller stage is bound by its launches. */
    const bool is_large =
        wk_saturating_mul(rows->bytes, rows->count) >= rows->problem->device->last_level_bytes / 8;
    return is_large && prefers_folding(rows, &fold) && !wk_fits(wk_hold_in_block(rows));
}

/* For rows that one block each could hold. Measured. */
static bool leaves_too_many_idle(const wk_rows *rows, const wk_config *held) {
    const wk_device_props *const device = rows->problem->device;
    const int64_t tiles = wk_tile_count(rows, held);
    /* A row that stays on chip is read once, which is worth some idle compute units. */
    if (rows->rereads)
        return device->max_cluster > 1 && tiles < device->compute_units / 2 &&
               (rows->along_rows || held->staged_inputs);
    /* One block loads such a row in about the time that several take to merge, unless it has much to compute.
     */
    const bool computes_much = 2 * rows->state_words > rows->element_size;
    const int units_to_a_busy_one = computes_much ? 3 : 24;
    return rows->problem->options->split_from || rows->awkward ||
           (rows->along_rows && tiles < device->compute_units / units_to_a_busy_one);
}

/* With a row for nearly every compute unit, a large block each does as well, and merges nothing. Measured. */
static bool fills_the_units_once(const wk_rows *rows, int64_t count) {
    const int units = rows->problem->device->compute_units, most_idle = units / 8;
    return rows->along_rows && !rows->awkward && !rows->rereads && rows->element_size > 1 && count <= units &&
           count >= units - most_idle;
}

bool wk_should_split(const wk_rows *rows) {
    const wk_split_thresholds thresholds = wk_split_thresholds_of(rows);
    if (rows->length >= thresholds.always_from)
        return true;
    const int64_t count =
        rows->problem->options->batch_invariant ? rows->count : wk_kept_count(&rows->problem->stage->axes);
    if (rows->length < thresholds.from || count > thresholds.most_rows)
        return false;
    if (fills_the_units_once(rows, count) && !rows->problem->options->split_most_rows)
        return false;
    const wk_config held = wk_hold_in_block(rows);
    return !wk_fits(held) || leaves_too_many_idle(rows, &held);
}

static wk_fit applies(const wk_problem *problem) {
    const wk_rows *const rows = problem->rows;
    return !rows->length                                ? WK_FIT_NONE
           : wk_should_split(rows) || should_fold(rows) ? WK_FIT_PREFERRED
                                                        : WK_FIT_POSSIBLE;
}

static bool has_many_tiles(const wk_rows *rows, const wk_config *config) {
    return wk_tile_count(rows, config) >= wk_resident_blocks(rows->problem->device, config->block) / 8;
}

/* Wide rows that are folded to lines are few, so a block has little to reduce for what it merges and stores.
 * Loads need only whole runs. Folded that far, and in half blocks, they make one round. Measured. */
static void offer_folded_to_runs(const wk_rows *rows, const wk_fold *to_lines, wk_candidates *list) {
    const wk_config usual = wk_usual_stream(&to_lines->rows);
    wk_fold fold;
    if (!rows->rereads || wk_usual_batches(rows) > 1 || !has_many_tiles(&to_lines->rows, &usual) ||
        !wk_fold_rows(rows, WK_FOLDED_TO_RUNS, &fold) || fold.rows_a_fold == to_lines->rows_a_fold)
        return;
    const int block = wk_cooperative_block(rows->problem->device) / 2,
              across = 2 * wk_least_lanes_across(&fold.rows);
    wk_config config = wk_deal_across(&fold.rows, block, across, wk_usual_runs(&fold.rows));
    config.parts = (int)wk_clamp(wk_resident_blocks(rows->problem->device, config.block) /
                                     wk_tile_count(&fold.rows, &config),
                                 1, WK_MOST_PARTS);
    config.completion = WK_COMPLETION_LAUNCH;
    config.folded = WK_FOLDED_TO_RUNS;
    wk_offer_reduce(&fold.rows, list, config);
}

/* Many folded tiles are about as many as fit the device, so a second round would be nearly empty. They
 * are cut into a few rounds instead, with longer spans, if the partials stay small. Measured. */
static wk_config spread_folded(const wk_rows *rows, wk_config config) {
    enum { ROUNDS = 2, LEAST_ROWS_A_PART = 192 };
    const int64_t resident = wk_resident_blocks(rows->problem->device, config.block);
    const int64_t nearly_all_rounds = ROUNDS * resident * 15 / 16;
    const int64_t least_blocks = resident * 7 / 4; /* the last round is three quarters full */
    if (!rows->rereads || rows->along_rows || config.lanes < 2 || !has_many_tiles(rows, &config))
        return config;
    wk_config wider = wk_deal(rows, config.block, config.lanes / 2, config.runs);
    const int64_t tiles = wk_tile_count(rows, &wider);
    wider.parts =
        (int)wk_max(wk_min(wk_ceil_div(nearly_all_rounds, tiles), rows->length / LEAST_ROWS_A_PART), 1);
    return wider.parts * tiles >= least_blocks ? wider : config;
}

/* The grid is `rounds` times what runs at once. Blocks that start as others end even out the compute units,
 * which one round cannot: a kernel that starts early gets whichever slots its predecessor frees first. */
static void offer(const wk_rows *rows, bool folded, wk_candidates *list, int block, int runs, int rounds,
                  wk_completion completion) {
    if (!wk_wants_more(list) || runs < 1 || runs > wk_most_runs(rows))
        return;
    wk_config config = wk_stream(rows, block, runs);
    const int64_t chunks = wk_chunk_count(rows, &config);
    const int batches = completion == WK_COMPLETION_LAST_BLOCK ? wk_usual_batches(rows) : 1;
    const int64_t one_round = wk_resident_blocks(rows->problem->device, config.block) /
                              wk_ceil_div(wk_tile_count(rows, &config), batches);
    const int64_t filling = wk_clamp(chunks / 2, one_round, one_round * rounds);
    config.parts = (int)wk_clamp(filling, folded ? 1 : 2, WK_MOST_PARTS);
    if (folded && !list->count && batches == 1)
        config = spread_folded(rows, config);
    if (rows->problem->device->vendor == WK_VENDOR_AMD && !list->count && !rows->awkward && batches == 1)
        config = wk_spread_evenly(rows, config);
    config.own[WK_BATCHES] = batches > 1 ? batches : 0;
    config.completion = completion;
    config.folded = folded ? WK_FOLDED_TO_LINES : WK_NOT_FOLDED;
    wk_offer_reduce(rows, list, config);
}

/* Blocks that merge many states should be few. Measured. */
static int usual_rounds(const wk_rows *rows) {
    return !rows->along_rows || rows->awkward || !wk_merges_cheaply(rows) ? 1
           : rows->problem->device->dependent_launch                      ? 4
                                                                          : 2;
}

/* One round of blocks that only add can have twice the loads in flight, and still fill their compute units.
 */
static int split_runs(const wk_rows *rows) {
    const int runs = wk_usual_runs(rows);
    return rows->state_words == 1 && usual_rounds(rows) == 1
               ? (int)wk_min(2 * runs, wk_max(wk_most_runs(rows), runs))
               : runs;
}

static void offer_around(const wk_rows *rows, bool folded, wk_candidates *list, wk_completion completion) {
    const int block = wk_cooperative_block(rows->problem->device), runs = wk_usual_runs(rows);
    offer(rows, folded, list, block, runs / 2, 2 * usual_rounds(rows), completion);
    offer(rows, folded, list, block, 1, usual_rounds(rows), completion);
    for (int rounds = 1; rounds <= 4; rounds *= 2) {
        offer(rows, folded, list, block, runs, rounds, completion);
        offer(rows, folded, list, block, 2 * runs, rounds, completion);
        offer(rows, folded, list, 2 * block, runs, rounds, completion);
        offer(rows, folded, list, block / 2, runs, rounds, completion);
    }
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows *const rows = problem->rows;
    const int block = wk_cooperative_block(problem->device), runs = split_runs(rows),
              rounds = usual_rounds(rows);
    /* A dependent launch costs less than a fence and an atomic in every block (measured); a plain one more.
     */
    const bool overlaps = problem->device->dependent_launch;
    const wk_completion usual = overlaps ? WK_COMPLETION_LAUNCH : WK_COMPLETION_LAST_BLOCK;
    wk_fold fold;
    const bool folds = gains_by_folding(rows, &fold),
               folds_first =
                   prefers_folding(rows, &fold) && (!wk_is_brief(rows, WK_HALF_BRIEF) || should_fold(rows));
    if (wk_split_thresholds_of(rows).atomic)
        offer(rows, false, list, block, runs, 1, WK_COMPLETION_ATOMIC);
    if (folds_first) {
        offer_folded_to_runs(rows, &fold, list);
        offer(&fold.rows, true, list, block, split_runs(&fold.rows), 1, WK_COMPLETION_LAUNCH);
    }
    offer(rows, false, list, block, runs, rounds, usual);
    if (folds)
        offer(&fold.rows, true, list, block, split_runs(&fold.rows), 1, WK_COMPLETION_LAUNCH);
    offer(rows, false, list, block, runs / 2, 2 * rounds, usual);
    offer(rows, false, list, rows->awkward ? block / 2 : 2 * block, runs, rounds, usual);
    offer(rows, false, list, block, runs, rounds, overlaps ? WK_COMPLETION_LAST_BLOCK : WK_COMPLETION_LAUNCH);
    if (can_add_atomically(problem))
        offer(rows, false, list, block, runs, 1, WK_COMPLETION_ATOMIC);
    offer_around(folds ? &fold.rows : rows, folds, list, folds ? WK_COMPLETION_LAUNCH : usual);
}

static bool configure(const wk_problem *problem, wk_config *config) {
    const wk_rows *rows = problem->rows;
    wk_fold fold;
    if (config->folded && !rows->is_folded) {
        if (!wk_fold_rows(rows, config->folded, &fold))
            return false;
        rows = &fold.rows;
    }
    if ((config->folded && config->completion != WK_COMPLETION_LAUNCH) ||
        (config->own[WK_BATCHES] &&
         (config->completion != WK_COMPLETION_LAST_BLOCK || !wk_can_take_batches(problem))) ||
        (config->completion == WK_COMPLETION_ATOMIC && !can_add_atomically(problem)) ||
        !wk_deal_like(rows, config->staged_inputs && rows->awkward ? WK_DEAL_STAGED : WK_DEAL_DIRECT, config))
        return false;
    const int64_t chunks = wk_chunk_count(rows, config);
    const int64_t least = wk_min(wk_ceil_div(chunks, most_chunks(problem)), WK_MOST_PARTS);
    config->parts = (int)wk_even_share(chunks, wk_max(config->parts, least));
    config->resident_chunks = 0;
    return (config->parts > 1 || config->folded) && wk_complete_reduce(rows, config);
}

const wk_algorithm wk_split_algorithm = WK_REDUCE_ALGORITHM(
    "split", "the rows are too few to fill the device, or very long, so many blocks share each", applies,
    candidates, configure, WK_NUMBER_KNOB("groups", parts, WK_MOST_PARTS), WK_TILING_KNOBS,
    WK_WORD_KNOB(folded, "", "folded", "folded_to_runs"),
    WK_WORD_KNOB(completion, [WK_COMPLETION_LAST_BLOCK] = "last_block", "two_launches", "atomic"),
    WK_NUMBER_KNOB("batches", own[WK_BATCHES], WK_MOST_BATCHES, WK_KNOB_OPTIONAL));
