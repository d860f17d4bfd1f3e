/* Turns nodes into the scalar values of a body. */
#include "fuse/builder.h"

static wk_status value_of(wk_body_builder *builder, const wk_frame *in, int node, int *out);

static wk_status add_value(wk_body_builder *builder, wk_value value, int *out) {
    *out = builder->body->value_count;
    WK_APPEND(builder->fuser->arena, builder->body->values, builder->body->value_count, value);
    return WK_OK;
}

static wk_dtype type_of(const wk_body_builder *builder, int value) {
    return builder->body->values[value].type;
}

static wk_status add_operation(wk_body_builder *builder, wk_op op, wk_dtype type, int a, int b, int c,
                               int *out) {
    return add_value(builder, (wk_value){WK_VALUE_OPERATION, type, .op = op, .args = {a, b, c}}, out);
}

static wk_status add_integer(wk_body_builder *builder, wk_dtype type, int64_t integer, int *out) {
    return add_value(builder, (wk_value){WK_VALUE_CONSTANT, type, .constant.integer = integer}, out);
}

static wk_status convert(wk_body_builder *builder, wk_dtype type, int *value) {
    return type_of(builder, *value) == type ? WK_OK
                                            : add_operation(builder, WK_OP_CAST, type, *value, 0, 0, value);
}

static wk_status widen(wk_body_builder *builder, int *value) {
    return convert(builder, wk_dtypes[type_of(builder, *value)].compute, value);
}

static wk_status add_select(wk_body_builder *builder, int condition, int a, int b, int *out) {
    if (type_of(builder, a) != type_of(builder, b)) {
        WK_TRY(widen(builder, &a));
        WK_TRY(widen(builder, &b));
    }
    return add_operation(builder, WK_OP_WHERE, type_of(builder, a), condition, a, b, out);
}

static bool same_operand(const wk_axes *axes, const wk_operand *a, const wk_operand *b) {
    return a->kind == b->kind && a->dtype == b->dtype && a->buffer == b->buffer &&
           wk_affine_equal(axes, &a->map.affine, &b->map.affine) && !a->window && !b->window && !a->indices &&
           !b->indices;
}

wk_status wk_add_input(wk_body_builder *builder, const wk_operand *operand, int *out) {
    wk_body *const body = builder->body;
    int input = 0;
    while (input < body->input_count && !same_operand(&builder->stage->axes, &body->inputs[input], operand))
        input++;
    if (input == body->input_count)
        WK_APPEND(builder->fuser->arena, body->inputs, body->input_count, *operand);
    return add_value(builder, (wk_value){WK_VALUE_INPUT, operand->dtype, input}, out);
}

static int piece_at(const int64_t *starts, int count, int64_t position) {
    int low = 0;
    for (int size = count; size > 1; size -= size / 2)
        low += starts[low + size / 2] <= position ? size / 2 : 0;
    return low;
}

static wk_status value_of_concat(wk_body_builder *builder, const wk_frame *in, int node, int *out) {
    const wk_node *const at = &builder->fuser->graph->nodes[node];
    const int64_t *const starts = builder->fuser->facts[node].starts;
    const int axis = at->axis;
    const int64_t shift = in->shift[axis];
    const int64_t begin = in->window_axis == axis ? in->window_begin : 0;
    const int64_t end = in->window_axis == axis ? in->window_end : builder->lengths[axis];
    const int first = piece_at(starts, at->arg_count, begin + shift);
    const int last = piece_at(starts, at->arg_count, wk_max(begin, end - 1) + shift);
    if (first != last && builder->stage->kind == WK_STAGE_POINTWISE) {
        builder->straddle = (wk_straddle){node, shift};
        return add_integer(builder, at->type, 0, out);
    }

    /* From the last piece back, each is chosen over those after it wherever the position is before its end.
     */
    int piece = last;
    do {
        wk_frame sub = wk_subframe(builder, in);
        sub.shift[axis] -= starts[piece];
        if (first != last) {
            sub.window_axis = axis;
            sub.window_begin = wk_max(begin, starts[piece] - shift);
            sub.window_end = wk_min(end, starts[piece + 1] - shift);
        }
        int value, position, boundary, inside;
        WK_TRY(value_of(builder, &sub, at->args[piece], &value));
        if (piece == last) {
            *out = value;
            continue;
        }
        wk_operand counter = {WK_OPERAND_COUNTER, end > INT32_MAX ? WK_I64 : WK_I32, -1};
        counter.map.affine.strides[axis] = 1;
        WK_TRY(wk_add_input(builder, &counter, &position));
        WK_TRY(add_integer(builder, counter.dtype, sub.window_end, &boundary));
        WK_TRY(add_operation(builder, WK_OP_LESS, WK_BOOL, position, boundary, 0, &inside));
        WK_TRY(add_select(builder, inside, value, *out, out));
    } while (--piece >= first);
    return WK_OK;
}

/* A softmax's sum lies between 1 and the row's length, so one reciprocal can serve the whole row. */
static wk_status add_normalized(wk_body_builder *builder, wk_dtype type, int value, int total, int *out) {
    int one, reciprocal;
    WK_TRY(add_value(builder, (wk_value){WK_VALUE_CONSTANT, type, .constant.real = 1}, &one));
    WK_TRY(add_operation(builder, WK_OP_DIVIDE, type, one, total, 0, &reciprocal));
    return add_operation(builder, WK_OP_MULTIPLY, type, value, reciprocal, 0, out);
}

static wk_status value_of_operation(wk_body_builder *builder, const wk_frame *in, const wk_node *at,
                                    int *out) {
    int args[WK_MAX_POINTWISE_ARITY] = {0};
    for (int i = 0; i < at->arg_count; i++) {
        WK_TRY(value_of(builder, in, at->args[i], &args[i]));
        if (at->op != WK_OP_WHERE)
            WK_TRY(widen(builder, &args[i]));
    }
    *out = args[0];
    if (at->op == WK_OP_DIVIDE && wk_max_under(builder->fuser->graph, at->args[1]) >= 0)
        return add_normalized(builder, at->type, args[0], args[1], out);
    switch (at->op) {
    case WK_OP_CAST: return convert(builder, at->stored, out);
    case WK_OP_WHERE: return add_select(builder, args[0], args[1], args[2], out);
    /* These reduce one element. */
    case WK_OP_VAR: return add_operation(builder, WK_OP_SUBTRACT, at->type, args[0], args[0], 0, out);
    case WK_OP_ARGMAX:
    case WK_OP_ARGMIN: return add_integer(builder, at->type, 0, out);
    default:
        if (wk_operators[at->op].kind == WK_KIND_REDUCTION)
            return WK_OK;
        return add_operation(builder, at->op, at->type, args[0], args[1], args[2], out);
    }
}

static wk_status value_of(wk_body_builder *builder, const wk_frame *in, int node, int *out) {
    wk_fuser *const fuser = builder->fuser;
    const wk_node *const at = &fuser->graph->nodes[node];
    wk_node_facts *const facts = &fuser->facts[node];
    const bool is_own = facts->group == builder->group;
    wk_operand operand;
    if (facts->visit == in->visit) {
        *out = facts->value;
    } else if (is_own && wk_reduced_axes(fuser->graph, node)) {
        WK_TRY(add_value(builder, wk_result_of(builder, node), out));
    } else if (at->op == WK_OP_CONSTANT && (is_own || !facts->stored)) {
        WK_TRY(add_value(builder, (wk_value){WK_VALUE_CONSTANT, at->type, .constant = at->constant}, out));
    } else if (at->op == WK_OP_CONV1X1 && facts->delivered) {
        builder->is_delivered = true;
        WK_TRY(add_integer(builder, at->type, 0, out));
    } else if (!at->arg_count || (wk_is_boundary(fuser, node) && !is_own)) {
        WK_TRY(wk_operand_of(builder, in, node, &operand));
        WK_TRY(wk_add_input(builder, &operand, out));
    } else if (at->op == WK_OP_CONCAT) {
        WK_TRY(value_of_concat(builder, in, node, out));
    } else if (at->op == WK_OP_TAKE) {
        wk_frame taken;
        WK_TRY(wk_indexed_frame(builder, in, at, fuser->graph->nodes[at->args[0]].shape[at->axis], &operand,
                                &taken));
        WK_TRY(value_of(builder, &taken, at->args[0], out));
    } else {
        WK_TRY(value_of_operation(builder, in, at, out));
    }
    facts->visit = in->visit;
    facts->value = *out;
    return WK_OK;
}

wk_status wk_build_value(wk_body_builder *builder, int node, int *out) {
    const wk_frame root = wk_root_frame(builder, NULL);
    WK_TRY(value_of(builder, &root, node, out));
    return widen(builder, out);
}

wk_status wk_build_store(wk_body_builder *builder, const wk_store *store, const int64_t *origin) {
    wk_fuser *const fuser = builder->fuser;
    const wk_node *const at = &fuser->graph->nodes[store->node];
    const wk_frame root = wk_root_frame(builder, origin);
    wk_frame written = root;
    wk_operand indices, output;
    int buffer = store->tensor, value;
    if (buffer < 0)
        WK_TRY(wk_temporary_for(fuser, store->node, &buffer));
    if (at->op == WK_OP_PUT)
        WK_TRY(wk_indexed_frame(builder, &root, at, fuser->graph->tensors[buffer].shape[at->axis], &indices,
                                &written));
    WK_TRY(wk_memory_operand(builder, &written, buffer, &output));
    WK_TRY(value_of(builder, &root, at->op == WK_OP_PUT ? at->args[0] : store->node, &value));

    /* The store converts, and does it two elements at a time, so a last cast to its type is left to it. */
    const wk_value last = builder->body->values[value];
    if (last.kind == WK_VALUE_OPERATION && last.op == WK_OP_CAST && last.type == output.dtype &&
        wk_dtypes[type_of(builder, last.args[0])].compute == type_of(builder, last.args[0]))
        value = last.args[0];
    else if (last.type != output.dtype)
        WK_TRY(widen(builder, &value));
    output.value = value;
    WK_APPEND(fuser->arena, builder->body->outputs, builder->body->output_count, output);
    return WK_OK;
}
