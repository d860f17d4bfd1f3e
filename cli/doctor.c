/* wavekit doctor: what this machine has installed. */
#include <stdio.h>

#include "commands.h"
#include "jit/report.h"
#include "plan/context.h"

static void print_tuning(wk_store *store) {
    if (wk_store_refresh(store) != WK_OK)
        printf("tuning: not used: %s\n", wk_last_error());
    else
        printf("tuning: %d stored in %s\n", store->entries.count, *store->path ? store->path : "no file");
}

static wk_status doctor(wk_arena *arena, const arguments *given) {
    if (given->word_count)
        return wk_fail(WK_ERROR_ARGUMENT, "doctor takes no arguments");
    wk_text text = {arena};
    const char *libraries;
    wk_report_libraries(&text);
    WK_TRY(wk_text_finish(&text, &libraries));
    printf("wavekit %s\n%s", wk_version(), libraries);

    wk_device_properties properties;
    wk_context *context = NULL;
    if (wk_context_create(given->device, &context) == WK_OK &&
        wk_context_properties(context, &properties, sizeof properties) == WK_OK)
        printf("\ndevice: %s, %s (%s)\n", properties.device, properties.name, properties.arch);
    else
        printf("\ndevice: none: %s\n", wk_last_error());
    if (context)
        print_tuning(&context->experience.store);
    wk_context_destroy(context);
    return WK_OK;
}

const command doctor_command = {
    "doctor",
    "show the drivers and compilers that are found",
    "usage: wavekit doctor [--device DEVICE]\n\n"
    "Shows the file and version of each vendor library, or why there is none, whether the device opens,\n"
    "and whether the tuning store can be read.\n\n"
    "  -d, --device DEVICE  the one to try (default: WAVEKIT_DEVICE, else the first GPU)\n",
    "d",
    doctor,
};
