/* Whether two strided tensors have a byte in common. */
#pragma once

#include <stdbool.h>
#include <wavekit.h>

/* The bytes that a tensor spans, from its `data`: `below` of them lie before that. An empty one has none. */
typedef struct {
    uintptr_t below, bytes;
} wk_byte_span;

/* Of a tensor that has been checked. */
wk_byte_span wk_byte_span_of(const wk_tensor *tensor);

/* The search is short enough for a run, so strides that are tangled enough leave it undecided. */
typedef enum { WK_APART, WK_UNDECIDED, WK_OVERLAPPING } wk_overlap;

/* Of two tensors whose spans meet. */
wk_overlap wk_overlap_of(const wk_tensor *a, const wk_tensor *b);
