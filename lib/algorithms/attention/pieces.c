/* In which type, and as how many pieces of it, each factor enters the matrix cores exactly. */
#include "algorithms/attention/shape.h"
#include "device/matrix_core.h"

enum { BF16_BITS = 8 };

/* With more, the matrix cores take longer than cutting up the finished values does. Derived. */
enum { MOST_CODED_PIECES = 5 };

static wk_precision precision_of(const wk_body *body, const wk_precision *known, int index) {
    const wk_value *const value = &body->values[index];
    if (value->kind != WK_VALUE_OPERATION || value->op != WK_OP_MULTIPLY || known[index].is_whole)
        return known[index];
    return (wk_precision){known[value->args[0]].bits + known[value->args[1]].bits};
}

/* The one axis of that kind along which the input stays in its byte; or -1. */
static int slice_axis(const wk_stage *stage, wk_axis_kind kind, const wk_operand *bytes) {
    const uint32_t still = wk_axes_of_kind(stage, kind) & ~wk_operand_axes(&stage->axes, bytes);
    return __builtin_popcount(still) == 1 ? __builtin_ctz(still) : -1;
}

/* The body that wk::attention::coded takes: it gives the byte, its slice, the scale and the offset. */
static wk_status describe_code(wk_weight_study *study, wk_factor_form *form) {
    wk_body *const body = &study->body;
    wk_operand slices = {WK_OPERAND_COUNTER, WK_I32, -1};
    if (study->slice_axis >= 0)
        slices.map = wk_map_of_axis(study->axes, study->slice_axis);
    int bytes = 0;
    while (bytes < body->input_count &&
           !wk_operands_equal(study->axes, &body->inputs[bytes], form->code.source))
        bytes++;
    WK_APPEND(study->arena, body->inputs, body->input_count, slices);
    const int first = body->value_count;
    WK_APPEND(study->arena, body->values, body->value_count,
              (wk_value){WK_VALUE_INPUT, form->code.source->dtype, bytes});
    WK_APPEND(study->arena, body->values, body->value_count,
              (wk_value){WK_VALUE_INPUT, WK_I32, body->input_count - 1});
    WK_APPEND(study->arena, body->values, body->value_count, (wk_value){WK_VALUE_CONSTANT, WK_F32});
    const int roots[] = {first, first + 1, form->code.scale < 0 ? first + 2 : form->code.scale,
                         form->code.offset < 0 ? first + 2 : form->code.offset};
    return wk_extract_body(study->arena, body, roots, WK_COUNT(roots), &form->body);
}

/* A scale is cut so finely that each piece times the code is still a bf16. */
static wk_status find_code(const wk_problem *problem, wk_axis_kind kind, wk_weight_study *study,
                           wk_factor_form *form) {
    const wk_stage *const stage = problem->stage;
    const wk_body *const body = &form->body;
    const wk_operand *const leader = wk_largest_input(stage, body);
    study->slice_axis = slice_axis(stage, kind, leader);
    for (int i = 0; i < body->input_count; i++)
        WK_APPEND(study->arena, study->body.inputs, study->body.input_count, body->inputs[i]);
    for (int i = 0; i < body->value_count; i++)
        WK_APPEND(study->arena, study->body.values, study->body.value_count, body->values[i]);
    wk_weight_code *const code = &form->code;
    const bool multiplies_pairs = wk_matrix_core_of(problem->device) == WK_MATRIX_MMA;
    WK_TRY(wk_factor_weight(study, body->outputs->value, multiplies_pairs, code));
    const wk_precision *const known = wk_find_precisions(study->arena, &study->body);
    if (!known)
        return wk_out_of_memory();

    form->scale_bits = code->scale < 0 ? 0 : BF16_BITS - code->precision.bits;
    const int scaled =
        form->scale_bits > 0 ? (int)wk_ceil_div(wk_max(known[code->scale].bits, 1), form->scale_bits) : 1;
    form->offset_pieces = code->offset < 0 ? 0 : wk_bf16_terms(known[code->offset]);
    form->is_coded =
        (code->kind == WK_CODE_INTEGER_FIELD || (code->kind == WK_CODE_FLOAT_FIELD && multiplies_pairs)) &&
        wk_operands_equal(study->axes, code->source, leader) && (code->scale < 0 || form->scale_bits > 0) &&
        scaled + form->offset_pieces <= MOST_CODED_PIECES;
    if (!form->is_coded)
        return WK_OK;
    form->pieces = scaled + form->offset_pieces;
    form->fits_f16 = false;
    return describe_code(study, form);
}

/* Its runs are whole words of bytes. */
static bool is_in_words(const wk_problem *problem, const wk_body *body, wk_axis_kind kind, int width) {
    const wk_axes axes = wk_axes_through(problem->stage, kind);
    const wk_operand *const leader = wk_largest_input(problem->stage, body);
    return leader && (leader->dtype == WK_U8 || leader->dtype == WK_I8) && width >= 4 &&
           wk_choose_access(problem, &axes, leader, false, &(wk_run_shape){width}).mode <= WK_ACCESS_SHIFTED;
}

static wk_status study_factor(const wk_problem *problem, int term, wk_axis_kind kind, int width,
                              wk_factor_form *out) {
    const wk_stage *const stage = problem->stage;
    const wk_body *const body = &stage->terms[term];
    wk_weight_study study = {problem->arena, &stage->axes, stage->attention->first_axis[kind + 1] - 1,
                             .value_axes = wk_value_axes(problem->arena, &stage->axes, body),
                             .precisions = wk_find_precisions(problem->arena, body)};
    if (!study.value_axes || !study.precisions)
        return wk_out_of_memory();
    const wk_precision precision = precision_of(body, study.precisions, body->outputs->value);
    *out = (wk_factor_form){*body, wk_bf16_terms(precision), precision.fits_f16};
    return is_in_words(problem, body, kind, width) ? find_code(problem, kind, &study, out) : WK_OK;
}

wk_status wk_study_products(const wk_problem *problem, const wk_attention_shape *shape,
                            wk_attention_products *out) {
    wk_factor_form query;
    WK_TRY(study_factor(problem, WK_QUERY_BODY, WK_DEPTH_AXES, 1, &query));
    WK_TRY(study_factor(problem, WK_KEY_BODY, WK_DEPTH_AXES, shape->key_width, &out->key));
    WK_TRY(study_factor(problem, WK_VALUE_BODY, WK_CHANNEL_AXES, shape->value_width, &out->value));
    out->scoring = query.fits_f16 && out->key.fits_f16 ? (wk_pieced){WK_F16, 1, 1}
                                                       : (wk_pieced){WK_BF16, query.pieces, out->key.pieces};
    /* Weights are a high and a low half. With a factor, they have more range than f16. */
    out->weighing = out->value.fits_f16 && problem->stage->terms[WK_SCORE_BODY].output_count == 1
                        ? (wk_pieced){WK_F16, 2, 1}
                        : (wk_pieced){WK_BF16, 2, out->value.pieces};
    return WK_OK;
}

int wk_query_pieces(const wk_problem *problem) {
    wk_factor_form query;
    return study_factor(problem, WK_QUERY_BODY, WK_DEPTH_AXES, 1, &query) == WK_OK ? query.pieces : 1;
}
