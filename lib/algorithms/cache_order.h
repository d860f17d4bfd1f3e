/* Orders a launch's blocks so that the last-level cache serves what is read more than once. */
#pragma once

#include "algorithms/algorithm.h"

/* Whether the stage should start at the end of its largest input, because an earlier stage finished there. It
 * is asked once for a stage, and remembers that the stage then takes `passes` in alternate directions. */
bool wk_starts_at_end(const wk_problem *problem, int passes, wk_steps *steps);

/* Declares `block`, for a grid whose blocks lie in the row-major order of `axes`, in groups that must stay
 * together. Groups that read the same part of a broadcast input then run together. */
void wk_write_ordered_block(wk_writer *writer, const wk_problem *problem, int64_t grid, int64_t group,
                            bool backwards);
