/* A crude account of how a candidate would run. The picker learns where to trust it. */
#pragma once

#include "choose/features.h"

/* Of the features that `out` points to. */
#define SET(name, value) (out->at[WK_FEATURE_##name] = (float)(value))
#define GET(name) ((double)out->at[WK_FEATURE_##name])

/* `out` has the features of the stage, and of the candidate and its demand. */
void wk_add_estimates(const wk_device_props *device, wk_features *out);
