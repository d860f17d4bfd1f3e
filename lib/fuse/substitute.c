/* Composes a body's maps with new coordinates, and copies only the values that are asked for. */
#include "fuse/substitute.h"

typedef enum { NEVER, SOMETIMES, ALWAYS } verdict;

static verdict judge(const wk_axes *axes, const wk_guard *guard) {
    const wk_range range = wk_map_range(axes, &guard->index);
    if (guard->index.lookup_count)
        return SOMETIMES;
    if (range.high < 0 || range.low >= guard->width.value)
        return NEVER;
    return range.low >= 0 && range.high < guard->width.value ? ALWAYS : SOMETIMES;
}

static wk_guard bound_of(const wk_substitution *copy, int axis) {
    return (wk_guard){copy->at[axis], wk_length(copy->from_axes, axis)};
}

bool wk_substitution_meets(const wk_substitution *copy) {
    for (int axis = 0; axis < copy->from_axes->rank; axis++) {
        const wk_guard bound = bound_of(copy, axis);
        if (judge(copy->axes, &bound) == NEVER)
            return false;
    }
    return true;
}

static bool is_absent(const wk_axes *axes, const wk_operand *operand) {
    bool absent = false;
    for (int i = 0; i < operand->map.guard_count; i++)
        absent |= judge(axes, &operand->map.guards[i]) == NEVER;
    return absent;
}

static wk_status add_guard(const wk_substitution *copy, wk_index_map *map, wk_guard guard) {
    if (judge(copy->axes, &guard) != ALWAYS)
        WK_APPEND(copy->arena, map->guards, map->guard_count, guard);
    return WK_OK;
}

static wk_status substitute_map(wk_substitution *copy, const wk_index_map *map, wk_index_map *out) {
    WK_TRY(wk_map_compose(copy->arena, copy->axes, &(wk_index_map){map->affine}, copy->from_axes->rank,
                          copy->at, out));
    for (int i = 0; i < map->lookup_count; i++) {
        wk_lookup lookup = map->lookups[i];
        if (lookup.source) {
            WK_NEW(copy->arena, lookup.source, 1);
            WK_TRY(wk_substitute_operand(copy, map->lookups[i].source, false, lookup.source));
        } else {
            WK_NEW(copy->arena, lookup.dividend, 1);
            WK_TRY(substitute_map(copy, map->lookups[i].dividend, lookup.dividend));
        }
        WK_APPEND(copy->arena, out->lookups, out->lookup_count, lookup);
    }
    for (int i = 0; i < map->guard_count; i++) {
        wk_guard guard = map->guards[i];
        WK_TRY(substitute_map(copy, &map->guards[i].index, &guard.index));
        WK_TRY(add_guard(copy, out, guard));
    }
    return WK_OK;
}

static wk_status substitute_inputs(wk_substitution *copy, const wk_body *body, wk_body **out) {
    WK_NEW(copy->arena, *out, 1);
    **out = *body;
    WK_NEW(copy->arena, (*out)->inputs, (size_t)body->input_count);
    for (int i = 0; i < body->input_count; i++)
        WK_TRY(wk_substitute_operand(copy, &body->inputs[i], false, &(*out)->inputs[i]));
    return WK_OK;
}

static wk_status move_operand(wk_substitution *copy, const wk_operand *operand, wk_operand *out) {
    *out = *operand;
    return operand->body ? substitute_inputs(copy, operand->body, &out->body)
                         : substitute_map(copy, &operand->map, &out->map);
}

/* An input is safe to read past the end of an axis that it does not depend on. */
static wk_status keep_in_range(wk_substitution *copy, const wk_operand *old, bool is_output,
                               wk_operand *moved) {
    const uint32_t used = is_output ? ~0u : wk_operand_axes(copy->from_axes, old);
    for (int axis = 0; old->kind == WK_OPERAND_MEMORY && axis < copy->from_axes->rank; axis++)
        if (used >> axis & 1)
            WK_TRY(add_guard(copy, &moved->map, bound_of(copy, axis)));
    return WK_OK;
}

wk_status wk_substitute_operand(wk_substitution *copy, const wk_operand *operand, bool is_output,
                                wk_operand *out) {
    WK_TRY(move_operand(copy, operand, out));
    return keep_in_range(copy, operand, is_output, out);
}

wk_status wk_intern_value(wk_arena *arena, wk_body *body, wk_value value, int *out) {
    for (*out = 0; *out < body->value_count; ++*out)
        if (wk_values_equal(&body->values[*out], &value) && body->values[*out].member == value.member)
            return WK_OK;
    WK_APPEND(arena, body->values, body->value_count, value);
    return WK_OK;
}

static wk_status add_filling(wk_substitution *copy, const wk_operand *input, int *out) {
    const wk_dtype compute = wk_dtypes[input->dtype].compute;
    WK_TRY(wk_intern_value(copy->arena, copy->into,
                           (wk_value){WK_VALUE_CONSTANT, compute, .constant = input->fill}, out));
    const wk_value narrowed = {WK_VALUE_OPERATION, input->dtype, .op = WK_OP_CAST, .args = {*out}};
    return compute == input->dtype ? WK_OK : wk_intern_value(copy->arena, copy->into, narrowed, out);
}

static wk_status substitute_input(wk_substitution *copy, const wk_operand *old, int *out) {
    wk_operand input;
    WK_TRY(move_operand(copy, old, &input));
    if (is_absent(copy->axes, &input))
        return add_filling(copy, &input, out);
    *out = -1;
    if (copy->replace)
        WK_TRY(copy->replace(copy->context, &input, out));
    if (*out >= 0)
        return WK_OK;
    WK_TRY(keep_in_range(copy, old, false, &input));
    wk_body *const body = copy->into;
    int number = 0;
    while (number < body->input_count && !wk_operands_equal(copy->axes, &body->inputs[number], &input))
        number++;
    if (number == body->input_count)
        WK_APPEND(copy->arena, body->inputs, body->input_count, input);
    return wk_intern_value(copy->arena, body, (wk_value){WK_VALUE_INPUT, input.dtype, number}, out);
}

/* Of `counter < constant`, by which a concat picks its piece. */
static wk_status judge_condition(wk_substitution *copy, const wk_value *condition, verdict *out) {
    *out = SOMETIMES;
    if (condition->kind != WK_VALUE_OPERATION || condition->op != WK_OP_LESS)
        return WK_OK;
    const wk_value *const left = &copy->from->values[condition->args[0]];
    const wk_value *const right = &copy->from->values[condition->args[1]];
    if (left->kind != WK_VALUE_INPUT || right->kind != WK_VALUE_CONSTANT)
        return WK_OK;
    const wk_operand *const counter = &copy->from->inputs[left->source];
    if (counter->kind != WK_OPERAND_COUNTER || !wk_is_affine(&counter->map))
        return WK_OK;
    wk_index_map position;
    WK_TRY(substitute_map(copy, &counter->map, &position));
    const wk_range range = wk_map_range(copy->axes, &position);
    *out = range.high < right->constant.integer   ? ALWAYS
           : range.low >= right->constant.integer ? NEVER
                                                  : SOMETIMES;
    return WK_OK;
}

static wk_status substitute_anew(wk_substitution *copy, wk_value value, int *out) {
    if (value.kind == WK_VALUE_INPUT)
        return substitute_input(copy, &copy->from->inputs[value.source], out);
    if (value.kind == WK_VALUE_OPERATION && value.op == WK_OP_WHERE) {
        verdict holds;
        WK_TRY(judge_condition(copy, &copy->from->values[value.args[0]], &holds));
        if (holds != SOMETIMES)
            return wk_substitute_value(copy, value.args[holds == ALWAYS ? 1 : 2], out);
    }
    value.source += value.kind == WK_VALUE_RESULT ? copy->first_reduction : 0;
    for (int arg = 0; value.kind == WK_VALUE_OPERATION && arg < wk_operators[value.op].arity; arg++)
        WK_TRY(wk_substitute_value(copy, value.args[arg], &value.args[arg]));
    return wk_intern_value(copy->arena, copy->into, value, out);
}

wk_status wk_substitute_value(wk_substitution *copy, int value, int *out) {
    if (!copy->moved_to)
        WK_NEW(copy->arena, copy->moved_to, (size_t)copy->from->value_count);
    if (!copy->moved_to[value]) {
        WK_TRY(substitute_anew(copy, copy->from->values[value], out));
        copy->moved_to[value] = *out + 1;
    }
    *out = copy->moved_to[value] - 1;
    return WK_OK;
}

wk_status wk_substitute_output(wk_substitution *copy, const wk_operand *output) {
    wk_operand moved;
    WK_TRY(wk_substitute_operand(copy, output, true, &moved));
    if (is_absent(copy->axes, &moved))
        return WK_OK;
    WK_TRY(wk_substitute_value(copy, output->value, &moved.value));
    WK_APPEND(copy->arena, copy->into->outputs, copy->into->output_count, moved);
    return WK_OK;
}
