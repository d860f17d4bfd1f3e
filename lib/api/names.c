/* The names of the version, the statuses and the types. */
#include <string.h>

#include "base/dtype.h"
#include "base/error.h"
#include "base/numbers.h"

#define NAME(status) [status] = #status

const char *wk_version(void) { return WK_BUILD_VERSION; }

const char *wk_status_name(wk_status status) {
    static const char *const names[] = {
        NAME(WK_OK),
        NAME(WK_ERROR_ARGUMENT),
        NAME(WK_ERROR_PROGRAM),
        NAME(WK_ERROR_UNSUPPORTED),
        NAME(WK_ERROR_NO_DEVICE),
        NAME(WK_ERROR_COMPILE),
        NAME(WK_ERROR_DEVICE),
        NAME(WK_ERROR_OUT_OF_MEMORY),
    };
    return (unsigned)status < (unsigned)WK_COUNT(names) ? names[status] : "unknown";
}

const char *wk_dtype_name(wk_dtype dtype) {
    return (unsigned)dtype < WK_DTYPE_COUNT ? wk_dtypes[dtype].name : NULL;
}

size_t wk_dtype_size(wk_dtype dtype) {
    return (unsigned)dtype < WK_DTYPE_COUNT ? (size_t)wk_dtypes[dtype].size : 0;
}

wk_status wk_dtype_from_name(const char *name, wk_dtype *out) {
    if (!name || !out)
        return wk_fail(WK_ERROR_ARGUMENT, "the %s is NULL", name ? "place for the type" : "type's name");
    for (int dtype = 0; dtype < WK_DTYPE_COUNT; dtype++)
        if (strcmp(name, wk_dtypes[dtype].name) == 0) {
            *out = (wk_dtype)dtype;
            return WK_OK;
        }
    wk_set_error("unknown type '%.64s'; the types are", name);
    for (int dtype = 0; dtype < WK_DTYPE_COUNT; dtype++)
        wk_set_error("%s %s", wk_last_error(), wk_dtypes[dtype].name);
    return WK_ERROR_ARGUMENT;
}
