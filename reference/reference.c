/* Picks the elements to check, and turns each estimate into the range that its output may hold. */
#include "reference.h"

#include <math.h>

#include "base/numbers.h"
#include "elements.h"
#include "interpreter.h"
#include "program/diagnostics.h"
#include "program/scalar.h"

/* Sampling an output stops after about a second's work. */
enum { SAMPLING_STEPS = 1 << 24, END_SAMPLES = 16 };

struct wk_expected_element {
    int tensor;
    int64_t index;
    wk_constant low, high; /* of the output's compute type */
};

static wk_status expect(wk_arena *arena, wk_interpreter *interpreter, int tensor, int64_t index,
                        wk_expectation *out) {
    const wk_graph_tensor *const output = &out->graph->tensors[tensor];
    const wk_node *node = &out->graph->nodes[output->value];
    while (wk_op_moves_one(node->op))
        node = &out->graph->nodes[node->args[0]];
    const wk_position position = wk_position_at(out->graph, output->shape, index);
    wk_dtype type;
    const wk_estimate estimate = wk_interpret(interpreter, tensor, &position, &type);
    wk_constant low = estimate.value, high = estimate.value;
    if (isinf(estimate.error) ||
        (output->dtype == WK_BOOL && estimate.error > 0 && estimate.error >= fabs(low.real))) {
        out->undecided++;
        return WK_OK;
    }
    if (wk_dtypes[type].is_float) {
        const wk_op_kind kind = wk_operators[node->op].kind;
        const bool is_computed = (kind == WK_KIND_POINTWISE && node->op != WK_OP_CAST) || estimate.error > 0;
        const double slack =
            estimate.error + (is_computed ? wk_element_last_place(low.real, output->dtype) : 0);
        low.real -= slack;
        high.real += slack;
    }
    WK_APPEND(arena, out->elements, out->count,
              (struct wk_expected_element){tensor, index, wk_element_round(low, type, output->dtype),
                                           wk_element_round(high, type, output->dtype)});
    return WK_OK;
}

wk_status wk_reference_expect(wk_arena *arena, const wk_graph *graph, void *const *data, int64_t samples,
                              wk_expectation *out) {
    wk_interpreter interpreter;
    WK_TRY(wk_interpreter_start(arena, graph, data, &interpreter));
    *out = (wk_expectation){graph};
    uint64_t seed = 0;
    for (int t = 0; t < graph->tensor_count; t++) {
        const int64_t count =
            graph->tensors[t].value < 0 ? 0 : wk_position_count(graph, graph->tensors[t].shape);
        const bool whole = samples == WK_EVERY_ELEMENT || count <= wk_max(samples, END_SAMPLES);
        interpreter.steps = 0;
        for (int64_t i = 0; i < (whole ? count : samples); i++) {
            if (samples != WK_EVERY_ELEMENT && i >= END_SAMPLES && interpreter.steps > SAMPLING_STEPS)
                break;
            const int64_t from_an_end = i % 2 ? count - 1 - i / 2 : i / 2;
            const int64_t index =
                whole || i < END_SAMPLES ? from_an_end : (int64_t)(wk_random(&seed) % (uint64_t)count);
            WK_TRY(expect(arena, &interpreter, t, index, out));
        }
    }
    return WK_OK;
}

static bool is_within(wk_constant got, const struct wk_expected_element *expected, wk_dtype type) {
    if (wk_dtypes[type].is_float && isnan(expected->low.real))
        return isnan(got.real);
    return wk_scalar_apply(WK_OP_LESS_EQUAL, type, (wk_constant[]){expected->low, got}).integer &&
           wk_scalar_apply(WK_OP_LESS_EQUAL, type, (wk_constant[]){got, expected->high}).integer;
}

static long double printable(wk_constant value, wk_dtype type) {
    return wk_dtypes[type].is_float ? value.real
           : type == WK_U64         ? (long double)(uint64_t)value.integer
                                    : (long double)value.integer;
}

bool wk_reference_agrees(const wk_expectation *expectation, void *const *data) {
    const wk_graph *const graph = expectation->graph;
    size_t wrong = 0;
    for (size_t i = 0; i < expectation->count; i++) {
        const struct wk_expected_element *const expected = &expectation->elements[i];
        const wk_graph_tensor *const output = &graph->tensors[expected->tensor];
        const wk_dtype type = wk_dtypes[output->dtype].compute;
        const wk_position position = wk_position_at(graph, output->shape, expected->index);
        const wk_constant got = wk_element_load((char *)data[expected->tensor] +
                                                    wk_element_offset(graph, expected->tensor, &position),
                                                output->dtype);
        if (!is_within(got, expected, type) && !wrong++)
            wk_set_error("'%s' at %s is %.20Lg, not from %.20Lg to %.20Lg", output->name,
                         wk_format_shape(position.at, graph->rank).text, printable(got, type),
                         printable(expected->low, type), printable(expected->high, type));
    }
    if (wrong)
        wk_set_error("%s (%zu of %zu checked are wrong)", wk_last_error(), wrong, expectation->count);
    return !wrong;
}
