/* Integer formulas of a run's tensors. A formula is its place in a table, and refers only to earlier ones. */
#pragma once

#include "base/arena.h"
#include "base/numbers.h"

typedef enum {
    WK_FORMULA_CONSTANT,
    WK_FORMULA_LENGTH,   /* of tensor a, on its axis b */
    WK_FORMULA_STRIDE,   /* likewise */
    WK_FORMULA_POSITION, /* the address of tensor a, in elements */
    WK_FORMULA_SAME,     /* as a, but for the model */
    WK_FORMULA_DIVISOR,  /* a as a wk::divisor's word */
    WK_FORMULA_ADD,
    WK_FORMULA_MULTIPLY,
    WK_FORMULA_CEIL_DIVIDE,
    WK_FORMULA_MIN,
    WK_FORMULA_MAX,
    WK_FORMULA_OR,
    WK_FORMULA_DIVISIBLE, /* 1 if a is a multiple of b, which is a power of two; else 0 */

    /* These refuse a run. */
    WK_FORMULA_REQUIRE_EQUAL,
    WK_FORMULA_REQUIRE_ELEMENTS, /* a is not 0, unless b is */
} wk_formula_op;

typedef struct {
    wk_formula_op op;
    int a, b;
    int64_t model; /* its value in the stage that the kernel is written for */
} wk_formula;

/* Like a wk_text, it remembers running out of memory. */
typedef struct {
    wk_arena *arena;
    int count;
    wk_formula *items;
    bool failed;
} wk_formulas;

int wk_add_formula(wk_formulas *table, wk_formula formula);
int wk_combine(wk_formulas *table, wk_formula_op op, int a, int b);

static inline int wk_constant_formula(wk_formulas *table, int64_t value) {
    return wk_add_formula(table, (wk_formula){WK_FORMULA_CONSTANT, .model = value});
}

static inline int wk_combine_with(wk_formulas *table, wk_formula_op op, int a, int64_t constant) {
    return wk_combine(table, op, a, wk_constant_formula(table, constant));
}

static inline int64_t wk_model_value(const wk_formulas *table, int formula) {
    return table->failed ? 1 : table->items[formula].model;
}

/* `bounds` have the tensors' names. */
wk_status wk_evaluate_formulas(const wk_formulas *table, const wk_tensor *bounds, const wk_tensor *tensors,
                               int64_t *values);
