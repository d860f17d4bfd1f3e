/* The table of architectures, generated from gen/architectures.ini. */
#pragma once

#include "device/props.h"

extern const wk_device_props wk_architectures[];
extern const int wk_architecture_count;
extern const wk_device_props wk_family_defaults[]; /* by wk_family, but for the unknown one */

typedef struct {
    const char *arch;
    int compute_units, bandwidth_gb_s;
    int64_t memory_bytes;
} wk_gpu_product;

extern const wk_gpu_product wk_gpu_products[];
extern const int wk_gpu_product_count;

/* That of the product with the device's compute units and the nearest memory; 0 if there is none. */
int wk_product_bandwidth(const wk_device_props *device);

/* What a probe starts from: the target's row, or else the defaults of the family that its name suggests. */
void wk_arch_baseline(const char *target, wk_device_props *out);

/* Whether code built for one target runs on another: an omitted feature means either setting. */
bool wk_target_runs_on(const char *built_for, const char *target);
