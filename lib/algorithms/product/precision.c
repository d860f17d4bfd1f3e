#include "algorithms/product/precision.h"

#include <float.h>
#include <math.h>

enum { F16_BITS = 11, BF16_BITS = 8 };

static wk_precision whole_between(double low, double high) {
    int bits;
    frexp(fmax(fmax(-low, high) - 1, 1), &bits);
    return (wk_precision){bits, bits <= F16_BITS, true, low, high};
}

static wk_precision of_type(wk_dtype type) {
    const int bits = type == WK_BOOL ? 1 : wk_dtype_bits(type);
    if (!wk_dtypes[type].is_float)
        return wk_dtypes[type].is_signed ? whole_between(-ldexp(1, bits - 1), ldexp(1, bits - 1) - 1)
                                         : whole_between(0, ldexp(1, bits) - 1);
    if (bits <= 8)
        return (wk_precision){type == WK_F8E8M0 ? 1 : bits / 2, type != WK_F8E8M0};
    if (bits == 16)
        return (wk_precision){type == WK_F16 ? F16_BITS : BF16_BITS, type == WK_F16};
    return (wk_precision){type == WK_F32 ? FLT_MANT_DIG : DBL_MANT_DIG};
}

wk_precision wk_precision_of_number(double number) {
    if (!isfinite(number))
        return (wk_precision){1, true};
    int exponent, bits = 0;
    for (double rest = frexp(fabs(number), &exponent); rest != 0; bits++)
        rest = fmod(2 * rest, 1);
    /* Denormals are left out, as some matrix cores flush them. */
    if (exponent < FLT_MIN_EXP)
        return (wk_precision){FLT_MANT_DIG};
    return (wk_precision){bits, bits <= F16_BITS && exponent >= -13 && exponent <= 16, number == rint(number),
                          number, number};
}

wk_precision wk_either_precision(wk_precision a, wk_precision b) {
    return (wk_precision){(int)wk_max(a.bits, b.bits), a.fits_f16 && b.fits_f16, a.is_whole && b.is_whole,
                          fmin(a.low, b.low), fmax(a.high, b.high)};
}

static bool holds(wk_dtype type, wk_precision value) {
    const wk_precision room = of_type(type);
    if (room.is_whole)
        return value.is_whole && value.low >= room.low && value.high <= room.high;
    if (type == WK_F16)
        return value.fits_f16;
    /* Of the values that have few bits, only those of f64 can be out of range. */
    return wk_dtype_bits(type) >= 16 && value.bits <= room.bits;
}

/* On whole numbers. The result is not whole if nothing is known of it. */
static wk_precision of_arithmetic(wk_op op, wk_precision a, wk_precision b) {
    switch (op) {
    case WK_OP_ADD: return whole_between(a.low + b.low, a.high + b.high);
    case WK_OP_SUBTRACT: return whole_between(a.low - b.high, a.high - b.low);
    case WK_OP_MULTIPLY: {
        const double most = fmax(-a.low, a.high) * fmax(-b.low, b.high);
        return whole_between(a.low < 0 || b.low < 0 ? -most : 0, most);
    }
    case WK_OP_NEGATIVE: return whole_between(-a.high, -a.low);
    case WK_OP_ABS: return whole_between(0, fmax(-a.low, a.high));
    case WK_OP_SHIFT_RIGHT: return whole_between(fmin(a.low, 0), fmax(a.high, 0));
    case WK_OP_MOD: return b.low >= 0 ? whole_between(0, b.high) : (wk_precision){0};
    case WK_OP_BIT_AND:
        if (a.low < 0 && b.low < 0)
            return (wk_precision){0};
        return whole_between(0, fmin(a.low < 0 ? INFINITY : a.high, b.low < 0 ? INFINITY : b.high));
    case WK_OP_BIT_OR:
    case WK_OP_BIT_XOR:
        return a.low >= 0 && b.low >= 0 ? whole_between(0, a.high + b.high) : (wk_precision){0};
    default: return (wk_precision){0};
    }
}

/* A value that is picked from among these, in which numbers between them may stand as well. */
static wk_precision of_choice(wk_precision a, wk_precision b) {
    const wk_precision either = wk_either_precision(a, b);
    return either.is_whole ? whole_between(either.low, either.high) : either;
}

static wk_precision of_operation(const wk_body *body, const wk_precision *known, const wk_value *value) {
    const int arity = wk_operators[value->op].arity;
    const wk_precision a = known[value->args[0]], b = known[value->args[arity > 1]];
    if (a.is_whole && b.is_whole) {
        const wk_precision result = of_arithmetic(value->op, a, b);
        if (result.is_whole && holds(value->type, result))
            return result;
    }
    switch (value->op) {
    case WK_OP_CAST:
        if (holds(value->type, a) &&
            (body->values[value->args[0]].type != WK_F64 || a.is_whole || a.fits_f16))
            return a;
        break;
    case WK_OP_NEGATIVE:
    case WK_OP_ABS:
        if (!a.is_whole)
            return a;
        break;
    case WK_OP_RELU: return of_choice(a, wk_precision_of_number(0));
    case WK_OP_MAXIMUM:
    case WK_OP_MINIMUM: return of_choice(a, b);
    case WK_OP_WHERE: return of_choice(b, known[value->args[2]]);
    case WK_OP_CLIP: return of_choice(of_choice(a, b), known[value->args[2]]);
    default: break;
    }
    return of_type(value->type);
}

static wk_precision of_constant(const wk_value *value) {
    if (wk_dtypes[value->type].is_float)
        return wk_precision_of_number(value->constant.real);
    const bool is_small = value->constant.integer >= (value->type == WK_U64 ? 0 : INT32_MIN) &&
                          value->constant.integer <= INT32_MAX;
    return is_small ? whole_between((double)value->constant.integer, (double)value->constant.integer)
                    : of_type(value->type);
}

wk_precision *wk_find_precisions(wk_arena *arena, const wk_body *body) {
    wk_precision *const known = wk_arena_alloc(arena, (size_t)body->value_count, sizeof *known);
    for (int i = 0; known && i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        known[i] = value->kind == WK_VALUE_OPERATION  ? of_operation(body, known, value)
                   : value->kind == WK_VALUE_CONSTANT ? of_constant(value)
                                                      : of_type(value->type);
    }
    return known;
}

int wk_before_exact_casts(const wk_body *body, const wk_precision *precisions, int value) {
    for (const wk_value *at; (at = &body->values[value])->kind == WK_VALUE_OPERATION; value = at->args[0])
        if (at->op != WK_OP_CAST || body->values[at->args[0]].type == WK_F64 ||
            !holds(at->type, precisions[at->args[0]]))
            break;
    return value;
}
