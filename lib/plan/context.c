#include "plan/context.h"

#include <stdlib.h>

#include "base/error.h"

wk_status wk_context_create(const char *device, wk_context **out) {
    if (!out)
        return wk_fail(WK_ERROR_ARGUMENT, "wk_context_create: out is NULL");
    *out = NULL;
    wk_context *const context = calloc(1, sizeof *context);
    if (!context)
        return wk_out_of_memory();
    context->references = 1;
    wk_status status = wk_device_open(device, &context->device);
    if (status == WK_OK) {
        wk_experience_open(&context->experience, context->device);
        status = wk_kernel_cache_create(context->device, &context->kernels);
    }
    if (status == WK_OK)
        *out = context;
    else
        wk_context_release(context);
    return status;
}

void wk_context_retain(wk_context *context) { context->references++; }

void wk_context_release(wk_context *context) {
    if (--context->references)
        return;
    if (context->kernels)
        wk_kernel_cache_destroy(context->kernels);
    if (context->device) {
        wk_experience_close(&context->experience);
        wk_device_close(context->device);
    }
    free(context);
}

void wk_context_destroy(wk_context *context) {
    if (!context)
        return;
    struct wk_call_cache *const calls = atomic_exchange(&context->calls, NULL);
    if (calls)
        context->destroy_calls(calls);
    wk_context_release(context);
}
