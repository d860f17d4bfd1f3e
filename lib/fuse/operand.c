/* Questions about one operand, and all that is nested in its map. */
#include "fuse/stage.h"

wk_buffer wk_buffer_of(const wk_buffer *buffers, const wk_operand *operand) {
    wk_buffer buffer = buffers[operand->buffer];
    const int64_t stored = wk_dtypes[buffer.dtype].size, read = wk_operand_size(operand);
    buffer.dtype = operand->dtype;
    buffer.low = wk_covered(wk_scaled(buffer.low, stored), read);
    buffer.high = wk_covered(wk_shifted(wk_scaled(buffer.high, stored), 1 - read), read);
    return buffer;
}

static void visit_operand(const wk_operand *operand, wk_map_visitor *visit, void *context) {
    if (operand->kind != WK_OPERAND_COMPUTED)
        wk_visit_maps(&operand->map, operand, visit, context);
    for (int i = 0; operand->body && i < operand->body->input_count; i++)
        visit_operand(&operand->body->inputs[i], visit, context);
}

static void visit_lookups(const wk_index_map *map, wk_map_visitor *visit, void *context) {
    for (int i = 0; i < map->lookup_count; i++) {
        if (map->lookups[i].source)
            visit_operand(map->lookups[i].source, visit, context);
        else
            wk_visit_maps(map->lookups[i].dividend, NULL, visit, context);
    }
}

void wk_visit_maps(const wk_index_map *map, const wk_operand *owner, wk_map_visitor *visit, void *context) {
    visit(context, map, owner);
    for (int i = 0; i < map->guard_count; i++)
        wk_visit_maps(&map->guards[i].index, NULL, visit, context);
    visit_lookups(map, visit, context);
}

static void add_axes(void *used, const wk_index_map *map, const wk_operand *owner) {
    (void)owner;
    for (int axis = 0; axis < WK_MAX_AXES; axis++)
        *(uint32_t *)used |= (uint32_t)(map->affine.strides[axis] != 0) << axis;
}

uint32_t wk_lookup_axes(const wk_axes *axes, const wk_index_map *map) {
    uint32_t used = 0;
    visit_lookups(map, add_axes, &used);
    return used & ((1u << axes->rank) - 1);
}

uint32_t wk_operand_axes(const wk_axes *axes, const wk_operand *operand) {
    uint32_t used = 0;
    visit_operand(operand, add_axes, &used);
    return used & ((1u << axes->rank) - 1);
}

bool wk_values_equal(const wk_value *a, const wk_value *b) {
    bool same = a->kind == b->kind && a->type == b->type && a->source == b->source && a->op == b->op &&
                a->constant.integer == b->constant.integer;
    for (int i = 0; i < WK_MAX_POINTWISE_ARITY; i++)
        same &= a->args[i] == b->args[i];
    return same;
}

bool wk_operands_equal(const wk_axes *axes, const wk_operand *a, const wk_operand *b) {
    if (a->kind != b->kind || a->dtype != b->dtype || a->buffer != b->buffer ||
        a->fill.integer != b->fill.integer)
        return false;
    if (a->kind != WK_OPERAND_COMPUTED)
        return wk_maps_equal(axes, &a->map, &b->map);
    bool same = a->value == b->value && a->body->input_count == b->body->input_count &&
                a->body->value_count == b->body->value_count;
    for (int i = 0; same && i < a->body->value_count; i++)
        same = wk_values_equal(&a->body->values[i], &b->body->values[i]);
    for (int i = 0; same && i < a->body->input_count; i++)
        same = wk_operands_equal(axes, &a->body->inputs[i], &b->body->inputs[i]);
    return same;
}
