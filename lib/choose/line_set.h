/* Which lines of text have been met, by a hash of each. Neither call slows as the set grows. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* All zeros is an empty set. */
typedef struct {
    uint64_t *keys; /* 0 marks a free place */
    size_t count, capacity;
} wk_line_set;

uint64_t wk_line_key(const char *line, size_t length);
bool wk_line_set_has(const wk_line_set *set, uint64_t key);
wk_status wk_line_set_add(wk_line_set *set, uint64_t key);
void wk_line_set_clear(wk_line_set *set);
