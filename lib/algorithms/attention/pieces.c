/* In which type, and as how many pieces of it, each factor enters the matrix cores exactly. */
#include "algorithms/attention/shape.h"

enum { F32_BITS = 24, F16_BITS = 11, BF16_BITS = 8, MOST_NESTING = 6 };

static int bits_of_type(wk_dtype type) {
    if (!wk_dtypes[type].is_float)
        return type == WK_BOOL ? 1 : wk_dtype_bits(type);
    return type == WK_F16 ? F16_BITS : type == WK_BF16 ? BF16_BITS : wk_dtypes[type].size == 1 ? 4 : F32_BITS;
}

static int bits_of_constant(const wk_value *value) {
    const uint64_t magnitude =
        value->constant.integer < 0 ? -(uint64_t)value->constant.integer : (uint64_t)value->constant.integer;
    return wk_dtypes[value->type].is_float ? F32_BITS : 64 - __builtin_clzll(magnitude | 1);
}

/* The most that a float's significand has; an integer's magnitude is at most 2 to this power. */
static int bits_of(const wk_body *body, int index, int nesting) {
    const wk_value *const value = &body->values[index];
    const bool is_float = wk_dtypes[value->type].is_float;
    const int own = bits_of_type(value->type);
    if (value->kind == WK_VALUE_CONSTANT)
        return bits_of_constant(value);
    if (value->kind != WK_VALUE_OPERATION || nesting > MOST_NESTING)
        return own;
    int args[WK_MAX_POINTWISE_ARITY] = {0};
    for (int i = 0; i < wk_operators[value->op].arity; i++)
        args[i] = bits_of(body, value->args[i], nesting + 1);
    const wk_value *const first = &body->values[value->args[0]], *const second =
                                                                     &body->values[value->args[1]];
    switch (value->op) {
    /* Any other cast may round up or wrap. */
    case WK_OP_CAST:
        return wk_dtypes[first->type].compute == value->type || (value->type == WK_F32)
                   ? (int)wk_min(own, args[0])
                   : own;
    case WK_OP_MULTIPLY: return (int)wk_min(own, args[0] + args[1]);
    case WK_OP_ADD:
    case WK_OP_SUBTRACT: return is_float ? own : (int)wk_min(own, wk_max(args[0], args[1]) + 1);
    case WK_OP_WHERE: return (int)wk_max(args[1], args[2]);
    case WK_OP_SHIFT_RIGHT: return args[0];
    case WK_OP_BIT_AND:
        return second->kind == WK_VALUE_CONSTANT && second->constant.integer >= 0 ? args[1] : own;
    default: return own;
    }
}

static int bf16_pieces(const wk_body *body) {
    return (int)wk_ceil_div(wk_min(bits_of(body, body->outputs->value, 0), F32_BITS), BF16_BITS);
}

static bool fits_f16(const wk_body *body) {
    const wk_dtype type = body->outputs->dtype;
    return type == WK_F16 || (wk_dtypes[type].is_float && wk_dtypes[type].size == 1 && type != WK_F8E8M0);
}

wk_pieced wk_scoring_of(const wk_stage *stage) {
    const wk_body *const query = &stage->terms[WK_QUERY_BODY], *const key = &stage->terms[WK_KEY_BODY];
    return fits_f16(query) && fits_f16(key) ? (wk_pieced){WK_F16, 1, 1}
                                            : (wk_pieced){WK_BF16, bf16_pieces(query), bf16_pieces(key)};
}

/* Weights are a high and a low half. With a factor, they have more range than f16. */
wk_pieced wk_weighing_of(const wk_stage *stage) {
    const wk_body *const value = &stage->terms[WK_VALUE_BODY];
    return fits_f16(value) && stage->terms[WK_SCORE_BODY].output_count == 1
               ? (wk_pieced){WK_F16, 2, 1}
               : (wk_pieced){WK_BF16, 2, bf16_pieces(value)};
}
