/* The one-call forms of topk, sort and cumsum. Each names its tensors, and evaluates a line or two. */
#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"

enum { PROGRAM_BYTES = 160 };

static wk_tensor named(const wk_tensor *tensor, const char *name) {
    wk_tensor copy = *tensor;
    copy.name = name;
    return copy;
}

/* `count` is an argument to go before the axis, with its comma; or "". Either output may be NULL. */
static wk_status run(wk_context *context, const char *function, const wk_tensor *input, const char *count,
                     int32_t axis, const wk_tensor *values, const wk_tensor *indices, void *stream) {
    if (!input || (!values && !indices))
        return wk_fail(WK_ERROR_ARGUMENT, "%s's %s", function, input ? "output is NULL" : "input is NULL");
    if (axis < -(int64_t)input->rank || axis >= input->rank)
        return wk_fail(WK_ERROR_ARGUMENT, "axis %d is out of range for a tensor of rank %d", axis,
                       input->rank);
    wk_tensor tensors[3] = {named(input, "input")};
    size_t given = 1, length = 0;
    char program[PROGRAM_BYTES];
    for (int by_index = 0; by_index <= 1; by_index++) {
        const wk_tensor *const output = by_index ? indices : values;
        if (!output)
            continue;
        tensors[given] = named(output, by_index ? "indices" : "output");
        length += (size_t)snprintf(program + length, sizeof program - length, "%s = %s%s(input, %s%d)\n",
                                   tensors[given++].name, by_index ? "arg" : "", function, count, axis);
    }
    return wk_evaluate(context, program, tensors, given, NULL, stream);
}

wk_status wk_topk(wk_context *context, const wk_tensor *input, int64_t k, int32_t axis,
                  const wk_tensor *values, const wk_tensor *indices, void *stream) {
    if (k < 0)
        return wk_fail(WK_ERROR_ARGUMENT, "k is %" PRId64 ", but cannot be negative", k);
    char count[24];
    snprintf(count, sizeof count, "%" PRId64 ", ", k);
    return run(context, "topk", input, count, axis, values, indices, stream);
}

wk_status wk_sort(wk_context *context, const wk_tensor *input, int32_t axis, const wk_tensor *values,
                  const wk_tensor *indices, void *stream) {
    return run(context, "sort", input, "", axis, values, indices, stream);
}

wk_status wk_cumsum(wk_context *context, const wk_tensor *input, int32_t axis, const wk_tensor *output,
                    void *stream) {
    return run(context, "cumsum", input, "", axis, output, NULL, stream);
}
