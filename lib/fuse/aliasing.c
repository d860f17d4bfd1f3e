/* When an output may be the very memory of an input. Every kernel loads an element before it stores it, so
 * it is enough that the input's last stage writes the output at the same places, or is earlier. */
#include "fuse/fuser.h"

typedef struct {
    wk_pipeline *pipeline;
    int stage;
} use_finder;

static void note_use(void *context, const wk_stage *part, const wk_operand *operand, bool written) {
    (void)written;
    const use_finder *const finder = context;
    if (operand->buffer >= finder->pipeline->tensor_count)
        return;
    wk_last_use *const use = &finder->pipeline->last_uses[operand->buffer];
    const wk_stage *const stage = &finder->pipeline->stages[finder->stage];
    bool per_row = false, per_element = false;
    /* A lane writes a line's result where it has read what follows from it; and a scan's, where it was fed.
     */
    const bool is_in_step = stage->line.op == WK_OP_CUMSUM || stage->line.op == WK_OP_RECURRENCE ||
                            (stage->kind == WK_STAGE_LINE && part == &stage->pieces[WK_LINE_WRITTEN]);
    const wk_body *const elements = is_in_step ? &part->elements : &stage->elements;
    for (int i = 0; i < wk_operand_count(&stage->rows); i++)
        per_row |= operand == wk_operand_at(&stage->rows, i);
    for (int i = 0; i < wk_operand_count(elements); i++)
        per_element |= operand == wk_operand_at(elements, i);
    /* The lanes of a nest each load a copy of what is broadcast, and need not meet before one stores. */
    per_element &= stage->kind != WK_STAGE_NEST ||
                   wk_footprint(&stage->axes, &operand->map.affine) == wk_element_count(&stage->axes);
    /* Nor do the lanes and blocks that share a query's channels, each of which stores its statistics. */
    per_row &= stage->kind != WK_STAGE_ATTENTION ||
               wk_footprint(&stage->axes, &operand->map.affine) == wk_kept_count(&stage->axes);
    const bool only_way = use->stage != finder->stage && (part == stage || is_in_step) &&
                          stage->kind != WK_STAGE_PRODUCT && wk_is_plain(operand) &&
                          (per_row || per_element) &&
                          operand->dtype == finder->pipeline->buffers[operand->buffer].dtype;
    *use = (wk_last_use){finder->stage, only_way ? &operand->map.affine : NULL, per_row,
                         use->stage < 0 ? finder->stage : use->first_stage};
}

wk_status wk_find_last_uses(wk_arena *arena, wk_pipeline *pipeline) {
    WK_NEW(arena, pipeline->last_uses, (size_t)pipeline->tensor_count);
    for (int i = 0; i < pipeline->tensor_count; i++)
        pipeline->last_uses[i].stage = -1;
    for (use_finder finder = {pipeline, 0}; finder.stage < pipeline->stage_count; finder.stage++)
        wk_visit_memory(&pipeline->stages[finder.stage], note_use, &finder);
    return WK_OK;
}

bool wk_is_read_before(const wk_pipeline *pipeline, int input, int output) {
    const wk_last_use write = pipeline->last_uses[output];
    return write.stage < 0 || pipeline->last_uses[input].stage < write.first_stage;
}

bool wk_may_overwrite(const wk_pipeline *pipeline, int input, int output) {
    const wk_last_use read = pipeline->last_uses[input], write = pipeline->last_uses[output];
    if (write.stage < 0 || read.stage != write.stage || write.first_stage != write.stage)
        return wk_is_read_before(pipeline, input, output);
    return read.place && write.place && read.per_row == write.per_row &&
           pipeline->buffers[input].dtype == pipeline->buffers[output].dtype &&
           wk_affine_equal(&pipeline->stages[read.stage].axes, read.place, write.place);
}
