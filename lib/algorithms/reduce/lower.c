/* Writes a launch of wk::reduce for any reduce configuration. */
#include <inttypes.h>
#include <string.h>

#include "algorithms/cache_order.h"
#include "algorithms/reduce/launch.h"
#include "algorithms/staging.h"
#include "codegen/body.h"

typedef struct {
    const wk_rows *rows;
    const wk_config *config;
    wk_access *element_accesses, *row_accesses;
    bool only_applies;
    int64_t merge_bytes, lds_bytes;
} reduce_kernel;

/* A block's outputs, times the bytes of the widest state: a wk::state_table's part. */
static int64_t table_bytes(const wk_rows *rows, const wk_tiling *tiling) {
    return (int64_t)WK_WORD_BYTES * rows->stored_words * wk_product_over(&rows->axes, tiling->lanes, false) *
           wk_lane_outputs(rows, tiling);
}

/* As wk::block_merger has it, which checks this figure. */
static int64_t merge_bytes(const wk_rows *rows, const wk_config *config) {
    const wk_tiling *const tiling = &config->tiling;
    const int wave = rows->problem->device->wave_size,
              lanes = wk_product_over(&rows->axes, tiling->lanes, true);
    const int step = tiling->kept_lanes_adjoin ? wk_product_over(&rows->axes, tiling->lanes, false) : 1;
    const int64_t parts = lanes / (wave % step ? 1 : wk_min(lanes, wave / step));
    const int64_t table = table_bytes(rows, tiling), phases = rows->problem->stage->phase_count;
    const int64_t in_block = parts > 1 ? wk_round_up((1 + parts) * table, WK_VECTOR_BYTES) : 0;
    const int64_t in_cluster =
        config->completion == WK_COMPLETION_CLUSTER ? 8 * phases + (1 + config->parts * phases) * table : 0;
    return WK_VECTOR_BYTES + in_block + wk_round_up(in_cluster, WK_VECTOR_BYTES);
}

static void plan_lds(reduce_kernel *kernel, bool staged) {
    const wk_config *const config = kernel->config;
    const wk_problem *const problem = kernel->rows->problem;
    const wk_body *const body = &problem->stage->elements;
    const wk_run_shape run = wk_run_of(kernel->rows, &config->tiling);
    for (int i = 0; i < wk_operand_count(body); i++)
        kernel->element_accesses[i] = wk_choose_access(problem, &problem->stage->axes, wk_operand_at(body, i),
                                                       i >= body->input_count, &run);
    kernel->lds_bytes = kernel->merge_bytes = kernel->only_applies ? 0 : merge_bytes(kernel->rows, config);
    if (staged)
        wk_stage_body(problem, &config->tiling, (int)wk_max(config->resident_chunks, 1),
                      config->staged_outputs, kernel->element_accesses, &kernel->lds_bytes);
}

/* What the tiles would take if every input were packed. The true figure depends on the rows' strides and
 * their count, which must have no say under batch_invariant. */
static int64_t nominal_tile_bytes(const wk_rows *rows, const wk_config *config) {
    int64_t bytes = rows->bytes / rows->length * wk_max(config->resident_chunks, 1);
    for (int axis = 0; axis < rows->axes.rank; axis++)
        bytes *= wk_min(wk_box_extent(&rows->axes, &config->tiling, axis), rows->axes.lengths[axis]);
    return bytes;
}

void wk_add_lds_demand(const wk_rows *rows, const wk_config *config, wk_demand *demand) {
    const wk_problem *const problem = rows->problem;
    wk_access accesses[WK_MOST_ELEMENT_OPERANDS];
    if (!config->staged_inputs) {
        demand->lds_bytes = merge_bytes(rows, config);
    } else if (problem->options->batch_invariant) {
        demand->lds_bytes = merge_bytes(rows, config) + nominal_tile_bytes(rows, config);
    } else if (wk_operand_count(&problem->stage->elements) > WK_COUNT(accesses)) {
        demand->lds_bytes = INT64_MAX;
    } else {
        reduce_kernel kernel = {rows, config, accesses};
        plan_lds(&kernel, true);
        demand->lds_bytes = kernel.lds_bytes;
        demand->bank_turns = wk_bank_turns(problem->stage, &config->tiling, accesses);
    }
}

wk_config wk_within_lds(const wk_rows *rows, wk_config config, int64_t most_bytes) {
    wk_demand demand = {0};
    if (wk_fits(config))
        wk_add_lds_demand(rows, &config, &demand);
    return demand.lds_bytes <= most_bytes ? config : WK_NO_FIT;
}

/* Means and variances have wider states than in release 0.1.0, so one of its configurations may have more of
 * them than the LDS can merge. Its blocks then take fewer rows, each of which is added up as before. */
wk_status wk_make_room_to_merge(const wk_rows *rows, wk_config *config) {
    const wk_device_props *const device = rows->problem->device;
    int *const lanes = config->tiling.lanes;
    for (int axis = 0; merge_bytes(rows, config) > device->lds_per_block;) {
        if (axis == rows->axes.rank)
            return wk_fail(WK_ERROR_UNSUPPORTED, "the states of %s do not fit the LDS", config->name);
        if (wk_is_reduced(&rows->axes, axis) || lanes[axis] == 1)
            axis++;
        else
            lanes[axis] /= 2;
        config->block = wk_tiling_block(&rows->axes, &config->tiling, device->wave_size);
    }
    return WK_OK;
}

/* An exponential takes four turns of a SIMD on CDNA, which has the least arithmetic to spare. Derived. */
static bool finds_top_first(const reduce_kernel *kernel) {
    const wk_problem *const problem = kernel->rows->problem;
    const wk_stage *const stage = problem->stage;
    const wk_config *const config = kernel->config;
    int states = 0, softmaxes = 0;
    for (int i = 0; i < stage->reduction_count; i++) {
        states += stage->reductions[i].reducer != WK_REDUCER_SHARED;
        softmaxes += stage->reductions[i].reducer == WK_REDUCER_EXPONENTIALS;
    }
    return problem->device->family == WK_FAMILY_CDNA && !problem->options->batch_invariant && states == 1 &&
           softmaxes == 1 && stage->phase_count == 1 && config->resident_chunks == 1 && config->parts == 1 &&
           config->completion == WK_COMPLETION_NONE && wk_keeps_work(kernel->rows, config);
}

/* Large inputs are held between passes. Where latency is all that counts, the small ones are loaded early
 * too; and where the outputs use the first pass's exponentials, which a second load would not give. */
static uint32_t held_inputs(const reduce_kernel *kernel, int64_t grid) {
    const wk_problem *const problem = kernel->rows->problem;
    const wk_body *const body = &problem->stage->elements;
    const wk_run_shape run = wk_run_of(kernel->rows, &kernel->config->tiling);
    const bool all =
        (grid <= problem->device->compute_units || finds_top_first(kernel)) &&
        kernel->config->runs * wk_words_in_flight(problem, problem->stage, &run, false) <= WK_LOAD_WORDS;
    uint32_t held = 0;
    for (int i = 0; kernel->rows->rereads && i < wk_min(body->input_count, 31); i++)
        held |= (uint32_t)(body->inputs[i].kind == WK_OPERAND_MEMORY &&
                           (all || wk_is_large(problem->stage, &body->inputs[i])))
                << i;
    return held;
}

/* A size class goes down to half of its tiling. Where each element has a mask of its own, that would cost a
 * fifth of the speed, so the kernel has code for a few lengths. Measured. Returns the runs between them, or
 * 0. */
static int fitting_step(const wk_writer *writer, const reduce_kernel *kernel) {
    enum { STEPS_A_CLASS = 8 };
    const wk_stage *const stage = kernel->rows->problem->stage;
    const wk_tiling *const tiling = &kernel->config->tiling;
    const int last = stage->axes.rank - 1, repeats = tiling->repeats[last];
    const int64_t needed =
        stage->axes.lengths[last] + (tiling->ends == WK_ENDS_PEELED ? tiling->width - 1 : 0);
    const bool fits = writer->dynamic && kernel->rows->along_rows && kernel->config->parts == 1 &&
                      !wk_has_lengths(stage) && (tiling->width == 1 || tiling->ends != WK_ENDS_WHOLE) &&
                      repeats > 2 && repeats == wk_floor_pow2(repeats) &&
                      wk_product_over(&stage->axes, tiling->repeats, true) == repeats &&
                      2 * needed > wk_box_extent(&stage->axes, tiling, last);
    return fits ? (int)wk_ceil_div(repeats, STEPS_A_CLASS) : 0;
}

static void write_residency(wk_writer *writer, const reduce_kernel *kernel, int64_t grid, bool from_end) {
    const wk_config *const config = kernel->config;
    /* In a shorter run a block of a cluster may have no chunk, and must then stage none. */
    const bool may_have_none = kernel->rows->problem->changes && config->staged_inputs && config->parts > 1;
    const int step = fitting_step(writer, kernel);
    if (!config->resident_chunks)
        wk_write(writer, "    reduce<layout, streamed%s", from_end ? "_from_end" : "");
    else if (config->resident_chunks > 1 || may_have_none)
        wk_write(writer, "    reduce<layout, resident<%d>",
                 (int)wk_max(wk_ceil_pow2(config->resident_chunks), 2));
    else if (step)
        wk_write(writer, "    reduce_fitted<layout, %#x, %d, %d", held_inputs(kernel, grid),
                 config->tiling.repeats[kernel->rows->axes.rank - 1] / 2, step);
    else
        wk_write(writer, "    reduce<layout, resident<1, %#x%s>", held_inputs(kernel, grid),
                 wk_keeps_work(kernel->rows, config) ? ", 0, true" : "");
}

static void write_limited_share(wk_writer *writer, const wk_stage *stage) {
    const wk_body *const lengths = stage->terms;
    wk_write(writer, "up_to<layout>(share, pack(");
    for (int i = 0; i < lengths->input_count; i++) {
        wk_text_put(&writer->text, i ? ", " : "");
        wk_write_operand(writer, stage->axes.rank, &lengths->inputs[i], false,
                         &(wk_access){WK_ACCESS_SINGLE});
    }
    wk_write(writer, "), ");
    wk_write_outputs_lambda(writer, &(wk_stage){WK_STAGE_REDUCE}, lengths);
    wk_write(writer, "),\n        ");
}

static void write_share(wk_writer *writer, const wk_reduce_launch *launch) {
    const wk_axes *const axes = &launch->rows->problem->stage->axes;
    const wk_fold *const fold = launch->fold;
    if (fold) {
        wk_axes row = fold->original->stage->axes;
        row.lengths[fold->axis] = fold->rows_a_fold;
        wk_write(writer, "    const auto fold = ");
        wk_write_lengths(writer, writer->wide, row.rank - fold->axis, row.lengths + fold->axis, 0, 0);
        wk_write(writer, ";\n");
    }
    if (launch->stretch)
        wk_write(writer, "    const auto share = stretch_of<%d>(block, ", launch->stretch);
    else
        wk_write(writer, "    const auto share = share_of(block, ");
    if (fold && fold->last_row)
        wk_write(writer, "with_last_row(extent, a[%d])",
                 wk_add_word(writer, (wk_word){.value = fold->last_row}));
    else
        wk_write(writer, "extent");
    wk_write(writer, ", tiles, ");
    wk_axes chunks;
    wk_count_boxes(axes, &launch->config->tiling, true, &chunks);
    wk_write_axes(writer, &chunks, wk_batch_axis(axes), ~axes->reduced);
    wk_write(writer, ", ");
    const wk_extent faster =
        launch->stretch ? wk_box_count(axes, &launch->config->tiling, false) : launch->parts;
    const bool is_constant = !launch->stretch && (launch->parts.value == 1 || !launch->step);
    wk_write_divisor(writer, writer->wide, faster, is_constant ? WK_AS_CONSTANT : WK_AS_WORD);
    wk_write(writer, ");\n");
}

/* A part has a state for each output, in row-major order. A folded stage's partials have several such parts.
 */
static void write_states(wk_writer *writer, const wk_reduce_launch *launch, wk_word address,
                         bool are_partial) {
    const wk_fold *const fold = launch->fold;
    const wk_axes *const axes = &(fold ? fold->original : launch->rows->problem)->stage->axes;
    wk_operand states = {WK_OPERAND_COUNTER};
    int64_t spacing = 1;
    for (int reduced = 0; reduced <= (fold && are_partial); reduced++) {
        for (int axis = axes->rank - 1; axis >= (reduced ? fold->axis : 0); axis--) {
            if (wk_is_reduced(axes, axis) != reduced)
                continue;
            states.map.affine.strides[axis] = spacing;
            spacing *= reduced && axis == fold->axis ? fold->rows_a_fold : axes->lengths[axis];
        }
    }
    wk_write(writer, ", states_at%s(a[%d], ", launch->piles ? "<true>" : "", wk_add_word(writer, address));
    const int piles = are_partial ? 0 : launch->piles;
    if (piles)
        wk_write(writer, "dealt<%d>(", piles);
    wk_write_locator(writer, axes->rank, &states,
                     &(wk_access){.unfolded = fold ? &states : NULL, .unfolded_rank = axes->rank});
    if (piles) {
        spacing = wk_round_up(spacing, piles);
        wk_write(writer, ", a[%d])", wk_add_word(writer, (wk_word){.value = spacing / piles}));
    }
    wk_write(writer, ", a[%d])", wk_add_word(writer, (wk_word){.value = spacing}));
}

static void write_completion(wk_writer *writer, const wk_reduce_launch *launch, const wk_stage *stage) {
    if (launch->step) {
        wk_write(writer, "split<split_step::%s, %d>(a[%d]", launch->step, launch->phase,
                 wk_add_word(writer, launch->counters));
        write_states(writer, launch, launch->partials, true);
        write_states(writer, launch, launch->merged, false);
        wk_write(writer, ", a[%d]", wk_add_word(writer, wk_word_of(launch->stored_parts)));
        wk_write(writer, ", a[%d])",
                 wk_add_word(writer, wk_word_of(wk_count_over(&stage->axes, stage->axes.reduced))));
    } else if (launch->config->completion == WK_COMPLETION_CLUSTER) {
        wk_write(writer, "clustered<%d>{}", (int)launch->parts.value);
    } else {
        wk_write(writer, "unsplit{}");
    }
}

static void write_program(wk_writer *writer, const reduce_kernel *kernel, const wk_stage *original,
                          bool from_end) {
    const wk_stage *const stage = kernel->rows->problem->stage;
    const wk_body *const elements = &stage->elements, *const rows = &stage->rows;
    const int rank = stage->axes.rank;
    wk_write(writer, ",\n        ");
    wk_write_operands(writer, rank, elements->inputs, elements->input_count, false, kernel->element_accesses);
    const bool top_first = finds_top_first(kernel);
    for (int phase = 0; phase < stage->phase_count; phase++) {
        wk_write(writer, ",\n        %s", phase ? "" : top_first ? "pack(top_first<layout>(" : "pack(");
        wk_write_phase(writer, original, phase, phase % 2 == from_end || kernel->config->resident_chunks);
    }
    wk_write(writer, "%s),\n        %s", top_first ? ")" : "",
             elements->output_count ? "each_element(" : "no_outputs{}");
    if (elements->output_count) {
        wk_write_operands(writer, rank, elements->outputs, elements->output_count, true,
                          kernel->element_accesses + elements->input_count);
        wk_write(writer, ",\n        ");
        wk_write_outputs_lambda(writer, stage, elements);
        wk_write(writer, ")");
    }
    wk_write(writer, ",\n        %s", rows->output_count ? "each_row(" : "no_outputs{}");
    if (rows->output_count) {
        wk_write_operands(writer, rank, rows->inputs, rows->input_count, false, kernel->row_accesses);
        wk_write(writer, ", ");
        wk_write_operands(writer, rank, rows->outputs, rows->output_count, true,
                          kernel->row_accesses + rows->input_count);
        wk_write(writer, ",\n        ");
        wk_write_outputs_lambda(writer, stage, rows);
        wk_write(writer, ")");
    }
}

static wk_status plan_kernel(const wk_reduce_launch *launch, reduce_kernel *out) {
    const wk_problem *const problem = launch->rows->problem;
    const wk_stage *const stage = problem->stage;
    *out = (reduce_kernel){launch->rows, launch->config,
                           .only_applies = launch->step && strcmp(launch->step, "apply") == 0};
    WK_NEW(problem->arena, out->element_accesses, (size_t)wk_operand_count(&stage->elements));
    /* A tile is copied whole, whatever the lengths of its rows. */
    plan_lds(out, launch->config->staged_inputs && !wk_has_lengths(stage));
    /* Tiles that fit only nominally are left in memory, which does not change the order of any sum. */
    if (out->lds_bytes > problem->device->lds_per_block)
        plan_lds(out, false);
    for (int i = 0; wk_has_lengths(stage) && i < stage->elements.input_count; i++)
        out->element_accesses[i].limited = !(stage->read_past >> i % 64 & 1);
    /* A row that is streamed is read again, up to the launch that applies its results. */
    const bool comes_back = launch->rows->rereads && !launch->config->resident_chunks && !out->only_applies;
    for (int i = 0; comes_back && i < stage->elements.input_count; i++)
        out->element_accesses[i].nontemporal = false;
    for (int i = 0; launch->fold && i < wk_operand_count(&stage->elements); i++) {
        const wk_stage *const original = launch->fold->original->stage;
        out->element_accesses[i].unfolded =
            launch->fold->is_irregular[i] ? wk_operand_at(&original->elements, i) : NULL;
        out->element_accesses[i].unfolded_rank = original->axes.rank;
    }
    const wk_run_shape outputs =
        launch->rows->along_rows ? (wk_run_shape){1} : wk_run_of(launch->rows, &launch->config->tiling);
    return wk_choose_accesses(problem, &stage->axes, &stage->rows, &outputs, &out->row_accesses);
}

/* The stage as the program has it, before any folding. */
static const wk_problem *original_of(const wk_reduce_launch *launch) {
    return launch->fold ? launch->fold->original : launch->rows->problem;
}

static void write_statements(wk_writer *writer, const wk_reduce_launch *launch, const reduce_kernel *kernel,
                             int64_t grid) {
    const wk_stage *const stage = launch->rows->problem->stage;
    const wk_problem *const original = original_of(launch);
    const wk_tiling *const tiling = &launch->config->tiling;
    if (launch->loads_early)
        wk_write(writer, "    given.begin_early();\n");
    /* Stretches are many rounds of blocks, so the order of those is the direction of the pass. */
    const bool backwards = launch->from_end != (launch->stretch && stage->phase_count % 2);
    wk_write_ordered_block(writer, original, grid, launch->stretch ? 1 : launch->parts.value, backwards);
    wk_write_tiling(writer, &stage->axes, tiling, tiling);
    write_share(writer, launch);

    write_residency(writer, kernel, grid, launch->from_end);
    wk_write(writer, ", %" PRId64 ", %d>(\n        ", kernel->merge_bytes,
             tiling->ends == WK_ENDS_PEELED ? launch->rows->anchor : 0);
    if (wk_has_lengths(stage))
        write_limited_share(writer, stage);
    else
        wk_write(writer, "share, ");
    write_completion(writer, launch, original->stage);
    write_program(writer, kernel, original->stage, launch->from_end);
    if (launch->loads_early)
        wk_write(writer, ",\n        [&] { given.begin<successor::%s>(); }", launch->successor);
    wk_write(writer, ");\n");
}

static wk_status note_slow_paths(const reduce_kernel *kernel, wk_steps *steps) {
    const wk_problem *const problem = kernel->rows->problem;
    WK_TRY(wk_note_scattered(problem, problem->stage, kernel->element_accesses, steps));
    if (!kernel->rows->rereads || kernel->config->resident_chunks || problem->in_batches ||
        wk_stage_bytes(problem->stage) <= problem->device->last_level_bytes)
        return WK_OK;
    return wk_add_note(problem->arena, steps,
                       "slow path: rows that do not fit on chip are read from memory once for each pass; "
                       "shorter rows, or the reduced axes as the fastest, would be read once");
}

wk_status wk_add_reduce_launch(const wk_reduce_launch *launch, wk_steps *steps) {
    const wk_problem *const problem = launch->rows->problem;
    const wk_config *const config = launch->config;
    reduce_kernel kernel;
    WK_TRY(plan_kernel(launch, &kernel));
    WK_TRY(note_slow_paths(&kernel, steps));

    const wk_extent grid =
        wk_times(wk_box_count(&problem->stage->axes, &config->tiling, false), launch->parts);
    wk_writer writer = wk_writer_for(original_of(launch), wk_saturating_mul(grid.value, config->block));
    writer.successor = launch->successor;
    writer.begins_later = launch->loads_early;
    write_statements(&writer, launch, &kernel, grid.value);

    wk_step step = {WK_GRID(grid), .block = config->block, .lds_bytes = (int)kernel.lds_bytes,
                    .cluster = config->completion == WK_COMPLETION_CLUSTER ? (int)launch->parts.value : 0};
    step.entry = wk_format(problem->arena, "wk_%s%s%s", config->algorithm->name, launch->step ? "_" : "",
                           launch->step ? launch->step : "");
    return step.entry ? wk_add_kernel(steps, &writer, "reduce.hpp", step) : wk_out_of_memory();
}
