#include "fuse/contraction.h"

uint32_t *wk_value_axes(wk_arena *arena, const wk_axes *axes, const wk_body *body) {
    uint32_t *const used = wk_arena_alloc(arena, (size_t)body->value_count, sizeof *used);
    for (int i = 0; used && i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        if (value->kind == WK_VALUE_INPUT)
            used[i] = wk_operand_axes(axes, &body->inputs[value->source]);
        for (int arg = 0; value->kind == WK_VALUE_OPERATION && arg < wk_operators[value->op].arity; arg++)
            used[i] |= used[value->args[arg]];
    }
    return used;
}

static bool sums_products(const wk_stage *stage) {
    if (stage->kind != WK_STAGE_REDUCE || stage->phase_count != 1 || stage->elements.output_count ||
        wk_has_lengths(stage) || !stage->axes.reduced || !wk_element_count(&stage->axes))
        return false;
    for (int i = 0; i < stage->reduction_count; i++) {
        const wk_reduction *const sum = &stage->reductions[i];
        const wk_value *const term = &stage->elements.values[sum->value];
        if (sum->op != WK_OP_SUM || sum->type != stage->reductions->type ||
            term->kind != WK_VALUE_OPERATION || term->op != WK_OP_MULTIPLY)
            return false;
    }
    return true;
}

bool wk_find_contraction(wk_arena *arena, const wk_stage *stage, bool as_written, wk_contraction *out) {
    const wk_axes *const axes = &stage->axes;
    const uint32_t *const used = sums_products(stage) ? wk_value_axes(arena, axes, &stage->elements) : NULL;
    if (!used)
        return false;
    *out = (wk_contraction){stage->reduction_count, .is_matmul = true};
    const uint32_t kept = ~axes->reduced & ((1u << axes->rank) - 1);
    uint32_t of_activations = 0, of_weights = 0;
    for (int i = 0; i < out->count; i++) {
        const int *const sides = stage->elements.values[stage->reductions[i].value].args;
        const uint32_t left = used[sides[0]] & kept, right = used[sides[1]] & kept;
        const bool swapped = !as_written && wk_count_along(axes, left) > wk_count_along(axes, right);
        out->activations[i] = sides[swapped];
        out->weights[i] = sides[!swapped];
        of_activations |= swapped ? right : left;
        of_weights |= swapped ? left : right;
        out->is_matmul &= stage->reductions[i].is_matmul;
    }
    out->batch_axes = of_activations & of_weights;
    out->filter_axes = of_weights & ~of_activations;
    out->row_axes = kept & ~of_weights;
    out->batches = wk_count_along(axes, out->batch_axes);
    out->rows = wk_count_along(axes, out->row_axes);
    out->filters = wk_count_along(axes, out->filter_axes);
    out->depth = wk_reduced_count(axes);
    return true;
}

wk_status wk_extract_body(wk_arena *arena, const wk_body *body, const int *values, int count, wk_body *out) {
    bool *needed;
    int *moved_to, *input_after; /* one more than an input's new number; 0 if it has none */
    WK_NEW(arena, needed, (size_t)body->value_count);
    WK_NEW(arena, moved_to, (size_t)body->value_count);
    WK_NEW(arena, input_after, (size_t)body->input_count);
    for (int i = 0; i < count; i++)
        needed[values[i]] = true;
    wk_mark_needed(body, needed);

    wk_body part = {0};
    for (int i = 0; i < body->value_count; i++) {
        wk_value value = body->values[i];
        if (!needed[i])
            continue;
        if (value.kind == WK_VALUE_INPUT) {
            if (!input_after[value.source]) {
                WK_APPEND(arena, part.inputs, part.input_count, body->inputs[value.source]);
                input_after[value.source] = part.input_count;
            }
            value.source = input_after[value.source] - 1;
        }
        for (int arg = 0; value.kind == WK_VALUE_OPERATION && arg < wk_operators[value.op].arity; arg++)
            value.args[arg] = moved_to[value.args[arg]];
        moved_to[i] = part.value_count;
        WK_APPEND(arena, part.values, part.value_count, value);
    }
    for (int i = 0; i < count; i++)
        WK_APPEND(arena, part.outputs, part.output_count,
                  (wk_operand){.dtype = body->values[values[i]].type, .value = moved_to[values[i]]});
    *out = part;
    return WK_OK;
}

#define COPY(arena, pointer, count)                                                               \
    do {                                                                                          \
        if ((count) > 0 &&                                                                        \
            !((pointer) = wk_arena_copy((arena), (pointer), (size_t)(count), sizeof *(pointer)))) \
            return wk_out_of_memory();                                                            \
    } while (0)

static wk_status copy_operand(wk_arena *arena, wk_operand *operand);

static wk_status copy_map(wk_arena *arena, wk_index_map *map) {
    COPY(arena, map->guards, map->guard_count);
    COPY(arena, map->lookups, map->lookup_count);
    for (int i = 0; i < map->guard_count; i++)
        WK_TRY(copy_map(arena, &map->guards[i].index));
    for (int i = 0; i < map->lookup_count; i++) {
        wk_lookup *const lookup = &map->lookups[i];
        if (lookup->source) {
            COPY(arena, lookup->source, 1);
            WK_TRY(copy_operand(arena, lookup->source));
        } else {
            COPY(arena, lookup->dividend, 1);
            WK_TRY(copy_map(arena, lookup->dividend));
        }
    }
    return WK_OK;
}

static wk_status copy_operand(wk_arena *arena, wk_operand *operand) {
    if (operand->body) {
        COPY(arena, operand->body, 1);
        WK_TRY(wk_copy_operands(arena, operand->body));
    }
    return copy_map(arena, &operand->map);
}

wk_status wk_copy_operands(wk_arena *arena, wk_body *body) {
    COPY(arena, body->inputs, body->input_count);
    COPY(arena, body->outputs, body->output_count);
    for (int i = 0; i < wk_operand_count(body); i++)
        WK_TRY(copy_operand(arena, (wk_operand *)wk_operand_at(body, i)));
    return WK_OK;
}

/* `steps` bounds the walk, as values may share their arguments. */
static bool computed_alike(const wk_body *body, int a, int b, int *steps) {
    const wk_value *const left = &body->values[a], *const right = &body->values[b];
    if (a == b)
        return true;
    bool same = --*steps > 0 && left->kind == right->kind && left->type == right->type &&
                left->op == right->op && left->source == right->source &&
                left->constant.integer == right->constant.integer && left->kind != WK_VALUE_RESULT;
    for (int i = 0; same && left->kind == WK_VALUE_OPERATION && i < wk_operators[left->op].arity; i++)
        same = computed_alike(body, left->args[i], right->args[i], steps);
    return same;
}

bool wk_are_computed_alike(const wk_body *body, int a, int b) {
    return computed_alike(body, a, b, &(int){4 * WK_MOST_OPERATIONS});
}
