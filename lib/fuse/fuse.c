/* Runs the steps of fusion, and builds a stage for each group that writes something. */
#include "fuse/fuser.h"
#include "fuse/pairing.h"

static wk_status build_stage(wk_fuser *fuser, int index, wk_stage *stage) {
    const wk_group *const group = &fuser->groups[index];
    if (group->line)
        return wk_build_line(fuser, index, stage);
    bool is_attention;
    WK_TRY(wk_build_attention(fuser, index, stage, &is_attention));
    if (is_attention)
        return WK_OK;
    if (group->is_product)
        return wk_build_product(fuser, index, stage);
    return group->reduced ? wk_build_reduce(fuser, index, stage) : wk_build_pointwise(fuser, index, stage);
}

static bool writes_nothing(const wk_fuser *fuser, const wk_group *group) {
    for (int axis = 0; axis < fuser->graph->rank; axis++)
        if (group->shape.lengths[axis] == 0 && !(group->reduced >> axis & 1))
            return true;
    /* A later stage may compute a group's reductions for itself. */
    bool is_unread = group->reduction_count && !group->store_count && !group->is_product && !group->line;
    for (int i = 0; i < group->reduction_count; i++)
        is_unread &= !fuser->facts[group->reductions[i]].buffer;
    return is_unread;
}

wk_status wk_fuse(wk_arena *arena, const wk_graph *graph, const wk_binding *bindings, wk_axis_order order,
                  wk_pipeline *out) {
    *out = (wk_pipeline){0};
    wk_fuser fuser = {arena, graph, order, .pipeline = out};
    WK_TRY(wk_list_tensors(&fuser, bindings));
    WK_TRY(wk_study_nodes(&fuser));
    wk_choose_cuts(&fuser, bindings);
    WK_TRY(wk_partition(&fuser, bindings));
    WK_TRY(wk_store_epilogues(&fuser));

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
    if (order == WK_ORDER_BY_MEMORY)
        WK_TRY(wk_absorb_followers(arena, out));
    /* Bundles and chains depend on the count of rows, which must have no say in the order of a sum. */
    if (order != WK_ORDER_BY_ROWS) {
        WK_TRY(wk_bundle_products(arena, out));
        WK_TRY(wk_join_chains(arena, bindings, out));
    }
    return wk_find_last_uses(arena, out);
}
