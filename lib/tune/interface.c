/* The tuning section of wavekit.h. */
#include "tune/tune.h"

static wk_status tune_all(wk_context *context, const wk_request *requests, int count,
                          wk_tune_result *result) {
    wk_pool pool = {context->device};
    wk_tune_result total = {0};
    wk_status status = WK_OK;
    for (int i = 0; status == WK_OK && i < count; i++)
        status = wk_tune_request(context, &pool, &requests[i], &total);
    wk_pool_release(&pool);
    if (result)
        *result = total;
    return status;
}

wk_status wk_tune(wk_context *context, const char *program, const wk_tensor *tensors, size_t count,
                  const char *options, wk_tune_result *result) {
    if (!context || !program)
        return wk_fail(WK_ERROR_ARGUMENT, "wk_tune: %s is NULL", context ? "program" : "context");
    return tune_all(context, &(wk_request){program, tensors, count, options}, 1, result);
}

wk_status wk_tune_logged(wk_context *context, const char *path, wk_tune_result *result) {
    if (!context || !path)
        return wk_fail(WK_ERROR_ARGUMENT, "wk_tune_logged: %s is NULL", context ? "path" : "context");
    wk_arena arena = {0};
    const wk_request *requests;
    int count;
    wk_status status = wk_read_requests(&arena, path, &requests, &count);
    if (status == WK_OK)
        status = tune_all(context, requests, count, result);
    wk_arena_release(&arena);
    return status;
}

wk_status wk_merge_tuning(wk_context *context, const char *path) {
    if (!context || !path)
        return wk_fail(WK_ERROR_ARGUMENT, "wk_merge_tuning: %s is NULL", context ? "path" : "context");
    wk_arena arena = {0};
    wk_tuned_list list = {0};
    wk_status status = wk_read_tuned(&arena, path, &list);
    if (status == WK_OK)
        status = wk_store_add(&context->experience.store, list.at, list.count);
    wk_arena_release(&arena);
    return status;
}
