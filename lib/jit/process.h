/* Runs another program to its end, with no shell and no input. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* `command` ends in NULL, and `log` gets the start of all that it printed. WK_ERROR_NO_DEVICE, with the
 * system's words as the message, if it cannot be started. */
wk_status wk_run_process(const char *const *command, wk_arena *arena, const char **log, bool *succeeded);
