/* Questions about a whole stage, and the simplifying of its axes. */
#include "fuse/stage.h"

int64_t wk_operand_bytes(const wk_stage *stage, const wk_operand *operand) {
    if (operand->kind != WK_OPERAND_MEMORY)
        return 0;
    wk_affine varies = operand->map.affine;
    for (int axis = 0; operand->indices && axis < stage->axes.rank; axis++)
        varies.strides[axis] |= operand->indices->map.affine.strides[axis];
    return wk_saturating_mul(wk_footprint(&stage->axes, &varies), wk_operand_size(operand));
}

static void visit_body(const wk_stage *stage, const wk_body *body, wk_operand_visitor *visit, void *context) {
    for (int i = 0; i < wk_operand_count(body); i++) {
        const wk_operand *const operand = wk_operand_at(body, i);
        if (operand->indices && operand->indices->kind == WK_OPERAND_MEMORY)
            visit(context, stage, operand->indices, false);
        if (operand->kind == WK_OPERAND_MEMORY)
            visit(context, stage, operand, i >= body->input_count);
    }
}

void wk_visit_memory(const wk_stage *stage, wk_operand_visitor *visit, void *context) {
    visit_body(stage, &stage->elements, visit, context);
    visit_body(stage, &stage->rows, visit, context);
    for (int i = 0; i < stage->piece_count; i++)
        visit_body(&stage->pieces[i], &stage->pieces[i].elements, visit, context);
}

static void add_bytes(void *total, const wk_stage *stage, const wk_operand *operand, bool written) {
    (void)written;
    *(int64_t *)total = wk_saturating_add(*(int64_t *)total, wk_operand_bytes(stage, operand));
}

int64_t wk_stage_bytes(const wk_stage *stage) {
    int64_t total = 0;
    wk_visit_memory(stage, add_bytes, &total);
    return total;
}

void wk_mark_needed(const wk_body *body, bool *needed) {
    for (int i = body->value_count - 1; i >= 0; i--) {
        const wk_value *const value = &body->values[i];
        if (needed[i] && value->kind == WK_VALUE_OPERATION)
            for (int arg = 0; arg < wk_operators[value->op].arity; arg++)
                needed[value->args[arg]] = true;
    }
}

typedef struct {
    wk_affine **items;
    int64_t *weights;
    int count;
} affine_list;

static void insert(affine_list *list, wk_affine *affine, int64_t weight) {
    int at = list->count++;
    for (; at > 0 && list->weights[at - 1] < weight; at--) {
        list->items[at] = list->items[at - 1];
        list->weights[at] = list->weights[at - 1];
    }
    list->items[at] = affine;
    list->weights[at] = weight;
}

/* The operand with the most bytes has the most say in the order of the axes, but a pointwise stage follows
 * its first output, since scattered stores cost more than scattered loads. */
static void list_body(affine_list *list, const wk_stage *stage, wk_body *body) {
    for (int i = 0; i < wk_operand_count(body); i++) {
        wk_operand *const operand = (wk_operand *)wk_operand_at(body, i);
        const bool leads = stage->kind == WK_STAGE_POINTWISE && i == body->input_count;
        insert(list, &operand->map.affine, leads ? INT64_MAX : wk_operand_bytes(stage, operand));
        if (operand->window)
            insert(list, operand->window, 0);
        if (operand->indices)
            insert(list, &operand->indices->map.affine, 0);
    }
}

wk_status wk_simplify_stage(wk_arena *arena, wk_stage *stage, wk_axis_order order) {
    if (order == WK_ORDER_AS_GIVEN)
        return WK_OK;
    const size_t most = 3 * (size_t)(wk_operand_count(&stage->elements) + wk_operand_count(&stage->rows));
    affine_list list = {0};
    WK_NEW(arena, list.items, most);
    WK_NEW(arena, list.weights, most);
    /* Weighed over one row, the operands have the same say however many rows there are. */
    wk_stage weighed = *stage;
    for (int axis = 0; order == WK_ORDER_BY_ROWS && axis < stage->axes.rank; axis++)
        weighed.axes.lengths[axis] = wk_is_reduced(&stage->axes, axis) ? stage->axes.lengths[axis] : 1;
    list_body(&list, &weighed, &stage->elements);
    list_body(&list, &weighed, &stage->rows);
    wk_simplify_axes(&stage->axes, list.items, list.count, order);
    return WK_OK;
}
