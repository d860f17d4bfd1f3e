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

static inline wk_needs wk_needs_of_call(const wk_operator *op) {
    return 1u << op->header | (op->calls_library ? WK_NEEDS_LIBRARY : 0);
}

/* In f64 any function may call the vendor's library, those that an algorithm's own header calls too. */
static inline wk_needs wk_needs_of_type(wk_dtype type) { return type == WK_F64 ? WK_NEEDS_LIBRARY : 0; }

/* <kernels/`algorithm`>, and the headers of the needs. */
void wk_write_includes(wk_text *text, const char *algorithm, wk_needs needs);
