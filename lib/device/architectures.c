#include "device/architectures.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static size_t arch_length(const char *target) { return strcspn(target, ":"); }

static bool same_arch(const char *a, const char *b) {
    return arch_length(a) == arch_length(b) && memcmp(a, b, arch_length(a)) == 0;
}

static const wk_device_props *find_row(const char *target) {
    for (int i = 0; i < wk_architecture_count; i++)
        if (same_arch(wk_architectures[i].arch, target))
            return &wk_architectures[i];
    return NULL;
}

static wk_family family_by_name(const char *target) {
    if (strncmp(target, "sm_", 3) == 0)
        return WK_FAMILY_NVIDIA;
    return arch_length(target) > strlen("gfx942") ? WK_FAMILY_RDNA : WK_FAMILY_CDNA;
}

void wk_arch_baseline(const char *target, wk_device_props *out) {
    const wk_device_props *const row = find_row(target);
    *out = row ? *row : wk_family_defaults[family_by_name(target)];
    snprintf(out->arch, sizeof out->arch, "%.*s", (int)arch_length(target), target);
    snprintf(out->target, sizeof out->target, "%s", target);
}

int wk_product_bandwidth(const wk_device_props *device) {
    int bandwidth = 0;
    long long nearest = LLONG_MAX;
    for (const wk_gpu_product *p = wk_gpu_products; p < wk_gpu_products + wk_gpu_product_count; p++) {
        const long long distance = llabs(p->memory_bytes - device->memory_bytes);
        if (same_arch(p->arch, device->arch) && p->compute_units == device->compute_units &&
            distance < nearest) {
            nearest = distance;
            bandwidth = p->bandwidth_gb_s;
        }
    }
    return bandwidth;
}

/* Steps over ":name+" or ":name-", if that comes next. */
static const char *skip_feature(const char *features, const char *name) {
    const size_t length = strlen(name);
    const bool present = strncmp(features, name, length) == 0;
    return present && (features[length] == '+' || features[length] == '-') ? features + length + 1 : features;
}

static wk_status refuse_architecture(const char *target) {
    wk_set_error("unknown architecture '%.64s'; known are", target);
    for (int i = 0; i < wk_architecture_count; i++)
        wk_set_error("%s %s", wk_last_error(), wk_architectures[i].arch);
    return WK_ERROR_ARGUMENT;
}

wk_status wk_arch_props(const char *target, wk_device_props *out) {
    const wk_device_props *const row = find_row(target);
    if (!row)
        return refuse_architecture(target);
    const char *rest = target + arch_length(target);
    if (row->family == WK_FAMILY_CDNA)
        rest = skip_feature(skip_feature(rest, ":sramecc"), ":xnack");
    if (*rest)
        return wk_fail(WK_ERROR_ARGUMENT, "%s has no target feature '%.64s'%s", row->arch, rest,
                       row->family == WK_FAMILY_CDNA ? "; the form is ':sramecc+:xnack-'" : "");
    wk_arch_baseline(target, out);
    return WK_OK;
}

bool wk_target_runs_on(const char *built_for, const char *target) {
    if (!same_arch(built_for, target))
        return false;
    for (const char *feature = strchr(built_for, ':'); feature; feature = strchr(feature + 1, ':'))
        if (!memmem(target, strlen(target), feature, 1 + arch_length(feature + 1)))
            return false;
    return true;
}
