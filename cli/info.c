/* wavekit info: the device, as planning sees it. */
#include <inttypes.h>
#include <stdio.h>

#include "commands.h"
#include "device/architectures.h"
#include "plan/context.h"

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

static wk_status info(wk_arena *arena, const arguments *given) {
    (void)arena;
    if (given->word_count)
        return wk_fail(WK_ERROR_ARGUMENT, "info takes no arguments; did you mean --device %s?",
                       given->words[0]);
    wk_context *context;
    WK_TRY(open_context(given->device, &context));
    ROW("wavekit", "%s", wk_version());
    print_device(context);
    wk_context_destroy(context);
    printf("\nArchitectures for cpu:ARCH and compile:ARCH:\n");
    for (int i = 0; i < wk_architecture_count; i++)
        printf("  %-10s%s\n", wk_architectures[i].arch, wk_architectures[i].name);
    return WK_OK;
}

const command info_command = {
    "info",
    "show the device and the known architectures",
    "usage: wavekit info [--device DEVICE]\n\n"
    "Shows the properties of the device that plans are made from.\n\n" HELP_DEVICE,
    "d",
    info,
};
