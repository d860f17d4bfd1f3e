#include "algorithms/conv/product.h"

#include "algorithms/parts.h"

wk_product wk_product_of(const wk_stage *stage) {
    const int filter = wk_filter_axis(stage), channel = wk_channel_axis(stage);
    const wk_operand *const inputs = stage->elements.inputs;
    int batch_rank = filter;
    while (batch_rank && !inputs[1].map.affine.strides[batch_rank - 1])
        batch_rank--;
    return (wk_product){
        .x = inputs[0],
        .w = inputs[1],
        .y = stage->elements.outputs[0],
        .filter_axis = filter,
        .channel_axis = channel,
        .batch_rank = batch_rank,
        .batches = wk_count_over(&stage->axes, (1u << batch_rank) - 1).value,
        .positions = wk_kept_count(&stage->axes) / stage->axes.lengths[filter],
        .filters = stage->axes.lengths[filter],
        .channels = stage->axes.lengths[channel],
        .sum_type = wk_dtypes[inputs[0].dtype].compute,
    };
}

static wk_status add_value(wk_arena *arena, wk_body *body, wk_value value, int *out) {
    *out = body->value_count;
    WK_APPEND(arena, body->values, body->value_count, value);
    return WK_OK;
}

static wk_status add_input(wk_arena *arena, wk_body *body, const wk_operand *input, bool widened, int *out) {
    const wk_dtype compute = wk_dtypes[input->dtype].compute;
    WK_TRY(add_value(arena, body, (wk_value){WK_VALUE_INPUT, input->dtype, body->input_count}, out));
    WK_APPEND(arena, body->inputs, body->input_count, *input);
    if (!widened || compute == input->dtype)
        return WK_OK;
    return add_value(arena, body, (wk_value){WK_VALUE_OPERATION, compute, .op = WK_OP_CAST, .args = {*out}},
                     out);
}

wk_status wk_product_as_reduction(const wk_problem *problem, wk_stage *out) {
    wk_arena *const arena = problem->arena;
    wk_product product = wk_product_of(problem->stage);
    *out = (wk_stage){WK_STAGE_POINTWISE, problem->stage->axes};
    wk_value term = {WK_VALUE_OPERATION, product.sum_type, .op = WK_OP_MULTIPLY};
    WK_TRY(add_input(arena, &out->elements, &product.x, true, &term.args[0]));
    WK_TRY(add_input(arena, &out->elements, &product.w, true, &term.args[1]));
    WK_TRY(add_value(arena, &out->elements, term, &product.y.value));
    if (product.channels == 1) {
        out->axes.reduced = 0;
        WK_APPEND(arena, out->elements.outputs, out->elements.output_count, product.y);
    } else {
        out->kind = WK_STAGE_REDUCE;
        out->reduction_count = out->phase_count = 1;
        WK_NEW(arena, out->reductions, 1);
        *out->reductions = wk_reduction_of(WK_OP_SUM, product.sum_type, product.y.value);
        out->reductions->is_matmul = true;
        WK_TRY(add_value(arena, &out->rows, (wk_value){WK_VALUE_RESULT, product.sum_type}, &product.y.value));
        WK_APPEND(arena, out->rows.outputs, out->rows.output_count, product.y);
    }
    return wk_simplify_stage(arena, out, WK_ORDER_BY_MEMORY);
}

wk_status wk_add_copy(const wk_problem *problem, const wk_operand *from, const wk_operand *to,
                      wk_steps *steps) {
    wk_arena *const arena = problem->arena;
    wk_stage stage = {WK_STAGE_POINTWISE, problem->stage->axes};
    stage.axes.reduced = 0;
    for (int axis = 0; axis < stage.axes.rank; axis++)
        if (!to->map.affine.strides[axis])
            stage.axes.lengths[axis] = 1;
    wk_operand output = *to;
    WK_TRY(add_input(arena, &stage.elements, from, from->dtype != to->dtype, &output.value));
    WK_APPEND(arena, stage.elements.outputs, stage.elements.output_count, output);
    WK_TRY(wk_simplify_stage(arena, &stage, WK_ORDER_BY_MEMORY));
    return wk_lower_part(problem, &stage, steps);
}
