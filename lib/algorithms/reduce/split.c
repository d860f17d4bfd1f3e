/* Few, long rows, each shared by many blocks that merge through the workspace. */
#include "algorithms/reduce/rows.h"

enum { MOST_PARTS = 1 << 16 };

static wk_config usual_stream(const wk_rows *rows) {
    return wk_stream(rows, wk_cooperative_block(rows->problem->device), wk_usual_runs(rows));
}

static bool can_add_atomically(const wk_problem *problem) {
    const wk_stage *const stage = problem->stage;
    for (int i = 0; i < stage->reduction_count; i++)
        if (stage->reductions[i].type != WK_F32 ||
            (stage->reductions[i].op != WK_OP_SUM && stage->reductions[i].op != WK_OP_MEAN))
            return false;
    return problem->options->allow_atomics && !problem->options->batch_invariant;
}

wk_split_thresholds wk_split_thresholds_of(const wk_rows *rows) {
    const wk_problem *const problem = rows->problem;
    const wk_options *const options = problem->options;
    const wk_config config = usual_stream(rows);
    int64_t box[2] = {1, 1};
    for (int axis = 0; axis < rows->axes.rank; axis++)
        box[wk_is_reduced(&rows->axes, axis)] *= wk_box_extent(&rows->axes, &config.tiling, axis);

    /* A split costs about two trips to memory, so it pays from about four chunks. Measured. */
    const int64_t from = 4 * box[1];
    const int64_t most_rows = wk_resident_blocks(problem->device, config.block) / 2 * box[0];
    /* An atomic saves the last block its gather, which counts only while the data is small. */
    const bool is_launch_bound = wk_stage_bytes(problem->stage) < problem->device->last_level_bytes / 4;
    return (wk_split_thresholds){
        options->split_from ? options->split_from : from,
        options->split_always_from ? options->split_always_from : WK_MOST_CHUNKS_A_BLOCK * box[1] + 1,
        options->split_most_rows ? options->split_most_rows : most_rows,
        can_add_atomically(problem) &&
            (options->split_mode ? options->split_mode == WK_SPLIT_ATOMIC : is_launch_bound),
    };
}

bool wk_should_split(const wk_rows *rows) {
    const wk_split_thresholds thresholds = wk_split_thresholds_of(rows);
    if (rows->length >= thresholds.always_from)
        return true;
    const int64_t count =
        rows->problem->options->batch_invariant ? rows->count : wk_kept_count(&rows->problem->stage->axes);
    if (rows->length < thresholds.from || count > thresholds.most_rows)
        return false;
    /* A row that stays on chip is read once, which is worth some idle compute units. */
    wk_config held;
    return !rows->rereads || !wk_hold_in_block(rows, &held) ||
           (wk_tile_count(rows, &held) < rows->problem->device->compute_units / 2 &&
            rows->problem->device->max_cluster > 1);
}

static wk_fit applies(const wk_problem *problem) {
    const wk_rows rows = wk_study_rows(problem);
    return !rows.length ? WK_FIT_NONE : wk_should_split(&rows) ? WK_FIT_PREFERRED : WK_FIT_POSSIBLE;
}

/* The grid is `rounds` times what runs at once. Blocks that start as others end even out the compute units,
 * which one round cannot: a kernel that starts early gets whichever slots its predecessor frees first. */
static void offer(const wk_rows *rows, wk_candidates *list, int block, int runs, int rounds,
                  wk_completion completion) {
    if (!wk_wants_more(list) || runs < 1 || runs > wk_most_runs(rows))
        return;
    wk_config config = wk_stream(rows, block, runs);
    const int64_t chunks = wk_chunk_count(rows, &config);
    const int64_t one_round =
        wk_resident_blocks(rows->problem->device, config.block) / wk_tile_count(rows, &config);
    const int64_t filling = wk_clamp(chunks / 2, one_round, one_round * rounds);
    const int64_t most =
        wk_min(wk_max(wk_max(filling, 2), wk_ceil_div(chunks, WK_MOST_CHUNKS_A_BLOCK)), MOST_PARTS);
    if (chunks < 2)
        return;
    config.parts = wk_ceil_div(chunks, wk_ceil_div(chunks, most));
    config.resident_chunks = 0;
    config.completion = completion;
    wk_offer_reduce(rows, list, &config);
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_rows rows = wk_study_rows(problem);
    const int block = wk_cooperative_block(problem->device), runs = wk_usual_runs(&rows);
    /* A dependent launch costs less than a fence and an atomic in every block (measured); a plain one more.
     */
    const bool overlaps = problem->device->dependent_launch;
    const wk_completion usual = overlaps ? WK_COMPLETION_LAUNCH : WK_COMPLETION_LAST_BLOCK;
    const int rounds = overlaps ? 4 : 2;
    if (wk_split_thresholds_of(&rows).atomic)
        offer(&rows, list, block, runs, 1, WK_COMPLETION_ATOMIC);
    offer(&rows, list, block, runs, rounds, usual);
    offer(&rows, list, block, runs, rounds, overlaps ? WK_COMPLETION_LAST_BLOCK : WK_COMPLETION_LAUNCH);
    offer(&rows, list, block, 1, rounds, usual);
    if (can_add_atomically(problem))
        offer(&rows, list, block, runs, 1, WK_COMPLETION_ATOMIC);
    for (int more = 1; more <= 8; more *= 2) {
        offer(&rows, list, block, runs, more, usual);
        offer(&rows, list, block, 2 * runs, more, usual);
        offer(&rows, list, 2 * block, runs, more, usual);
        offer(&rows, list, 2 * block, 2 * runs, more, usual);
        offer(&rows, list, block / 2, runs, more, usual);
    }
}

const wk_algorithm wk_split_algorithm = {
    "split",
    WK_STAGE_REDUCE,
    "the rows are too few to fill the device, or very long, so many blocks share each",
    applies,
    candidates,
    wk_lower_reduce};
