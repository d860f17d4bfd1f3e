/* Gives means and variances the cheapest states that keep their digits. */
#include <math.h>

#include "fuse/builder.h"

/* Finite values below 2 to these powers cannot overflow a state that is not wide. */
enum { NARROW_BITS = 40, NARROW_BITS_IN_F64 = 400, ANY_BITS = 1024 };

static int bits_of_type(wk_dtype type) {
    if (!wk_dtypes[type].is_float)
        return wk_dtype_bits(type);
    return type == WK_F64 ? ANY_BITS : type == WK_F32 || type == WK_BF16 || type == WK_F8E8M0 ? 128 : 16;
}

static int bits_of_operation(const wk_value *value, const int *earlier) {
    int most = 0, total = 0;
    for (int arg = 0; arg < wk_operators[value->op].arity; arg++) {
        most = (int)wk_max(most, earlier[value->args[arg]]);
        total += earlier[value->args[arg]];
    }
    switch (value->op) {
    case WK_OP_ADD:
    case WK_OP_SUBTRACT: return most + 1;
    case WK_OP_MULTIPLY: return total;
    case WK_OP_CAST:
    case WK_OP_NEGATIVE:
    case WK_OP_ABS:
    case WK_OP_RELU:
    case WK_OP_MAXIMUM:
    case WK_OP_MINIMUM:
    case WK_OP_CLIP:
    case WK_OP_WHERE: return most;
    default: return ANY_BITS;
    }
}

/* For each value, a power of two that its magnitude does not pass while it is finite. */
static void bound_values(const wk_body *body, int *bits) {
    for (int i = 0; i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        bits[i] = bits_of_type(value->type);
        if (!wk_dtypes[value->type].is_float)
            continue;
        if (value->kind == WK_VALUE_OPERATION)
            bits[i] = (int)wk_min(bits[i], bits_of_operation(value, bits));
        else if (value->kind == WK_VALUE_CONSTANT)
            bits[i] = isfinite(value->constant.real) ? (int)logb(fabs(value->constant.real) + 1) + 1 : 0;
    }
}

static void redirect_mean(wk_body *body, int mean, int var) {
    for (int i = 0; i < body->value_count; i++) {
        wk_value *const value = &body->values[i];
        if (value->kind == WK_VALUE_RESULT && value->source == mean) {
            value->source = var;
            value->member = WK_MEMBER_MEAN;
        }
    }
}

/* A variance's state has the mean too, and more exactly than a sum does. */
static void share_mean(wk_stage *stage, int mean) {
    for (int var = 0; var < stage->reduction_count; var++) {
        if (stage->reductions[var].op == WK_OP_VAR &&
            wk_are_alike(&stage->elements, stage->reductions[mean].value, stage->reductions[var].value)) {
            stage->reductions[mean].reducer = WK_REDUCER_SHARED;
            redirect_mean(&stage->elements, mean, var);
            redirect_mean(&stage->rows, mean, var);
            return;
        }
    }
}

wk_status wk_choose_statistics(wk_arena *arena, wk_stage *stage) {
    int *bits;
    WK_NEW(arena, bits, (size_t)stage->elements.value_count);
    bound_values(&stage->elements, bits);
    for (int i = 0; i < stage->reduction_count; i++) {
        wk_reduction *const at = &stage->reductions[i];
        const bool is_narrow = bits[at->value] <= (at->type == WK_F64 ? NARROW_BITS_IN_F64 : NARROW_BITS);
        if (is_narrow && at->op == WK_OP_MEAN)
            at->reducer = WK_REDUCER_MONOID;
        if (is_narrow && at->op == WK_OP_VAR)
            at->reducer = WK_REDUCER_MOMENTS;
        if (at->op == WK_OP_MEAN)
            share_mean(stage, i);
    }
    return WK_OK;
}
