/* Merges the bodies of a nest's members into one. What a member read of another's output becomes that value,
 * and what each computed again from the inputs is computed once. */
#include <string.h>

#include "fuse/nest/members.h"

typedef struct {
    wk_arena *arena;
    const wk_members *members;
    wk_stage *nest;
    int member;          /* that is being merged */
    int first_reduction; /* of the nest, that is the member's */
} merger;

static bool values_equal(const wk_value *a, const wk_value *b) {
    if (a->kind != b->kind || a->type != b->type)
        return false;
    switch (a->kind) {
    case WK_VALUE_CONSTANT: return a->constant.integer == b->constant.integer; /* a real's bits too */
    case WK_VALUE_OPERATION:
        return a->op == b->op &&
               !memcmp(a->args, b->args, (size_t)wk_operators[a->op].arity * sizeof *a->args);
    default: return a->source == b->source && a->member == b->member;
    }
}

static wk_status add_value(const merger *m, wk_value value, int *out) {
    wk_body *const body = &m->nest->elements;
    for (*out = 0; *out < body->value_count; ++*out)
        if (values_equal(&body->values[*out], &value))
            return WK_OK;
    WK_APPEND(m->arena, body->values, body->value_count, value);
    return WK_OK;
}

static wk_operand in_common_axes(const merger *m, wk_operand operand) {
    operand.map.affine = wk_member_affine(m->members, m->member, &operand.map.affine);
    return operand;
}

/* A store converts to its type. */
static wk_status add_stored_value(const merger *m, const wk_operand *output, int *out) {
    *out = output->value;
    if (m->nest->elements.values[*out].type == output->dtype)
        return WK_OK;
    return add_value(m, (wk_value){WK_VALUE_OPERATION, output->dtype, .op = WK_OP_CAST, .args = {*out}}, out);
}

static wk_status add_input(const merger *m, wk_operand operand, int *out) {
    wk_body *const body = &m->nest->elements;
    for (int i = 0; operand.kind == WK_OPERAND_MEMORY && i < body->output_count; i++)
        if (body->outputs[i].buffer == operand.buffer)
            return add_stored_value(m, &body->outputs[i], out);
    int input = 0;
    while (input < body->input_count && !wk_operands_equal(&m->nest->axes, &body->inputs[input], &operand))
        input++;
    if (input == body->input_count)
        WK_APPEND(m->arena, body->inputs, body->input_count, operand);
    return add_value(m, (wk_value){WK_VALUE_INPUT, operand.dtype, input}, out);
}

/* `*moved` says where each of its values is in the nest. */
static wk_status add_body(const merger *m, const wk_body *body, int **moved) {
    WK_NEW(m->arena, *moved, (size_t)body->value_count);
    int *const to = *moved;
    for (int i = 0; i < body->value_count; i++) {
        wk_value value = body->values[i];
        if (value.kind == WK_VALUE_INPUT) {
            WK_TRY(add_input(m, in_common_axes(m, body->inputs[value.source]), &to[i]));
            continue;
        }
        value.source += value.kind == WK_VALUE_RESULT ? m->first_reduction : 0;
        for (int arg = 0; value.kind == WK_VALUE_OPERATION && arg < wk_operators[value.op].arity; arg++)
            value.args[arg] = to[value.args[arg]];
        WK_TRY(add_value(m, value, &to[i]));
    }
    wk_body *const merged = &m->nest->elements;
    for (int i = 0; i < body->output_count; i++) {
        wk_operand output = in_common_axes(m, body->outputs[i]);
        output.value = to[output.value];
        WK_APPEND(m->arena, merged->outputs, merged->output_count, output);
    }
    return WK_OK;
}

static wk_status add_reductions(const merger *m, const int *moved) {
    const wk_stage *const stage = m->members->items[m->member].stage;
    for (int i = 0; i < stage->reduction_count; i++) {
        wk_reduction reduction = stage->reductions[i];
        reduction.value = moved[reduction.value];
        for (int extra = 0; extra < reduction.extra_count; extra++)
            reduction.extras[extra] = moved[reduction.extras[extra]];
        reduction.phase += m->nest->phase_count;
        reduction.axes = wk_member_axes(m->members, m->member, true);
        WK_APPEND(m->arena, m->nest->reductions, m->nest->reduction_count, reduction);
    }
    m->nest->phase_count += stage->phase_count;
    return WK_OK;
}

/* A part has a state for each of the member's rows, in row-major order. */
static wk_status add_spanning(const merger *m, const int *moved) {
    const wk_stage *const stage = m->members->items[m->member].stage;
    wk_affine rows = {0};
    int64_t step = 1;
    for (int axis = stage->axes.rank - 1; axis >= 0; axis--) {
        rows.strides[axis] = wk_is_reduced(&stage->axes, axis) ? 0 : step;
        step *= wk_is_reduced(&stage->axes, axis) ? 1 : stage->axes.lengths[axis];
    }
    wk_spanning *spanning;
    WK_NEW(m->arena, spanning, 1);
    *spanning = (wk_spanning){*stage, wk_member_affine(m->members, m->member, &rows)};
    m->nest->spanning = spanning;

    /* It is left to finish the rows, and touches no element. */
    wk_body *const body = &spanning->stage.elements;
    body->output_count = 0;
    WK_NEW(m->arena, body->inputs, (size_t)body->input_count);
    for (int i = 0; i < body->input_count; i++)
        body->inputs[i] = (wk_operand){WK_OPERAND_LITERAL, stage->elements.inputs[i].dtype, -1};
    return add_reductions(m, moved);
}

wk_status wk_merge_members(wk_arena *arena, const wk_members *members, int spanning, const bool *wanted,
                           wk_stage *out) {
    *out = (wk_stage){WK_STAGE_NEST, members->axes};
    int *moved, *moved_of_spanning = NULL;
    for (int member = 0; member < members->count; member++) {
        const merger m = {arena, members, out, member, out->reduction_count};
        WK_TRY(add_body(&m, &members->items[member].stage->elements, &moved));
        if (member == spanning) {
            moved_of_spanning = moved;
            continue;
        }
        out->axes.reduced |= wk_member_axes(members, member, true);
        WK_TRY(add_reductions(&m, moved));
        WK_TRY(add_body(&m, &members->items[member].stage->rows, &moved));
    }
    if (moved_of_spanning)
        WK_TRY(add_spanning(&(merger){arena, members, out, spanning}, moved_of_spanning));

    wk_body *const body = &out->elements;
    int kept = 0;
    for (int i = 0; i < body->output_count; i++)
        if (wanted[body->outputs[i].buffer])
            body->outputs[kept++] = body->outputs[i];
    body->output_count = kept;
    return WK_OK;
}
