/* Pointwise work straight from and to global memory (kernels/pointwise.hpp). */
#include "algorithms/thresholds.h"
#include "algorithms/walk.h"

static wk_fit applies(const wk_problem *problem) {
    (void)problem;
    return WK_FIT_PREFERRED;
}

static void offer(const wk_problem *problem, wk_candidates *list, int block, int width, int runs) {
    const wk_walk walk = wk_choose_walk(problem, problem->stage, width);
    const bool fits = runs == 1 || runs * wk_words_in_flight(problem, problem->stage, &walk.run, false) <=
                                       2 * WK_LOAD_WORDS;
    if (runs >= 1 && fits && block <= problem->device->max_block)
        wk_offer(problem, list, &(wk_config){.block = block, .width = walk.run.width, .runs = runs},
                 "block=%d:width=%d:runs=%d", block, walk.run.width, runs);
}

/* Runs that span the odd rows of a view take many instructions to find, and a small stage would wait for
 * them. Measured. */
static bool is_small_crop(const wk_problem *problem, int width) {
    const wk_stage *const stage = problem->stage;
    if (problem->options->dynamic || wk_stage_bytes(stage) >= wk_brief_bytes(problem->device) / 4 ||
        wk_choose_walk(problem, stage, width).run.span == WK_IN_ONE_ROW)
        return false;
    for (int i = 0; i < stage->elements.input_count; i++) {
        const wk_operand *const input = &stage->elements.inputs[i];
        if (wk_is_large(stage, input) && !wk_is_packed(&stage->axes, &input->place))
            return true;
    }
    return false;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const int block = wk_pointwise_block(problem->device), width = wk_usual_width(problem->stage);
    const wk_walk walk = wk_choose_walk(problem, problem->stage, width);
    const int runs = wk_usual_unroll(problem, problem->stage, &walk, walk.run_count);
    if (is_small_crop(problem, width))
        offer(problem, list, block, 1, 1);
    offer(problem, list, block, width, runs);
    offer(problem, list, 2 * block, width, 2 * runs);
    /* The fewest registers, for a body that spills. */
    offer(problem, list, block, 1, 1);
    for (int more = 1; more <= 4 * runs && wk_wants_more(list); more *= 2)
        for (int lanes = block; lanes <= problem->device->max_block; lanes *= 2)
            offer(problem, list, lanes, width, more);
    offer(problem, list, block, (int)wk_min(2 * width, WK_VECTOR_BYTES), runs);
    offer(problem, list, block, (int)wk_max(width / 2, 1), 2 * runs);
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_walk walk = wk_choose_walk(problem, problem->stage, config->width);
    const int runs_a_block = config->block * config->runs;
    const int64_t grid = wk_ceil_div(walk.run_count, runs_a_block);
    wk_writer writer = wk_writer_for(
        problem, wk_max(wk_saturating_mul(grid, config->block), wk_saturating_mul(walk.run_count, 2)));
    wk_write_block_number(&writer);
    wk_write(&writer, "    pointwise<per_block<%d>, %d>(\n        block * %d, ", config->block, config->runs,
             runs_a_block);
    wk_write_number(&writer, walk.run_count);
    wk_write(&writer, ", ");
    WK_TRY(wk_write_pointwise(&writer, problem, problem->stage, &walk, steps));
    wk_write(&writer, ");\n");
    return wk_add_kernel(steps, &writer, "pointwise.hpp",
                         (wk_step){.entry = "wk_pointwise", .grid = grid, .block = config->block});
}

const wk_algorithm wk_pointwise_algorithm = {
    "pointwise",
    WK_STAGE_POINTWISE,
    "the operands agree on their fastest axis, so each lane takes whole vectors of them",
    applies,
    candidates,
    lower};
