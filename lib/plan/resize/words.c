/* Gives the formula of each word of a model's kernels, in the order in which lib/codegen writes the words.
 * Each must have the model's word as its model value, so a change in that order is refused when planning. */
#include "plan/resize/model.h"

typedef struct {
    wk_formulas *formulas;
    const wk_model *model;
    const wk_config *config;
    const wk_step *step;
    bool wide, differs;
    int count, *words;
} explainer;

static void expect(explainer *e, int formula) {
    e->differs |= e->count == e->step->word_count ||
                  e->step->words[e->count].value != wk_model_value(e->formulas, formula);
    if (!e->differs)
        e->words[e->count++] = formula;
}

static void expect_constant(explainer *e, int64_t value) {
    expect(e, wk_constant_formula(e->formulas, value));
}

static void expect_length(explainer *e, int length) {
    expect(e, e->wide ? length : wk_combine(e->formulas, WK_FORMULA_DIVISOR, length, length));
}

static void expect_operand(explainer *e, const wk_operand *operand, const wk_operand_formulas *numbers) {
    if (operand->kind == WK_OPERAND_SCALAR)
        expect_constant(e, wk_operand_size(operand));
    else if (operand->kind == WK_OPERAND_MEMORY)
        expect(e,
               wk_combine_with(e->formulas, WK_FORMULA_MULTIPLY, numbers->offset, wk_operand_size(operand)));
    else if (operand->map.affine.offset)
        expect_constant(e, operand->map.affine.offset);
    for (int axis = 0; axis < e->model->stage.axes.rank; axis++)
        if (operand->map.affine.strides[axis] > 1)
            expect(e, numbers->strides[axis]);
    if (operand->map.lookup_count) {
        expect_operand(e, operand->map.lookups->source, numbers->indices);
        expect(e, numbers->indexed_length);
        expect(e, numbers->indexed_stride);
    }
}

static void expect_body(explainer *e, const wk_body *body, const wk_operand_formulas *numbers) {
    for (int i = 0; i < wk_operand_count(body); i++)
        expect_operand(e, wk_operand_at(body, i), &numbers[i]);
}

/* These return the grid. */
static int expect_pointwise(explainer *e) {
    wk_formulas *const formulas = e->formulas;
    const int rank = e->model->stage.axes.rank;
    int runs[WK_MAX_AXES], count = wk_constant_formula(formulas, 1);
    for (int axis = 0; axis < rank; axis++) {
        runs[axis] = wk_combine_with(formulas, WK_FORMULA_CEIL_DIVIDE, e->model->lengths[axis],
                                     axis == rank - 1 ? e->config->width : 1);
        count = wk_combine(formulas, WK_FORMULA_MULTIPLY, count, runs[axis]);
    }
    expect(e, count);
    for (int axis = 1; axis < rank; axis++)
        expect_length(e, runs[axis]);
    expect_body(e, &e->model->stage.elements, e->model->elements);
    return wk_combine_with(formulas, WK_FORMULA_CEIL_DIVIDE, count,
                           (int64_t)e->config->block * e->config->runs);
}

/* An empty row is one chunk with no live element. */
static int expect_boxes(explainer *e, bool reduced) {
    const wk_axes *const axes = &e->model->stage.axes;
    int total = wk_constant_formula(e->formulas, 1);
    for (int axis = 0; axis < axes->rank; axis++) {
        if (wk_is_reduced(axes, axis) != reduced)
            continue;
        const int covering = wk_combine_with(e->formulas, WK_FORMULA_CEIL_DIVIDE, e->model->lengths[axis],
                                             wk_box_extent(axes, &e->config->tiling, axis));
        const int boxes = wk_combine_with(e->formulas, WK_FORMULA_MAX, covering, reduced);
        expect_length(e, boxes);
        total = wk_combine(e->formulas, WK_FORMULA_MULTIPLY, total, boxes);
    }
    return total;
}

/* States keep the places that they have in the model, so their address, strides and spacing are constants. */
static void expect_states(explainer *e) {
    const wk_axes *const axes = &e->model->stage.axes;
    expect_constant(e, 0);
    for (int axis = 0; axis < axes->rank; axis++) {
        int64_t stride = !wk_is_reduced(axes, axis);
        for (int faster = axis + 1; faster < axes->rank; faster++)
            stride *= wk_is_reduced(axes, faster) ? 1 : axes->lengths[faster];
        if (stride > 1)
            expect_constant(e, stride);
    }
    expect_constant(e, wk_kept_count(axes));
}

static void expect_split(explainer *e, int parts) {
    const wk_axes *const axes = &e->model->stage.axes;
    expect_length(e, parts);
    expect_constant(e, 0); /* the counters */
    expect_states(e);      /* of the parts */
    expect_states(e);      /* merged */
    expect(e, parts);
    int length = wk_constant_formula(e->formulas, 1);
    for (int axis = 0; axis < axes->rank; axis++)
        if (wk_is_reduced(axes, axis))
            length = wk_combine(e->formulas, WK_FORMULA_MULTIPLY, length, e->model->lengths[axis]);
    expect(e, length);
}

static int expect_reduce(explainer *e) {
    const wk_stage *const stage = &e->model->stage;
    for (int axis = 0; axis < stage->axes.rank; axis++)
        expect_length(e, e->model->lengths[axis]);
    const int tiles = expect_boxes(e, false), chunks = expect_boxes(e, true);
    const int parts = wk_combine_with(e->formulas, WK_FORMULA_MIN, chunks, e->config->parts);
    if (e->config->parts > 1)
        expect_split(e, parts);
    expect_body(e, &stage->elements, e->model->elements);
    if (stage->rows.output_count)
        expect_body(e, &stage->rows, e->model->rows);
    return wk_combine(e->formulas, WK_FORMULA_MULTIPLY, tiles, parts);
}

wk_status wk_explain_steps(wk_resizing *resizing, const wk_model *model, const wk_config *config, int wanted,
                           const wk_steps *steps) {
    wk_formulas *const formulas = &resizing->formulas;
    while (resizing->step_count < steps->step_count) {
        const wk_step *const step = &steps->steps[resizing->step_count];
        explainer e = {formulas, model, config, step, step->words[0].kind == WK_WORD_FIRST_BLOCK};
        WK_NEW(formulas->arena, e.words, (size_t)step->word_count);
        if (e.wide)
            expect_constant(&e, 0);
        const int grid = model->stage.kind == WK_STAGE_REDUCE ? expect_reduce(&e) : expect_pointwise(&e);
        const wk_resized_step resized = {wk_combine(formulas, WK_FORMULA_MULTIPLY, grid, wanted), e.words};
        if (formulas->failed)
            return wk_out_of_memory();
        if (e.differs || e.count != step->word_count || wk_model_value(formulas, grid) != step->grid)
            return wk_fail(WK_ERROR_UNSUPPORTED, "kernel %s cannot be resized: its word %d has no formula",
                           step->entry, e.count);
        WK_APPEND(formulas->arena, resizing->steps, resizing->step_count, resized);
    }
    return WK_OK;
}
