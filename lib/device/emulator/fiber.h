/* A function on a stack of its own, which can give way to its caller and go on later. */
#pragma once

#include "device/emulator/stacks.h"

/* swapcontext makes a system call for the signal mask, which costs twenty times the switch itself. */
#if defined(__x86_64__) && !defined(WK_PORTABLE_FIBERS)
#define WK_X86_FIBERS 1
typedef void *wk_registers; /* the stack pointer, below which they were pushed */
#else
#include <ucontext.h>
typedef ucontext_t wk_registers;
#endif

/* The thread's own stack, from which fibers are resumed. */
typedef struct {
    wk_registers registers;
    const void *bottom; /* these two for AddressSanitizer */
    size_t bytes;
} wk_fiber_home;

typedef struct wk_fiber {
    wk_registers registers;
    wk_fiber_home *home;
    wk_stack *stack;
    void (*body)(struct wk_lane_view *lane); /* ends by wk_fiber_exit */
} wk_fiber;

/* The first resume will call `body(stack->lane)`. The fiber must not move afterwards. */
void wk_fiber_prepare(wk_fiber *fiber, wk_fiber_home *home, wk_stack *stack,
                      void (*body)(struct wk_lane_view *));

/* From the thread's own stack. */
void wk_fiber_resume(wk_fiber *fiber);

/* From the fiber. */
void wk_fiber_yield(wk_fiber *fiber);
void wk_fiber_exit(wk_fiber *fiber);
