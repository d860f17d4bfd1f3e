/* Finds a faster candidate for each stage of a plan, and stores it. */
#pragma once

#include "tune/trial.h"

/* Adds to `total`. One pool can serve many requests. */
wk_status wk_tune_request(wk_context *context, wk_pool *pool, const wk_request *request,
                          wk_tune_result *total);

/* Whether a difference is past what both measurements' noise could explain, and large enough to matter. */
bool wk_clearly_beats(wk_timing challenger, wk_timing holder);
