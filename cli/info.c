/* wavekit info: the device, as planning sees it. */
#include <stdio.h>

#include "commands.h"
#include "device/architectures.h"

static wk_status info(wk_arena *arena, const arguments *given) {
    (void)arena;
    if (given->word_count)
        return wk_fail(WK_ERROR_ARGUMENT, "info takes no arguments; did you mean --device %s?",
                       given->words[0]);
    wk_context *context;
    WK_TRY(open_context(given->device, &context));
    printf("%-18s%s\n", "wavekit", wk_version());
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
