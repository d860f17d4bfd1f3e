/* cmocka, with the headers that it needs first, and assertions on statuses. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <wavekit.h>

#define assert_ok(call)                                        \
    do {                                                       \
        if ((call) != WK_OK)                                   \
            fail_msg("%s failed: %s", #call, wk_last_error()); \
    } while (0)

/* The call fails with `status`, and its message contains `cause`. */
#define assert_refused(call, status, cause)                                \
    do {                                                                   \
        assert_int_equal((call), (status));                                \
        if (!strstr(wk_last_error(), (cause)))                             \
            fail_msg("'%s' does not name '%s'", wk_last_error(), (cause)); \
    } while (0)
