/* The language's accuracy, applied operator by operator: each adds its own allowance to what it makes of its
 * arguments' errors. */
#include "estimate.h"

#include <float.h>
#include <math.h>

#include "elements.h"
#include "program/scalar.h"

static double tolerance(wk_dtype type) { return type == WK_F64 ? 1e-12 : 2e-5; }
static double epsilon(wk_dtype type) { return type == WK_F64 ? DBL_EPSILON : FLT_EPSILON; }
static double smallest_normal(wk_dtype type) { return type == WK_F64 ? DBL_MIN : FLT_MIN; }

/* ---- Pointwise ---- */

static wk_constant apply(const wk_node *node, wk_dtype type, const wk_constant *args) {
    return node->op == WK_OP_CAST ? wk_element_round(args[0], type, node->stored)
                                  : wk_scalar_apply(node->op, type, args);
}

static double distance(wk_constant a, wk_constant b, wk_dtype type) {
    if (!wk_dtypes[type].is_float)
        return a.integer == b.integer ? 0 : INFINITY;
    if (a.real == b.real || (isnan(a.real) && isnan(b.real)))
        return 0;
    return isfinite(a.real - b.real) ? fabs(a.real - b.real) : INFINITY;
}

static bool may_be_zero(wk_estimate x) { return x.error > 0 && x.error >= fabs(x.value.real); }

/* Whether the operator may do more between the ends of its arguments' ranges than it does at them. */
static bool is_erratic(const wk_node *node, const wk_estimate *args) {
    const wk_estimate x = args[0], y = args[node->arg_count > 1];
    switch (node->op) {
    case WK_OP_DIVIDE:
    case WK_OP_FLOOR_DIVIDE: return may_be_zero(y);
    case WK_OP_MOD:
    case WK_OP_FMOD: {
        const double quotient = x.value.real / y.value.real;
        const double spread = 2 * (x.error + fabs(quotient) * y.error) / fabs(y.value.real);
        return !(fabs(quotient - nearbyint(quotient)) > spread);
    }
    case WK_OP_POWER: return may_be_zero(x) || (x.value.real < 0 && y.error > 0);
    case WK_OP_ATAN2: return may_be_zero(x);
    case WK_OP_SIN:
    case WK_OP_COS: return x.error > 1e-3;
    case WK_OP_TAN: return x.error > 1e-3 * fabs(cos(x.value.real));
    case WK_OP_EQUAL:
    case WK_OP_NOT_EQUAL: return fabs(x.value.real - y.value.real) <= x.error + y.error;
    case WK_OP_CAST: return (node->stored == WK_BOOL || node->stored == WK_F8E8M0) && may_be_zero(x);
    default: return false;
    }
}

/* The furthest that the result moves with the arguments at the ends of their ranges. */
static double inherited_error(const wk_node *node, wk_dtype type, const wk_estimate *args,
                              wk_constant result) {
    unsigned inexact = 0;
    for (int i = 0; i < node->arg_count; i++) {
        if (isinf(args[i].error))
            return INFINITY;
        inexact |= (unsigned)(args[i].error > 0) << i;
    }
    if (!inexact || is_erratic(node, args))
        return inexact ? INFINITY : 0;
    double error = 0;
    for (unsigned corner = 0; corner <= inexact; corner++) {
        if (corner & ~inexact)
            continue;
        wk_constant moved[WK_MAX_POINTWISE_ARITY];
        for (int i = 0; i < node->arg_count; i++) {
            moved[i] = args[i].value;
            if (inexact >> i & 1)
                moved[i].real += corner >> i & 1 ? args[i].error : -args[i].error;
        }
        error = fmax(error, distance(apply(node, type, moved), result, node->type));
    }
    return error;
}

static bool is_power_of_two(double x) { return isfinite(x) && x > 0 && x == ldexp(1, ilogb(x)); }

/* exp2 and log2 are, at powers of two. */
static bool is_exact(wk_op op, wk_estimate x) {
    return x.error == 0 && ((op == WK_OP_EXP2 && x.value.real == trunc(x.value.real)) ||
                            (op == WK_OP_LOG2 && is_power_of_two(x.value.real)));
}

static double own_error(const wk_node *node, double result) {
    const wk_op op = node->op;
    if (!isfinite(result) || (wk_operators[op].typing != WK_TYPING_FLOAT && op != WK_OP_POWER))
        return 0;
    const bool absolute = op == WK_OP_GELU || op == WK_OP_SIN || op == WK_OP_COS;
    const double floor = absolute ? tolerance(node->type) / 20 : smallest_normal(node->type);
    return fmax(tolerance(node->type) * fabs(result), floor);
}

wk_estimate wk_estimate_pointwise(const wk_node *node, wk_dtype type, const wk_estimate *args) {
    if (node->op == WK_OP_WHERE && args[0].error == 0)
        return args[args[0].value.integer ? 1 : 2];
    wk_constant values[WK_MAX_POINTWISE_ARITY] = {0};
    for (int i = 0; i < node->arg_count; i++)
        values[i] = args[i].value;
    wk_estimate result = {apply(node, type, values)};
    result.error = inherited_error(node, type, args, result.value);
    if (wk_dtypes[node->type].is_float && !is_exact(node->op, args[0]))
        result.error += own_error(node, result.value.real);
    return result;
}

/* ---- Reductions ---- */

static bool seeks_lowest(wk_op op) { return op == WK_OP_MIN || op == WK_OP_ARGMIN || op == WK_OP_ALL; }

/* The first of the highest (or lowest) stays, and NaN beats every number. */
static void keep_best(wk_reducer *r, wk_estimate x) {
    const bool is_float = wk_dtypes[r->type].is_float, lowest = seeks_lowest(r->op);
    const wk_constant pair[] = {x.value, r->best.value};
    const bool wins = !r->count ||
                      wk_scalar_apply(lowest ? WK_OP_LESS : WK_OP_GREATER, r->type, pair).integer ||
                      (is_float && isnan(x.value.real) && !isnan(r->best.value.real));
    const wk_estimate loser = wins ? r->best : x;
    if (is_float)
        r->rival = !r->count ? -INFINITY : fmax(r->rival, (lowest ? -1 : 1) * loser.value.real + loser.error);
    if (wins) {
        r->best = x;
        r->best_at = r->count;
    }
}

static void add_float(wk_reducer *r, wk_estimate element) {
    const double x = element.value.real, top = r->count ? r->best.value.real : -INFINITY;
    const double size = isfinite(x) ? fabs(x) : 0;
    switch (r->op) {
    case WK_OP_PROD:
        r->total = r->count ? r->total * x : x;
        r->magnitude += size > 0 ? fabs(log2(size)) : 0;
        r->total_error += element.error > 0 ? log1p(element.error / fabs(x)) : 0;
        break;
    case WK_OP_VAR: {
        const long double step = x - r->mean;
        r->mean += step / (r->count + 1);
        r->total += step * (x - r->mean);
        r->magnitude = fmax(r->magnitude, size);
        break;
    }
    case WK_OP_LOGSUMEXP: /* the total is of exp(x - the highest so far) */
        r->total = x > top ? r->total * exp(top - x) + 1 : r->total + (x == top ? 1 : exp(x - top));
        keep_best(r, element);
        break;
    default:
        r->total += x;
        r->magnitude += size;
        r->total_error += element.error;
        r->has_fractions |= x != trunc(x);
    }
}

static bool is_selection(wk_op op) {
    return wk_operators[op].typing != WK_TYPING_FLOAT && wk_operators[op].typing != WK_TYPING_ACCUMULATE;
}

void wk_reducer_add(wk_reducer *r, wk_estimate x) {
    if (is_selection(r->op))
        keep_best(r, x);
    else if (wk_dtypes[r->type].is_float)
        add_float(r, x);
    else
        r->best.value = !r->count ? x.value
                                  : wk_scalar_apply(r->op == WK_OP_SUM ? WK_OP_ADD : WK_OP_MULTIPLY, r->type,
                                                    (wk_constant[]){r->best.value, x.value});
    r->worst_error = fmax(r->worst_error, x.error);
    r->count++;
}

static wk_constant identity(wk_op op, wk_dtype type) {
    if (op == WK_OP_SUM || op == WK_OP_PROD)
        return wk_scalar_convert((wk_constant){.integer = op == WK_OP_PROD}, WK_I64, type);
    if (wk_operators[op].typing == WK_TYPING_POSITION)
        return (wk_constant){.integer = -1};
    if (type == WK_BOOL)
        return (wk_constant){.integer = seeks_lowest(op)};
    const double end = op == WK_OP_MEAN || op == WK_OP_VAR ? NAN : seeks_lowest(op) ? INFINITY : -INFINITY;
    return wk_scalar_convert((wk_constant){.real = end}, WK_F64, type);
}

static wk_estimate rounded(const wk_reducer *r, long double value, double error) {
    const wk_constant result = wk_scalar_convert((wk_constant){.real = (double)value}, WK_F64, r->type);
    return (wk_estimate){result, isfinite(result.real) || isinf(error) ? error : 0};
}

static wk_estimate finish_float(const wk_reducer *r) {
    const double count = (double)r->count, allowed = tolerance(r->type), range = 1 / smallest_normal(r->type);
    /* Where some order of the terms overflows, the result depends on the order. */
    const double magnitude = r->op == WK_OP_PROD  ? exp2(r->magnitude)
                             : r->op == WK_OP_VAR ? r->magnitude * r->magnitude * count
                                                  : r->magnitude;
    if (magnitude > range)
        return rounded(r, r->total, INFINITY);
    switch (r->op) {
    case WK_OP_SUM: {
        /* Whole numbers add up exactly in any order, for as long as they fit. */
        const bool exact = !r->has_fractions && r->total_error == 0 && r->magnitude * epsilon(r->type) < 1;
        return rounded(r, r->total, exact ? 0 : r->total_error + allowed * r->magnitude);
    }
    case WK_OP_MEAN: return rounded(r, r->total / count, (r->total_error + allowed * r->magnitude) / count);
    case WK_OP_PROD: {
        const double relative = expm1(r->total_error) + allowed + count * epsilon(r->type);
        return rounded(r, r->total, isinf(relative) ? INFINITY : relative * fabs((double)r->total));
    }
    case WK_OP_VAR: {
        const double variance = (double)r->total / count;
        const double shift = r->worst_error + 2 * epsilon(r->type) * r->magnitude;
        return rounded(r, variance,
                       isnan(variance) ? 0 : allowed * variance + shift * (2 * sqrt(variance) + shift));
    }
    default: {
        const double top = r->best.value.real, result = top + log((double)r->total);
        return rounded(r, result, isfinite(result) ? r->worst_error + allowed * (2 + fabs(result)) : 0);
    }
    }
}

wk_estimate wk_reducer_finish(const wk_reducer *r) {
    if (!r->count)
        return (wk_estimate){identity(r->op, r->type)};
    if (wk_operators[r->op].typing == WK_TYPING_POSITION) {
        const double lead = (seeks_lowest(r->op) ? -1 : 1) * r->best.value.real - r->best.error;
        const bool contested = isinf(r->worst_error) || (r->worst_error > 0 && r->rival >= lead);
        return (wk_estimate){{.integer = r->best_at}, contested ? INFINITY : 0};
    }
    if (is_selection(r->op) || !wk_dtypes[r->type].is_float || isinf(r->worst_error))
        return (wk_estimate){r->best.value, r->worst_error};
    return finish_float(r);
}
