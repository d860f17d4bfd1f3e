/* The pointwise operators and conversions on single values of the compute types, done on the host. */
#pragma once

#include "program/graph.h"

/* Rounds to nearest even, wraps between integers, and saturates from a float to an integer. */
wk_constant wk_scalar_convert(wk_constant value, wk_dtype from, wk_dtype to);

/* Any pointwise operator but cast, on arguments of `type` (where's condition: bool). Floats are computed
 * in f64 and rounded once. */
wk_constant wk_scalar_apply(wk_op op, wk_dtype type, const wk_constant *args);

/* Fails unless wk_scalar_apply has a case for this operator in this type. */
wk_status wk_scalar_check(wk_op op, wk_dtype type);

double wk_scalar_random(uint64_t seed, uint64_t counter);
