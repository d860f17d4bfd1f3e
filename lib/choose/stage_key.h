/* The name of a stage in the tuning store. */
#pragma once

#include "algorithms/algorithm.h"

enum { WK_STAGE_KEY_LENGTH = 16 };

/* Of the axes, the operands' types, strides and alignment, and the operations; not of names or constants.
 * Stored results hang on it, so it must stay the same from release to release. */
uint64_t wk_stage_key(const wk_problem *problem);
