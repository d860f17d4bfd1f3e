/* Two tensors meet where steps up from the lowest byte of one, and steps down from the highest byte of the
 * other, close the gap between those. That is a knapsack problem. Slices of one array have the same strides,
 * or multiples of each other's, so their axes merge, and the search has a choice or two at each. */
#include "layout/overlap.h"

#include "base/dtype.h"
#include "base/numbers.h"
#include "program/tensors.h"

enum { SEARCH_STEPS = 512 };

/* Up to `most` steps of `stride` bytes. */
typedef struct {
    uint64_t stride, most;
    uint64_t reach, divisor; /* of this axis and the shorter ones together */
} stepping;

typedef struct {
    stepping axes[2 * WK_MAX_RANK]; /* shortest stride first */
    int count, steps_left;
    uint64_t slack; /* the bytes within the two elements */
} search;

wk_byte_span wk_byte_span_of(const wk_tensor *tensor) {
    const uintptr_t size = (uintptr_t)wk_dtypes[tensor->dtype].size;
    int64_t strides[WK_MAX_RANK];
    uintptr_t below = 0, above = 1;
    wk_tensor_strides(tensor, strides);
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (!tensor->shape[axis])
            return (wk_byte_span){0};
        *(strides[axis] < 0 ? &below : &above) +=
            (uintptr_t)(wk_abs(strides[axis]) * (tensor->shape[axis] - 1));
    }
    return (wk_byte_span){below * size, (below + above) * size};
}

static void add_axes(search *s, const wk_tensor *tensor) {
    const int size = wk_dtypes[tensor->dtype].size;
    int64_t strides[WK_MAX_RANK];
    wk_tensor_strides(tensor, strides);
    s->slack += (uint64_t)size - 1;
    for (int axis = tensor->rank; axis--;) {
        const stepping added = {(uint64_t)(wk_abs(strides[axis]) * size), (uint64_t)tensor->shape[axis] - 1};
        if (!added.stride)
            continue;
        int at = s->count++;
        for (; at > 0 && s->axes[at - 1].stride > added.stride; at--)
            s->axes[at] = s->axes[at - 1];
        s->axes[at] = added;
    }
}

static uint64_t common_divisor(uint64_t a, uint64_t b) { return b ? common_divisor(b, a % b) : a; }

/* An axis joins the one before if that one's steps fill the gaps between its own. */
static void merge_axes(search *s) {
    int kept = 0;
    for (int i = 0; i < s->count; i++) {
        const stepping axis = s->axes[i], before = kept ? s->axes[kept - 1] : (stepping){0};
        const uint64_t reach = before.reach + axis.stride * axis.most;
        if (kept && axis.stride % before.stride == 0 && axis.stride / before.stride <= before.most + 1)
            s->axes[kept - 1] = (stepping){
                before.stride, before.most + axis.stride / before.stride * axis.most, reach, before.divisor};
        else
            s->axes[kept++] =
                (stepping){axis.stride, axis.most, reach, common_divisor(axis.stride, before.divisor)};
    }
    s->count = kept;
}

/* Whether steps along the first `count` axes can close `gap`, or the search has run out. */
static bool can_close(search *s, int count, uint64_t gap) {
    if (!count)
        return gap <= s->slack;
    const stepping *const axis = &s->axes[count - 1];
    if (gap % axis->divisor > s->slack)
        return false;
    const uint64_t rest = (count > 1 ? axis[-1].reach : 0) + s->slack, fitting = gap / axis->stride;
    for (uint64_t steps = fitting < axis->most ? fitting : axis->most; gap - steps * axis->stride <= rest;
         steps--) {
        if (--s->steps_left < 0 || can_close(s, count - 1, gap - steps * axis->stride))
            return true;
        if (!steps)
            break;
    }
    return false;
}

wk_overlap wk_overlap_of(const wk_tensor *a, const wk_tensor *b) {
    if (a->data == b->data)
        return WK_OVERLAPPING;
    search s;
    s.count = 0, s.slack = 0, s.steps_left = SEARCH_STEPS;
    add_axes(&s, a);
    add_axes(&s, b);
    merge_axes(&s);
    const wk_byte_span first = wk_byte_span_of(a), second = wk_byte_span_of(b);
    const uintptr_t lowest = (uintptr_t)a->data - first.below,
                    highest = (uintptr_t)b->data - second.below + second.bytes - 1;
    return !can_close(&s, s.count, highest - lowest) ? WK_APART
           : s.steps_left < 0                        ? WK_UNDECIDED
                                                     : WK_OVERLAPPING;
}
