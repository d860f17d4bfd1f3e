/* Open addressing with linear probing, at most half full. */
#include "program/table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 32 };

struct wk_table_slot {
    uint32_t hash;
    int item_plus_one; /* 0: empty */
};

uint32_t wk_table_hash(const void *bytes, size_t length, uint32_t seed) {
    return (uint32_t)XXH3_64bits_withSeed(bytes, length, seed);
}

static void place(wk_table *table, struct wk_table_slot slot) {
    uint32_t at = slot.hash;
    while (table->slots[at & (table->capacity - 1)].item_plus_one)
        at++;
    table->slots[at & (table->capacity - 1)] = slot;
    table->count++;
}

wk_status wk_table_insert(wk_arena *arena, wk_table *table, uint32_t hash, int item) {
    if (2 * table->count >= table->capacity) {
        wk_table larger = {.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY};
        WK_NEW(arena, larger.slots, larger.capacity);
        for (uint32_t i = 0; i < table->capacity; i++)
            if (table->slots[i].item_plus_one)
                place(&larger, table->slots[i]);
        *table = larger;
    }
    place(table, (struct wk_table_slot){hash, item + 1});
    return WK_OK;
}

int wk_table_next(const wk_table *table, uint32_t hash, uint32_t *probes) {
    while (table->capacity) {
        const struct wk_table_slot slot = table->slots[(hash + (*probes)++) & (table->capacity - 1)];
        if (!slot.item_plus_one || slot.hash == hash)
            return slot.item_plus_one - 1;
    }
    return -1;
}
