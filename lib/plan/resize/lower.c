/* Lowers a stage to kernels that are right for any lengths up to the model's: tuned for the bounds, but with
 * no tile in LDS, no cluster and no peeled row. A concat is a pointwise launch for each piece, and a
 * conv1x1 is a reduction. */
#include <string.h>

#include "algorithms/conv/product.h"
#include "algorithms/reduce/rows.h"
#include "algorithms/walk.h"
#include "plan/resize/model.h"

static const wk_algorithm *algorithm_named(const char *name) {
    const wk_algorithm *const *algorithm = wk_algorithms;
    while (strcmp((*algorithm)->name, name) != 0)
        algorithm++;
    return *algorithm;
}

static wk_config pointwise_config(const wk_problem *problem, bool in_vectors) {
    const wk_axes *const axes = &problem->stage->axes;
    const int64_t widest = in_vectors ? wk_usual_width(problem->stage) : 1;
    const wk_walk walk =
        wk_row_walk(problem->stage, (int)wk_pow2_factor(axes->lengths[axes->rank - 1], widest));
    return (wk_config){algorithm_named("pointwise"), .block = wk_pointwise_block(problem->device),
                       .width = walk.run.width,
                       .runs = wk_usual_unroll(problem, problem->stage, &walk, walk.run_count)};
}

static wk_rows plain_rows(const wk_problem *problem, bool in_vectors) {
    wk_rows rows = wk_study_rows(problem);
    rows.aligned_width = in_vectors && rows.unit.ends == WK_ENDS_WHOLE ? rows.unit.width : 1;
    rows.unit = wk_unit_tiling(rows.aligned_width, WK_ENDS_WHOLE, !rows.along_rows);
    rows.awkward = false;
    rows.runs = 1;
    for (int axis = 0; axis < rows.axes.rank; axis++)
        if (wk_is_reduced(&rows.axes, axis))
            rows.runs = wk_saturating_mul(rows.runs, wk_units_along(&rows.axes, &rows.unit, axis));
    return rows;
}

static wk_config reduce_config(const wk_problem *problem, bool in_vectors) {
    enum { MOST_PARTS = 1 << 16 };
    const wk_rows rows = plain_rows(problem, in_vectors);
    wk_config config;
    if (rows.rereads && wk_hold_in_block(&rows, &config) && !config.staged_inputs) {
        config.algorithm = algorithm_named("block");
        return config;
    }
    config = wk_stream(&rows, wk_cooperative_block(problem->device), wk_usual_runs(&rows));
    config.algorithm = algorithm_named(rows.along_rows ? "large_block" : "columns");
    const int64_t chunks = wk_chunk_count(&rows, &config);
    if (chunks > WK_MOST_CHUNKS_A_BLOCK || (chunks > 1 && wk_should_split(&rows))) {
        const int64_t filling =
            wk_resident_blocks(problem->device, config.block) / wk_tile_count(&rows, &config);
        config.algorithm = algorithm_named("split");
        config.parts = wk_clamp(wk_max(filling, wk_ceil_div(chunks, WK_MOST_CHUNKS_A_BLOCK)), 2,
                                wk_min(chunks, MOST_PARTS));
        config.resident_chunks = 0;
        config.completion = WK_COMPLETION_LAST_BLOCK;
    }
    return config;
}

/* `left` is the formula of whether a run still needs a kernel for the part. */
static wk_status lower_model(const wk_part *part, wk_problem problem, bool in_vectors, int *left,
                             wk_steps *steps) {
    wk_formulas *const formulas = &part->resizing->formulas;
    wk_model model;
    WK_TRY(wk_make_model(part, in_vectors, &model));
    problem.stage = &model.stage;
    const wk_config config = model.stage.kind == WK_STAGE_REDUCE ? reduce_config(&problem, in_vectors)
                                                                 : pointwise_config(&problem, in_vectors);
    int wanted = *left;
    if (in_vectors) {
        wanted = wk_combine_with(formulas, WK_FORMULA_DIVISIBLE, model.misalignment, config.width);
        if (config.width == 1 || !wk_model_value(formulas, wanted))
            return WK_OK;
        *left = wk_combine_with(formulas, WK_FORMULA_DIVISIBLE, wanted, 2);
    }
    WK_TRY(config.algorithm->lower(&problem, &config, steps));
    return wk_explain_steps(part->resizing, &model, &config, wanted, steps);
}

/* The two kernels add in different orders, so under batch_invariant a reduction has only one. */
static wk_status lower_part(const wk_part *part, const wk_problem *problem, wk_steps *steps) {
    int left = wk_constant_formula(&part->resizing->formulas, 1);
    if (part->stage->kind != WK_STAGE_REDUCE || !problem->options->batch_invariant)
        WK_TRY(lower_model(part, *problem, true, &left, steps));
    return lower_model(part, *problem, false, &left, steps);
}

wk_status wk_lower_resizable(wk_resizing *resizing, const wk_problem *problem, int tensor_count,
                             wk_steps *steps) {
    wk_formulas *const formulas = &resizing->formulas;
    const wk_stage *const stage = problem->stage, *const pieces = stage->pieces;
    wk_part part = {resizing, tensor_count, stage, wk_constant_formula(formulas, 0)};
    wk_stage reduction;
    if (stage->kind == WK_STAGE_PRODUCT) {
        WK_TRY(wk_product_as_reduction(problem, &reduction));
        part.stage = &reduction;
        part.product = stage->product;
    }
    if (stage->kind != WK_STAGE_CONCAT)
        return lower_part(&part, problem, steps);

    int axis = 0;
    while (pieces[0].axes.lengths[axis] == stage->axes.lengths[axis])
        axis++;
    const wk_operand *const second = pieces[1].elements.outputs;
    const int stride = wk_stride_formula(&part, second->buffer, axis,
                                         second->map.affine.offset / pieces[0].axes.lengths[axis]);
    for (part.stage = pieces; part.stage < pieces + stage->piece_count; part.stage++) {
        WK_TRY(lower_part(&part, problem, steps));
        const int length = wk_length_formula(resizing, axis, part.stage->axes.lengths[axis]);
        part.output_offset = wk_combine(formulas, WK_FORMULA_ADD, part.output_offset,
                                        wk_combine(formulas, WK_FORMULA_MULTIPLY, length, stride));
    }
    return WK_OK;
}
