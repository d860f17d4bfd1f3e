/* Works out a variant's formulas for one run, and says which length is wrong if the run does not fit. */
#include <inttypes.h>
#include <stdio.h>

#include "plan/resize/resize.h"
#include "program/tensors.h"

typedef struct {
    char text[160];
} phrase;

static phrase state_length(wk_extent length, const wk_tensor *bounds, const int64_t *values) {
    const wk_formula *given = length.formula;
    while (given && given->op != WK_FORMULA_LENGTH)
        given = given->a.formula;
    const int64_t value = wk_value_in_run(values, length);
    phrase said = {"a length is wrong"};
    if (!given)
        return said;
    const int used = snprintf(said.text, sizeof said.text, "%saxis %d of tensor '%.64s' is ",
                              given == length.formula ? "" : "a length that follows from ",
                              (int)given->b.value, bounds[given->a.value].name);
    snprintf(said.text + used, sizeof said.text - (size_t)used, value ? "%" PRId64 " long" : "empty", value);
    return said;
}

static wk_status refuse(wk_requirement broken, const wk_tensor *bounds, const int64_t *values) {
    static const char *const relations[] = {"", "at least ", "at most ", "a multiple of "};
    if (!broken.cause && broken.length.formula && broken.other.formula)
        return wk_fail(WK_ERROR_ARGUMENT, "%s and %s, but they must be equal",
                       state_length(broken.length, bounds, values).text,
                       state_length(broken.other, bounds, values).text);
    return wk_fail(WK_ERROR_ARGUMENT, "%s, but must be %s%" PRId64 " %s",
                   state_length(broken.length, bounds, values).text, relations[broken.relation],
                   wk_value_in_run(values, broken.other),
                   broken.cause ? broken.cause : "as it meets a length that is constant");
}

static bool is_met(const wk_requirement *required, const int64_t *values) {
    const int64_t length = wk_value_in_run(values, required->length),
                  other = wk_value_in_run(values, required->other);
    switch (required->relation) {
    case WK_EQUAL: return length == other;
    case WK_AT_LEAST: return length >= other;
    case WK_AT_MOST: return length <= other;
    default: return length % other == 0;
    }
}

/* The stride of an empty tensor may be anything, and is held to its range. */
static int64_t given_value(const wk_formula *formula, const wk_tensor *tensor) {
    if (formula->op != WK_FORMULA_STRIDE)
        return formula->op == WK_FORMULA_LENGTH ? tensor->shape[formula->b.value]
                                                : (int64_t)(uintptr_t)tensor->data;
    int64_t strides[WK_MAX_RANK];
    wk_tensor_strides(tensor, strides);
    return wk_clamp(strides[formula->b.value], formula->low, formula->high);
}

wk_status wk_evaluate_formulas(const wk_formulas *table, const wk_tensor *bounds, const wk_tensor *tensors,
                               int64_t *values) {
    for (int i = 0; i < table->needed_count; i++) {
        const wk_formula *const at = table->needed[i];
        values[at->slot] = at->op < WK_FORMULA_PLUS ? given_value(at, &tensors[at->a.value])
                                                    : wk_apply_formula(at->op, wk_value_in_run(values, at->a),
                                                                       wk_value_in_run(values, at->b));
    }
    for (int i = 0; i < table->requirement_count; i++)
        if (!is_met(&table->requirements[i], values))
            return table->has_hopes ? WK_ERROR_ARGUMENT : refuse(table->requirements[i], bounds, values);
    return WK_OK;
}
