/* f32 has more than twice the digits of f16, so a sum or product of two f16 that is rounded to f32 and then
 * to f16 is the same as one rounded straight to f16. Rounding keeps order and sign, so it can also go before
 * a maximum, a minimum or a negation. No more arithmetic may follow it, short of a cast to f16. */
#include "codegen/pairs.h"

#include <math.h>

#include "base/numbers.h"

/* How a value in f16 stands to the value that the language defines. */
typedef enum { EQUAL, ROUNDED, DIFFERENT } likeness;

/* A longer body is all but never exact. */
enum { MOST_VALUES = 64 };

static bool fits_f16(double real) {
    enum { DIGITS = 11, LEAST_PLACE = -24, LARGEST = 65504 };
    int exponent;
    frexp(real, &exponent);
    const double places = ldexp(real, -(int)wk_max(exponent - DIGITS, LEAST_PLACE));
    return !isfinite(real) || (fabs(real) <= LARGEST && places == trunc(places));
}

static likeness of_operation(const wk_value *value, const likeness *earlier) {
    likeness worst = EQUAL;
    for (int arg = 0; arg < wk_operators[value->op].arity; arg++)
        worst = earlier[value->args[arg]] > worst ? earlier[value->args[arg]] : worst;
    switch (value->op) {
    case WK_OP_CAST: return value->type == WK_F16 && worst == ROUNDED ? EQUAL : worst;
    case WK_OP_ADD:
    case WK_OP_SUBTRACT:
    case WK_OP_MULTIPLY:
    case WK_OP_PRELU: return worst == EQUAL ? ROUNDED : DIFFERENT;
    case WK_OP_NEGATIVE:
    case WK_OP_ABS:
    case WK_OP_RELU:
    case WK_OP_MAXIMUM:
    case WK_OP_MINIMUM:
    case WK_OP_CLIP: return worst;
    default: return DIFFERENT;
    }
}

static likeness of_value(const wk_value *value, const likeness *earlier) {
    if (value->type != WK_F16 && value->type != WK_F32)
        return DIFFERENT;
    switch (value->kind) {
    case WK_VALUE_INPUT: return value->type == WK_F16 ? EQUAL : DIFFERENT;
    case WK_VALUE_CONSTANT: return fits_f16((float)value->constant.real) ? EQUAL : DIFFERENT;
    case WK_VALUE_OPERATION: return of_operation(value, earlier);
    default: return DIFFERENT;
    }
}

bool wk_is_exact_in_pairs(const wk_body *body) {
    if (body->value_count > MOST_VALUES)
        return false;
    for (int i = 0; i < wk_operand_count(body); i++)
        if (wk_operand_at(body, i)->dtype != WK_F16)
            return false;
    likeness values[MOST_VALUES];
    bool computes = false;
    for (int i = 0; i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        values[i] = of_value(value, values);
        if (values[i] == DIFFERENT)
            return false;
        computes |= value->kind == WK_VALUE_OPERATION && value->op != WK_OP_CAST;
    }
    return computes;
}
