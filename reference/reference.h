/* Checks a run's outputs against a plain interpreter, to the accuracy that the language promises.
 * It serves the tests and the tool, and is no part of the library. */
#pragma once

#include "program/graph.h"

typedef struct {
    const wk_graph *graph;
    struct wk_expected_element *elements;
    size_t count;
    size_t undecided; /* left out, because rounding could make them anything */
} wk_expectation;

enum { WK_EVERY_ELEMENT = 0 };

/* `data` has each tensor in host memory, as it is before the run. An output with more than `samples` elements
 * is checked at its two ends and at about that many random places, fewer where they are costly. */
wk_status wk_reference_expect(wk_arena *arena, const wk_graph *graph, void *const *data, int64_t samples,
                              wk_expectation *out);

/* `data` has the outputs in host memory, after the run. If they are wrong, wk_last_error() says where. */
bool wk_reference_agrees(const wk_expectation *expectation, void *const *data);

/* The next of a seeded sequence of random bits (SplitMix64). */
static inline uint64_t wk_random(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}
