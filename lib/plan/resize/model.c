#include "plan/resize/model.h"

typedef struct {
    const wk_part *part;
    wk_formulas *formulas;
    wk_model *model;
    int source[WK_MAX_AXES]; /* the graph's axis behind each of the model's, or -1 */
} modeller;

static int stand_in(wk_formulas *formulas, int formula, int64_t model) {
    return wk_add_formula(formulas, (wk_formula){WK_FORMULA_SAME, formula, formula, model});
}

/* A product's stage has two axes after the graph's, the filters and the channels. */
static int graph_axis(const modeller *m, int axis, bool of_weights) {
    const int past = axis - m->part->resizing->graph.rank;
    const wk_node *const product = m->part->product;
    return !product || past < 0 ? axis : of_weights ? product->weight_axis + past : product->axis;
}

static wk_status length_along(const modeller *m, int axis, int64_t length, int *out) {
    *out = wk_length_formula(m->part->resizing, graph_axis(m, axis, false), length);
    return *out >= 0 ? WK_OK
                     : wk_fail(WK_ERROR_UNSUPPORTED, "a stage has a length that no tensor determines");
}

/* A pointwise stage follows its first output, and a reduction its largest input. */
static const wk_affine *leading_place(const wk_stage *stage) {
    static const wk_affine none;
    const wk_body *const body = &stage->elements;
    if (stage->kind == WK_STAGE_POINTWISE)
        return &body->outputs[0].map.affine;
    const wk_operand *largest = body->input_count ? body->inputs : NULL;
    for (int i = 1; i < body->input_count; i++)
        if (wk_operand_bytes(stage, &body->inputs[i]) > wk_operand_bytes(stage, largest))
            largest = &body->inputs[i];
    return largest ? &largest->map.affine : &none;
}

/* Sorted from slowest to fastest, and never merged. There is always a kept one. */
static wk_status choose_axes(modeller *m, bool in_vectors) {
    const wk_axes *const given = &m->part->stage->axes;
    const wk_affine *const leader = leading_place(m->part->stage);
    wk_axes *const axes = &m->model->stage.axes;
    *axes = (wk_axes){0};
    if (wk_kept_count(given) == 1)
        m->source[axes->rank++] = -1;
    for (int axis = 0; axis < given->rank; axis++)
        if (given->lengths[axis] > 1 && !leader->strides[axis])
            m->source[axes->rank++] = axis;
    int by_stride[WK_MAX_AXES];
    for (int left = wk_axes_by_stride(given, leader, by_stride); left > 0; left--)
        m->source[axes->rank++] = by_stride[left - 1];

    for (int axis = 0; axis < axes->rank; axis++) {
        const int source = m->source[axis];
        int64_t length = source < 0 ? 1 : given->lengths[source];
        WK_TRY(length_along(m, source, length, &m->model->lengths[axis]));
        if (in_vectors && axis == axes->rank - 1)
            length = wk_round_up(length, wk_min(wk_ceil_pow2(length), WK_VECTOR_BYTES));
        axes->lengths[axis] = length;
        axes->reduced |= (uint32_t)(source >= 0 && wk_is_reduced(given, source)) << axis;
        m->model->lengths[axis] = stand_in(m->formulas, m->model->lengths[axis], length);
    }
    return WK_OK;
}

int wk_stride_formula(const wk_part *part, int buffer, int axis, int64_t planned) {
    wk_resizing *const resizing = part->resizing;
    if (buffer >= part->tensor_count || planned == 0 || planned == 1)
        return wk_constant_formula(&resizing->formulas, planned);
    return wk_add_formula(&resizing->formulas,
                          (wk_formula){WK_FORMULA_STRIDE, buffer, wk_given_axis(resizing, buffer, axis)});
}

/* A counter is an index, or an argmax's position among the reduced axes. */
static wk_status counter_stride(const modeller *m, const wk_operand *counter, int axis, int *out) {
    const wk_axes *const axes = &m->part->stage->axes;
    *out = wk_constant_formula(m->formulas, counter->map.affine.strides[axis] != 0);
    for (int faster = axis + 1; counter->map.affine.strides[axis] > 1 && faster < axes->rank; faster++) {
        int length;
        WK_TRY(length_along(m, faster, wk_is_reduced(axes, faster) ? axes->lengths[faster] : 1, &length));
        *out = wk_combine(m->formulas, WK_FORMULA_MULTIPLY, *out, length);
    }
    return WK_OK;
}

/* Aligned, and not the length of a row. */
static int model_stride(const modeller *m, int formula, int64_t *stride) {
    const wk_axes *const axes = &m->model->stage.axes;
    *stride = wk_round_up(wk_abs(*stride), WK_VECTOR_BYTES);
    *stride += *stride == axes->lengths[axes->rank - 1] ? WK_VECTOR_BYTES : 0;
    return stand_in(m->formulas, formula, *stride);
}

static void require_aligned(const modeller *m, const wk_operand *operand,
                            const wk_operand_formulas *numbers) {
    int bits = wk_combine(m->formulas, WK_FORMULA_OR, m->model->misalignment, numbers->offset);
    for (int axis = 0; axis < m->model->stage.axes.rank - 1; axis++)
        bits = wk_combine(m->formulas, WK_FORMULA_OR, bits, numbers->strides[axis]);
    if (operand->map.lookup_count)
        bits = wk_combine(m->formulas, WK_FORMULA_OR, bits, numbers->indexed_stride);
    if (operand->buffer < m->part->tensor_count)
        bits = wk_combine(m->formulas, WK_FORMULA_OR, bits,
                          wk_add_formula(m->formulas, (wk_formula){WK_FORMULA_POSITION, operand->buffer}));
    m->model->misalignment = bits;
}

static wk_status model_operand(const modeller *m, wk_operand *operand, wk_operand_formulas *numbers) {
    const bool is_counter = operand->kind == WK_OPERAND_COUNTER;
    const bool is_weights = m->part->product && operand == m->model->stage.elements.inputs + 1;
    wk_affine place = {is_counter ? operand->map.affine.offset : 0};
    for (int axis = 0; axis < m->model->stage.axes.rank; axis++) {
        const int source = m->source[axis];
        int64_t *const stride = &place.strides[axis];
        *stride = source < 0 ? 0 : operand->map.affine.strides[source];
        if (is_counter && source >= 0)
            WK_TRY(counter_stride(m, operand, source, &numbers->strides[axis]));
        else
            numbers->strides[axis] =
                wk_stride_formula(m->part, operand->buffer, graph_axis(m, source, is_weights), *stride);
        /* A counter's strides tell the order of an argmax's positions, so they stay as they are. */
        if (is_counter)
            numbers->strides[axis] = stand_in(m->formulas, numbers->strides[axis], *stride);
        else if (*stride != 0 && *stride != 1)
            numbers->strides[axis] = model_stride(m, numbers->strides[axis], stride);
    }
    operand->map.affine = place;
    if (!operand->map.lookup_count)
        return WK_OK;

    wk_lookup *const lookup = operand->map.lookups =
        wk_arena_copy(m->formulas->arena, operand->map.lookups, 1, sizeof *lookup);
    if (!lookup || !(lookup->source = wk_arena_copy(m->formulas->arena, lookup->source, 1, sizeof *operand)))
        return wk_out_of_memory();
    WK_TRY(length_along(m, lookup->axis, lookup->length.value, &numbers->indexed_length));
    numbers->indexed_length = stand_in(m->formulas, numbers->indexed_length, lookup->length.value);
    numbers->indexed_stride =
        model_stride(m, wk_stride_formula(m->part, operand->buffer, lookup->axis, lookup->stride.value),
                     &lookup->stride.value);
    WK_NEW(m->formulas->arena, numbers->indices, 1);
    numbers->indices->offset = wk_constant_formula(m->formulas, 0);
    return model_operand(m, lookup->source, numbers->indices);
}

static wk_status model_body(const modeller *m, wk_body *body, wk_operand_formulas **out) {
    wk_arena *const arena = m->formulas->arena;
    body->inputs = wk_arena_copy(arena, body->inputs, (size_t)body->input_count, sizeof *body->inputs);
    body->outputs = wk_arena_copy(arena, body->outputs, (size_t)body->output_count, sizeof *body->outputs);
    if (!body->inputs || !body->outputs)
        return wk_out_of_memory();
    WK_NEW(arena, *out, (size_t)wk_operand_count(body));
    for (int i = 0; i < wk_operand_count(body); i++) {
        wk_operand *const operand = (wk_operand *)wk_operand_at(body, i);
        wk_operand_formulas *const numbers = &(*out)[i];
        numbers->offset = i < body->input_count ? wk_constant_formula(m->formulas, 0)
                                                : stand_in(m->formulas, m->part->output_offset, 0);
        WK_TRY(model_operand(m, operand, numbers));
        if (operand->kind == WK_OPERAND_MEMORY &&
            operand->map.affine.strides[m->model->stage.axes.rank - 1] == 1)
            require_aligned(m, operand, numbers);
    }
    return WK_OK;
}

wk_status wk_make_model(const wk_part *part, bool in_vectors, wk_model *out) {
    *out = (wk_model){*part->stage};
    modeller m = {part, &part->resizing->formulas, out};
    WK_TRY(choose_axes(&m, in_vectors));
    out->misalignment = out->lengths[out->stage.axes.rank - 1];
    WK_TRY(model_body(&m, &out->stage.elements, &out->elements));
    WK_TRY(model_body(&m, &out->stage.rows, &out->rows));
    return m.formulas->failed ? wk_out_of_memory() : WK_OK;
}
