/* Bounds on a node's values, so that an index which cannot be negative is not tested for it. */
#include <math.h>

#include "program/checker.h"
#include "program/scalar.h"

/* A float in it may also be NaN. */
typedef struct {
    double low, high;
} range;

/* Nodes are shared, so a walk without a limit could take exponential time. */
enum { MOST_VISITS = 64 };

static range all_of(wk_dtype type) {
    const wk_dtype_info *const info = &wk_dtypes[type];
    if (info->is_float)
        return (range){-INFINITY, INFINITY};
    const double end = ldexp(1, type == WK_BOOL ? 1 : wk_dtype_bits(type) - info->is_signed);
    return (range){info->is_signed ? -end : 0, end - 1};
}

/* A result, once it is in `type`: an integer may have wrapped, and a float was rounded. */
static range held_in(wk_dtype type, range exact) {
    const range all = all_of(type);
    const bool is_narrow_float = wk_dtypes[type].is_float && wk_dtypes[type].compute != type;
    if (is_narrow_float || !(exact.low >= fmax(all.low, -0x1p52) && exact.high <= fmin(all.high, 0x1p52)))
        return all;
    const double error = wk_dtypes[type].is_float ? 1e-4 : 0;
    return (range){exact.low - error * fabs(exact.low), exact.high + error * fabs(exact.high)};
}

static range hull(range a, range b) { return (range){fmin(a.low, b.low), fmax(a.high, b.high)}; }
static range scaled(range a, double factor) {
    return factor < 0 ? (range){a.high * factor, a.low * factor} : (range){a.low * factor, a.high * factor};
}

static range of_cast(wk_dtype from, wk_dtype to, range a) {
    if (to == WK_BOOL)
        return all_of(to);
    if (!wk_dtypes[from].is_float || wk_dtypes[to].is_float)
        return held_in(to, a);
    const range all = all_of(to); /* It saturates, and NaN gives 0. */
    return hull((range){fmax(trunc(a.low), all.low), fmin(trunc(a.high), all.high)}, (range){0, 0});
}

static range of_two(wk_op op, wk_dtype type, range a, range b) {
    const bool of_integers = !wk_dtypes[type].is_float, by_positive = b.low > 0;
    const range all = all_of(type);
    switch (op) {
    case WK_OP_ADD: return held_in(type, (range){a.low + b.low, a.high + b.high});
    case WK_OP_SUBTRACT: return held_in(type, (range){a.low - b.high, a.high - b.low});
    case WK_OP_MULTIPLY: return held_in(type, hull(scaled(a, b.low), scaled(a, b.high)));
    case WK_OP_DIVIDE:
        return by_positive ? held_in(type, hull(scaled(a, 1 / b.low), scaled(a, 1 / b.high))) : all;
    case WK_OP_FLOOR_DIVIDE: return of_integers && by_positive ? hull(a, (range){0, 0}) : all;
    case WK_OP_MOD: return of_integers && by_positive ? (range){0, b.high - 1} : all;
    case WK_OP_SHIFT_RIGHT: return a.low >= 0 ? (range){0, a.high} : all;
    case WK_OP_BIT_AND: return b.low >= 0 ? (range){0, b.high} : a.low >= 0 ? (range){0, a.high} : all;
    case WK_OP_BIT_OR:
    case WK_OP_BIT_XOR: return a.low >= 0 && b.low >= 0 ? held_in(type, (range){0, a.high + b.high}) : all;
    case WK_OP_MAXIMUM: return (range){fmax(a.low, b.low), fmax(a.high, b.high)};
    case WK_OP_MINIMUM: return (range){fmin(a.low, b.low), fmin(a.high, b.high)};
    default: return all;
    }
}

static range range_of(const wk_node *nodes, int index, int *visits) {
    const wk_node *const node = &nodes[index];
    if (node->op == WK_OP_ARGTOPK || node->op == WK_OP_ARGSORT)
        return (range){0, WK_MOST_ORDERED};
    if (++*visits > MOST_VISITS ||
        (wk_operators[node->op].kind != WK_KIND_POINTWISE && node->op != WK_OP_INDEX &&
         node->op != WK_OP_CONSTANT && !wk_op_moves_one(node->op)))
        return all_of(node->stored);
    range args[WK_MAX_POINTWISE_ARITY] = {{0}};
    for (int i = 0; i < node->arg_count; i++)
        args[i] = range_of(nodes, node->args[i], visits);
    if (wk_op_moves_one(node->op))
        return args[0];
    switch (node->op) {
    case WK_OP_CONSTANT: {
        const double value = wk_scalar_convert(node->constant, node->type, WK_F64).real;
        return held_in(node->type, (range){value, value});
    }
    case WK_OP_INDEX: return (range){0, (double)node->shape[node->axis]};
    case WK_OP_CAST: return of_cast(nodes[node->args[0]].type, node->stored, args[0]);
    case WK_OP_WHERE: return hull(args[1], args[2]);
    case WK_OP_CLIP:
        return of_two(WK_OP_MINIMUM, node->type, of_two(WK_OP_MAXIMUM, node->type, args[0], args[1]),
                      args[2]);
    default: return of_two(node->op, node->type, args[0], args[1]);
    }
}

bool wk_may_be_negative(const wk_checker *checker, int node) {
    int visits = 0;
    return range_of(checker->nodes, node, &visits).low < 0;
}
