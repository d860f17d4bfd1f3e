/* Parses "key=value,key=value". */
#pragma once

#include <wavekit.h>

#include "algorithms/options.h"

/* `text` may be NULL. */
wk_status wk_parse_options(const char *text, wk_options *out);
