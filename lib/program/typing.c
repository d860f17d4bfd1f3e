/* Pointwise operators and reductions: their types, their shapes, and folding on literals. */
#include <math.h>

#include "base/numbers.h"
#include "program/checker.h"
#include "program/scalar.h"

static wk_dtype result_type(wk_op op, wk_dtype computed_in) {
    const wk_typing typing = wk_operators[op].typing;
    return typing == WK_TYPING_PREDICATE ? WK_BOOL : typing == WK_TYPING_POSITION ? WK_I64 : computed_in;
}

static wk_dtype operand_type(wk_op op, int position, wk_dtype computed_in) {
    return wk_operators[op].typing == WK_TYPING_SELECT && position == 0 ? WK_BOOL : computed_in;
}

static wk_term fold(wk_op op, wk_span text, const wk_term *args, bool in_floats) {
    const wk_dtype type = in_floats ? WK_F64 : WK_I64;
    wk_constant numbers[WK_MAX_POINTWISE_ARITY];
    for (int i = 0; i < wk_operators[op].arity; i++)
        numbers[i] =
            wk_scalar_convert(args[i].literal.number, args[i].literal.type, operand_type(op, i, type));
    return (wk_term){WK_TERM_LITERAL, 0, text,
                     .literal = {wk_scalar_apply(op, type, numbers), result_type(op, type)}};
}

wk_status wk_apply_to_two(wk_checker *checker, wk_op op, wk_span text, wk_term a, wk_term b, wk_term *out) {
    return wk_apply(checker, op, text, (wk_term[WK_MAX_PARAMETERS]){a, b}, out);
}

static bool is_literal(const wk_term *value, int number) {
    return value->kind == WK_TERM_LITERAL &&
           wk_scalar_convert(value->literal.number, value->literal.type, WK_F64).real == number;
}

/* Squares and cubes are far cheaper as products, and no less accurate. */
static wk_status multiply_out(wk_checker *checker, wk_span text, const wk_term *args, wk_dtype type,
                              wk_term *out) {
    wk_term base = {WK_TERM_NODE, args[0].rank, text};
    const bool is_cube = is_literal(&args[1], 3);
    WK_TRY(wk_term_as(checker, &args[0], type, &base.node));
    WK_TRY(wk_apply_to_two(checker, WK_OP_MULTIPLY, text, base, base, out));
    return is_cube ? wk_apply_to_two(checker, WK_OP_MULTIPLY, text, *out, base, out) : WK_OK;
}

static wk_status refuse_broadcast(const wk_checker *checker, wk_span text, const wk_term *args, int count) {
    return wk_refuse(checker, text, "the shapes %s%s%s and %s of '%.*s' do not broadcast",
                     wk_term_shape_text(checker, &args[0]).text, count > 2 ? ", " : "",
                     count > 2 ? wk_term_shape_text(checker, &args[1]).text : "",
                     wk_term_shape_text(checker, &args[count - 1]).text, WK_QUOTE(text));
}

static wk_status pointwise(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out) {
    const wk_operator *const row = &wk_operators[op];
    bool all_literals = true;
    for (int i = 0; i < row->arity; i++) {
        WK_TRY(wk_names_resolve(checker, &args[i]));
        all_literals &= args[i].kind == WK_TERM_LITERAL;
    }
    const wk_dtype type = wk_common_type(checker, op, args, row->arity);
    if (wk_dtypes[type].is_float && (row->typing == WK_TYPING_BITS || row->typing == WK_TYPING_SHIFT))
        return wk_refuse(checker, text, "'%s' takes integers or bools, not floats", row->name);
    if (all_literals) {
        WK_TRY(wk_scalar_check(op, type));
        *out = fold(op, text, args, wk_dtypes[type].is_float);
        return WK_OK;
    }
    if (op == WK_OP_POWER && (is_literal(&args[1], 2) || is_literal(&args[1], 3)))
        return multiply_out(checker, text, args, type, out);

    int64_t shape[WK_MAX_RANK];
    memcpy(shape, wk_scalar_shape, sizeof shape);
    int operands[WK_MAX_POINTWISE_ARITY], rank = 0;
    for (int i = 0; i < row->arity; i++) {
        if (!wk_term_broadcast(checker, &args[i], -1, shape))
            return refuse_broadcast(checker, text, args, row->arity);
        rank = (int)wk_max(rank, args[i].rank);
        WK_TRY(wk_term_as(checker, &args[i], operand_type(op, i, type), &operands[i]));
    }
    const wk_node node = {op, result_type(op, type), .arg_count = row->arity, .args = operands,
                          .shape = shape};
    return wk_node_term(checker, node, rank, text, out);
}

/* `x` is a node of the type that the reduction computes in. The length may be absent. */
static wk_status reduce(wk_checker *checker, wk_op op, wk_span text, wk_term x, uint32_t axes, wk_term length,
                        wk_term *out) {
    const bool is_limited = length.kind != WK_TERM_ABSENT;
    int args[2] = {x.node};
    if (is_limited)
        WK_TRY(wk_limited_arguments(checker, text, x, axes, length, args));
    int64_t shape[WK_MAX_RANK];
    memcpy(shape, wk_term_shape(checker, &x), sizeof shape);
    for (int axis = 0; axis < WK_MAX_RANK; axis++) {
        if (!(axes >> axis & 1))
            continue;
        if (shape[axis] == 0 && !is_limited && wk_operators[op].typing == WK_TYPING_POSITION)
            return wk_refuse(checker, text, "%s has no answer over axis %d, which is empty",
                             wk_operators[op].name, axis - (WK_MAX_RANK - x.rank));
        shape[axis] = 1;
    }
    const wk_node node = {op,
                          result_type(op, wk_term_type(checker, &x)),
                          .arg_count = 1 + is_limited,
                          .args = args,
                          .shape = shape,
                          .axes = axes};
    return wk_node_term(checker, node, x.rank, text, out);
}

/* The same nodes as a softmax written by hand, so that both are planned alike. */
static wk_status softmax(wk_checker *checker, wk_op op, wk_span text, wk_term x, uint32_t axes,
                         wk_term length, wk_term *out) {
    wk_term top, shifted, exponential, total;
    WK_TRY(reduce(checker, WK_OP_MAX, text, x, axes, length, &top));
    WK_TRY(wk_apply_to_two(checker, WK_OP_SUBTRACT, text, x, top, &shifted));
    WK_TRY(wk_apply(checker, WK_OP_EXP, text, &shifted, &exponential));
    WK_TRY(reduce(checker, WK_OP_SUM, text, exponential, axes, length, &total));
    if (op == WK_OP_SOFTMAX)
        return wk_apply_to_two(checker, WK_OP_DIVIDE, text, exponential, total, out);
    wk_term logarithm;
    WK_TRY(wk_apply(checker, WK_OP_LOG, text, &total, &logarithm));
    return wk_apply_to_two(checker, WK_OP_SUBTRACT, text, shifted, logarithm, out);
}

static wk_status reduction(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out) {
    WK_TRY(wk_names_resolve(checker, &args[0]));
    wk_term x = {WK_TERM_NODE, args[0].rank, text};
    uint32_t axes;
    WK_TRY(wk_term_axes(checker, &args[1], x.rank, &axes));
    WK_TRY(wk_term_as(checker, &args[0], wk_common_type(checker, op, args, 1), &x.node));
    wk_term *const length = &args[2];
    if (length->kind != WK_TERM_ABSENT)
        WK_TRY(wk_check_length(checker, text, axes, &x, length));
    if (op != WK_OP_SOFTMAX && op != WK_OP_LOG_SOFTMAX)
        return reduce(checker, op, text, x, axes, *length, out);
    WK_TRY(softmax(checker, op, text, x, axes, *length, out));
    if (length->kind == WK_TERM_ABSENT)
        return WK_OK;
    const wk_constant past = {.real = op == WK_OP_SOFTMAX ? 0 : -INFINITY};
    wk_term masked[] = {{0}, *out, {WK_TERM_LITERAL, 0, text, .literal = {past, WK_F64}}};
    WK_TRY(wk_term_within(checker, text, x, axes, *length, &masked[0]));
    return wk_apply(checker, WK_OP_WHERE, text, masked, out);
}

static wk_rule *const own_rules[WK_OP_COUNT] = {
    [WK_OP_CAST] = wk_apply_cast,       [WK_OP_BITCAST] = wk_apply_bitcast,
    [WK_OP_SIZE] = wk_apply_size,       [WK_OP_INDEX] = wk_apply_index,
    [WK_OP_ARANGE] = wk_apply_arange,   [WK_OP_TRANSPOSE] = wk_apply_transpose,
    [WK_OP_RESHAPE] = wk_apply_reshape, [WK_OP_BROADCAST_TO] = wk_apply_broadcast_to,
    [WK_OP_WINDOW] = wk_apply_window,   [WK_OP_MATMUL] = wk_apply_matmul,
    [WK_OP_RANDOM] = wk_apply_random,
};

wk_status wk_apply(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out) {
    if (own_rules[op])
        return own_rules[op](checker, text, args, out);
    switch (wk_operators[op].kind) {
    case WK_KIND_POINTWISE: return pointwise(checker, op, text, args, out);
    case WK_KIND_REDUCTION: return reduction(checker, op, text, args, out);
    case WK_KIND_LINE: return wk_apply_to_lines(checker, op, text, args, out);
    default: return wk_apply_structural(checker, op, text, args, out);
    }
}
