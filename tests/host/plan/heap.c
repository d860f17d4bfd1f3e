#include "heap.h"

#include <stdbool.h>
#include <stdlib.h>

enum { MOST_LIVE = 4096 };

heap_state heap;

/* The C library also hands out memory of its own, which is freed here but was never counted. */
static void *live[MOST_LIVE];

static bool fails(void) { return ++heap.calls == heap.failing_call; }

static void *remember(void *block) {
    if (heap.live == MOST_LIVE)
        abort();
    if (block)
        live[heap.live++] = block;
    return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker chooses these names */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size);
void __real_free(void *block);

void *__wrap_malloc(size_t bytes) { return fails() ? NULL : remember(__real_malloc(bytes)); }
void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : remember(__real_calloc(count, size));
}

void __wrap_free(void *block) {
    for (int i = 0; i < heap.live; i++)
        if (live[i] == block)
            live[i] = live[--heap.live];
    __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
