/* What the emulator tells the sanitizers. AddressSanitizer's functions are weak, so that it is told
 * whenever it is in the process, however the library was built. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak)) void __asan_poison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __asan_unpoison_memory_region(const volatile void *start, size_t bytes);
__attribute__((weak)) void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom,
                                                          size_t bytes);
__attribute__((weak)) void __sanitizer_finish_switch_fiber(void *fake_stack, const void **bottom,
                                                           size_t *bytes);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* For a function whose frame lives across a switch of stacks. ThreadSanitizer keeps one call stack for a
 * thread, and has too few fibers for a cluster, so it must not see these calls. */
#if defined(__clang__)
#define WK_SPANS_SWITCH __attribute__((disable_sanitizer_instrumentation))
#else
#define WK_SPANS_SWITCH __attribute__((no_sanitize_thread))
#endif

static inline bool wk_asan_present(void) { return __asan_poison_memory_region != NULL; }

/* Whether kernels are to be built with AddressSanitizer. */
static inline bool wk_asan_requested(void) {
    const char *const value = getenv("WAVEKIT_CPU_ASAN");
    return value && *value && strcmp(value, "0") != 0;
}

static inline void wk_asan_forbid(const void *start, size_t bytes) {
    if (wk_asan_present())
        __asan_poison_memory_region(start, bytes);
}

static inline void wk_asan_allow(const void *start, size_t bytes) {
    if (wk_asan_present())
        __asan_unpoison_memory_region(start, bytes);
}
