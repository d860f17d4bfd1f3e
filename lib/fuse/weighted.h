/* Sums that are weighted by a softmax need its max and its total, and so a second pass; unless their state is
 * rescaled along with the softmax's own. */
#pragma once

#include "fuse/stage.h"

/* False unless the stage's second phase is all such sums. `out` then has one phase, and the same outputs. The
 * arena remembers running out of memory. */
bool wk_weigh_in_one_pass(wk_arena *arena, const wk_stage *stage, wk_stage *out);
