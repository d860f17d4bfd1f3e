/* A split whose rows are read again may take them a batch at a time, with all its launches for each, so that
 * the later passes find the batch in the last-level cache:
 *
 *   rows 0 to 511:  sweep, apply      rows 512 to 1023:  sweep, apply      ...
 *
 * Leaving the outputs to a row's last block would save the launch, but not the pass: at one block a row, as
 * many rows are in flight as if nothing were split. */
#include <string.h>

#include "algorithms/reduce/rows.h"

/* A batch must also last long enough to be worth its launches, which an H100's cache would not. Derived. */
int wk_usual_batches(const wk_rows *rows) {
    const wk_problem *const problem = rows->problem;
    const wk_device_props *const device = problem->device;
    const int64_t room = device->last_level_bytes / 2;
    if (!wk_can_take_batches(problem) || !rows->rereads || !rows->along_rows || rows->awkward ||
        room < 2 * wk_brief_bytes(device) || device->vendor != WK_VENDOR_AMD || !rows->bytes ||
        rows->bytes > room)
        return 1;
    const int64_t batches = wk_ceil_div(wk_kept_count(&problem->stage->axes), room / rows->bytes);
    return batches <= WK_MOST_BATCHES ? (int)batches : 1;
}

bool wk_can_take_batches(const wk_problem *problem) {
    return !problem->changes && !problem->options->dynamic && !problem->options->batch_invariant;
}

/* The same kernel, for `count` of its tiles from `first` on. */
static wk_status add_batch(wk_arena *arena, wk_step step, int64_t tiles, int64_t first, int64_t count,
                           wk_steps *steps) {
    const int64_t blocks_a_tile = step.grid / tiles;
    wk_word *words;
    WK_NEW(arena, words, (size_t)step.word_count);
    memcpy(words, step.words, (size_t)step.word_count * sizeof *words);
    for (int i = 0; i < step.word_count; i++)
        if (words[i].kind == WK_WORD_FIRST_BLOCK)
            words[i].value = first * blocks_a_tile;
    step.words = words;
    step.grid = count * blocks_a_tile;
    WK_APPEND(arena, steps->steps, steps->step_count, step);
    return WK_OK;
}

wk_status wk_lower_in_batches(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    wk_problem batched = *problem;
    batched.in_batches = true;
    const int before = steps->step_count;
    WK_TRY(wk_lower_reduce(&batched, config, steps));

    const int launches = steps->step_count - before;
    wk_step *whole;
    WK_NEW(problem->arena, whole, (size_t)launches);
    memcpy(whole, steps->steps + before, (size_t)launches * sizeof *whole);
    steps->step_count = before;
    const int64_t tiles = wk_count_boxes(&problem->stage->axes, &config->tiling, false, NULL);
    const int64_t share = wk_ceil_div(tiles, config->own[WK_BATCHES]);
    for (int64_t first = 0; first < tiles; first += share)
        for (int i = 0; i < launches; i++)
            WK_TRY(add_batch(problem->arena, whole[i], tiles, first, wk_min(share, tiles - first), steps));
    return WK_OK;
}
