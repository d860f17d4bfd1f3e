/* What the few-row kernel assumes of a resized run. The rows, the batches and mostly the filters may change.
 * The depth and the weights' layout are part of the kernel. */
#include "algorithms/product/tiling.h"

static void assume_planned(const wk_problem *problem, wk_extent extent) {
    wk_assume_equal(problem, extent, wk_fixed(extent.value));
}

static void assume_layout(const wk_problem *problem, const wk_axes *axes, const wk_operand *operand) {
    wk_assume_alignment(problem, operand);
    assume_planned(problem, wk_offset(&operand->map.affine));
    for (int axis = 0; axis < axes->rank; axis++)
        assume_planned(problem, wk_stride(&operand->map.affine, axis));
    for (int i = 0; i < operand->map.lookup_count; i++)
        assume_planned(problem, operand->map.lookups[i].stride);
}

void wk_assume_planned_weights(const wk_problem *problem, const wk_product_tiling *tiling) {
    const wk_product_form *const form = tiling->form;
    const wk_axes *const axes = &form->axes;
    for (int axis = 0; axis < axes->rank; axis++)
        if (wk_is_reduced(axes, axis))
            assume_planned(problem, wk_length(axes, axis));
    for (int i = 0; i < form->weights.input_count; i++) {
        const wk_operand *const input = &form->weights.inputs[i];
        if (tiling->slot.fields[i].stream >= 0)
            assume_layout(problem, axes, input);
        for (int axis = 0; input->kind == WK_OPERAND_COUNTER && axis < axes->rank; axis++)
            assume_planned(problem, wk_stride(&input->map.affine, axis));
    }
    for (int i = 0; i < form->activations.input_count; i++)
        if (wk_piece_access(problem, form, &form->activations.inputs[i]) != WK_PIECE_BY_ELEMENT)
            assume_layout(problem, axes, &form->activations.inputs[i]);

    /* A granule that overhangs its line was only found to be inside the planned tensor. */
    for (int i = 0; i < tiling->slot.stream_count; i++) {
        const wk_weight_stream *const stream = &tiling->slot.streams[i];
        if (stream->overhangs) {
            assume_planned(problem, problem->buffers[stream->operand->buffer].low);
            assume_planned(problem, problem->buffers[stream->operand->buffer].high);
        }
        if (stream->span_axis >= 0)
            assume_planned(problem, wk_length(axes, stream->span_axis));
    }
}
