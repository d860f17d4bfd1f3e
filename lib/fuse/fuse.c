#include "fuse/fuser.h"

/* Gives each reduction the earliest phase in which it can be fed, sorts them by phase, and drops the gaps. */
static wk_status order_phases(wk_arena *arena, wk_stage *stage) {
    const wk_body *const body = &stage->elements;
    int *ready, next_value = 0;
    WK_NEW(arena, ready, (size_t)body->value_count);
    for (int i = 0; i < stage->reduction_count; i++) {
        wk_reduction *const reduction = &stage->reductions[i];
        for (; next_value <= reduction->value; next_value++) {
            const wk_value *const value = &body->values[next_value];
            if (value->kind == WK_VALUE_RESULT)
                ready[next_value] = stage->reductions[value->source].phase + 1;
            for (int arg = 0; value->kind == WK_VALUE_OPERATION && arg < wk_operators[value->op].arity; arg++)
                ready[next_value] = (int)wk_max(ready[next_value], ready[value->args[arg]]);
        }
        reduction->phase = reduction->value < 0 ? -1 : ready[reduction->value];
        stage->phase_count = (int)wk_max(stage->phase_count, reduction->phase + 1);
    }

    wk_reduction sorted[WK_MOST_REDUCTIONS];
    int moved_to[WK_MOST_REDUCTIONS], count = 0;
    for (int phase = 0; phase < stage->phase_count; phase++)
        for (int i = 0; i < stage->reduction_count; i++)
            if (stage->reductions[i].phase == phase)
                sorted[moved_to[i] = count++] = stage->reductions[i];
    stage->reduction_count = count;
    for (int i = 0; i < count; i++)
        stage->reductions[i] = sorted[i];
    wk_body *const bodies[] = {&stage->elements, &stage->rows};
    for (int i = 0; i < WK_COUNT(bodies); i++)
        for (wk_value *value = bodies[i]->values; value && value < bodies[i]->values + bodies[i]->value_count;
             value++)
            if (value->kind == WK_VALUE_RESULT)
                value->source = moved_to[value->source];
    return WK_OK;
}

static wk_status build_reduce(wk_fuser *fuser, int index, wk_stage *stage) {
    const wk_group *const group = &fuser->groups[index];
    int64_t row_lengths[WK_MAX_RANK];
    *stage = (wk_stage){WK_STAGE_REDUCE, {fuser->graph->rank, group->reduced}};
    for (int axis = 0; axis < stage->axes.rank; axis++) {
        stage->axes.lengths[axis] = group->shape[axis];
        row_lengths[axis] = wk_is_reduced(&stage->axes, axis) ? 1 : group->shape[axis];
    }

    wk_body_builder elements = {fuser, index, stage, &stage->elements, group->shape};
    WK_TRY(wk_build_reductions(&elements));
    for (int i = 0; i < group->store_count; i++)
        if (!group->stores[i].per_row && wk_reduced_count(&stage->axes))
            WK_TRY(wk_build_store(&elements, &group->stores[i], NULL));

    wk_body_builder rows = {fuser, index, stage, &stage->rows, row_lengths};
    for (int i = 0; i < group->store_count; i++)
        if (group->stores[i].per_row)
            WK_TRY(wk_build_store(&rows, &group->stores[i], NULL));
    for (int i = 0; i < group->reduction_count; i++)
        if (fuser->facts[group->reductions[i]].buffer)
            WK_TRY(wk_build_store(&rows, &(wk_store){group->reductions[i], -1, true}, NULL));

    WK_TRY(order_phases(fuser->arena, stage));
    return wk_simplify_stage(fuser->arena, stage, fuser->order);
}

static wk_status build_stage(wk_fuser *fuser, int index, wk_stage *stage) {
    const wk_group *const group = &fuser->groups[index];
    if (group->is_product)
        return wk_build_product(fuser, index, stage);
    return group->reduced ? build_reduce(fuser, index, stage) : wk_build_pointwise(fuser, index, stage);
}

static bool writes_nothing(const wk_fuser *fuser, const wk_group *group) {
    for (int axis = 0; axis < fuser->graph->rank; axis++)
        if (group->shape[axis] == 0 && !(group->reduced >> axis & 1))
            return true;
    return false;
}

wk_status wk_fuse(wk_arena *arena, const wk_graph *graph, const wk_binding *bindings, wk_axis_order order,
                  wk_pipeline *out) {
    *out = (wk_pipeline){0};
    wk_fuser fuser = {arena, graph, order, .pipeline = out};
    WK_TRY(wk_list_tensors(&fuser, bindings));
    WK_TRY(wk_choose_cuts(&fuser, bindings));
    WK_TRY(wk_partition(&fuser));

    /* Last to first, so that a stage knows which of its results a later one reads. */
    WK_NEW(arena, out->stages, (size_t)fuser.group_count);
    out->stages += fuser.group_count;
    for (int index = fuser.group_count - 1; index >= 0; index--) {
        if (writes_nothing(&fuser, &fuser.groups[index]))
            continue;
        wk_stage *const stage = out->stages - 1;
        WK_TRY(build_stage(&fuser, index, stage));
        if (stage->piece_count || stage->elements.output_count || stage->rows.output_count) {
            out->stages--;
            out->stage_count++;
        }
    }
    return wk_find_last_uses(arena, out);
}
