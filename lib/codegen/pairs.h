/* Whether a body can compute in packed f16 (kernels/pairs.hpp), and still store what f32 would. */
#pragma once

#include "fuse/stage.h"

bool wk_is_exact_in_pairs(const wk_body *body);
