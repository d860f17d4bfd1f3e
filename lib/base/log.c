#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const level_names[] = {"off", "warning", "info", "debug"};

bool wk_log_enabled(wk_log_level level) {
    const char *const asked = getenv("WAVEKIT_LOG");
    for (int i = (int)level; asked && i <= WK_LOG_DEBUG; i++)
        if (strcmp(asked, level_names[i]) == 0)
            return true;
    return false;
}

void wk_log(wk_log_level level, const char *format, ...) {
    if (!wk_log_enabled(level))
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "wavekit: %s: %s\n", level_names[level], line);
}
