/* The first lines of a kernel's source. Parsing is much of a compile, so they name only what it uses. */
#pragma once

#include "base/text.h"
#include "program/operators.h"

/* What a kernel needs beyond its algorithm's header, as bits: these, and one for each wk_math_header. */
typedef uint32_t wk_needs;
enum {
    WK_NEEDS_BLOCK_ORDER = 1 << 24,
    WK_NEEDS_OUTLINE = 1 << 28,
    WK_NEEDS_PAIRS = 1 << 29,
    WK_NEEDS_LIBRARY = 1 << 30
};

/* <kernels/`algorithm`>, and the headers of the needs. */
void wk_write_includes(wk_text *text, const char *algorithm, wk_needs needs);
