/* Limits on a tensor's size, and whether it overlaps itself. */
#include "program/tensors.h"

#include <inttypes.h>

#include "base/dtype.h"
#include "base/numbers.h"
#include "program/diagnostics.h"

bool wk_shape_fits(const int64_t *lengths, int rank) {
    int64_t elements = 1;
    for (int i = 0; i < rank; i++)
        elements = wk_saturating_mul(elements, wk_max(lengths[i], 1));
    return elements <= WK_MAX_ELEMENTS;
}

void wk_tensor_strides(const wk_tensor *tensor, int64_t *out) {
    int64_t packed = 1;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        out[i] = tensor->shape[i] == 1 ? 0 : tensor->strides ? tensor->strides[i] : packed;
        packed *= wk_max(tensor->shape[i], 1);
    }
}

static bool span_fits(const wk_tensor *tensor) {
    int64_t strides[WK_MAX_RANK], span = 1;
    wk_tensor_strides(tensor, strides);
    for (int i = 0; i < tensor->rank; i++) {
        const int64_t step = strides[i] == INT64_MIN ? INT64_MAX : wk_abs(strides[i]);
        span = wk_saturating_add(span, wk_saturating_mul(step, wk_abs(tensor->shape[i] - 1)));
    }
    return wk_saturating_mul(span, wk_dtypes[tensor->dtype].size) < INT64_MAX;
}

wk_status wk_tensor_check(const wk_tensor *tensor, const char *name) {
    if ((unsigned)tensor->dtype >= WK_DTYPE_COUNT)
        return wk_fail(WK_ERROR_ARGUMENT, "tensor '%.64s' has the unknown dtype %d", name,
                       (int)tensor->dtype);
    if (tensor->rank < 0 || tensor->rank > WK_MAX_RANK)
        return wk_fail(WK_ERROR_ARGUMENT, "tensor '%.64s' has rank %d; a rank is from 0 to %d", name,
                       tensor->rank, WK_MAX_RANK);
    if (tensor->rank && !tensor->shape)
        return wk_fail(WK_ERROR_ARGUMENT, "tensor '%.64s' has rank %d, but its shape is NULL", name,
                       tensor->rank);
    for (int i = 0; i < tensor->rank; i++)
        if (tensor->shape[i] < 0)
            return wk_fail(WK_ERROR_ARGUMENT, "tensor '%.64s' has the negative length %" PRId64 " on axis %d",
                           name, tensor->shape[i], i);
    if (!wk_shape_fits(tensor->shape, tensor->rank))
        return wk_fail(WK_ERROR_ARGUMENT, "tensor '%.64s' of shape %s is past the limit of 2^62 elements",
                       name, wk_format_shape(tensor->shape, tensor->rank).text);
    if (!span_fits(tensor))
        return wk_fail(WK_ERROR_ARGUMENT, "tensor '%.64s' spans more bytes than a 64-bit offset reaches",
                       name);
    return WK_OK;
}

/* Two elements meet if moves along the axes, not all zero, cancel. That is a knapsack problem, so the search
 * has a budget; where each stride clears all the smaller axes, as in any slice or transpose of a packed
 * tensor, it takes one step an axis. */
enum { SEARCH_STEPS = 1 << 16 };

typedef struct {
    struct {
        int64_t stride, last; /* the highest index */
        int64_t reach_below;  /* of all the axes with smaller strides */
    } axes[WK_MAX_RANK];
    int steps_left;
} overlap_search;

/* Whether moves along the first `count` axes can cancel `offset`, which is not negative. */
static bool can_cancel(overlap_search *search, int count, int64_t offset, bool moved) {
    if (offset == 0 && moved)
        return true;
    if (count == 0)
        return false;
    const int64_t stride = search->axes[count - 1].stride, last = search->axes[count - 1].last;
    const int64_t reach = search->axes[count - 1].reach_below;
    const int64_t fewest = moved ? wk_max(-last, wk_ceil_div(offset - reach, stride)) : 0;
    const int64_t most = wk_min(last, (offset + reach) / stride);
    for (int64_t move = fewest; move <= most; move++)
        if (--search->steps_left < 0 ||
            can_cancel(search, count - 1, wk_abs(offset - move * stride), moved || move))
            return true;
    return false;
}

wk_status wk_tensor_check_distinct(const wk_tensor *tensor) {
    if (!tensor->strides)
        return WK_OK;
    overlap_search search = {.steps_left = SEARCH_STEPS};
    int count = 0;
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] == 0)
            return WK_OK;
        if (tensor->shape[i] == 1)
            continue;
        int at = count++;
        for (; at > 0 && search.axes[at - 1].stride > wk_abs(tensor->strides[i]); at--)
            search.axes[at] = search.axes[at - 1];
        search.axes[at].stride = wk_abs(tensor->strides[i]);
        search.axes[at].last = tensor->shape[i] - 1;
    }
    for (int i = 1; i < count; i++)
        search.axes[i].reach_below =
            search.axes[i - 1].reach_below + search.axes[i - 1].stride * search.axes[i - 1].last;
    if (count == 0 || (search.axes[0].stride && !can_cancel(&search, count, 0, false)))
        return WK_OK;
    return wk_fail(
        WK_ERROR_ARGUMENT, "output '%.64s' %s: its shape is %s and its strides are %s", tensor->name,
        search.steps_left < 0 ? "is too interleaved to rule out that it overlaps itself" : "overlaps itself",
        wk_format_shape(tensor->shape, tensor->rank).text,
        wk_format_shape(tensor->strides, tensor->rank).text);
}
