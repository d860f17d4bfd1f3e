/* A hash index over the items of an array that its user keeps. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* All zeros is an empty table. */
typedef struct {
    struct wk_table_slot *slots;
    uint32_t capacity, count;
} wk_table;

uint32_t wk_table_hash(const void *bytes, size_t length, uint32_t seed);

wk_status wk_table_insert(wk_arena *arena, wk_table *table, uint32_t hash, int item);

/* The next item that has this hash, or -1. `*probes` starts at 0. */
int wk_table_next(const wk_table *table, uint32_t hash, uint32_t *probes);
