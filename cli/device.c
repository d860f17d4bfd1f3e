/* Opens the device that a command is to use, and shows its properties. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "plan/context.h"

wk_status open_context(const char *device, wk_context **out) {
    const char *const from_environment = getenv("WAVEKIT_DEVICE");
    const bool is_named = (device && strcmp(device, "auto") != 0) ||
                          (from_environment && *from_environment && strcmp(from_environment, "auto") != 0);
    const wk_status status = wk_context_create(device, out);
    if (status != WK_ERROR_NO_DEVICE || is_named)
        return status;
    fprintf(stderr, "wavekit: %s\nwavekit: going on with 'cpu', which emulates a GPU and is slow\n",
            wk_last_error());
    return wk_context_create("cpu", out);
}

#define ROW(label, format, ...) printf("%-18s" format "\n", label, __VA_ARGS__)

void print_device(const wk_context *context) {
    const wk_device *const device = context->device;
    static const char *const kinds[] = {
        [WK_DEVICE_GPU] = "a GPU",
        [WK_DEVICE_EMULATED] = "emulated on the host",
        [WK_DEVICE_COMPILE_ONLY] = "compiles, and cannot run",
    };
    const wk_device_props *const p = wk_device_props_of(device);
    ROW("device", "%s (%s)", wk_device_spec(device), kinds[wk_device_kind_of(device)]);
    ROW("product", "%s", p->name);
    ROW("target", "%s", p->target);
    ROW("compute units", "%d, each with up to %d waves or %d blocks", p->compute_units, p->waves_per_unit,
        p->blocks_per_unit);
    ROW("wave", "%d lanes", p->wave_size);
    ROW("block", "up to %d threads, in clusters of up to %d", p->max_block, p->max_cluster);
    ROW("LDS", "%d KiB a compute unit, %d KiB a block", p->lds_per_unit >> 10, p->lds_per_block >> 10);
    ROW("L2 cache", "%d x %" PRId64 " KiB", p->chiplets, p->l2_bytes >> 10);
    ROW("last-level cache", "%" PRId64 " KiB", p->last_level_bytes >> 10);
    if (p->memory_bytes)
        ROW("memory", "%" PRId64 " MiB", p->memory_bytes >> 20);
    if (p->bandwidth_gb_s)
        ROW("peak bandwidth", "%d GB/s", p->bandwidth_gb_s);
    ROW("dependent launch", "%s", p->dependent_launch ? "yes" : "no");
}
