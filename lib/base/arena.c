#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 32 << 10, FIRST_CAPACITY = 4 };

struct wk_arena_page {
    struct wk_arena_page *next;
    alignas(max_align_t) char bytes[];
};

static char *add_page(wk_arena *arena, size_t bytes) {
    struct wk_arena_page *const page = malloc(sizeof *page + bytes);
    arena->failed |= !page;
    if (!page)
        return NULL;
    page->next = arena->pages;
    arena->pages = page;
    return page->bytes;
}

void *wk_arena_alloc(wk_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        arena->failed = true;
        return NULL;
    }
    bytes = ((bytes ? bytes : 1) + alignof(max_align_t) - 1) & -alignof(max_align_t);
    /* A large request gets a page of its own, and leaves the current one in use. */
    if (bytes > PAGE_BYTES / 4) {
        char *const own = add_page(arena, bytes);
        return own ? memset(own, 0, bytes) : NULL;
    }
    if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
        char *const fresh = add_page(arena, PAGE_BYTES);
        if (!fresh)
            return NULL;
        arena->next = fresh;
        arena->end = fresh + PAGE_BYTES;
    }
    char *const start = arena->next;
    arena->next += bytes;
    return memset(start, 0, bytes);
}

void *wk_arena_copy(wk_arena *arena, const void *items, size_t count, size_t size) {
    void *const copy = wk_arena_alloc(arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *wk_arena_string(wk_arena *arena, const char *text, size_t length) {
    char *const copy = wk_arena_alloc(arena, length + 1, 1);
    return copy && length ? memcpy(copy, text, length) : copy;
}

void *wk_arena_grow(wk_arena *arena, void *items, size_t count, size_t size) {
    if (count == 0)
        return wk_arena_alloc(arena, FIRST_CAPACITY, size);
    if (count < FIRST_CAPACITY || (count & (count - 1)))
        return items;
    void *const larger = wk_arena_alloc(arena, 2 * count, size);
    return larger ? memcpy(larger, items, count * size) : NULL;
}

void wk_arena_release(wk_arena *arena) {
    for (struct wk_arena_page *page = arena->pages, *next; page; page = next) {
        next = page->next;
        free(page);
    }
    *arena = (wk_arena){0};
}
