/* The rows of the operator table. A new function is a row here, a case in scalar.c and a device function. */
#include "program/operators.h"

#include <string.h>

/* clang-format off */
#define SYMBOL(symbol, arity, typing, function, cost) \
    symbol, WK_KIND_POINTWISE, arity, WK_TYPING_##typing, #function, cost
#define FUNCTION(function, arity, typing, cost, ...) \
    #function, WK_KIND_POINTWISE, arity, WK_TYPING_##typing, #function, cost, {__VA_ARGS__}, arity
#define UNARY(function, typing, cost) FUNCTION(function, 1, typing, cost, "x")
#define REDUCTION(function, typing, cost) \
    #function, WK_KIND_REDUCTION, 1, WK_TYPING_##typing, #function, cost, {"x", "axis", "length"}, 1
#define STRUCTURAL(function, arity, typing, cost, required, ...) \
    #function, WK_KIND_STRUCTURAL, arity, WK_TYPING_##typing, NULL, cost, {__VA_ARGS__}, required
#define LINE(function, arity, typing, cost, required, ...) \
    #function, WK_KIND_LINE, arity, WK_TYPING_##typing, #function, cost, {__VA_ARGS__}, required
#define IN(name) .header = WK_IN_##name
#define LIBRARY .calls_library = true
/* clang-format on */

const wk_operator wk_operators[WK_OP_COUNT] = {
    [WK_OP_LOAD] = {"load", WK_KIND_SOURCE, 0, WK_TYPING_OWN, NULL, 1},
    [WK_OP_HOST] = {"host", WK_KIND_SOURCE, 0, WK_TYPING_OWN, NULL, 0, {"t"}, 1},
    [WK_OP_CONSTANT] = {"constant", WK_KIND_SOURCE, 0, WK_TYPING_OWN, NULL, 0},
    [WK_OP_INDEX] = {"index", WK_KIND_SOURCE, 0, WK_TYPING_OWN, NULL, 2, {"x", "axis"}, 1},

    [WK_OP_ADD] = {SYMBOL("+", 2, ARITHMETIC, add, 1)},
    [WK_OP_SUBTRACT] = {SYMBOL("-", 2, ARITHMETIC, subtract, 1)},
    [WK_OP_MULTIPLY] = {SYMBOL("*", 2, ARITHMETIC, multiply, 1)},
    [WK_OP_DIVIDE] = {SYMBOL("/", 2, FLOAT, divide, 4), IN(DIVISION)},
    [WK_OP_FLOOR_DIVIDE] = {SYMBOL("//", 2, ARITHMETIC, floor_divide, 40), IN(DIVISION), LIBRARY},
    [WK_OP_MOD] = {SYMBOL("%", 2, ARITHMETIC, mod, 40), IN(DIVISION), LIBRARY},
    [WK_OP_POWER] = {SYMBOL("**", 2, ARITHMETIC, power, 50), IN(EXPONENTIAL), LIBRARY},
    [WK_OP_NEGATIVE] = {SYMBOL("-", 1, ARITHMETIC, negative, 1)},
    [WK_OP_LESS] = {SYMBOL("<", 2, PREDICATE, less, 1)},
    [WK_OP_LESS_EQUAL] = {SYMBOL("<=", 2, PREDICATE, less_equal, 1)},
    [WK_OP_GREATER] = {SYMBOL(">", 2, PREDICATE, greater, 1)},
    [WK_OP_GREATER_EQUAL] = {SYMBOL(">=", 2, PREDICATE, greater_equal, 1)},
    [WK_OP_EQUAL] = {SYMBOL("==", 2, PREDICATE, equal, 1)},
    [WK_OP_NOT_EQUAL] = {SYMBOL("!=", 2, PREDICATE, not_equal, 1)},
    [WK_OP_BIT_AND] = {SYMBOL("&", 2, BITS, bit_and, 1)},
    [WK_OP_BIT_OR] = {SYMBOL("|", 2, BITS, bit_or, 1)},
    [WK_OP_BIT_XOR] = {SYMBOL("^", 2, BITS, bit_xor, 1)},
    [WK_OP_INVERT] = {SYMBOL("~", 1, BITS, invert, 1)},
    [WK_OP_SHIFT_LEFT] = {SYMBOL("<<", 2, SHIFT, shift_left, 2)},
    [WK_OP_SHIFT_RIGHT] = {SYMBOL(">>", 2, SHIFT, shift_right, 2)},

    [WK_OP_ABS] = {UNARY(abs, SAME, 1)},
    [WK_OP_SIGN] = {UNARY(sign, ARITHMETIC, 3)},
    [WK_OP_FLOOR] = {UNARY(floor, SAME, 1)},
    [WK_OP_CEIL] = {UNARY(ceil, SAME, 1)},
    [WK_OP_ROUND] = {UNARY(round, SAME, 1)},
    [WK_OP_TRUNC] = {UNARY(trunc, SAME, 1)},
    [WK_OP_RELU] = {UNARY(relu, ARITHMETIC, 1), IN(ACTIVATION)},
    [WK_OP_MAXIMUM] = {FUNCTION(maximum, 2, SAME, 2, "a", "b")},
    [WK_OP_MINIMUM] = {FUNCTION(minimum, 2, SAME, 2, "a", "b")},
    [WK_OP_FMOD] = {FUNCTION(fmod, 2, ARITHMETIC, 35, "a", "b"), IN(DIVISION), LIBRARY},
    [WK_OP_PRELU] = {FUNCTION(prelu, 2, ARITHMETIC, 2, "x", "slope"), IN(ACTIVATION)},
    [WK_OP_CLIP] = {FUNCTION(clip, 3, SAME, 3, "x", "lo", "hi")},
    [WK_OP_WHERE] = {FUNCTION(where, 3, SELECT, 1, "c", "a", "b")},

    [WK_OP_SQRT] = {UNARY(sqrt, FLOAT, 3), IN(EXPONENTIAL)},
    [WK_OP_RSQRT] = {UNARY(rsqrt, FLOAT, 2), IN(EXPONENTIAL)},
    [WK_OP_EXP] = {UNARY(exp, FLOAT, 3), IN(EXPONENTIAL)},
    [WK_OP_EXP2] =
        {"exp2", WK_KIND_POINTWISE, 1, WK_TYPING_FLOAT, "exp2_with_denormals", 5, {"x"}, 1, IN(EXPONENTIAL)},
    [WK_OP_EXPM1] = {UNARY(expm1, FLOAT, 12), IN(EXPONENTIAL)},
    [WK_OP_LOG] = {UNARY(log, FLOAT, 3), IN(EXPONENTIAL)},
    [WK_OP_LOG2] = {UNARY(log2, FLOAT, 16), IN(EXPONENTIAL)},
    [WK_OP_LOG1P] = {UNARY(log1p, FLOAT, 12), IN(EXPONENTIAL)},
    [WK_OP_SIN] = {UNARY(sin, FLOAT, 20), IN(TRIGONOMETRIC)},
    [WK_OP_COS] = {UNARY(cos, FLOAT, 20), IN(TRIGONOMETRIC)},
    [WK_OP_TAN] = {UNARY(tan, FLOAT, 30), IN(TRIGONOMETRIC)},
    [WK_OP_ASIN] = {UNARY(asin, FLOAT, 20), IN(TRIGONOMETRIC), LIBRARY},
    [WK_OP_ACOS] = {UNARY(acos, FLOAT, 20), IN(TRIGONOMETRIC), LIBRARY},
    [WK_OP_ATAN] = {UNARY(atan, FLOAT, 20), IN(TRIGONOMETRIC), LIBRARY},
    [WK_OP_ATAN2] = {FUNCTION(atan2, 2, FLOAT, 30, "y", "x"), IN(TRIGONOMETRIC), LIBRARY},
    [WK_OP_SINH] = {UNARY(sinh, FLOAT, 15), IN(EXPONENTIAL), LIBRARY},
    [WK_OP_COSH] = {UNARY(cosh, FLOAT, 8), IN(EXPONENTIAL), LIBRARY},
    [WK_OP_TANH] = {UNARY(tanh, FLOAT, 12), IN(ACTIVATION)},
    [WK_OP_ASINH] = {UNARY(asinh, FLOAT, 25), IN(EXPONENTIAL), LIBRARY},
    [WK_OP_ACOSH] = {UNARY(acosh, FLOAT, 25), IN(EXPONENTIAL), LIBRARY},
    [WK_OP_ATANH] = {UNARY(atanh, FLOAT, 20), IN(EXPONENTIAL), LIBRARY},
    [WK_OP_ERF] = {UNARY(erf, FLOAT, 18), IN(ACTIVATION)},
    [WK_OP_SIGMOID] = {UNARY(sigmoid, FLOAT, 5), IN(ACTIVATION)},
    [WK_OP_SILU] = {UNARY(silu, FLOAT, 6), IN(ACTIVATION)},
    [WK_OP_GELU] = {UNARY(gelu, FLOAT, 16), IN(ACTIVATION)},
    [WK_OP_GELU_TANH] = {UNARY(gelu_tanh, FLOAT, 9), IN(ACTIVATION)},
    [WK_OP_SOFTPLUS] = {UNARY(softplus, FLOAT, 16), IN(ACTIVATION)},
    [WK_OP_MISH] = {UNARY(mish, FLOAT, 12), IN(ACTIVATION)},

    [WK_OP_ISNAN] = {UNARY(isnan, PREDICATE, 1)},
    [WK_OP_ISINF] = {UNARY(isinf, PREDICATE, 1)},
    [WK_OP_RANDOM] = {FUNCTION(random, 2, OWN, 15, "seed", "counter"), IN(RANDOM)},
    [WK_OP_CAST] = {"cast", WK_KIND_POINTWISE, 1, WK_TYPING_OWN, "convert", 2, {"x", "dtype"}, 2},

    [WK_OP_SUM] = {REDUCTION(sum, ACCUMULATE, 1)},
    [WK_OP_PROD] = {REDUCTION(prod, ACCUMULATE, 1)},
    [WK_OP_MEAN] = {REDUCTION(mean, FLOAT, 1)},
    [WK_OP_VAR] = {REDUCTION(var, FLOAT, 4)},
    [WK_OP_MAX] = {REDUCTION(max, SAME, 1)},
    [WK_OP_MIN] = {REDUCTION(min, SAME, 1)},
    [WK_OP_ARGMAX] = {REDUCTION(argmax, POSITION, 4)},
    [WK_OP_ARGMIN] = {REDUCTION(argmin, POSITION, 4)},
    [WK_OP_ANY] = {REDUCTION(any, LOGICAL, 1)},
    [WK_OP_ALL] = {REDUCTION(all, LOGICAL, 1)},
    [WK_OP_LOGSUMEXP] = {REDUCTION(logsumexp, FLOAT, 6)},

    [WK_OP_TOPK] = {LINE(topk, 1, SAME, 10, 2, "x", "k", "axis")},
    [WK_OP_ARGTOPK] = {LINE(argtopk, 1, POSITION, 10, 2, "x", "k", "axis")},
    [WK_OP_SORT] = {LINE(sort, 1, SAME, 250, 1, "x", "axis")},
    [WK_OP_ARGSORT] = {LINE(argsort, 1, POSITION, 250, 1, "x", "axis")},
    [WK_OP_KTH_LARGEST] = {LINE(kth_largest, WK_VARIADIC, SAME, 30, 2, "x", "k", "axis", "weight")},
    [WK_OP_CUMSUM] = {LINE(cumsum, 1, ACCUMULATE, 5, 1, "x", "axis")},
    [WK_OP_RECURRENCE] = {LINE(recurrence, 2, FLOAT, 20, 2, "a", "b", "axis")},
    [WK_OP_SCATTER_SUM] = {LINE(scatter_sum, 2, ACCUMULATE, 40, 4, "v", "i", "axis", "count")},

    [WK_OP_CONCAT] = {STRUCTURAL(concat, WK_VARIADIC, SAME, 2, 1, "parts", "axis")},
    [WK_OP_TAKE] = {STRUCTURAL(take, 2, OWN, 4, 2, "x", "i", "axis")},
    [WK_OP_PUT] = {STRUCTURAL(put, 2, OWN, 4, 2, "v", "i", "axis")},
    [WK_OP_CONV1X1] = {STRUCTURAL(conv1x1, 2, FLOAT, 1, 2, "x", "w")},
    [WK_OP_PART] = {"part", WK_KIND_STRUCTURAL, 2, WK_TYPING_OWN, "part", 2, IN(BITS)},
    [WK_OP_WITH_PART] = {"with_part", WK_KIND_STRUCTURAL, 3, WK_TYPING_OWN, "with_part", 2, IN(BITS)},
    [WK_OP_VIEW] = {"[]", WK_KIND_STRUCTURAL, 1, WK_TYPING_OWN},
    [WK_OP_RESHAPE] = {STRUCTURAL(reshape, 1, OWN, 0, 2, "x", "shape")},
    [WK_OP_BITCAST] = {STRUCTURAL(bitcast, 1, OWN, 0, 2, "x", "dtype")},

    [WK_OP_SOFTMAX] = {REDUCTION(softmax, FLOAT, 0)},
    [WK_OP_LOG_SOFTMAX] = {REDUCTION(log_softmax, FLOAT, 0)},
    [WK_OP_PAD] = {STRUCTURAL(pad, 1, SAME, 0, 4, "x", "axis", "before", "after", "value")},
    [WK_OP_SIZE] = {STRUCTURAL(size, 0, OWN, 0, 1, "x", "axis")},
    [WK_OP_ARANGE] = {STRUCTURAL(arange, 0, OWN, 0, 1, "n")},
    [WK_OP_TRANSPOSE] = {STRUCTURAL(transpose, 1, OWN, 0, 1, "x", "axes")},
    [WK_OP_BROADCAST_TO] = {STRUCTURAL(broadcast_to, 1, OWN, 0, 2, "x", "shape")},
    [WK_OP_WINDOW] = {STRUCTURAL(window, 1, OWN, 0, 3, "x", "axis", "width", "step", "dilation")},
    [WK_OP_MATMUL] = {STRUCTURAL(matmul, 2, ACCUMULATE, 0, 2, "a", "b", "length")},
};

int wk_find_function(const char *name, int length) {
    for (int op = 0; op < WK_OP_COUNT; op++) {
        const wk_operator *const row = &wk_operators[op];
        if (row->parameters[0] && *row->name == *name && strncmp(row->name, name, (size_t)length) == 0 &&
            !row->name[length])
            return op;
    }
    return -1;
}
