/* The table of architectures, generated from gen/architectures.ini. */
#pragma once

#include "device/props.h"

extern const wk_device_props wk_architectures[];
extern const int wk_architecture_count;
extern const wk_device_props wk_family_defaults[]; /* by wk_family, but for the unknown one */

/* What a probe starts from: the target's row, or else the defaults of the family that its name suggests. */
void wk_arch_baseline(const char *target, wk_device_props *out);

/* Whether code built for one target runs on another: an omitted feature means either setting. */
bool wk_target_runs_on(const char *built_for, const char *target);
