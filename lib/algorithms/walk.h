/* How a pointwise stage, or a piece of a concat, is cut into runs: the host's side of the device's walks. */
#pragma once

#include "algorithms/access.h"

typedef struct {
    enum { WK_WALK_ROWS, WK_WALK_FLAT, WK_WALK_PEELED } kind;
    wk_run_shape run;
    wk_extent runs_a_row, run_count;
} wk_walk;

/* With runs no wider than `width`. */
wk_walk wk_choose_walk(const wk_problem *problem, const wk_stage *stage, int width);

/* Rows must be whole runs. */
wk_walk wk_row_walk(const wk_stage *stage, int width);

/* The width that the rules give the stage's runs. */
int wk_usual_width(const wk_stage *stage);

/* Runs a lane, for a launch of `launch_runs` in all. */
int wk_usual_unroll(const wk_problem *problem, const wk_stage *stage, const wk_walk *walk,
                    int64_t launch_runs);

void wk_write_walk(wk_writer *writer, const wk_stage *stage, const wk_walk *walk);

/* The last arguments of wk::pointwise: the walk, the inputs, the outputs and the body. */
wk_status wk_write_pointwise(wk_writer *writer, const wk_problem *problem, const wk_stage *stage,
                             const wk_walk *walk, wk_steps *steps);
