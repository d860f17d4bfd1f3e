#include "choose/line_set.h"

#include <stdlib.h>

#include "jit/digest.h"

enum { FIRST_CAPACITY = 64 };

uint64_t wk_line_key(const char *line, size_t length) {
    return wk_digest_add((wk_digest){0}, line, length).low | UINT64_C(1) << 63;
}

/* The key's place, or the free one where it would go. */
static uint64_t *place_of(const wk_line_set *set, uint64_t key) {
    size_t at = key % set->capacity;
    while (set->keys[at] && set->keys[at] != key)
        at = (at + 1) % set->capacity;
    return &set->keys[at];
}

bool wk_line_set_has(const wk_line_set *set, uint64_t key) { return set->count && *place_of(set, key); }

static wk_status grow(wk_line_set *set) {
    const size_t capacity = set->capacity ? 2 * set->capacity : FIRST_CAPACITY;
    const wk_line_set larger = {calloc(capacity, sizeof *set->keys), set->count, capacity};
    if (!larger.keys)
        return wk_out_of_memory();
    for (size_t i = 0; i < set->capacity; i++)
        if (set->keys[i])
            *place_of(&larger, set->keys[i]) = set->keys[i];
    free(set->keys);
    *set = larger;
    return WK_OK;
}

wk_status wk_line_set_add(wk_line_set *set, uint64_t key) {
    if (2 * set->count >= set->capacity)
        WK_TRY(grow(set));
    uint64_t *const place = place_of(set, key);
    set->count += !*place;
    *place = key;
    return WK_OK;
}

void wk_line_set_clear(wk_line_set *set) {
    free(set->keys);
    *set = (wk_line_set){0};
}
