/* The one way to fail: return a status, and leave a message for this thread. */
#pragma once

#include <wavekit.h>

#define WK_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

/* The arguments may include wk_last_error() itself, to put a cause in context. */
void wk_set_error(const char *format, ...) WK_PRINTF(1, 2);

/* `return wk_fail(status, format, ...)`. A macro, so that analysers see the status. */
#define wk_fail(status, ...) (wk_set_error(__VA_ARGS__), (status))

#define wk_out_of_memory() wk_fail(WK_ERROR_OUT_OF_MEMORY, "out of host memory")

#define WK_TRY(call)                     \
    do {                                 \
        const wk_status tried_ = (call); \
        if (tried_ != WK_OK)             \
            return tried_;               \
    } while (0)
