/* Values in which equal ones are one. */
#include "fuse/attention/finder.h"

int wk_express_failure(wk_expressions *all) {
    all->failed = true;
    return 0;
}

int wk_intern(wk_expressions *all, wk_expression expression) {
    for (int i = 0; i < all->count; i++)
        if (wk_values_equal(&all->items[i].value, &expression.value) &&
            all->items[i].has_statistic == expression.has_statistic &&
            all->items[i].has_inner_sum == expression.has_inner_sum)
            return i;
    if (all->count == WK_MOST_EXPRESSIONS)
        return wk_express_failure(all);
    all->items[all->count] = expression;
    return all->count++;
}

static bool is_reduction(const wk_value *value) {
    return value->kind == WK_VALUE_OPERATION && wk_operators[value->op].kind == WK_KIND_REDUCTION;
}

static int argument_count(const wk_value *value) {
    return is_reduction(value) ? 2 : value->kind == WK_VALUE_OPERATION ? wk_operators[value->op].arity : 0;
}

int wk_express_like(wk_expressions *all, wk_value value, const int *args) {
    const wk_expansion *const from = all->expansion;
    wk_expression made = {value};
    for (int i = 0; i < WK_MAX_POINTWISE_ARITY; i++) {
        made.value.args[i] = i >= argument_count(&value) ? 0 : args ? args[value.args[i]] : value.args[i];
        if (i >= argument_count(&value))
            continue;
        const wk_expression *const arg = &all->items[made.value.args[i]];
        made.axes |= arg->axes;
        made.has_inner_sum |= arg->has_inner_sum;
        made.has_statistic |= arg->has_statistic;
    }
    if (value.kind == WK_VALUE_INPUT)
        made.axes = wk_operand_axes(&from->axes, &from->body.inputs[value.source]);
    if (is_reduction(&value) || value.kind == WK_VALUE_RESULT) {
        made.axes &= ~from->positions;
        made.has_statistic = true;
    }
    return wk_intern(all, made);
}

int wk_express(wk_expressions *all, wk_op op, wk_dtype type, int a, int b, int c) {
    return wk_express_like(all, (wk_value){WK_VALUE_OPERATION, type, .op = op, .args = {a, b, c}}, NULL);
}

int wk_express_constant(wk_expressions *all, wk_dtype type, wk_constant constant) {
    return wk_intern(all, (wk_expression){{WK_VALUE_CONSTANT, type, .constant = constant}});
}
