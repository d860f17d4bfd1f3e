/* Turns nodes into the operands and scalar values of a stage. Concat and take are no operations there: they
 * change where the operands below them are read. */
#include <string.h>

#include "fuse/fuser.h"

/* How the nodes of a subgraph lie in the stage. */
typedef struct {
    int visit;
    int64_t shift[WK_MAX_RANK]; /* a node's coordinates, less the stage's */
    int window_axis;            /* along which only the stage's [window_begin, window_end) is meant; or -1 */
    int64_t window_begin, window_end;
    const wk_operand *indices; /* which replace the coordinate on taken_axis; or NULL */
    int taken_axis;
    int64_t taken_length;
} frame;

static wk_status value_of(wk_body_builder *builder, const frame *in, int node, int *out);

static frame subframe(wk_body_builder *builder, const frame *in) {
    frame sub = *in;
    sub.visit = ++builder->fuser->visits;
    return sub;
}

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
           wk_affine_equal(axes, &a->place, &b->place) && !a->window && !b->window && !a->indices &&
           !b->indices;
}

static wk_status add_input(wk_body_builder *builder, const wk_operand *operand, int *out) {
    wk_body *const body = builder->body;
    int input = 0;
    while (input < body->input_count && !same_operand(&builder->stage->axes, &body->inputs[input], operand))
        input++;
    if (input == body->input_count)
        WK_APPEND(builder->fuser->arena, body->inputs, body->input_count, *operand);
    return add_value(builder, (wk_value){WK_VALUE_INPUT, operand->dtype, input}, out);
}

/* A function of a node's coordinates, as one of the stage's. */
static wk_affine moved(const wk_body_builder *builder, const frame *in, wk_affine place) {
    for (int axis = 0; axis < builder->fuser->graph->rank; axis++) {
        place.offset += in->shift[axis] * place.strides[axis];
        place.strides[axis] *= builder->lengths[axis] != 1;
    }
    return place;
}

static wk_status memory_operand(wk_body_builder *builder, const frame *in, int buffer, wk_operand *out) {
    wk_fuser *const fuser = builder->fuser;
    wk_affine place = fuser->places[buffer];
    *out = (wk_operand){WK_OPERAND_MEMORY, fuser->pipeline->buffers[buffer].dtype, buffer};
    if (in->indices) {
        out->indexed_axis = in->taken_axis;
        out->indexed_length = in->taken_length;
        out->indexed_stride = place.strides[in->taken_axis];
        place.strides[in->taken_axis] = 0;
        if (!(out->indices = wk_arena_copy(fuser->arena, in->indices, 1, sizeof *in->indices)))
            return wk_out_of_memory();
    }
    out->place = moved(builder, in, place);
    if (in->window_axis >= 0) {
        WK_NEW(fuser->arena, out->window, 1);
        out->window->offset = -in->window_begin;
        out->window->strides[in->window_axis] = 1;
        out->window_width = in->window_end - in->window_begin;
    }
    return WK_OK;
}

/* For a node that is read rather than computed. */
static wk_status operand_of(wk_body_builder *builder, const frame *in, int node, wk_operand *out) {
    const wk_node *const at = &builder->fuser->graph->nodes[node];
    int buffer = at->tensor;
    if (wk_is_boundary(builder->fuser, node) && builder->fuser->facts[node].group != builder->group) {
        WK_TRY(wk_temporary_for(builder->fuser, node, &buffer));
    } else if (at->op == WK_OP_HOST) {
        *out = (wk_operand){WK_OPERAND_SCALAR, at->stored, at->tensor};
        return WK_OK;
    } else if (at->op != WK_OP_LOAD) {
        wk_affine counts = {at->op == WK_OP_CONSTANT ? at->constant.integer : 0};
        if (at->op == WK_OP_INDEX)
            counts.strides[at->axis] = at->shape[at->axis] != 1;
        *out = (wk_operand){WK_OPERAND_COUNTER, at->type, -1, moved(builder, in, counts)};
        return WK_OK;
    }
    frame read = *in;
    if (read.indices && !builder->fuser->places[buffer].strides[read.taken_axis])
        read.indices = NULL;
    return memory_operand(builder, &read, buffer, out);
}

/* The frame of a take's source or a put's output. Any window is left to the operand that is indexed. */
static wk_status indexed_frame(wk_body_builder *builder, const frame *in, const wk_node *at, int64_t length,
                               wk_operand *indices, frame *out) {
    frame unwindowed = *in;
    unwindowed.window_axis = -1;
    WK_TRY(operand_of(builder, &unwindowed, at->args[1], indices));
    *out = subframe(builder, in);
    out->indices = indices;
    out->taken_axis = at->axis;
    out->taken_length = length;
    return WK_OK;
}

static int piece_at(const int64_t *starts, int count, int64_t position) {
    int low = 0;
    for (int size = count; size > 1; size -= size / 2)
        low += starts[low + size / 2] <= position ? size / 2 : 0;
    return low;
}

static wk_status value_of_concat(wk_body_builder *builder, const frame *in, int node, int *out) {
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

    for (int piece = last; piece >= first; piece--) {
        frame sub = subframe(builder, in);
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
        counter.place.strides[axis] = 1;
        WK_TRY(add_input(builder, &counter, &position));
        WK_TRY(add_integer(builder, counter.dtype, sub.window_end, &boundary));
        WK_TRY(add_operation(builder, WK_OP_LESS, WK_BOOL, position, boundary, 0, &inside));
        WK_TRY(add_select(builder, inside, value, *out, out));
    }
    return WK_OK;
}

/* If the node is softmax's sum(exp(x - max(x))), its max; else -1. */
static int max_under(const wk_graph *graph, int sum) {
    const wk_node *const nodes = graph->nodes;
    if (nodes[sum].op != WK_OP_SUM)
        return -1;
    const wk_node *const power = &nodes[nodes[sum].args[0]];
    if (power->op != WK_OP_EXP || nodes[power->args[0]].op != WK_OP_SUBTRACT)
        return -1;
    for (int axis = 0; axis < graph->rank; axis++)
        if (power->shape[axis] == 0)
            return -1;
    const int *const sides = nodes[power->args[0]].args;
    const uint32_t axes = wk_reduced_axes(graph, sum);
    const bool is_own_max = nodes[sides[1]].op == WK_OP_MAX && nodes[sides[1]].args[0] == sides[0];
    return is_own_max && axes && wk_reduced_axes(graph, sides[1]) == axes ? sides[1] : -1;
}

/* That sum lies between 1 and the row's length, so one reciprocal can serve the whole row. */
static wk_status add_normalized(wk_body_builder *builder, wk_dtype type, int value, int total, int *out) {
    int one, reciprocal;
    WK_TRY(add_value(builder, (wk_value){WK_VALUE_CONSTANT, type, .constant.real = 1}, &one));
    WK_TRY(add_operation(builder, WK_OP_DIVIDE, type, one, total, 0, &reciprocal));
    return add_operation(builder, WK_OP_MULTIPLY, type, value, reciprocal, 0, out);
}

static wk_status value_of_operation(wk_body_builder *builder, const frame *in, const wk_node *at, int *out) {
    int args[WK_MAX_POINTWISE_ARITY] = {0};
    for (int i = 0; i < at->arg_count; i++) {
        WK_TRY(value_of(builder, in, at->args[i], &args[i]));
        if (at->op != WK_OP_WHERE)
            WK_TRY(widen(builder, &args[i]));
    }
    *out = args[0];
    if (at->op == WK_OP_DIVIDE && max_under(builder->fuser->graph, at->args[1]) >= 0)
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

/* That max, if one pass of one stage can give both; else -1. */
static int paired_max(const wk_fuser *fuser, int sum) {
    /* A pair has no sum for an empty row, which a row whose length changes may be. */
    const int max = fuser->order == WK_ORDER_AS_GIVEN ? -1 : max_under(fuser->graph, sum);
    return max >= 0 && fuser->facts[max].group == fuser->facts[sum].group ? max : -1;
}

/* While a stage is built, its reductions are in the order of its group's, and the paired sums are gaps. */
static int reduction_index(const wk_body_builder *builder, int node) {
    int index = 0;
    while (builder->fuser->groups[builder->group].reductions[index] != node)
        index++;
    return index;
}

static wk_status value_of(wk_body_builder *builder, const frame *in, int node, int *out) {
    wk_fuser *const fuser = builder->fuser;
    const wk_node *const at = &fuser->graph->nodes[node];
    wk_node_facts *const facts = &fuser->facts[node];
    const bool is_own = facts->group == builder->group;
    wk_operand operand;
    if (facts->visit == in->visit) {
        *out = facts->value;
    } else if (is_own && wk_reduced_axes(fuser->graph, node)) {
        const int max = paired_max(fuser, node);
        WK_TRY(add_value(
            builder,
            (wk_value){WK_VALUE_RESULT, at->type, reduction_index(builder, max < 0 ? node : max), max >= 0},
            out));
    } else if (at->op == WK_OP_CONSTANT && (is_own || !facts->stored)) {
        WK_TRY(add_value(builder, (wk_value){WK_VALUE_CONSTANT, at->type, .constant = at->constant}, out));
    } else if (at->op == WK_OP_CONV1X1 && facts->delivered) {
        builder->is_delivered = true;
        WK_TRY(add_integer(builder, at->type, 0, out));
    } else if (!at->arg_count || (wk_is_boundary(fuser, node) && !is_own)) {
        WK_TRY(operand_of(builder, in, node, &operand));
        WK_TRY(add_input(builder, &operand, out));
    } else if (at->op == WK_OP_CONCAT) {
        WK_TRY(value_of_concat(builder, in, node, out));
    } else if (at->op == WK_OP_TAKE) {
        frame taken;
        WK_TRY(indexed_frame(builder, in, at, fuser->graph->nodes[at->args[0]].shape[at->axis], &operand,
                             &taken));
        WK_TRY(value_of(builder, &taken, at->args[0], out));
    } else {
        WK_TRY(value_of_operation(builder, in, at, out));
    }
    facts->visit = in->visit;
    facts->value = *out;
    return WK_OK;
}

/* The stores and reductions of one body share a frame, and so their values, unless they lie apart. */
static frame root_frame(wk_body_builder *builder, const int64_t *origin) {
    if (origin || !builder->visit)
        builder->visit = ++builder->fuser->visits;
    frame root = {builder->visit, .window_axis = -1};
    if (origin)
        memcpy(root.shift, origin, (size_t)builder->fuser->graph->rank * sizeof *origin);
    return root;
}

wk_status wk_build_store(wk_body_builder *builder, const wk_store *store, const int64_t *origin) {
    wk_fuser *const fuser = builder->fuser;
    const wk_node *const at = &fuser->graph->nodes[store->node];
    const frame root = root_frame(builder, origin);
    frame written = root;
    wk_operand indices, output;
    int buffer = store->tensor, value;
    if (buffer < 0)
        WK_TRY(wk_temporary_for(fuser, store->node, &buffer));
    if (at->op == WK_OP_PUT)
        WK_TRY(indexed_frame(builder, &root, at, fuser->graph->tensors[buffer].shape[at->axis], &indices,
                             &written));
    WK_TRY(memory_operand(builder, &written, buffer, &output));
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

static wk_status add_position(wk_body_builder *builder, int *out) {
    const wk_axes *const axes = &builder->stage->axes;
    wk_operand counter = {WK_OPERAND_COUNTER, wk_reduced_count(axes) > INT32_MAX / 2 ? WK_I64 : WK_I32, -1};
    int64_t step = 1;
    for (int axis = axes->rank - 1; axis >= 0; axis--) {
        if (wk_is_reduced(axes, axis)) {
            counter.place.strides[axis] = step;
            step *= axes->lengths[axis];
        }
    }
    return add_input(builder, &counter, out);
}

wk_status wk_build_reductions(wk_body_builder *builder) {
    wk_fuser *const fuser = builder->fuser;
    const wk_group *const group = &fuser->groups[builder->group];
    wk_stage *const stage = builder->stage;
    const frame root = root_frame(builder, NULL);
    stage->reduction_count = group->reduction_count;
    WK_NEW(fuser->arena, stage->reductions, (size_t)group->reduction_count);
    for (int i = 0; i < group->reduction_count; i++) {
        const wk_node *const at = &fuser->graph->nodes[group->reductions[i]];
        wk_reduction *const reduction = &stage->reductions[i];
        *reduction = (wk_reduction){at->op, fuser->graph->nodes[at->args[0]].type, -1, -1};
        const int max = paired_max(fuser, group->reductions[i]);
        if (max >= 0) {
            stage->reductions[reduction_index(builder, max)].paired = true;
            continue;
        }
        WK_TRY(value_of(builder, &root, at->args[0], &reduction->value));
        WK_TRY(widen(builder, &reduction->value));
        if (at->op == WK_OP_ARGMAX || at->op == WK_OP_ARGMIN)
            WK_TRY(add_position(builder, &reduction->position));
    }
    return WK_OK;
}
