/* One launch of wk::reduce, as lower.c writes it and completion.c strings several together. */
#pragma once

#include "algorithms/reduce/fold.h"

typedef struct wk_reduce_launch {
    const wk_rows *rows;
    const wk_config *config;
    const wk_fold *fold; /* or NULL */
    wk_extent parts;     /* blocks for each tile */
    bool from_end;       /* the stage's first pass goes backwards */

    /* Of a split. `step` names a wk::split_step. */
    const char *step, *successor;
    int phase;
    wk_extent stored_parts;
    wk_word counters, partials, merged;
    int piles;        /* that the merged states are dealt to, or 0 */
    int stretch;      /* of chunks side by side that each block takes; 0 if the blocks take turns */
    bool loads_early; /* its one chunk, before it waits for the states */
} wk_reduce_launch;

static inline wk_extent wk_chunks_of(const wk_reduce_launch *launch) {
    return wk_box_count(&launch->rows->problem->stage->axes, &launch->config->tiling, true);
}

/* The sweeps are about one round of blocks, so each should be placed on an empty device. That is worth the
 * overlap of launches that it gives up, unless the stage is brief. Measured. */
static inline bool wk_is_long_split(const wk_problem *problem) {
    return wk_stage_bytes(problem->stage) >= problem->device->last_level_bytes / 4;
}

/* For a stage of one phase whose states another kernel gathers, in `config->parts` parts: room for those, and
 * then the launch that merges them and writes the rows' outputs. */
wk_status wk_reserve_partials(const wk_problem *problem, int64_t parts, wk_steps *steps, wk_word *partials);
wk_status wk_collect_partials(const wk_problem *problem, const wk_config *config, wk_word partials,
                              wk_steps *steps);

wk_status wk_add_reduce_launch(const wk_reduce_launch *launch, wk_steps *steps);

/* ---- applying.c ---- */

typedef enum {
    WK_APPLIES_NOTHING,    /* there are no outputs for each element */
    WK_APPLIES_AS_SWEPT,   /* in the blocks of the other sweeps */
    WK_APPLIES_COLLECTING, /* in those, which also merge the last phase's states */
    WK_APPLIES_ACROSS,     /* in blocks of its own, which want the merged states in piles */
} wk_applying;

wk_applying wk_choose_applying(const wk_reduce_launch *sweep);

/* `sweep` is past the last phase. */
wk_status wk_add_applying(const wk_rows *unfolded, const wk_reduce_launch *sweep, wk_applying applying,
                          wk_steps *steps);
