/* kth_largest of long lines, by radix (kernels/order/threshold.hpp). */
#include "algorithms/line/line.h"

/* As wk::weight_table and wk::threshold_search have them. Every block reads the sums of all its line's parts.
 */
enum { DIGIT_BITS = 11, HEADER_BYTES = 560, MOST_LISTED = 3072, LEAST_BLOCK = 256, MOST_PARTS = 128 };
static int table_bytes(const wk_line *line) {
    return (8 << DIGIT_BITS) + 8 * 64 + 16 + 2 * wk_entry_bytes(line);
}

static wk_fit applies(const wk_problem *problem) {
    const bool is_long = wk_reduced_count(&problem->stage->axes) > problem->device->wave_size;
    return problem->stage->line.op == WK_OP_KTH_LARGEST && is_long ? WK_FIT_PREFERRED : WK_FIT_NONE;
}

static bool configure(const wk_problem *problem, wk_config *config) {
    const wk_line line = wk_line_of(problem, problem->stage);
    const bool in_cluster = config->completion == WK_COMPLETION_CLUSTER;
    config->demand = (wk_demand){.blocks = wk_saturating_mul(line.count.value, config->parts),
                                 .lds_bytes = 2 * table_bytes(&line) + HEADER_BYTES + 4 * MOST_LISTED};
    return config->block >= LEAST_BLOCK && config->block == wk_ceil_pow2(config->block) &&
           config->width <= line.widest && config->width * config->runs <= WK_LOAD_WORDS &&
           (config->parts == 1) == (config->completion == WK_COMPLETION_NONE) &&
           (!in_cluster || config->parts <= problem->device->max_cluster);
}

static void offer(const wk_line *line, wk_candidates *list, int block, int each, int64_t parts,
                  wk_completion completion) {
    const int width = (int)wk_min(line->widest, each);
    parts = wk_floor_pow2(
        wk_clamp(parts, 1, wk_min(wk_ceil_div(line->length.value, (int64_t)block * width), MOST_PARTS)));
    wk_offer(
        line->problem, list,
        (wk_config){.block = block,
                    .width = width,
                    .runs = (int)wk_min(each / width, wk_ceil_div(line->length.value, parts * block * width)),
                    .parts = (int)parts,
                    .completion = parts == 1 ? WK_COMPLETION_NONE : completion});
}

/* The weights add up exactly, so no choice here changes an answer. */
static void candidates(const wk_problem *problem, wk_candidates *list) {
    /* A block goes through so many elements in the time of the launches that sharing them would take. */
    enum { SHORT_SHARE = 1 << 15 };
    /* Past this, reading more tables costs more than a smaller share saves. Measured. */
    enum { LARGEST_CLUSTER = 8 };
    const wk_line line = wk_line_of(problem, problem->stage);
    const wk_device_props *const device = problem->device;
    const int each = (int)wk_max(WK_LOAD_WORDS / 2 / wk_element_words(&line, wk_key_words(&line)), 1);
    const int block = (int)wk_clamp(wk_ceil_pow2(line.length.value) / each, LEAST_BLOCK, device->max_block);
    const int64_t filling = device->compute_units / line.count.value;
    if (filling <= device->max_cluster || line.length.value <= (int64_t)device->max_cluster * SHORT_SHARE)
        offer(&line, list, block, each, wk_min(filling, wk_min(device->max_cluster, LARGEST_CLUSTER)),
              WK_COMPLETION_CLUSTER);
    offer(&line, list, block, each, filling, WK_COMPLETION_LAUNCH);
    offer(&line, list, LEAST_BLOCK, (int)wk_max(each / 4, 1), wk_max(4 * filling, 2), WK_COMPLETION_LAUNCH);
    for (int lanes = device->max_block; lanes >= LEAST_BLOCK; lanes /= 2)
        for (int parts = 1; parts <= device->max_cluster; parts *= 2)
            offer(&line, list, lanes, each, parts, WK_COMPLETION_CLUSTER);
}

static wk_writer open_call(const wk_line *line, const wk_config *config, const char *function,
                           int last_parameter) {
    wk_writer writer = wk_writer_for(line->problem, wk_saturating_mul(config->demand.blocks, config->block));
    wk_write_block_number(&writer);
    wk_write(&writer, "    %s<", function);
    wk_write_ordering(&writer, line);
    wk_write(&writer, ", ");
    wk_write_weights(&writer, line);
    wk_write(&writer, ", %d, %d, %d>(block, ", config->block, config->runs, last_parameter);
    wk_write_size(&writer, wk_cut_line(line->length, config->parts, (int64_t)config->width * 32).share);
    wk_write(&writer, ", ");
    return writer;
}

static wk_status close_call(wk_writer *writer, const wk_line *line, const wk_config *config, wk_step step,
                            wk_steps *steps) {
    wk_write_lines(writer, line);
    WK_TRY(wk_write_reader(writer, line, WK_LINE_FED, config->width));
    WK_TRY(wk_write_reader(writer, line, WK_LINE_GOAL, 1));
    WK_TRY(wk_write_writer(writer, line, 1));
    wk_write(writer, ");\n");
    step.block = config->block;
    step.lds_bytes = (int)config->demand.lds_bytes;
    return wk_add_kernel(steps, writer, "order/threshold.hpp", step);
}

static wk_status lower_passes(const wk_line *line, const wk_config *config, wk_steps *steps) {
    const int passes = (int)wk_ceil_div(wk_key_bits(line), DIGIT_BITS);
    wk_word tables[2];
    for (int i = 0; i < 2; i++)
        WK_TRY(wk_add_scratch(line->problem->arena, steps,
                              (wk_scratch){wk_saturating_mul(config->demand.blocks, table_bytes(line))},
                              &tables[i]));
    for (int pass = 0; pass <= passes; pass++) {
        const int blocks = pass < passes ? config->parts : 1;
        const wk_extent grid = wk_scaled(line->count, blocks);
        wk_writer writer = open_call(line, config, "threshold_pass", pass);
        wk_write_grid(&writer, line->count, wk_fixed(blocks));
        wk_write(&writer, ", %d, a[%d]", config->parts, wk_add_word(&writer, tables[(pass + 1) % 2]));
        wk_write(&writer, ", a[%d], ", wk_add_word(&writer, tables[pass % 2]));
        WK_TRY(
            close_call(&writer, line, config, (wk_step){.entry = "wk_threshold_pass", WK_GRID(grid)}, steps));
    }
    return WK_OK;
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_line line = wk_line_of(problem, problem->stage);
    if (config->completion == WK_COMPLETION_LAUNCH)
        return lower_passes(&line, config, steps);
    const wk_extent grid = wk_scaled(line.count, config->parts);
    wk_writer writer = open_call(&line, config, "threshold_on_chip", config->parts);
    return close_call(
        &writer, &line, config,
        (wk_step){.entry = "wk_threshold", WK_GRID(grid), .cluster = config->parts > 1 ? config->parts : 0},
        steps);
}

const wk_algorithm wk_threshold_algorithm = {
    "threshold",
    WK_STAGE_LINE,
    "the line is long, so its weights are added up by the digits of their keys, with no sort",
    applies,
    candidates,
    lower,
    WK_KNOBS(WK_BLOCK_KNOB, WK_NUMBER_KNOB("width", width, WK_VECTOR_BYTES, WK_KNOB_POWER_OF_TWO),
             WK_NUMBER_KNOB("runs", runs, WK_LOAD_WORDS),
             WK_NUMBER_KNOB("parts", parts, MOST_PARTS, WK_KNOB_POWER_OF_TWO),
             WK_WORD_KNOB(completion, [WK_COMPLETION_NONE] = "", [WK_COMPLETION_CLUSTER] = "cluster",
                          [WK_COMPLETION_LAUNCH] = "launch")),
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
