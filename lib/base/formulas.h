/* The formulas of one resizable variant: a table in which equal ones are one, and what a run must satisfy. */
#pragma once

#include "base/arena.h"
#include "base/extent.h"

typedef struct wk_formula {
    wk_formula_op op;
    wk_extent a, b;
    int64_t low, high; /* in any run */
    struct wk_formulas *table;
    int number; /* higher than those of its parts */
    struct wk_formula *next_in_bucket;

    bool is_tied, is_settled;
    wk_extent equal; /* that stands for it, if either is set */
    int slot;        /* among the values of a run, counting from 1; or 0 if no run needs it */
} wk_formula;

typedef enum { WK_EQUAL, WK_AT_LEAST, WK_AT_MOST, WK_MULTIPLE } wk_demanded;

typedef struct {
    wk_extent length, other;
    wk_demanded relation;
    const char *cause; /* ends a sentence; NULL for two lengths that meet */
} wk_requirement;

/* Start with `{arena}`. Running out of memory is left in the arena's `failed`. */
typedef struct wk_formulas {
    wk_arena *arena;
    bool may_hope,
        has_hopes; /* a hope is a requirement that the program does not make, but that kernels gain by */
    int count, needed_count, requirement_count;
    const wk_formula **needed; /* by slot, so each comes after its parts */
    wk_requirement *requirements;
    wk_formula *buckets[1024];
} wk_formulas;

/* A length, a stride or an address. The first two go from 0 to what was planned. */
wk_extent wk_given(wk_formulas *table, wk_formula_op op, int tensor, int axis, int64_t planned);

/* A run is refused unless it holds, as it does for the planned values. */
void wk_require(wk_extent length, wk_demanded relation, wk_extent other, const char *cause);

/* Requires that they are equal, and returns the one that stands for both. */
wk_extent wk_tie(wk_extent a, wk_extent b, const char *cause);

bool wk_are_tied(wk_extent a, wk_extent b);

/* Whether it is a multiple in every run, or is as planned and may be hoped to stay one. */
bool wk_hope_multiple(wk_extent extent, int64_t factor);

/* The planned value, if a run may be hoped to keep it; else the extent. */
wk_extent wk_hope_fixed(wk_extent extent);

/* Once all ties are made: the extent in terms of those that stand for others, so that wk_same sees the ties.
 */
wk_extent wk_settled(wk_extent extent);

/* Has each run work it out. */
void wk_need(wk_extent extent);

/* `values` has one more than are needed, since slots count from 1. */
static inline int64_t wk_value_in_run(const int64_t *values, wk_extent extent) {
    return extent.formula ? values[extent.formula->slot] : extent.value;
}
