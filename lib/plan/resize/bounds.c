/* The tensors that a plan was made with, as limits on those of a resized run. */
#include <inttypes.h>

#include "base/dtype.h"
#include "plan/resize/resize.h"
#include "program/tensors.h"

wk_status wk_copy_bounds(wk_arena *arena, const wk_graph *graph, const wk_tensor *tensors,
                         const wk_tensor **out) {
    wk_tensor *copies;
    WK_NEW(arena, copies, (size_t)graph->tensor_count);
    for (int i = 0; i < graph->tensor_count; i++) {
        const int rank = tensors[i].rank;
        int64_t *numbers;
        WK_NEW(arena, numbers, 2 * (size_t)rank);
        for (int axis = 0; axis < rank; axis++)
            numbers[axis] = tensors[i].shape[axis];
        wk_tensor_strides(&tensors[i], numbers + rank);
        copies[i] = (wk_tensor){graph->tensors[i].name, tensors[i].data, tensors[i].dtype, rank, numbers,
                                numbers + rank};
    }
    *out = copies;
    return WK_OK;
}

/* Lengths of 1 decide broadcasts, and strides of 0 and 1 are in the kernels' source. */
static wk_status check_range(const char *name, const char *what, int axis, int64_t given, int64_t bound,
                             bool is_fixed) {
    const int64_t low = is_fixed ? bound : wk_min(bound, 0), high = is_fixed ? bound : wk_max(bound, 0);
    if (given >= low && given <= high)
        return WK_OK;
    return wk_fail(WK_ERROR_ARGUMENT,
                   "tensor '%.64s' has the %s %" PRId64 " on axis %d, where the plan takes %" PRId64
                   " to %" PRId64,
                   name, what, given, axis, low, high);
}

static wk_status check_tensor(const wk_tensor *bound, wk_tensor given, bool is_output, void **data) {
    const char *const name = given.name = bound->name;
    if (given.dtype != bound->dtype || given.rank != bound->rank || (given.rank && !given.shape))
        return wk_fail(WK_ERROR_ARGUMENT, "tensor '%.64s' was planned as %s with a shape of rank %d", name,
                       wk_dtypes[bound->dtype].name, bound->rank);
    bool is_empty = false;
    for (int axis = 0; axis < given.rank; axis++) {
        WK_TRY(check_range(name, "length", axis, given.shape[axis], bound->shape[axis],
                           bound->shape[axis] == 1));
        is_empty |= given.shape[axis] == 0;
    }
    *data = is_empty ? NULL : given.data;
    if (is_empty)
        return WK_OK;
    if (!given.data)
        return wk_fail(WK_ERROR_ARGUMENT, "the data of tensor '%s' is NULL", name);

    int64_t strides[WK_MAX_RANK];
    wk_tensor_strides(&given, strides);
    for (int axis = 0; axis < given.rank; axis++)
        if (given.shape[axis] > 1)
            WK_TRY(check_range(name, "stride", axis, strides[axis], bound->strides[axis],
                               bound->strides[axis] == 1));
    return is_output ? wk_tensor_check_distinct(&given) : WK_OK;
}

wk_status wk_check_bounds(const wk_graph *graph, const wk_tensor *bounds, const wk_tensor *tensors,
                          void **data) {
    for (int i = 0; i < graph->tensor_count; i++)
        WK_TRY(check_tensor(&bounds[i], tensors[i], graph->tensors[i].value >= 0, &data[i]));
    return WK_OK;
}
