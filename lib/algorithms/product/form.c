/* Gives a contraction's axes their roles, and its factors their types and codes. */
#include "algorithms/product/form.h"

#include "device/matrix_core.h"

/* A wave keeps the activations of its share in registers, so the axes that a share cannot cut must be short.
 */
enum { MOST_UNCUT_DEPTH = 512, MOST_PIECE = 32, TILE_DEPTH = 16 };

uint32_t wk_opaque_axes(const wk_axes *axes, const wk_operand *operand) {
    wk_operand rest = *operand;
    rest.map.affine = (wk_affine){0};
    return wk_operand_axes(axes, &rest);
}

bool wk_is_streamed(const wk_product_form *form, const wk_operand *input) {
    const uint32_t in_a_step = form->axes.reduced | 1u << form->filter_axis;
    const uint32_t opaque = wk_opaque_axes(&form->axes, input), used = wk_operand_axes(&form->axes, input);
    bool is_contiguous = !(opaque & form->axes.reduced);
    for (int axis = 0; axis < form->axes.rank; axis++)
        is_contiguous |= (in_a_step & ~opaque) >> axis & 1 && input->map.affine.strides[axis] == 1 &&
                         form->axes.lengths[axis] >= TILE_DEPTH;
    return input->kind == WK_OPERAND_MEMORY && !input->fill.integer && used & in_a_step && is_contiguous;
}

typedef struct {
    const wk_axes *axes;
    const wk_operand *operand;
    int64_t count;
} largest_operand;

/* A table that is looked up by the weights has no strides of its own, so it counts for little. */
static void weigh_operand(void *context, const wk_index_map *map, const wk_operand *owner) {
    largest_operand *const largest = context;
    const int64_t count = wk_footprint(largest->axes, &map->affine);
    if (owner && owner->kind == WK_OPERAND_MEMORY && count > largest->count)
        *largest = (largest_operand){largest->axes, owner, count};
}

static const wk_operand *find_main_operand(wk_arena *arena, const wk_product_form *form) {
    wk_body body;
    if (wk_extract_body(arena, &form->stage->elements, form->contraction.weights, form->contraction.count,
                        &body) != WK_OK)
        return NULL;
    largest_operand largest = {&form->axes};
    for (int i = 0; i < body.input_count; i++)
        wk_visit_maps(&body.inputs[i].map, &body.inputs[i], weigh_operand, &largest);
    return largest.operand;
}

static int longest_axis(const wk_axes *axes, uint32_t among) {
    int longest = 0;
    for (int axis = 0; axis < axes->rank; axis++)
        if (among >> axis & 1 && (!(among >> longest & 1) || axes->lengths[axis] >= axes->lengths[longest]))
            longest = axis;
    return longest;
}

static int64_t uncut_depth(const wk_product_form *form) {
    return wk_count_along(&form->axes, form->axes.reduced & ~(1u << form->depth_axis));
}

static bool choose_axes(wk_product_form *form, const wk_operand *main) {
    wk_axes *const axes = &form->axes;
    if (!form->contraction.filter_axes) {
        if (axes->rank == WK_MAX_AXES)
            return false;
        form->contraction.filter_axes = 1u << axes->rank;
        wk_set_length(axes, axes->rank++, wk_fixed(1));
    }
    form->filter_axis = longest_axis(axes, form->contraction.filter_axes);

    int order[WK_MAX_AXES];
    form->run_axis = form->slice_axis = -1;
    for (int i = 0, count = wk_axes_by_stride(axes, &main->map.affine, order); i < count; i++) {
        if (wk_is_reduced(axes, order[i])) {
            /* The lanes of a filter could not share an axis as short as the bytes of a word. */
            const bool is_short = form->run_axis >= 0 && axes->lengths[form->run_axis] < TILE_DEPTH / 2;
            form->run_axis = form->run_axis < 0 || is_short ? order[i] : form->run_axis;
            form->depth_axis = order[i];
        }
    }
    if (form->run_axis < 0)
        return false;
    if (uncut_depth(form) > MOST_UNCUT_DEPTH)
        form->depth_axis = longest_axis(axes, axes->reduced);
    for (int axis = 0; axis < axes->rank; axis++) {
        const int64_t length = axes->lengths[axis];
        if (wk_is_reduced(axes, axis) && axis != form->depth_axis &&
            !(wk_operand_axes(axes, main) >> axis & 1) && (length == 2 || length == 4 || length == 8))
            form->slice_axis = axis;
    }
    return uncut_depth(form) <= MOST_UNCUT_DEPTH;
}

/* A lane reads a whole vector of codes if a group is long enough. Elements that are gathered come in the
 * fewest that will do, which keeps the lanes' reads close together. */
static bool choose_piece(const wk_problem *problem, wk_product_form *form, const wk_operand *main) {
    const int parts = wk_matrix_parts(problem->device), run = TILE_DEPTH / parts;
    const bool has_slices = form->slice_axis >= 0 && !(form->group_axes >> form->slice_axis & 1);
    form->slices = has_slices ? (int)form->axes.lengths[form->slice_axis] : 1;
    const bool is_gathered =
        main->map.affine.strides[form->run_axis] != 1 && !problem->options->batch_invariant;
    int64_t width =
        is_gathered ? run : wk_min(WK_VECTOR_BYTES / wk_operand_size(main), MOST_PIECE / form->slices);
    width = wk_max(width, run / form->slices);
    const int64_t length = form->axes.lengths[form->run_axis];
    if (form->run_axis != form->depth_axis)
        width = length % parts ? 0 : wk_pow2_factor(length / parts, width);
    form->width = (int)width;
    form->code_bits = 8 * wk_operand_size(main) / form->slices;
    const int64_t between_filters = wk_abs(main->map.affine.strides[form->filter_axis]);
    if (between_filters < wk_abs(main->map.affine.strides[form->depth_axis]))
        form->filter_bytes = (int)wk_min(between_filters * wk_operand_size(main), INT32_MAX);
    return width * form->slices >= run;
}

/* The largest sum that a wave can reach in one step must be exact in an f32. */
static bool adds_exactly(const wk_problem *problem, const wk_product_form *form, wk_precision a,
                         wk_precision b) {
    return a.is_whole && b.is_whole && wk_bf16_terms(a) == 1 && wk_bf16_terms(b) == 1 &&
           wk_least_share(problem, form) <= WK_MOST_EXACT_SHARE;
}

static bool choose_types(const wk_problem *problem, const wk_weight_study *study, wk_product_form *form) {
    wk_precision activation = study->precisions[form->contraction.activations[0]];
    wk_precision code = form->products[0].code.precision;
    for (int i = 1; i < form->contraction.count; i++) {
        activation = wk_either_precision(activation, study->precisions[form->contraction.activations[i]]);
        code = wk_either_precision(code, form->products[i].code.precision);
    }
    const bool is_f16 = activation.fits_f16 && code.fits_f16;
    form->element = is_f16 ? WK_F16 : WK_BF16;
    form->terms = is_f16 ? 1 : wk_bf16_terms(activation);
    for (int i = 0; i < form->contraction.count; i++)
        form->products[i].terms = is_f16 ? 1 : wk_bf16_terms(form->products[i].code.precision);
    return form->sum == WK_F32 || (form->sum == WK_I64 && adds_exactly(problem, form, activation, code));
}

static bool has_pair_fma(const wk_problem *problem, const wk_product_form *form) {
    return form->element == WK_F16 || wk_matrix_core_of(problem->device) == WK_MATRIX_MMA;
}

/* A weight that the program rounds can be scaled in packed pairs, if one scale serves a whole piece. */
static wk_status try_rounding(const wk_problem *problem, wk_weight_study *study, const wk_product_form *form,
                              wk_weight_code *code) {
    if (code->kind != WK_CODE_ANY || !form->contraction.is_matmul || !has_pair_fma(problem, form) ||
        form->width % 4)
        return WK_OK;
    wk_weight_code found = *code;
    WK_TRY(wk_find_rounding(study, form->element, &found));
    const uint32_t *const used =
        found.is_rounded ? wk_value_axes(study->arena, study->axes, &study->body) : NULL;
    if (!used || !wk_is_streamed(form, found.source))
        return WK_OK;
    const uint32_t axes = used[found.times] | used[found.after] | (found.before < 0 ? 0 : used[found.before]);
    if (form->slices == 1 || !(axes >> form->slice_axis & 1))
        *code = found;
    return WK_OK;
}

/* What the layout and the device allow of the code's kind. */
static wk_code_kind unpacking_of(const wk_problem *problem, const wk_weight_study *study,
                                 const wk_product_form *form, wk_weight_code *code) {
    const wk_value *const value = &study->body.values[code->value];
    if (!code->source && value->kind == WK_VALUE_INPUT) {
        code->source = &study->body.inputs[value->source];
        const bool is_fp8 =
            wk_dtype_bits(value->type) == 8 && wk_dtypes[value->type].is_float && value->type != WK_F8E8M0;
        const bool is_direct = (value->type == form->element || is_fp8) && form->slices == 1;
        return is_direct && wk_is_streamed(form, code->source) ? WK_CODE_STORED : WK_CODE_ANY;
    }
    if (!code->source || !wk_is_streamed(form, code->source))
        return WK_CODE_ANY;
    /* A float field takes half as many instructions again as a look-up. Measured: 12% more time. */
    const bool is_cheapest =
        code->kind == WK_CODE_INTEGER_FIELD ||
        (code->kind == WK_CODE_FLOAT_FIELD && form->slices == 1 && has_pair_fma(problem, form));
    if (is_cheapest && form->width % 4 == 0)
        return code->kind;
    return form->slices > 1 ? WK_CODE_TABLE : WK_CODE_ANY;
}

static wk_status add_input_value(wk_weight_study *study, const wk_operand *operand, int *out) {
    wk_body *const body = &study->body;
    int input = 0;
    while (input < body->input_count && !wk_operands_equal(study->axes, &body->inputs[input], operand))
        input++;
    if (input == body->input_count)
        WK_APPEND(study->arena, body->inputs, body->input_count, *operand);
    *out = body->value_count;
    WK_APPEND(study->arena, body->values, body->value_count,
              (wk_value){WK_VALUE_INPUT, operand->dtype, input});
    return WK_OK;
}

/* Three values, up to any that is -1, become the numbers of outputs. */
static void list_outputs(int *const *values, int *outputs, int *count) {
    for (int i = 0; i < 3 && *values[i] >= 0; i++) {
        outputs[*count] = *values[i];
        *values[i] = (*count)++;
    }
}

static wk_status make_bodies(const wk_problem *problem, wk_weight_study *study, wk_product_form *form) {
    int activations[WK_MOST_REDUCTIONS], outputs[6 * WK_MOST_REDUCTIONS], count = 0;
    for (int i = 0; i < form->contraction.count; i++) {
        activations[i] =
            wk_before_exact_casts(&study->body, study->precisions, form->contraction.activations[i]);
        wk_weight_code *const code = &form->products[i].code;
        WK_TRY(try_rounding(problem, study, form, code));
        code->kind = code->is_rounded ? code->kind : unpacking_of(problem, study, form, code);
        if (code->kind == WK_CODE_TABLE)
            WK_TRY(wk_table_body(study, code, &form->products[i].table));
        if (code->kind != WK_CODE_ANY)
            WK_TRY(add_input_value(study, code->source, &code->value));
        list_outputs((int *const[]){&code->value, &code->scale, &code->offset}, outputs, &count);
        if (code->is_rounded)
            list_outputs((int *const[]){&code->times, &code->after, &code->before}, outputs, &count);
    }
    WK_TRY(wk_extract_body(study->arena, &study->body, activations, form->contraction.count,
                           &form->activations));
    WK_TRY(wk_extract_body(study->arena, &study->body, outputs, count, &form->weights));
    for (int i = 0; i < form->contraction.count; i++)
        form->products[i].input =
            form->weights.values[form->weights.outputs[form->products[i].code.value].value].source;
    return WK_OK;
}

static wk_status study_weights(wk_arena *arena, wk_product_form *form, wk_weight_study *study) {
    const wk_body *const body = &form->stage->elements;
    *study = (wk_weight_study){arena,
                               &form->axes,
                               form->run_axis,
                               form->slice_axis,
                               .value_axes = wk_value_axes(arena, &form->axes, body),
                               .precisions = wk_find_precisions(arena, body)};
    if (!study->value_axes || !study->precisions)
        return wk_out_of_memory();
    for (int i = 0; i < body->input_count; i++)
        WK_APPEND(arena, study->body.inputs, study->body.input_count, body->inputs[i]);
    for (int i = 0; i < body->value_count; i++)
        WK_APPEND(arena, study->body.values, study->body.value_count, body->values[i]);
    for (int i = 0; i < form->contraction.count; i++)
        WK_TRY(wk_factor_weight(study, form->contraction.weights[i],
                                form->contraction.is_matmul && form->sum == WK_F32, &form->products[i].code));
    const uint32_t *const used = wk_value_axes(arena, &form->axes, &study->body);
    for (int i = 0; used && i < form->contraction.count; i++) {
        const wk_weight_code *const code = &form->products[i].code;
        form->group_axes |=
            ((code->scale < 0 ? 0 : used[code->scale]) | (code->offset < 0 ? 0 : used[code->offset])) &
            form->axes.reduced;
    }
    return used ? WK_OK : wk_out_of_memory();
}

bool wk_find_product_form(const wk_problem *problem, const wk_stage *stage, wk_product_form *out) {
    wk_contraction contraction;
    /* A resized run that breaks the kernel's assumptions gets another, which adds in another order. */
    const bool is_rigid =
        problem->changes ? !problem->assumed : problem->options->dynamic && problem->options->batch_invariant;
    if (is_rigid || wk_matrix_core_of(problem->device) == WK_MATRIX_NONE ||
        !wk_find_contraction(problem->arena, stage, problem->options->batch_invariant, &contraction))
        return false;
    *out = (wk_product_form){stage, stage->axes, contraction, .sum = stage->reductions->type};
    const wk_operand *const main = find_main_operand(problem->arena, out);
    wk_weight_study study;
    return main && choose_axes(out, main) && wk_is_streamed(out, main) &&
           study_weights(problem->arena, out, &study) == WK_OK && choose_piece(problem, out, main) &&
           choose_types(problem, &study, out) && make_bodies(problem, &study, out) == WK_OK;
}

int64_t wk_least_share(const wk_problem *problem, const wk_product_form *form) {
    const int64_t uncut = wk_count_along(&form->axes, form->axes.reduced & ~(1u << form->depth_axis));
    return form->depth_axis == form->run_axis ? uncut * wk_matrix_parts(problem->device) * form->width
                                              : uncut;
}
