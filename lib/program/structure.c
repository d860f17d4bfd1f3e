/* The operators with shape rules of their own: concat, pad, take, put, conv1x1 and host. */
#include "base/numbers.h"
#include "program/checker.h"

/* One call, as the program wrote it. */
typedef struct {
    wk_checker *checker;
    wk_op op;
    wk_span text;
    wk_term *args;
    int64_t shape[WK_MAX_RANK]; /* the result's, as it is worked out */
} call;

#define refuse(c, ...) wk_refuse((c)->checker, (c)->text, __VA_ARGS__)
#define shape_text(c, value) wk_term_shape_text((c)->checker, (value)).text

static void start_from_shape_of(call *c, const wk_term *value) {
    memcpy(c->shape, wk_term_shape(c->checker, value), sizeof c->shape);
}

static wk_status single_axis(call *c, wk_term *axis, int rank, int *out) {
    return wk_term_single_axis(c->checker, c->op, c->text, axis, rank, out);
}

/* Joins nodes of one type and of c->shape off the axis. Empty pieces are left out. */
static wk_status join(call *c, int *pieces, int count, int axis, int rank, wk_term *out) {
    const wk_node *const nodes = c->checker->nodes;
    int kept = 0;
    c->shape[axis] = 0;
    for (int i = 0; i < count; i++) {
        const int64_t length = nodes[pieces[i]].shape[axis];
        c->shape[axis] = wk_saturating_add(c->shape[axis], length);
        if (length)
            pieces[kept++] = pieces[i];
    }
    const wk_node *const first = &nodes[pieces[0]];
    const wk_node node = {WK_OP_CONCAT,   first->type,       .arg_count = kept,
                          .args = pieces, .shape = c->shape, .axis = axis};
    return wk_node_term(c->checker, kept > 1 ? node : *first, rank, c->text, out);
}

static bool fits_beside(const call *c, const wk_term *part, int rank, int axis) {
    const int64_t *const shape = wk_term_shape(c->checker, part);
    bool fits = part->rank == rank;
    for (int i = WK_MAX_RANK - rank; i < WK_MAX_RANK; i++)
        fits &= i == axis || shape[i] == c->shape[i];
    return fits;
}

static wk_status concat(call *c, wk_term *out) {
    if (c->args[0].kind != WK_TERM_LIST || !c->args[0].list.count)
        return refuse(c, "concat needs a list of one value or more, as in concat([a, b], axis=1)");
    wk_term *const parts = c->args[0].list.items;
    const int count = c->args[0].list.count;
    for (int i = 0; i < count; i++)
        WK_TRY(wk_names_resolve(c->checker, &parts[i]));
    const int rank = parts[0].rank;
    int axis, *pieces;
    WK_TRY(single_axis(c, &c->args[1], rank, &axis));
    WK_NEW(c->checker->arena, pieces, (size_t)count);
    start_from_shape_of(c, &parts[0]);
    const wk_dtype type = wk_common_type(c->checker, c->op, parts, count);
    wk_bits bits = parts[0].bits;
    for (int i = 0; i < count; i++) {
        bits.are_stored &= parts[i].bits.are_stored && parts[i].bits.type == bits.type;
        if (!fits_beside(c, &parts[i], rank, axis))
            return wk_refuse(c->checker, parts[i].text,
                             "concat cannot join the shapes %s and %s, which may differ only on axis %d",
                             shape_text(c, &parts[0]), shape_text(c, &parts[i]), axis - (WK_MAX_RANK - rank));
        WK_TRY(wk_term_as(c->checker, &parts[i], type, &pieces[i]));
    }
    WK_TRY(join(c, pieces, count, axis, rank, out));
    out->bits = bits;
    return WK_OK;
}

/* The constant `filling`, as long on the axis as `width` says. */
static wk_status margin(call *c, const wk_term *x, int filling, wk_term *width, int axis, int *out) {
    WK_TRY(wk_names_resolve(c->checker, width));
    if (width->kind != WK_TERM_LITERAL || width->literal.type != WK_I64 || width->literal.number.integer < 0)
        return wk_refuse(c->checker, width->text, "pad's widths must be constant integers, and not negative");
    wk_lengths lengths = wk_term_lengths(c->checker, x);
    wk_put_length(&lengths, axis, wk_fixed(width->literal.number.integer));
    const wk_node *const scalar = &c->checker->nodes[filling];
    const wk_node node = {WK_OP_CONSTANT, scalar->type, WK_SHAPED(lengths), .constant = scalar->constant};
    return wk_node_intern(c->checker, node, out);
}

static wk_status pad(call *c, wk_term *out) {
    const wk_term zero = {WK_TERM_LITERAL, 0, c->text, .literal = {.type = WK_BOOL}};
    wk_term operands[] = {c->args[0], c->args[4].kind == WK_TERM_ABSENT ? zero : c->args[4]};
    WK_TRY(wk_names_resolve(c->checker, &operands[0]));
    WK_TRY(wk_names_resolve(c->checker, &operands[1]));
    if (operands[1].kind != WK_TERM_LITERAL)
        return wk_refuse(c->checker, operands[1].text, "pad's value must be a constant");
    const wk_dtype type = wk_common_type(c->checker, c->op, operands, 2);
    int axis, filling, pieces[3];
    WK_TRY(single_axis(c, &c->args[1], operands[0].rank, &axis));
    start_from_shape_of(c, &operands[0]);
    WK_TRY(wk_term_as(c->checker, &operands[0], type, &pieces[1]));
    WK_TRY(wk_term_as(c->checker, &operands[1], type, &filling));
    WK_TRY(margin(c, operands, filling, &c->args[2], axis, &pieces[0]));
    WK_TRY(margin(c, operands, filling, &c->args[3], axis, &pieces[2]));
    return join(c, pieces, 3, axis, operands[0].rank, out);
}

/* A take's axis is one of x's. A put's is one of v and i broadcast together, since v may be a scalar. */
static wk_status take_or_put(call *c, wk_term *out) {
    wk_term *const x = &c->args[0], *const i = &c->args[1];
    WK_TRY(wk_names_resolve(c->checker, x));
    WK_TRY(wk_names_resolve(c->checker, i));
    const bool is_take = c->op == WK_OP_TAKE;
    const char *const name = wk_operators[c->op].name;
    const wk_dtype type = wk_term_type(c->checker, x), index_type = wk_term_type(c->checker, i);
    if (wk_dtypes[index_type].is_float)
        return wk_refuse(c->checker, i->text, "%s's indices must be integers, not floats", name);

    const int rank = (int)wk_max(x->rank, i->rank);
    int axis, operands[2];
    WK_TRY(single_axis(c, &c->args[2], is_take ? x->rank : rank, &axis));
    start_from_shape_of(c, i);
    if (!wk_term_broadcast(c->checker, x, is_take ? axis : -1, c->shape))
        return refuse(c, "the shapes %s and %s of '%s' do not broadcast", shape_text(c, x), shape_text(c, i),
                      name);
    if (is_take && wk_term_shape(c->checker, x)[axis] == 0 && c->shape[axis] != 0)
        return refuse(c, "take has nothing to take from axis %d, which is empty",
                      axis - (WK_MAX_RANK - x->rank));
    WK_TRY(wk_term_as(c->checker, x, type, &operands[0]));
    WK_TRY(wk_term_as(c->checker, i, index_type == WK_BOOL ? WK_I32 : index_type, &operands[1]));
    const wk_node node = {c->op, type, .arg_count = 2, .args = operands, .shape = c->shape, .axis = axis};
    WK_TRY(wk_node_term(c->checker, node, rank, c->text, out));
    out->bits = x->bits;
    return WK_OK;
}

static wk_status conv1x1(call *c, wk_term *out) {
    wk_term *const x = &c->args[0], *const w = &c->args[1];
    WK_TRY(wk_names_resolve(c->checker, x));
    WK_TRY(wk_names_resolve(c->checker, w));
    const int axis = WK_MAX_RANK - x->rank + 1, weight_axis = WK_MAX_RANK - w->rank;
    const int64_t *const weight_shape = wk_term_shape(c->checker, w);
    start_from_shape_of(c, x);
    bool fits = x->rank >= 2 && w->rank >= 2 && weight_shape[weight_axis + 1] == c->shape[axis];
    for (int i = weight_axis + 2; i < WK_MAX_RANK; i++)
        fits &= weight_shape[i] == 1;
    if (!fits)
        return refuse(c,
                      "conv1x1 needs x of shape (N, C, ...) and w of (K, C) or (K, C, 1, 1), not %s and %s",
                      shape_text(c, x), shape_text(c, w));
    if (wk_convolution_is_a_sum(c->checker, x, w))
        return wk_convolution_as_sum(c->checker, c->text, *x, *w, out);
    c->shape[axis] = weight_shape[weight_axis];
    const wk_dtype type = wk_common_type(c->checker, c->op, c->args, 2);
    int operands[2];
    WK_TRY(wk_term_as(c->checker, x, type, &operands[0]));
    WK_TRY(wk_term_as(c->checker, w, type, &operands[1]));
    const wk_node node = {WK_OP_CONV1X1,
                          type,
                          .arg_count = 2,
                          .args = operands,
                          .shape = c->shape,
                          .axis = axis,
                          .weight_axis = weight_axis};
    return wk_node_term(c->checker, node, x->rank, c->text, out);
}

static wk_status host(call *c, wk_term *out) {
    wk_symbol *const symbol = wk_names_unassigned_tensor(c->checker, &c->args[0]);
    if (!symbol) {
        WK_TRY(wk_names_resolve(c->checker, &c->args[0]));
        return refuse(c, "host needs the name of an input tensor");
    }
    const wk_tensor *const tensor = &c->checker->given[symbol->tensor];
    if (memcmp(c->checker->tensors[symbol->tensor].shape, wk_scalar_shape, sizeof wk_scalar_shape) != 0)
        return refuse(c, "host needs a tensor of one element, but '%.*s' has shape %s",
                      WK_QUOTE(symbol->name), wk_format_shape(tensor->shape, tensor->rank).text);
    *out = c->args[0];
    return wk_names_read(c->checker, symbol, WK_OP_HOST, out);
}

wk_status wk_apply_structural(wk_checker *checker, wk_op op, wk_span text, wk_term *args, wk_term *out) {
    call c = {checker, op, text, args};
    switch (op) {
    case WK_OP_CONCAT: return concat(&c, out);
    case WK_OP_PAD: return pad(&c, out);
    case WK_OP_CONV1X1: return conv1x1(&c, out);
    case WK_OP_HOST: return host(&c, out);
    default: return take_or_put(&c, out);
    }
}
