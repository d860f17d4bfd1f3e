/* Writes the launches of wk::reduce for any reduce configuration. */
#include <inttypes.h>
#include <stdio.h>

#include "algorithms/reduce/rows.h"
#include "algorithms/staging.h"
#include "codegen/body.h"

typedef struct {
    const wk_rows *rows;
    const wk_config *config;
    wk_access *element_accesses, *row_accesses;
    int64_t merge_bytes, lds_bytes;
    wk_word counters, partials, merged;
} reduce_kernel;

/* A block's outputs, times the bytes of the widest state: a wk::state_table's part. */
static int64_t table_bytes(const wk_rows *rows, const wk_tiling *tiling) {
    return (int64_t)4 * rows->state_words * wk_product_over(&rows->axes, tiling->lanes, false) *
           wk_product_over(&rows->axes, tiling->repeats, false) * (rows->along_rows ? 1 : tiling->width);
}

/* As wk::block_merger has it, which checks this figure. */
static int64_t merge_bytes(const wk_rows *rows, const wk_config *config) {
    const wk_tiling *const tiling = &config->tiling;
    const int wave = rows->problem->device->wave_size,
              lanes = wk_product_over(&rows->axes, tiling->lanes, true);
    const int step = tiling->kept_lanes_adjoin ? wk_product_over(&rows->axes, tiling->lanes, false) : 1;
    const int64_t parts = lanes / (wave % step ? 1 : wk_min(lanes, wave / step));
    const int64_t tables = (parts > 1 ? 1 + parts : 0) + (config->completion == WK_COMPLETION_CLUSTER);
    return wk_round_up(WK_VECTOR_BYTES + tables * table_bytes(rows, tiling), WK_VECTOR_BYTES);
}

static void plan_lds(reduce_kernel *kernel) {
    const wk_config *const config = kernel->config;
    const wk_problem *const problem = kernel->rows->problem;
    const wk_body *const body = &problem->stage->elements;
    const wk_run_shape run = wk_run_of(kernel->rows, &config->tiling);
    for (int i = 0; i < wk_operand_count(body); i++)
        kernel->element_accesses[i] = wk_choose_access(problem, &problem->stage->axes, wk_operand_at(body, i),
                                                       i >= body->input_count, &run);
    kernel->lds_bytes = kernel->merge_bytes = merge_bytes(kernel->rows, config);
    if (config->staged_inputs)
        wk_stage_body(problem, &config->tiling, (int)wk_max(config->resident_chunks, 1),
                      config->staged_outputs, kernel->element_accesses, &kernel->lds_bytes);
}

int64_t wk_reduce_lds_bytes(const wk_rows *rows, const wk_config *config) {
    if (!config->staged_inputs)
        return merge_bytes(rows, config);
    wk_access accesses[WK_MOST_INPUTS + WK_MOST_REDUCTIONS + WK_MOST_WINDOWS + WK_MOST_OUTPUTS];
    if (wk_operand_count(&rows->problem->stage->elements) > WK_COUNT(accesses))
        return INT64_MAX;
    reduce_kernel kernel = {rows, config, accesses};
    plan_lds(&kernel);
    return kernel.lds_bytes;
}

void wk_offer_reduce(const wk_rows *rows, wk_candidates *list, const wk_config *config) {
    static const char *const completions[] = {"", "", ":last_block", ":two_launches", ":atomic"};
    const wk_device_props *const device = rows->problem->device;
    const bool splits = config->completion > WK_COMPLETION_CLUSTER;
    if (!wk_wants_more(list) || config->block > device->max_block || config->runs > 2 * WK_LOAD_WORDS ||
        (!splits && wk_chunk_count(rows, config) > WK_MOST_CHUNKS_A_BLOCK * config->parts) ||
        wk_reduce_lds_bytes(rows, config) > device->lds_per_block)
        return;
    char groups[32] = "";
    if (config->completion != WK_COMPLETION_NONE)
        snprintf(groups, sizeof groups, "groups=%" PRId64 ":", config->parts);
    wk_offer(rows->problem, list, config, "%sblock=%d:lanes=%d:runs=%d%s%s", groups, config->block,
             wk_product_over(&rows->axes, config->tiling.lanes, true), config->runs,
             config->staged_inputs ? ":lds" : "", completions[config->completion]);
}

/* Large inputs are held between passes. Where latency is all that counts, the small ones are loaded early
 * too. */
static uint32_t held_inputs(const reduce_kernel *kernel, int64_t grid) {
    const wk_problem *const problem = kernel->rows->problem;
    const wk_body *const body = &problem->stage->elements;
    const wk_run_shape run = wk_run_of(kernel->rows, &kernel->config->tiling);
    const bool all =
        grid <= problem->device->compute_units &&
        kernel->config->runs * wk_words_in_flight(problem, problem->stage, &run, false) <= WK_LOAD_WORDS;
    uint32_t held = 0;
    for (int i = 0; kernel->rows->rereads && i < wk_min(body->input_count, 31); i++)
        held |= (uint32_t)(body->inputs[i].kind == WK_OPERAND_MEMORY &&
                           (all || wk_is_large(problem->stage, &body->inputs[i])))
                << i;
    return held;
}

static void write_share(wk_writer *writer, const reduce_kernel *kernel, int64_t parts) {
    const wk_axes *const axes = &kernel->rows->problem->stage->axes;
    int64_t chunks[WK_MAX_AXES];
    wk_count_boxes(axes, &kernel->config->tiling, true, chunks);
    wk_write(writer, "    const auto share = share_of(block, extent, tiles, ");
    wk_write_lengths(writer, writer->wide, axes->rank, chunks, wk_batch_axis(axes), ~axes->reduced);
    wk_write(writer, ", ");
    wk_write_lengths(writer, writer->wide, 2, (int64_t[]){0, parts}, 2, parts == 1 ? 3 : 1);
    wk_write(writer, ");\n");
}

static void write_completion(wk_writer *writer, const reduce_kernel *kernel, const char *step, int phase) {
    if (!step) {
        wk_write(writer, "%s{}",
                 kernel->config->completion == WK_COMPLETION_CLUSTER ? "clustered" : "unsplit");
        return;
    }
    wk_write(writer, "split<split_step::%s, %d>(a[%d], ", step, phase, wk_add_word(writer, kernel->counters));
    wk_write(writer, "a[%d], ", wk_add_word(writer, kernel->partials));
    wk_write(writer, "a[%d], ", wk_add_word(writer, kernel->merged));
    wk_write_number(writer, kernel->config->parts);
    wk_write(writer, ")");
}

static void write_program(wk_writer *writer, const reduce_kernel *kernel) {
    const wk_stage *const stage = kernel->rows->problem->stage;
    const wk_body *const elements = &stage->elements, *const rows = &stage->rows;
    const int rank = stage->axes.rank;
    wk_write(writer, ",\n        ");
    wk_write_operands(writer, rank, elements->inputs, elements->input_count, false, kernel->element_accesses);
    for (int phase = 0; phase < stage->phase_count; phase++) {
        wk_write(writer, ",\n        %s", phase ? "" : "pack(");
        wk_write_phase(writer, stage, phase);
    }
    wk_write(writer, "),\n        %s", elements->output_count ? "each_element(" : "no_outputs{}");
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

/* `step` names a wk::split_step, or is NULL. */
static wk_status add_launch(const reduce_kernel *kernel, wk_steps *steps, int64_t parts, const char *step,
                            int phase) {
    const wk_problem *const problem = kernel->rows->problem;
    const wk_config *const config = kernel->config;
    const int64_t grid =
        wk_saturating_mul(wk_count_boxes(&problem->stage->axes, &config->tiling, false, NULL), parts);
    wk_writer writer = wk_writer_for(problem, wk_saturating_mul(grid, config->block));
    wk_write_block_number(&writer);
    wk_write_tiling(&writer, &problem->stage->axes, &config->tiling);
    write_share(&writer, kernel, parts);

    if (config->resident_chunks == 1)
        wk_write(&writer, "    reduce<layout, resident<1, %#x>", step ? 0 : held_inputs(kernel, grid));
    else if (config->resident_chunks)
        wk_write(&writer, "    reduce<layout, resident<%d>", (int)wk_ceil_pow2(config->resident_chunks));
    else
        wk_write(&writer, "    reduce<layout, streamed");
    wk_write(&writer, ", %" PRId64 ", %d>(\n        share, ", kernel->merge_bytes,
             config->tiling.ends == WK_ENDS_PEELED ? kernel->rows->anchor : 0);
    write_completion(&writer, kernel, step, phase);
    write_program(&writer, kernel);
    wk_write(&writer, ");\n");

    wk_text entry = {problem->arena};
    wk_step launch = {.grid = grid,
                      .block = config->block,
                      .lds_bytes = (int)kernel->lds_bytes,
                      .cluster = config->completion == WK_COMPLETION_CLUSTER ? (int)parts : 0};
    wk_text_printf(&entry, "wk_%s%s%s", config->algorithm->name, step ? "_" : "", step ? step : "");
    WK_TRY(wk_text_finish(&entry, &launch.entry));
    return wk_add_kernel(steps, &writer, "reduce.hpp", launch);
}

/* The block that collects has as many lanes down the parts as it can, so that it reads them all at once. */
static wk_status add_collect_launch(reduce_kernel kernel, wk_steps *steps, int phase) {
    const wk_rows *const rows = kernel.rows;
    const wk_device_props *const device = rows->problem->device;
    wk_config config = *kernel.config;
    config.staged_inputs = false;
    int axis = 0;
    while (!wk_is_reduced(&rows->axes, axis))
        axis++;
    for (wk_config wider = config; wk_product_over(&rows->axes, config.tiling.lanes, true) < config.parts / 2;
         config = wider) {
        wider.tiling.lanes[axis] *= 2;
        wider.block = wk_tiling_block(&rows->axes, &wider.tiling, device->wave_size);
        if (wider.block > device->max_block || merge_bytes(rows, &wider) > wk_tile_budget(device) / 2)
            break;
    }
    kernel.config = &config;
    WK_NEW(rows->problem->arena, kernel.element_accesses,
           (size_t)wk_operand_count(&rows->problem->stage->elements));
    plan_lds(&kernel);
    return add_launch(&kernel, steps, 1, "collect", phase);
}

static wk_status add_split_launches(reduce_kernel *kernel, wk_steps *steps) {
    const wk_problem *const problem = kernel->rows->problem;
    const wk_config *const config = kernel->config;
    const int phases = problem->stage->phase_count;
    const bool atomic = config->completion == WK_COMPLETION_ATOMIC,
               apart = config->completion == WK_COMPLETION_LAUNCH;
    const int64_t tiles = wk_count_boxes(&problem->stage->axes, &config->tiling, false, NULL);
    const int64_t tables = wk_saturating_mul(tiles, table_bytes(kernel->rows, &config->tiling));
    WK_TRY(wk_add_scratch(problem->arena, steps, (wk_scratch){apart ? 0 : wk_saturating_mul(tiles, 4), true},
                          &kernel->counters));
    WK_TRY(wk_add_scratch(problem->arena, steps,
                          (wk_scratch){wk_saturating_mul(tables, atomic ? 1 : config->parts), atomic},
                          &kernel->partials));
    WK_TRY(wk_add_scratch(problem->arena, steps, (wk_scratch){wk_saturating_mul(tables, phases)},
                          &kernel->merged));

    for (int phase = 0; phase < phases; phase++) {
        WK_TRY(add_launch(kernel, steps, config->parts,
                          apart    ? "deposit"
                          : atomic ? "add_and_collect"
                                   : "deposit_and_collect",
                          phase));
        if (apart)
            WK_TRY(add_collect_launch(*kernel, steps, phase));
    }
    return problem->stage->elements.output_count ? add_launch(kernel, steps, config->parts, "apply", phases)
                                                 : WK_OK;
}

wk_status wk_lower_reduce(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_stage *const stage = problem->stage;
    const wk_rows rows = wk_study_rows(problem);
    reduce_kernel kernel = {&rows, config};
    WK_NEW(problem->arena, kernel.element_accesses, (size_t)wk_operand_count(&stage->elements));
    plan_lds(&kernel);
    const wk_run_shape outputs = rows.along_rows ? (wk_run_shape){1} : wk_run_of(&rows, &config->tiling);
    WK_TRY(wk_choose_accesses(problem, &stage->axes, &stage->rows, &outputs, &kernel.row_accesses));
    if (config->completion > WK_COMPLETION_CLUSTER)
        return add_split_launches(&kernel, steps);
    return add_launch(&kernel, steps, config->parts, NULL, 0);
}
