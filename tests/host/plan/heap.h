/* Counts the allocations of the code that is linked with --wrap, and can make one fail. For one thread. */
#pragma once

typedef struct {
    int calls, live;
    int failing_call; /* counted from 1 */
} heap_state;

extern heap_state heap;
