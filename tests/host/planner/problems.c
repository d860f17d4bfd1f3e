#include "problems.h"

#include <inttypes.h>

#include "base/dtype.h"
#include "base/numbers.h"
#include "reference.h"
#include "testing.h"

/* Tensors of 8-byte elements, padded along every axis, still have addresses. */
enum { MOST_BITS = 52 };

typedef struct {
    int64_t at[WK_MAX_RANK];
} lengths;

typedef struct {
    wk_arena *arena;
    uint64_t seed;
    sized_problem *problem;
    wk_text program;
    int rank;
    wk_dtype dtype;
    bool is_plain; /* one type, and packed */
} maker;

static int64_t below(maker *m, int64_t bound) { return (int64_t)(wk_random(&m->seed) % (uint64_t)bound); }
static bool one_in(maker *m, int count) { return below(m, count) == 0; }
#define PICK(m, choices) (choices)[below(m, WK_COUNT(choices))]

/* A power of two, one of its neighbours, or anything below it. */
static int64_t any_length(maker *m, int64_t bits) {
    const int64_t power = (int64_t)1 << bits;
    return one_in(m, 2) ? wk_max(power - 1 + below(m, 3), 1) : power - below(m, power / 2 + 1);
}

static lengths any_shape(maker *m) {
    static const int totals[] = {6, 12, 16, 20, 22, 24, 26, 28, 31, 32, 36, MOST_BITS - 8};
    lengths shape = {{0}};
    int64_t bits = PICK(m, totals);
    const int64_t first = below(m, m->rank);
    for (int i = 0; i < m->rank; i++) {
        const int64_t own =
            i + 1 == m->rank ? bits : below(m, wk_min(bits, 2 * bits / (m->rank - i) + 1) + 1);
        shape.at[(first + i) % m->rank] = one_in(m, 100) ? 0 : any_length(m, own);
        bits -= own;
    }
    return shape;
}

static void lay_out(maker *m, const lengths *shape, bool is_output, int64_t *strides) {
    const bool is_odd = !m->is_plain && one_in(m, 2);
    int order[WK_MAX_RANK] = {0};
    const bool is_permuted = is_odd && one_in(m, 2);
    for (int i = 0; i < m->rank; i++) {
        const int64_t other = is_permuted ? below(m, i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
    int64_t span = is_odd && one_in(m, 6) ? 2 : 1;
    for (int i = m->rank - 1; i >= 0; i--) {
        if (is_odd && !is_output && one_in(m, 6)) {
            strides[order[i]] = below(m, 3); /* a broadcast, or overlapping windows */
            continue;
        }
        strides[order[i]] = is_odd && one_in(m, 8) ? -span : span;
        span *= wk_max(shape->at[order[i]], 1);
        span += is_odd && one_in(m, 4) ? wk_min(1 + below(m, 8), span / 4) : 0;
    }
}

/* Adds a tensor, and writes its name. */
static void tensor(maker *m, lengths shape, bool is_output) {
    assert_true(m->problem->count < MOST_PROBLEM_TENSORS);
    wk_tensor *const added = &m->problem->tensors[m->problem->count];
    wk_text name = {m->arena};
    wk_text_printf(&name, "%c%zu", is_output ? 'y' : 'x', m->problem->count++);
    assert_ok(wk_text_finish(&name, &added->name));
    wk_text_put(&m->program, added->name);

    int64_t strides[WK_MAX_RANK];
    lay_out(m, &shape, is_output, strides);
    added->dtype = m->is_plain || one_in(m, 2) ? m->dtype : (wk_dtype)below(m, WK_DTYPE_COUNT);
    static _Alignas(64) char addresses[64];
    added->data = addresses + (!m->is_plain && one_in(m, 4) ? below(m, 8) * wk_dtypes[added->dtype].size : 0);
    added->rank = m->rank;
    added->shape = wk_arena_copy(m->arena, &shape, 1, sizeof shape);
    added->strides = wk_arena_copy(m->arena, strides, 1, sizeof strides);
}

static void put(maker *m, const char *text) { wk_text_put(&m->program, text); }

static lengths without(maker *m, lengths shape, uint32_t axes) {
    for (int axis = 0; axis < m->rank; axis++)
        shape.at[axis] = axes >> axis & 1 ? 1 : shape.at[axis];
    return shape;
}

static void sum_of_inputs(maker *m, lengths shape, int64_t count) {
    for (int i = 0; i < count; i++) {
        put(m, i ? " + " : "");
        tensor(m, i && one_in(m, 2) ? without(m, shape, (uint32_t)wk_random(&m->seed)) : shape, false);
    }
}

static void concat(maker *m, lengths shape, int64_t pieces, bool may_nest) {
    const int64_t axis = one_in(m, 2) ? m->rank - 1 : below(m, m->rank);
    const bool is_even = one_in(m, 2);
    put(m, "concat([");
    for (int64_t left = shape.at[axis]; pieces; pieces--, left -= shape.at[axis]) {
        shape.at[axis] = is_even || pieces == 1 ? left / pieces : below(m, left + 1);
        if (may_nest && one_in(m, 8))
            concat(m, shape, 2, false);
        else
            sum_of_inputs(m, shape, one_in(m, 6) ? 2 : 1);
        put(m, ", ");
    }
    wk_text_printf(&m->program, "], %" PRId64 ")", axis);
}

static void output(maker *m, lengths shape, const char *value) {
    put(m, "\n");
    tensor(m, shape, true);
    wk_text_printf(&m->program, " = %s", value);
}

static void reduction(maker *m, const char *function, uint32_t axes) {
    wk_text_printf(&m->program, "%s(t, [", function);
    for (int axis = 0; axis < m->rank; axis++)
        if (axes >> axis & 1)
            wk_text_printf(&m->program, "%d,", axis);
    put(m, "])");
}

static void reductions(maker *m, lengths shape, int64_t count) {
    static const char *const functions[] = {"sum", "mean", "max", "var", "any", "logsumexp", "argmax"};
    const uint32_t axes = 1u << below(m, m->rank) | (one_in(m, 2) ? (uint32_t)wk_random(&m->seed) : 0);
    bool is_empty = false;
    for (int axis = 0; axis < m->rank; axis++)
        is_empty |= !shape.at[axis];
    for (int i = 0; i < count; i++) {
        const int64_t form = below(m, 5);
        output(m, form < 2 ? shape : without(m, shape, axes), form == 1 ? "t - " : "");
        reduction(m, is_empty ? "sum" : form ? PICK(m, functions) : "softmax", axes);
    }
}

void make_sized_problem(wk_arena *arena, uint64_t seed, sized_problem *out) {
    static const int ranks[] = {1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 8, WK_MAX_RANK};
    static const wk_dtype dtypes[] = {WK_F16, WK_F16, WK_F32, WK_F32, WK_U8, WK_F64};
    *out = (sized_problem){0};
    maker m = {arena, seed, out, {arena}};
    m.rank = PICK(&m, ranks);
    m.dtype = PICK(&m, dtypes);
    m.is_plain = one_in(&m, 3);
    const lengths shape = any_shape(&m);
    const bool is_crowded = one_in(&m, 16);

    put(&m, "t = ");
    if (one_in(&m, 4))
        concat(&m, shape, 2 + below(&m, 8), true);
    else
        sum_of_inputs(&m, shape, is_crowded ? 26 : 1 + below(&m, 3));
    const int64_t outputs = is_crowded ? 1 + below(&m, 26) : one_in(&m, 4) ? 2 : 1;
    if (one_in(&m, 3))
        for (int i = 0; i < outputs; i++)
            output(&m, shape, "t");
    else
        reductions(&m, shape, outputs);
    assert_ok(wk_text_finish(&m.program, &out->program));
}

const char *describe_problem(wk_arena *arena, const sized_problem *problem) {
    wk_text text = {arena};
    wk_text_put(&text, problem->program);
    for (const wk_tensor *at = problem->tensors; at < problem->tensors + problem->count; at++) {
        wk_text_printf(&text, "\n%s: %s at %d, length:stride", at->name, wk_dtype_name(at->dtype),
                       (int)((uintptr_t)at->data % 16));
        for (int axis = 0; axis < at->rank; axis++)
            wk_text_printf(&text, " %" PRId64 ":%" PRId64, at->shape[axis], at->strides[axis]);
    }
    const char *description;
    assert_ok(wk_text_finish(&text, &description));
    return description;
}
