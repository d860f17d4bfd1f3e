/* Takes out of a body the values that stay the same throughout a loop. */
#pragma once

#include "fuse/stage.h"

/* `once` has the inputs that are `steady`, and an output, with no place, for each value of theirs that the
 * rest needs. `each` has the other inputs, then one for each of those outputs, and the body's own outputs. */
wk_status wk_hoist(wk_arena *arena, const wk_body *body, const bool *steady, wk_body *once, wk_body *each);
