/* The one table of operators, which feeds the parser, the checker and the emitter. */
#pragma once

#include "base/dtype.h"

typedef enum {
    /* Sources. */
    WK_OP_LOAD,
    WK_OP_HOST,
    WK_OP_CONSTANT,
    WK_OP_INDEX,
    /* Pointwise, written as symbols. */
    WK_OP_ADD,
    WK_OP_SUBTRACT,
    WK_OP_MULTIPLY,
    WK_OP_DIVIDE,
    WK_OP_FLOOR_DIVIDE,
    WK_OP_MOD,
    WK_OP_POWER,
    WK_OP_NEGATIVE,
    WK_OP_LESS,
    WK_OP_LESS_EQUAL,
    WK_OP_GREATER,
    WK_OP_GREATER_EQUAL,
    WK_OP_EQUAL,
    WK_OP_NOT_EQUAL,
    WK_OP_BIT_AND,
    WK_OP_BIT_OR,
    WK_OP_BIT_XOR,
    WK_OP_INVERT,
    WK_OP_SHIFT_LEFT,
    WK_OP_SHIFT_RIGHT,
    /* Pointwise, written as calls. */
    WK_OP_ABS,
    WK_OP_SIGN,
    WK_OP_FLOOR,
    WK_OP_CEIL,
    WK_OP_ROUND,
    WK_OP_TRUNC,
    WK_OP_RELU,
    WK_OP_MAXIMUM,
    WK_OP_MINIMUM,
    WK_OP_FMOD,
    WK_OP_PRELU,
    WK_OP_CLIP,
    WK_OP_WHERE,
    WK_OP_SQRT,
    WK_OP_RSQRT,
    WK_OP_EXP,
    WK_OP_EXP2,
    WK_OP_EXPM1,
    WK_OP_LOG,
    WK_OP_LOG2,
    WK_OP_LOG1P,
    WK_OP_SIN,
    WK_OP_COS,
    WK_OP_TAN,
    WK_OP_ASIN,
    WK_OP_ACOS,
    WK_OP_ATAN,
    WK_OP_ATAN2,
    WK_OP_SINH,
    WK_OP_COSH,
    WK_OP_TANH,
    WK_OP_ASINH,
    WK_OP_ACOSH,
    WK_OP_ATANH,
    WK_OP_ERF,
    WK_OP_SIGMOID,
    WK_OP_SILU,
    WK_OP_GELU,
    WK_OP_GELU_TANH,
    WK_OP_SOFTPLUS,
    WK_OP_MISH,
    WK_OP_ISNAN,
    WK_OP_ISINF,
    WK_OP_RANDOM,
    WK_OP_CAST,
    /* Reductions. */
    WK_OP_SUM,
    WK_OP_PROD,
    WK_OP_MEAN,
    WK_OP_VAR,
    WK_OP_MAX,
    WK_OP_MIN,
    WK_OP_ARGMAX,
    WK_OP_ARGMIN,
    WK_OP_ANY,
    WK_OP_ALL,
    WK_OP_LOGSUMEXP,
    /* Along the lines of one axis. */
    WK_OP_TOPK,
    WK_OP_ARGTOPK,
    WK_OP_SORT,
    WK_OP_ARGSORT,
    WK_OP_KTH_LARGEST,
    WK_OP_CUMSUM,
    WK_OP_RECURRENCE,
    WK_OP_SCATTER_SUM,
    /* Structural. */
    WK_OP_CONCAT,
    WK_OP_TAKE,
    WK_OP_PUT,
    WK_OP_CONV1X1,
    WK_OP_VIEW,
    WK_OP_RESHAPE,
    WK_OP_BITCAST,
    /* What a bitcast becomes in a stage, so never in a graph. */
    WK_OP_PART,
    WK_OP_WITH_PART,
    /* Lowered to the others by the checker, so never in a graph. */
    WK_OP_SOFTMAX,
    WK_OP_LOG_SOFTMAX,
    WK_OP_PAD,
    WK_OP_SIZE,
    WK_OP_ARANGE,
    WK_OP_TRANSPOSE,
    WK_OP_BROADCAST_TO,
    WK_OP_WINDOW,
    WK_OP_MATMUL,
    WK_OP_COUNT
} wk_op;

typedef enum {
    WK_KIND_SOURCE,
    WK_KIND_POINTWISE,
    WK_KIND_REDUCTION,
    WK_KIND_LINE,
    WK_KIND_STRUCTURAL
} wk_op_kind;

/* An operator computes in the highest type among its operands, and gives that type, but: */
typedef enum {
    WK_TYPING_SAME,
    WK_TYPING_ARITHMETIC, /* at least i32 */
    WK_TYPING_ACCUMULATE, /* at least i64 */
    WK_TYPING_FLOAT,      /* at least f32 */
    WK_TYPING_BITS,       /* no floats */
    WK_TYPING_SHIFT,      /* at least i32, and no floats */
    WK_TYPING_PREDICATE,  /* gives bool */
    WK_TYPING_LOGICAL,    /* computes in bool */
    WK_TYPING_POSITION,   /* gives i64 */
    WK_TYPING_SELECT,     /* the first operand is a condition, and takes no part */
    WK_TYPING_OWN         /* has a rule of its own */
} wk_typing;

/* The header under kernels/math/ that has a pointwise function. */
typedef enum {
    WK_IN_ARITHMETIC,
    WK_IN_DIVISION,
    WK_IN_EXPONENTIAL,
    WK_IN_TRIGONOMETRIC,
    WK_IN_ACTIVATION,
    WK_IN_BITS,
    WK_IN_RANDOM
} wk_math_header;

enum { WK_VARIADIC = -1, WK_MAX_POINTWISE_ARITY = 3, WK_MAX_PARAMETERS = 5 };

/* The longest line that can be ordered or scattered. */
enum { WK_MOST_ORDERED = INT32_MAX };

typedef struct {
    const char *name; /* as a program writes it: "+", "gelu" */
    wk_op_kind kind;
    int arity; /* of its node */
    wk_typing typing;
    const char *device_function; /* pointwise: in wk::math (but cast, which is wk::convert) */
    int cost;                    /* in f32 instructions an element, roughly */
    /* None if it is not called. A call may leave out its axis, and those after the first `required`. */
    const char *parameters[WK_MAX_PARAMETERS + 1];
    int required;
    wk_math_header header;
    bool calls_library; /* the vendor's, in f32; in f64 any function may */
} wk_operator;

extern const wk_operator wk_operators[WK_OP_COUNT];

/* The operator that a program calls by this name, or -1. */
int wk_find_function(const char *name, int length);

/* Whether each element of the result is one of the first argument's. */
static inline bool wk_op_moves_one(wk_op op) {
    return op == WK_OP_VIEW || op == WK_OP_RESHAPE || op == WK_OP_TAKE;
}

/* The same, where their order decides which. */
static inline bool wk_op_picks(wk_op op) {
    return op == WK_OP_TOPK || op == WK_OP_SORT || op == WK_OP_KTH_LARGEST;
}
