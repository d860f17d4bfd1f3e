/* The one algorithm of WK_STAGE_ATTENTION (kernels/attention.hpp): its knobs, and the rules for them. */
#include "algorithms/attention/shape.h"
#include "algorithms/thresholds.h"

enum { MOST_STEPS = 4, MOST_TEAMS = 4096, MOST_CHANNELS = 256 };

/* What a lane can have on every target, and the sums that it can merge. */
enum { MOST_REGISTERS = 256, MOST_MERGED = 16 };

static wk_fit applies(const wk_problem *problem) {
    (void)problem;
    return WK_FIT_PREFERRED;
}

static int64_t most_grains(const wk_problem *problem, const wk_attention_shape *shape) {
    return shape->sequences.value *
           wk_ceil_div(wk_count_of_kind(problem->stage, WK_POSITION_AXES).value, shape->grain);
}

static bool configure(const wk_problem *problem, wk_config *config) {
    if (config->width < WK_MATRIX_SIDE)
        return false;
    const wk_attention_shape shape = wk_attention_shape_of(problem, config);
    config->demand = (wk_demand){.blocks = config->parts * wk_team_blocks(&shape).value,
                                 .lds_bytes = shape.lds_bytes,
                                 .steps = wk_ceil_div(most_grains(problem, &shape), config->parts),
                                 .load_words = shape.registers};
    const int64_t merged = wk_ceil_pow2(wk_ceil_div((int64_t)shape.queries * shape.channels, config->block));
    const bool is_least = config->runs == 1 && config->width == WK_MATRIX_SIDE;
    return merged <= MOST_MERGED && shape.lds_bytes <= problem->device->lds_per_block &&
           (is_least || shape.registers <= MOST_REGISTERS);
}

/* One round of blocks, each with an equal share. Teams too large for that get a few rounds, to even out. */
static int usual_teams(const wk_problem *problem, const wk_config *config) {
    const wk_attention_shape shape = wk_attention_shape_of(problem, config);
    const int64_t resident = wk_resident_attention_blocks(problem->device, config->block);
    const int64_t blocks = wk_team_blocks(&shape).value;
    const int64_t filling = blocks <= resident / 4 ? resident / blocks : wk_ceil_div(4 * resident, blocks);
    const int64_t teams = wk_clamp(wk_min(filling, most_grains(problem, &shape)), 1, MOST_TEAMS);
    /* Sequences of one length then need no merging, which is worth a few idle compute units. Measured. */
    for (int64_t fewer = teams; fewer > teams * 19 / 20; fewer--)
        if (shape.sequences.value % fewer == 0)
            return (int)fewer;
    return (int)teams;
}

static bool fits(const wk_problem *problem, wk_config config) {
    config.parts = 1;
    return configure(problem, &config);
}

/* As many channels as the registers hold, since each tile of them reads the keys again. Then as many steps as
 * put 8 KiB in flight for each wave. */
static wk_config usual_config(const wk_problem *problem, int block) {
    const int64_t channels = wk_ceil_pow2(wk_count_of_kind(problem->stage, WK_CHANNEL_AXES).value);
    const int64_t positions = wk_count_of_kind(problem->stage, WK_POSITION_AXES).value;
    wk_config config = {.block = block,
                        .runs = 1,
                        .width = (int)wk_clamp(channels, WK_MATRIX_SIDE, 4 * problem->device->wave_size)};
    while (config.block > 4 * problem->device->wave_size &&
           wk_attention_shape_of(problem, &config).lds_bytes > problem->device->lds_per_block)
        config.block /= 2;
    while (config.width > WK_MATRIX_SIDE && !fits(problem, config))
        config.width /= 2;
    for (wk_config longer = config; (longer.runs *= 2) <= MOST_STEPS && fits(problem, longer);
         config = longer) {
        const wk_attention_shape shape = wk_attention_shape_of(problem, &longer);
        if (shape.turn_bytes > 8 << 10 ||
            (int64_t)16 * shape.waves * shape.steps * WK_MATRIX_SIDE > positions)
            break;
    }
    return config;
}

/* A short cache leaves compute units idle. With half of the channels, each block has less to load and to
 * merge. Measured. */
static wk_config spread(const wk_problem *problem, wk_config config) {
    const wk_attention_shape shape = wk_attention_shape_of(problem, &config);
    const int64_t blocks = most_grains(problem, &shape) * wk_team_blocks(&shape).value;
    if (2 * blocks <= problem->device->compute_units && config.width >= 4 * WK_MATRIX_SIDE &&
        !problem->options->batch_invariant)
        config.width /= 2;
    return config;
}

static void offer(const wk_problem *problem, wk_candidates *list, wk_config config) {
    config.parts = usual_teams(problem, &config);
    wk_offer(problem, list, config);
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const int block = wk_cooperative_block(problem->device);
    const wk_config usual = spread(problem, usual_config(problem, block));
    /* Each has fewer registers than the last, for bodies that spill. */
    for (wk_config config = usual; config.width >= WK_MATRIX_SIDE && list->count < 3;) {
        offer(problem, list, config);
        *(config.runs > 1 ? &config.runs : &config.width) /= 2;
    }
    for (int lanes = block / 2; lanes <= block && lanes >= problem->device->wave_size; lanes *= 2) {
        wk_config config = usual_config(problem, lanes);
        const int teams = usual_teams(problem, &config);
        const int others[] = {teams, 2 * teams, teams / 2, 4 * teams, teams / 4, 1};
        for (int i = 0; i < WK_COUNT(others); i++) {
            config.parts = others[i];
            wk_offer(problem, list, config);
        }
    }
}

const wk_algorithm wk_attention_algorithm = {
    "attention",
    WK_STAGE_ATTENTION,
    "a sum is weighted by the exponentials of a score with a sum in it, so one pass on the matrix cores does "
    "both",
    applies,
    candidates,
    wk_lower_attention,
    WK_KNOBS(WK_BLOCK_KNOB, WK_NUMBER_KNOB("steps", runs, MOST_STEPS),
             WK_NUMBER_KNOB("channels", width, MOST_CHANNELS, WK_KNOB_POWER_OF_TWO),
             WK_NUMBER_KNOB("teams", parts, MOST_TEAMS)),
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
