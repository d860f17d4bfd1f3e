/* Questions about a whole stage, and the simplifying of its axes. */
#include "fuse/stage.h"

int64_t wk_operand_bytes(const wk_stage *stage, const wk_operand *operand) {
    if (operand->kind != WK_OPERAND_MEMORY)
        return 0;
    const uint32_t looked_up = wk_lookup_axes(&stage->axes, &operand->map);
    int64_t bytes = wk_operand_size(operand);
    for (int axis = 0; axis < stage->axes.rank; axis++)
        if (operand->map.affine.strides[axis] || looked_up >> axis & 1)
            bytes = wk_saturating_mul(bytes, stage->axes.lengths[axis]);
    return bytes;
}

typedef struct {
    const wk_stage *stage;
    wk_operand_visitor *visit;
    void *context;
} memory_walk;

static void visit_source(void *context, const wk_index_map *map, const wk_operand *owner) {
    (void)map;
    const memory_walk *const walk = context;
    if (owner && owner->kind == WK_OPERAND_MEMORY)
        walk->visit(walk->context, walk->stage, owner, false);
}

static void visit_body(const wk_stage *stage, const wk_body *body, wk_operand_visitor *visit, void *context) {
    for (int i = 0; i < wk_operand_count(body); i++) {
        const wk_operand *const operand = wk_operand_at(body, i);
        wk_visit_maps(&operand->map, NULL, visit_source, &(memory_walk){stage, visit, context});
        if (operand->kind == WK_OPERAND_MEMORY)
            visit(context, stage, operand, i >= body->input_count);
    }
}

void wk_visit_memory(const wk_stage *stage, wk_operand_visitor *visit, void *context) {
    visit_body(stage, &stage->elements, visit, context);
    visit_body(stage, &stage->rows, visit, context);
    for (int i = 0; i < stage->term_count; i++)
        visit_body(stage, &stage->terms[i], visit, context);
    if (stage->spanning)
        visit_body(&stage->spanning->stage, &stage->spanning->stage.rows, visit, context);
    for (int i = 0; i < stage->piece_count; i++)
        wk_visit_memory(&stage->pieces[i], visit, context);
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

int wk_state_words(const wk_stage *stage, const wk_reduction *reduction) {
    bool is_wide = wk_dtypes[reduction->type].size == 8;
    for (int i = 0; i < reduction->extra_count; i++)
        is_wide |= wk_dtypes[stage->elements.values[reduction->extras[i]].type].size == 8;
    return (wk_reducer_of(reduction)->scalars + reduction->extra_count + reduction->centred) *
           (is_wide ? 2 : 1);
}

bool wk_are_alike(const wk_body *body, int a, int b) {
    const wk_value *const x = &body->values[a], *const y = &body->values[b];
    return a == b || (x->kind == WK_VALUE_OPERATION && x->op == WK_OP_CAST && y->kind == x->kind &&
                      y->op == x->op && x->type == y->type && x->args[0] == y->args[0]);
}

void wk_mark_feeds(const wk_stage *stage, int phase, bool *needed) {
    for (const wk_reduction *at = stage->reductions; at < stage->reductions + stage->reduction_count; at++) {
        if (at->phase != phase || at->reducer == WK_REDUCER_SHARED)
            continue;
        needed[at->value] = true;
        for (int i = 0; i < at->extra_count; i++)
            needed[at->extras[i]] = true;
    }
}

bool wk_computes_indices(const wk_stage *stage) {
    for (int i = 0; i < stage->elements.input_count; i++) {
        const wk_index_map *const map = &stage->elements.inputs[i].map;
        for (int term = 0; term < map->lookup_count; term++)
            if (map->lookups[term].source && map->lookups[term].source->kind == WK_OPERAND_COMPUTED)
                return true;
    }
    return false;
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
    wk_affine **items; /* or NULL, to count them */
    int64_t *weights;
    int count;
    int64_t next_weight;
} affine_list;

/* An operand's own map comes first, and takes its weight. Those inside it have none. */
static void insert(void *context, const wk_index_map *map, const wk_operand *owner) {
    (void)owner;
    affine_list *const list = context;
    const int64_t weight = list->next_weight;
    list->next_weight = 0;
    for (int i = 0; list->items && i < list->count; i++)
        if (list->items[i] == &map->affine)
            return;
    int at = list->count++;
    if (!list->items)
        return;
    for (; at > 0 && list->weights[at - 1] < weight; at--) {
        list->items[at] = list->items[at - 1];
        list->weights[at] = list->weights[at - 1];
    }
    list->items[at] = (wk_affine *)&map->affine;
    list->weights[at] = weight;
}

/* The operand with the most bytes has the most say in the order of the axes, but a pointwise stage follows
 * its first output, since scattered stores cost more than scattered loads. */
static void list_body(affine_list *list, const wk_stage *stage, const wk_body *body) {
    for (int i = 0; i < wk_operand_count(body); i++) {
        const wk_operand *const operand = wk_operand_at(body, i);
        const bool leads = stage->kind == WK_STAGE_POINTWISE && i == body->input_count;
        list->next_weight = leads ? INT64_MAX : list->items ? wk_operand_bytes(stage, operand) : 0;
        wk_visit_maps(&operand->map, operand, insert, list);
    }
}

/* Every affine function in the stage once, the weightiest first. The first pass only counts them. */
static wk_status list_affines(wk_arena *arena, const wk_stage *stage, affine_list *list) {
    *list = (affine_list){0};
    for (int pass = 0; pass < 2; pass++) {
        if (pass) {
            WK_NEW(arena, list->items, (size_t)list->count);
            WK_NEW(arena, list->weights, (size_t)list->count);
            list->count = 0;
        }
        list_body(list, stage, &stage->elements);
        list_body(list, stage, &stage->rows);
        for (int i = 0; i < stage->term_count; i++)
            list_body(list, stage, &stage->terms[i]);
    }
    return WK_OK;
}

wk_status wk_reorder_axes(wk_arena *arena, wk_stage *stage, const int *from, int rank) {
    affine_list list;
    WK_TRY(list_affines(arena, stage, &list));
    for (int i = 0; i < list.count; i++) {
        const wk_affine before = *list.items[i];
        for (int axis = 0; axis < WK_MAX_AXES; axis++)
            wk_set_stride(list.items[i], axis,
                          axis < rank && from[axis] >= 0 ? wk_stride(&before, from[axis]) : wk_fixed(0));
    }
    wk_axes axes = {rank};
    for (int axis = 0; axis < rank; axis++) {
        wk_set_length(&axes, axis, from[axis] < 0 ? wk_fixed(1) : wk_length(&stage->axes, from[axis]));
        axes.reduced |= (uint32_t)(from[axis] >= 0 && wk_is_reduced(&stage->axes, from[axis])) << axis;
    }
    stage->axes = axes;
    return WK_OK;
}

wk_status wk_simplify_stage(wk_arena *arena, wk_stage *stage, wk_axis_order order) {
    /* Weighed over one row, the operands have the same say however many rows there are. */
    wk_stage weighed = *stage;
    for (int axis = 0; order == WK_ORDER_BY_ROWS && axis < stage->axes.rank; axis++)
        weighed.axes.lengths[axis] = wk_is_reduced(&stage->axes, axis) ? stage->axes.lengths[axis] : 1;
    affine_list list;
    WK_TRY(list_affines(arena, &weighed, &list));
    wk_simplify_axes(&stage->axes, list.items, list.count, order);
    return WK_OK;
}
