/* Log lines, which go nowhere unless WAVEKIT_LOG or the caller asks for them. */
#pragma once

#include "base/error.h"

void wk_log(wk_log_level level, const char *format, ...) WK_PRINTF(2, 3);
