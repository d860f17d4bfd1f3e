/* The operators that work along the lines of one axis: orderings, scans and scatter_sum. */
#include <inttypes.h>

#include "program/checker.h"

/* One call, as the program wrote it, and its node as that is worked out. */
typedef struct {
    wk_checker *checker;
    wk_span text;
    wk_node node;
    int operands[3], rank;
    int64_t shape[WK_MAX_RANK];
} call;

#define refuse(c, ...) wk_refuse((c)->checker, (c)->text, __VA_ARGS__)

static const char *name_of(const call *c) { return wk_operators[c->node.op].name; }
static int axis_as_written(const call *c) { return c->node.axis - (WK_MAX_RANK - c->rank); }

/* Broadcasts the first `count` arguments together, and finds the axis among theirs. */
static wk_status meet(call *c, wk_term *args, int count, wk_term *axis) {
    memcpy(c->shape, wk_scalar_shape, sizeof c->shape);
    for (int i = 0; i < count; i++) {
        WK_TRY(wk_names_resolve(c->checker, &args[i]));
        if (!wk_term_broadcast(c->checker, &args[i], -1, c->shape))
            return refuse(c, "the shapes %s and %s of '%s' do not broadcast",
                          wk_term_shape_text(c->checker, &args[0]).text,
                          wk_term_shape_text(c->checker, &args[i]).text, name_of(c));
        c->rank = (int)wk_max(c->rank, args[i].rank);
    }
    return wk_term_single_axis(c->checker, c->node.op, c->text, axis, c->rank, &c->node.axis);
}

static wk_status add_operand(call *c, const wk_term *value, wk_dtype type) {
    return wk_term_as(c->checker, value, type, &c->operands[c->node.arg_count++]);
}

/* Positions are 32 bits wide on the device. */
static wk_status check_length(const call *c) {
    if (c->shape[c->node.axis] > WK_MOST_ORDERED)
        return refuse(c, "axis %d has %" PRId64 " elements, which is past %s's limit of %d",
                      axis_as_written(c), c->shape[c->node.axis], name_of(c), WK_MOST_ORDERED);
    return WK_OK;
}

static wk_status order(call *c, wk_term *args) {
    const bool selects = c->node.op == WK_OP_TOPK || c->node.op == WK_OP_ARGTOPK;
    WK_TRY(meet(c, args, 1, &args[1 + selects]));
    WK_TRY(check_length(c));
    const wk_dtype type = wk_term_type(c->checker, &args[0]);
    c->node.type = wk_operators[c->node.op].typing == WK_TYPING_POSITION ? WK_I64 : type;
    if (selects) {
        int64_t k, *const length = &c->shape[c->node.axis];
        WK_TRY(wk_term_at_least(c->checker, &args[1], "k", 0, &k));
        if (k > *length)
            return wk_refuse(c->checker, args[1].text,
                             "k is %" PRId64 ", but axis %d has only %" PRId64 " elements", k,
                             axis_as_written(c), *length);
        *length = k;
    }
    return add_operand(c, &args[0], type);
}

static bool is_one(const wk_term *value) {
    return value->kind == WK_TERM_LITERAL &&
           (value->literal.type == WK_F64 ? value->literal.number.real == 1
                                          : value->literal.number.integer == 1);
}

static wk_status add_weight(call *c, wk_term *x, wk_term *weight) {
    if (wk_term_is_none(weight))
        return WK_OK;
    WK_TRY(wk_names_resolve(c->checker, weight));
    if (!wk_term_broadcast(c->checker, weight, -1, c->shape) ||
        c->shape[c->node.axis] != wk_term_shape(c->checker, x)[c->node.axis])
        return wk_refuse(c->checker, weight->text, "the weights, of shape %s, do not broadcast to %s",
                         wk_term_shape_text(c->checker, weight).text, wk_term_shape_text(c->checker, x).text);
    c->rank = (int)wk_max(c->rank, weight->rank);
    /* An f32 would round a large whole weight. */
    const wk_dtype type = wk_term_type(c->checker, weight);
    return is_one(weight) ? WK_OK
                          : add_operand(c, weight, type == WK_F32 || type == WK_BOOL ? WK_F32 : WK_F64);
}

static wk_status kth_largest(call *c, wk_term *args) {
    wk_term *const x = &args[0], *const k = &args[1];
    WK_TRY(meet(c, x, 1, &args[2]));
    WK_TRY(check_length(c));
    if (c->shape[c->node.axis] == 0)
        return refuse(c, "kth_largest has no answer over axis %d, which is empty", axis_as_written(c));
    c->node.type = wk_term_type(c->checker, x);
    WK_TRY(wk_names_resolve(c->checker, k));
    WK_TRY(add_operand(c, x, c->node.type));
    WK_TRY(add_operand(c, k, k->kind == WK_TERM_LITERAL ? WK_F64 : wk_term_type(c->checker, k)));
    WK_TRY(add_weight(c, x, &args[3]));
    c->shape[c->node.axis] = 1;
    if (!wk_term_broadcast(c->checker, k, -1, c->shape) || c->shape[c->node.axis] != 1)
        return wk_refuse(c->checker, k->text,
                         "k, of shape %s, must have one element for each row of %s along axis %d",
                         wk_term_shape_text(c->checker, k).text, wk_term_shape_text(c->checker, x).text,
                         axis_as_written(c));
    c->rank = (int)wk_max(c->rank, k->rank);
    return WK_OK;
}

static wk_status scan(call *c, wk_term *args) {
    const int count = wk_operators[c->node.op].arity;
    WK_TRY(meet(c, args, count, &args[count]));
    c->node.type = wk_common_type(c->checker, c->node.op, args, count);
    for (int i = 0; i < count; i++)
        WK_TRY(add_operand(c, &args[i], c->node.type));
    return WK_OK;
}

static wk_status scatter_sum(call *c, wk_term *args) {
    WK_TRY(meet(c, args, 2, &args[2]));
    WK_TRY(check_length(c));
    const wk_dtype index_type = wk_term_type(c->checker, &args[1]);
    if (wk_dtypes[index_type].is_float)
        return wk_refuse(c->checker, args[1].text, "scatter_sum's indices must be integers, not floats");
    c->node.type = wk_common_type(c->checker, c->node.op, args, 1);
    WK_TRY(add_operand(c, &args[0], c->node.type));
    WK_TRY(add_operand(c, &args[1], index_type == WK_BOOL ? WK_I32 : index_type));
    if (c->shape[c->node.axis] == 0)
        c->node.op = WK_OP_CONSTANT;
    return wk_term_at_least(c->checker, &args[3], "count", 0, &c->shape[c->node.axis]);
}

static wk_status check(call *c, wk_term *args) {
    switch (c->node.op) {
    case WK_OP_KTH_LARGEST: return kth_largest(c, args);
    case WK_OP_CUMSUM:
    case WK_OP_RECURRENCE: return scan(c, args);
    case WK_OP_SCATTER_SUM: return scatter_sum(c, args);
    default: return order(c, args);
    }
}

wk_status wk_apply_to_lines(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out) {
    call c = {checker, text, {op}};
    WK_TRY(check(&c, args));
    if (c.node.op == WK_OP_CONSTANT || !wk_shape_elements(c.shape))
        c.node = (wk_node){WK_OP_CONSTANT, c.node.type};
    c.node.args = c.operands;
    c.node.shape = c.shape;
    return wk_node_term(checker, c.node, c.rank, text, out);
}
