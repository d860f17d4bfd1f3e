/* Log lines, which go nowhere unless WAVEKIT_LOG or the caller asks for them. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

bool wk_log_enabled(wk_log_level level);
void wk_log(wk_log_level level, const char *format, ...) WK_PRINTF(2, 3);
