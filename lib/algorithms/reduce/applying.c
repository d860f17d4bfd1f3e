/* The last sweep of a split, which writes the elements' outputs from the states of their rows. */
#include "algorithms/reduce/launch.h"

/* Each block can then merge them for itself in one trip, which saves a launch. */
static bool has_few_partials(const wk_reduce_launch *sweep) {
    const wk_rows *const rows = sweep->rows;
    const int64_t states_a_lane = wk_ceil_div(sweep->stored_parts.value, sweep->config->lanes) *
                                  wk_lane_outputs(rows, &sweep->config->tiling);
    return sweep->config->completion == WK_COMPLETION_LAUNCH && !rows->problem->stage->rows.output_count &&
           !sweep->fold && !rows->problem->options->batch_invariant &&
           states_a_lane * rows->stored_words <= WK_LOAD_WORDS / 2;
}

static bool is_long_and_fixed(const wk_problem *problem) {
    return wk_is_long_split(problem) && !wk_has_lengths(problem->stage) && !problem->changes;
}

static bool is_cached(const wk_problem *problem) {
    return wk_stage_bytes(problem->stage) <= problem->device->last_level_bytes;
}

static bool can_apply_across(const wk_reduce_launch *sweep) {
    const wk_rows *const rows = sweep->rows;
    const wk_problem *const problem = rows->problem;
    const bool has_wide_runs =
        sweep->fold || sweep->config->width * rows->element_size >= WK_VECTOR_BYTES / 2;
    return has_wide_runs && !rows->along_rows && !sweep->config->staged_inputs &&
           is_long_and_fixed(problem) && !problem->options->dynamic && !problem->in_batches;
}

/* Past the cache, short blocks gain more than the launch that collects costs. Measured. */
wk_applying wk_choose_applying(const wk_reduce_launch *sweep) {
    const wk_problem *const problem = sweep->rows->problem;
    if (!problem->stage->elements.output_count)
        return WK_APPLIES_NOTHING;
    if (has_few_partials(sweep) && (is_cached(problem) || !can_apply_across(sweep)))
        return WK_APPLIES_COLLECTING;
    return can_apply_across(sweep) ? WK_APPLIES_ACROSS : WK_APPLIES_AS_SWEPT;
}

static void note_written(void *context, const wk_stage *stage, const wk_operand *operand, bool written) {
    (void)stage;
    wk_reduce_launch *const sweep = context;
    sweep->loads_early &= written || sweep->rows->problem->buffers[operand->buffer].is_input;
}

/* The loads then fill the wait for the states. */
static bool can_load_early(const wk_reduce_launch *sweep) {
    const wk_problem *const problem = sweep->rows->problem;
    wk_reduce_launch trial = *sweep;
    trial.loads_early = problem->device->dependent_launch && !sweep->config->staged_inputs;
    wk_visit_memory(problem->stage, note_written, &trial);
    return trial.loads_early;
}

static wk_status add_launch(wk_reduce_launch sweep, const char *step, wk_steps *steps) {
    wk_config config = *sweep.config;
    config.resident_chunks = sweep.loads_early;
    sweep.config = &config;
    sweep.step = step;
    if (sweep.stretch)
        sweep.parts = wk_covered(wk_chunks_of(&sweep), sweep.stretch);
    sweep.successor = wk_is_long_split(sweep.rows->problem) ? "at_end" : NULL;
    return wk_add_reduce_launch(&sweep, steps);
}

/* Only where the cache holds the stage is the wait much of its time. Measured. */
static wk_status add_collecting(wk_reduce_launch sweep, wk_steps *steps) {
    const wk_problem *const problem = sweep.rows->problem;
    sweep.phase--;
    sweep.loads_early = is_long_and_fixed(problem) && is_cached(problem) && can_load_early(&sweep);
    sweep.stretch = sweep.loads_early;
    return add_launch(sweep, "collect_and_apply", steps);
}

/* With nothing to merge this is pointwise work, and does best as that does: in many short blocks, whose lanes
 * lie along memory and store whole sectors. Measured. On AMD a longer block spares arithmetic. Derived. */
static wk_status add_across(const wk_rows *unfolded, wk_reduce_launch sweep, wk_steps *steps) {
    enum { STRETCH = 2, LONGEST_AMD_STRETCH = 4 };
    const wk_device_props *const device = unfolded->problem->device;
    wk_fold fold;
    if (sweep.fold && wk_fold_rows(unfolded, WK_FOLDED_TO_SECTORS, &fold))
        sweep.fold = &fold;
    wk_rows rows = sweep.fold ? sweep.fold->rows : *unfolded;
    if (!sweep.fold)
        rows.unit = wk_unit_tiling(sweep.config->width, sweep.config->tiling.ends, true);

    const int block = wk_pointwise_block(device);
    const int64_t across = wk_units_along(&rows.axes, &rows.unit, rows.axes.rank - 1);
    wk_config config = wk_deal_across(&rows, block, across, wk_usual_runs(&rows));
    config.algorithm = sweep.config->algorithm;
    sweep.rows = &rows;
    sweep.config = &config;
    sweep.loads_early = can_load_early(&sweep);
    sweep.stretch = sweep.loads_early                 ? 1
                    : device->vendor == WK_VENDOR_AMD ? wk_even_stretch(&rows, &config, LONGEST_AMD_STRETCH)
                                                      : STRETCH;
    return add_launch(sweep, "apply", steps);
}

wk_status wk_add_applying(const wk_rows *unfolded, const wk_reduce_launch *sweep, wk_applying applying,
                          wk_steps *steps) {
    switch (applying) {
    case WK_APPLIES_AS_SWEPT: return add_launch(*sweep, "apply", steps);
    case WK_APPLIES_COLLECTING: return add_collecting(*sweep, steps);
    case WK_APPLIES_ACROSS: return add_across(unfolded, *sweep, steps);
    default: return WK_OK;
    }
}
