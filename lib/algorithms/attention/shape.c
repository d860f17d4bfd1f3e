#include "algorithms/attention/shape.h"

#include "device/matrix_core.h"

/* Besides those for loads and sums: addresses, a step's queries and weights, and the loop's own. Measured. */
enum { OTHER_REGISTERS = 56 };

wk_axes wk_axes_through(const wk_stage *stage, wk_axis_kind kind) {
    wk_axes axes = stage->axes;
    axes.rank = stage->attention->first_axis[kind + 1];
    return axes;
}

/* Eight waves have 64 KiB in flight, and on NVIDIA all the registers. */
int64_t wk_resident_attention_blocks(const wk_device_props *device, int block) {
    return device->compute_units * wk_max(8 * device->wave_size / block, 1);
}

static int words_of_run(const wk_problem *problem, const wk_axes *axes, const wk_operand *input, int width) {
    const int words = (int)wk_ceil_div((int64_t)width * wk_operand_size(input), 4);
    if (input->kind != WK_OPERAND_MEMORY)
        return 0;
    /* Alignment may depend on the batch, which must have no say under batch_invariant. */
    const wk_access_mode mode = wk_choose_access(problem, axes, input, false, &(wk_run_shape){width}).mode;
    return mode == WK_ACCESS_REPEATED                                       ? 1
           : mode == WK_ACCESS_ALIGNED || problem->options->batch_invariant ? words
           : mode == WK_ACCESS_SHIFTED                                      ? 2 * words + 1
                                                                            : (int)wk_max(words, width);
}

static int words_of_runs(const wk_problem *problem, const wk_body *body, wk_axis_kind along, int width) {
    const wk_axes axes = wk_axes_through(problem->stage, along);
    int words = 0;
    for (int i = 0; i < body->input_count; i++)
        words += words_of_run(problem, &axes, &body->inputs[i], width);
    return words;
}

/* The widest run, up to `most`, that is one aligned load of the body's largest input. */
static int run_width(const wk_problem *problem, const wk_body *body, wk_axis_kind along, int64_t most) {
    const wk_axes axes = wk_axes_through(problem->stage, along);
    const wk_operand *const leader = wk_largest_input(problem->stage, body);
    int width = leader ? (int)wk_clamp(most, 1, WK_VECTOR_BYTES / wk_operand_size(leader)) : 1;
    while (width > 1 && (!wk_assume_multiple(problem, wk_length(&axes, axes.rank - 1), width) ||
                         (!problem->options->batch_invariant &&
                          wk_choose_access(problem, &axes, leader, false, &(wk_run_shape){width}).mode !=
                              WK_ACCESS_ALIGNED)))
        width /= 2;
    return width;
}

static uint32_t axes_of_body(const wk_stage *stage, const wk_body *body) {
    uint32_t used = 0;
    for (int i = 0; i < body->input_count; i++)
        used |= wk_operand_axes(&stage->axes, &body->inputs[i]);
    return used;
}

/* Rows of one length are the members of a sequence, as long as whole teams of them nearly fill the device. */
static void form_teams(const wk_problem *problem, int block, wk_attention_shape *shape) {
    const wk_stage *const stage = problem->stage;
    const uint32_t lengths_vary = axes_of_body(stage, &stage->terms[WK_LENGTH_BODY]);
    const int64_t resident = wk_resident_attention_blocks(problem->device, block);
    shape->ragged = lengths_vary & wk_axes_of_kind(stage, WK_QUERY_AXES);
    shape->members = wk_fixed(1);
    int axis = stage->attention->first_axis[WK_QUERY_AXES] - 1;
    for (; axis >= 0 && !(lengths_vary >> axis & 1); axis--) {
        if (resident % (wk_team_blocks(shape).value * stage->axes.lengths[axis]) > resident / 10)
            break;
        shape->members = wk_times(shape->members, wk_length(&stage->axes, axis));
    }
    shape->sequences = wk_count_over(&stage->axes, (1u << (axis + 1)) - 1);
}

/* Under batch_invariant a grain is a part: long enough to pay for its merge, and few enough for one level. */
static void choose_grain(const wk_problem *problem, wk_attention_shape *shape) {
    enum { LEAST_SPAN = 512, MOST_PARTS = 32 };
    const int64_t positions = wk_count_of_kind(problem->stage, WK_POSITION_AXES).value;
    shape->grain = (int64_t)shape->waves * shape->steps * WK_MATRIX_SIDE;
    if (!problem->options->batch_invariant)
        return;
    shape->grain = wk_round_up(wk_max(wk_ceil_div(positions, MOST_PARTS), LEAST_SPAN), shape->grain);
    shape->slots_each = (int)wk_ceil_div(positions, shape->grain);
}

static int64_t bytes_a_position(const wk_stage *stage, const wk_body *body) {
    const wk_operand *const leader = wk_largest_input(stage, body);
    const uint32_t within = wk_axes_of_kind(stage, WK_DEPTH_AXES) | wk_axes_of_kind(stage, WK_CHANNEL_AXES);
    return leader ? wk_operand_size(leader) *
                        wk_count_over(&stage->axes, wk_operand_axes(&stage->axes, leader) & within).value
                  : 0;
}

static void count_resources(const wk_problem *problem, wk_attention_shape *shape) {
    const wk_stage *const stage = problem->stage;
    const wk_body *const terms = stage->terms;
    const int wave = problem->device->wave_size, turn = shape->steps * WK_MATRIX_SIDE;
    const int rows = shape->stacked ? wk_matrix_columns(problem->device) : WK_MATRIX_SIDE;
    const int loads = shape->depth / shape->key_width *
                          words_of_runs(problem, &terms[WK_KEY_BODY], WK_DEPTH_AXES, shape->key_width) +
                      shape->channels / shape->value_width *
                          words_of_runs(problem, &terms[WK_VALUE_BODY], WK_CHANNEL_AXES, shape->value_width) +
                      rows * (1 + words_of_runs(problem, &terms[WK_SCORE_BODY], WK_POSITION_AXES, 1));
    shape->registers = (turn * loads + WK_MATRIX_SIDE * shape->channels) / wave + OTHER_REGISTERS;
    shape->turn_bytes = turn * (bytes_a_position(stage, &terms[WK_KEY_BODY]) +
                                bytes_a_position(stage, &terms[WK_VALUE_BODY]) / shape->channel_tiles.value);

    /* The dealer's, the queries', and the merger's. The kernel checks this figure. */
    const int64_t layers = wk_ceil_div(wk_query_pieces(problem), WK_MATRIX_SIDE / rows);
    shape->lds_bytes = wk_round_up(8 + 4 * shape->waves, WK_VECTOR_BYTES) +
                       layers * WK_MATRIX_SIDE * shape->depth * 2 + WK_VECTOR_BYTES +
                       4 * shape->waves * wk_table_size(shape);
}

wk_attention_shape wk_attention_shape_of(const wk_problem *problem, const wk_config *config) {
    const wk_stage *const stage = problem->stage;
    const int columns = wk_matrix_columns(problem->device), parts = wk_matrix_parts(problem->device);
    const wk_extent queries = wk_count_of_kind(stage, WK_QUERY_AXES);
    const int64_t depth = wk_count_of_kind(stage, WK_DEPTH_AXES).value;
    wk_attention_shape shape = {config->block / problem->device->wave_size, config->runs,
                                .channels = config->width};

    /* Where the rows of a batch share their keys they are queries, so their count must have no say. */
    shape.queries = problem->options->batch_invariant
                        ? columns
                        : (int)wk_ceil_div(queries.value, wk_ceil_div(queries.value, WK_MATRIX_SIDE));
    shape.stacked = shape.queries <= columns;
    shape.query_tiles = wk_covered(queries, shape.queries);
    shape.channel_tiles = wk_covered(wk_count_of_kind(stage, WK_CHANNEL_AXES), shape.channels);
    shape.key_width =
        run_width(problem, &stage->terms[WK_KEY_BODY], WK_DEPTH_AXES, wk_ceil_pow2(depth) / parts);
    shape.value_width =
        run_width(problem, &stage->terms[WK_VALUE_BODY], WK_CHANNEL_AXES, shape.channels / columns);
    shape.depth = (int)wk_round_up(depth, wk_max(WK_MATRIX_SIDE, (int64_t)parts * shape.key_width));
    form_teams(problem, config->block, &shape);
    choose_grain(problem, &shape);
    count_resources(problem, &shape);
    return shape;
}
