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
    int stretch;      /* of chunks side by side that each block takes; 0 if the blocks take turns */
    bool loads_early; /* its one chunk, before it waits for the states */
} wk_reduce_launch;

/* For a stage of one phase whose states another kernel gathers, in `config->parts` parts: room for those, and
 * then the launch that merges them and writes the rows' outputs. */
wk_status wk_reserve_partials(const wk_problem *problem, int64_t parts, wk_steps *steps, wk_word *partials);
wk_status wk_collect_partials(const wk_problem *problem, const wk_config *config, wk_word partials,
                              wk_steps *steps);

wk_status wk_add_reduce_launch(const wk_reduce_launch *launch, wk_steps *steps);
