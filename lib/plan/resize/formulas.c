#include "plan/resize/formulas.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/dtype.h"
#include "codegen/writer.h"
#include "program/tensors.h"

static int64_t apply(wk_formula_op op, int64_t a, int64_t b) {
    switch (op) {
    case WK_FORMULA_DIVISOR: return wk_divisor_word(a);
    case WK_FORMULA_ADD: return wk_saturating_add(a, b);
    case WK_FORMULA_MULTIPLY: return wk_saturating_mul(a, b);
    case WK_FORMULA_CEIL_DIVIDE: return wk_ceil_div(a, b);
    case WK_FORMULA_MIN: return wk_min(a, b);
    case WK_FORMULA_MAX: return wk_max(a, b);
    case WK_FORMULA_OR: return a | b;
    case WK_FORMULA_DIVISIBLE: return (a & (b - 1)) == 0;
    default: return a;
    }
}

int wk_add_formula(wk_formulas *table, wk_formula formula) {
    wk_formula *const items =
        table->failed ? NULL
                      : wk_arena_grow(table->arena, table->items, (size_t)table->count, sizeof formula);
    table->failed = !items;
    if (!items)
        return 0;
    table->items = items;
    items[table->count] = formula;
    return table->count++;
}

int wk_combine(wk_formulas *table, wk_formula_op op, int a, int b) {
    const int64_t model = apply(op, wk_model_value(table, a), wk_model_value(table, b));
    return wk_add_formula(table, (wk_formula){op, a, b, model});
}

typedef struct {
    char text[128];
} phrase;

static phrase name_length(const wk_formula *length, const wk_tensor *bounds) {
    phrase name = {"the sum of a concat's pieces"};
    if (length->op == WK_FORMULA_LENGTH)
        snprintf(name.text, sizeof name.text, "axis %d of tensor '%.64s'", length->b, bounds[length->a].name);
    return length->op == WK_FORMULA_CONSTANT ? (phrase){"a pad's width"} : name;
}

static wk_status refuse(const wk_formulas *table, const wk_formula *broken, const wk_tensor *bounds,
                        const int64_t *values) {
    const phrase first = name_length(&table->items[broken->a], bounds);
    if (broken->op == WK_FORMULA_REQUIRE_ELEMENTS)
        return wk_fail(WK_ERROR_ARGUMENT, "%s is empty, and take, argmax or argmin needs an element of it",
                       first.text);
    return wk_fail(WK_ERROR_ARGUMENT, "%s is %" PRId64 " long and %s is %" PRId64 ", but they must be equal",
                   first.text, values[broken->a], name_length(&table->items[broken->b], bounds).text,
                   values[broken->b]);
}

wk_status wk_evaluate_formulas(const wk_formulas *table, const wk_tensor *bounds, const wk_tensor *tensors,
                               int64_t *values) {
    int64_t strides[WK_MAX_RANK];
    for (int i = 0; i < table->count; i++) {
        const wk_formula *const at = &table->items[i];
        switch (at->op) {
        case WK_FORMULA_CONSTANT: values[i] = at->model; break;
        case WK_FORMULA_LENGTH: values[i] = tensors[at->a].shape[at->b]; break;
        case WK_FORMULA_STRIDE:
            wk_tensor_strides(&tensors[at->a], strides);
            values[i] = strides[at->b];
            break;
        case WK_FORMULA_POSITION:
            values[i] = (int64_t)((uintptr_t)tensors[at->a].data >>
                                  __builtin_ctz((unsigned)wk_dtypes[tensors[at->a].dtype].size));
            break;
        case WK_FORMULA_REQUIRE_EQUAL:
            if (values[at->a] != values[at->b])
                return refuse(table, at, bounds, values);
            break;
        case WK_FORMULA_REQUIRE_ELEMENTS:
            if (!values[at->a] && values[at->b])
                return refuse(table, at, bounds, values);
            break;
        default: values[i] = apply(at->op, values[at->a], values[at->b]);
        }
    }
    return WK_OK;
}
