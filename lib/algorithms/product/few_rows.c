/* Products of few rows, whose time goes in reading the weights (kernels/few_rows.hpp). */
#include "algorithms/product/tiling.h"

/* A tile of the matrix cores should be mostly full. */
enum { LEAST_FILTERS = 16, LEAST_DEPTH = 32 };

static bool follows_a_stage(const wk_problem *problem, const wk_product_form *form) {
    bool follows = false;
    for (int i = 0; i < form->activations.input_count; i++) {
        const wk_operand *const input = &form->activations.inputs[i];
        follows |= input->kind == WK_OPERAND_MEMORY && !problem->buffers[input->buffer].is_input;
    }
    return follows;
}

static wk_fit applies(const wk_problem *problem) {
    wk_product_form form;
    if (!wk_find_product_form(problem, problem->stage, &form))
        return WK_FIT_NONE;
    const wk_contraction *const sums = &form.contraction;
    if (problem->options->batch_invariant)
        return sums->is_matmul && sums->depth >= LEAST_DEPTH ? WK_FIT_PREFERRED : WK_FIT_NONE;
    if (form.axes.lengths[form.filter_axis] < LEAST_FILTERS || sums->depth < LEAST_DEPTH)
        return sums->is_matmul ? WK_FIT_POSSIBLE : WK_FIT_NONE;
    /* One row of wide weights is at the ceiling as a plain reduction, which only lacks the early loads.
     * Measured. */
    const bool is_plain =
        sums->rows == 1 && form.code_bits >= 16 && !(sums->is_matmul && follows_a_stage(problem, &form));
    return is_plain ? WK_FIT_POSSIBLE : WK_FIT_PREFERRED;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    wk_product_form form;
    if (wk_find_product_form(problem, problem->stage, &form))
        wk_offer_product_knobs(problem, &form, 1, 0, list);
}

static bool configure(const wk_problem *problem, wk_config *config) {
    wk_product_form form;
    wk_product_tiling tiling;
    if (!wk_find_product_form(problem, problem->stage, &form) ||
        !wk_tile_product(problem, &form, config, 0, &tiling))
        return false;
    config->demand = (wk_demand){.blocks = tiling.blocks.value,
                                 .lds_bytes = tiling.lds_bytes,
                                 .steps = wk_ceil_div(tiling.panels, tiling.parts) * config->own[WK_ROUNDS]};
    return true;
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    wk_product_form form;
    wk_product_tiling tiling;
    if (!wk_find_product_form(problem, problem->stage, &form) ||
        !wk_tile_product(problem, &form, config, 0, &tiling))
        return wk_out_of_memory();
    wk_writer writer = wk_writer_for(problem, wk_saturating_mul(tiling.blocks.value, config->block));
    wk_write_block_number(&writer);
    WK_TRY(wk_write_few_rows(&writer, problem, &tiling, "block", "no_prologue{}", steps));
    return wk_add_product_kernel(problem, &writer, "few_rows.hpp",
                                 (wk_step){.entry = "wk_few_rows",
                                           WK_GRID(tiling.blocks),
                                           .block = config->block,
                                           .lds_bytes = (int)tiling.lds_bytes},
                                 steps);
}

const wk_algorithm wk_few_rows_algorithm = {
    "few_rows",
    WK_STAGE_REDUCE,
    "the product has few rows, so its weights are read once and unpacked on the way to the matrix cores",
    applies,
    candidates,
    lower,
    WK_PRODUCT_KNOBS,
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
