/* An index map takes a stage's coordinates to a number: an offset in memory, or a coordinate of a value.
 *
 *   offset + sum of coordinate * stride + sum of look-up * stride,   where every guard holds
 *
 * Maps are closed under composition, so any chain of views is one map. They share their look-ups and guards,
 * which only the simplifying of a stage's axes changes. */
#pragma once

#include "base/arena.h"
#include "layout/axes.h"

typedef struct {
    wk_affine affine;
    int lookup_count, guard_count;
    struct wk_lookup *lookups;
    struct wk_guard *guards;
} wk_index_map;

typedef enum {
    WK_LOOKUP_QUOTIENT, /* of `dividend` by `length`, where a reshape's factors do not nest */
    WK_LOOKUP_CLAMPED,  /* the value of `source`, held to [0, length) */
    WK_LOOKUP_CHECKED,  /* the same, but a value out of that range is no element */
} wk_lookup_kind;

typedef struct wk_lookup {
    wk_lookup_kind kind;
    wk_extent length, stride;
    wk_index_map *dividend;
    struct wk_operand *source; /* equal ones are one */
} wk_lookup;

/* It holds where 0 <= index < width. */
typedef struct wk_guard {
    wk_index_map index;
    wk_extent width;
} wk_guard;

typedef struct {
    int64_t low, high; /* both included */
} wk_range;

static inline bool wk_is_affine(const wk_index_map *map) { return !map->lookup_count && !map->guard_count; }

/* The coordinate along one axis. */
wk_index_map wk_map_of_axis(const wk_axes *axes, int axis);

static inline void wk_map_shift(wk_index_map *map, wk_extent by) {
    wk_set_offset(&map->affine, wk_plus(wk_offset(&map->affine), by));
}

/* sum += term * scale. The term's guards are left out. */
wk_status wk_map_add(wk_arena *arena, const wk_axes *axes, wk_index_map *sum, const wk_index_map *term,
                     wk_extent scale);
wk_status wk_map_add_lookup(wk_arena *arena, const wk_axes *axes, wk_index_map *sum, wk_lookup lookup);

/* Leaves the remainder in `map`, which must not be negative for any element that exists. */
wk_status wk_map_divide(wk_arena *arena, const wk_axes *axes, wk_index_map *map, wk_extent divisor,
                        wk_index_map *quotient);

/* A map of `rank` other axes, whose look-ups are quotients, at these coordinates of them. */
wk_status wk_map_compose(wk_arena *arena, const wk_axes *axes, const wk_index_map *map, int rank,
                         const wk_index_map *coordinates, wk_index_map *out);

/* What the map can give, at the planned extents and whatever its guards. */
wk_range wk_map_range(const wk_axes *axes, const wk_index_map *map);

/* No run changes its numbers. Lengths only shrink, so its planned range then holds in every run. */
bool wk_map_is_fixed(const wk_axes *axes, const wk_index_map *map);

/* Whether `a` is `b` plus a constant; and whether that is 0, and they have the same guards. */
bool wk_maps_run_parallel(const wk_axes *axes, const wk_index_map *a, const wk_index_map *b);
bool wk_maps_equal(const wk_axes *axes, const wk_index_map *a, const wk_index_map *b);

/* The length of a faster axis to split off this one, after which the quotient would be affine; or 0. */
int64_t wk_nesting_factor(const wk_axes *axes, const wk_lookup *quotient, int axis);
