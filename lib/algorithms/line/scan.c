/* cumsum and recurrence, in one pass (kernels/scan.hpp). */
#include "algorithms/line/line.h"

/* The records that a lane reads of each level, when it looks back. */
enum { RECORDS = WK_ACROSS + 1 };

static int state_words(const wk_line *line) {
    return wk_key_words(line) * (line->op == WK_OP_RECURRENCE ? 2 : 1);
}

static int64_t tile_of(const wk_config *config) {
    return (int64_t)config->lanes * config->width * config->runs;
}

static wk_fit applies(const wk_problem *problem) {
    const wk_op op = problem->stage->line.op;
    return op == WK_OP_CUMSUM || op == WK_OP_RECURRENCE ? WK_FIT_PREFERRED : WK_FIT_NONE;
}

static bool configure(const wk_problem *problem, wk_config *config) {
    const wk_line line = wk_line_of(problem, problem->stage);
    if (!wk_layout_fits(&line, config))
        return false;
    const int lines = config->block / config->lanes;
    const int64_t tiles = wk_ceil_div(line.length.value, tile_of(config));
    /* A ticket, two states for each line, and one for each wave of it. */
    const int waves = (config->own[WK_ACROSS] ? config->block : config->lanes) / problem->device->wave_size;
    const bool uses_lds = tiles > 1 || waves > 1;
    config->demand =
        (wk_demand){.blocks = wk_saturating_mul(tiles, wk_ceil_div(line.count.value, lines)),
                    .lds_bytes = uses_lds ? 16 + 4 * state_words(&line) * lines * (2 + waves) : 0};
    if (tiles == 1) {
        config->own[RECORDS] = 0;
        return true;
    }
    return config->own[RECORDS] > 1 && (lines == 1 || config->own[WK_ACROSS]) &&
           config->demand.blocks <= INT32_MAX;
}

static void offer(const wk_line *line, wk_candidates *list, int each, int lanes) {
    wk_config knobs = wk_lay_out(line, each, lanes);
    knobs.own[RECORDS] = (int)wk_max((line->lies_across ? 8 : 4) / state_words(line), 2);
    wk_offer(line->problem, list, knobs);
}

/* With few lines, a tile's predecessors have only just started, so the fewest tiles wait least, as long as
 * they fill the device twice. Measured. */
static bool waits_for_neighbours(const wk_line *line, int each) {
    enum { FEW_LINES = 4 };
    const wk_device_props *const device = line->problem->device;
    return !line->lies_across && wk_lines_for_rules(line) <= FEW_LINES &&
           line->length.value / ((int64_t)device->max_block * each) * line->count.value >=
               2 * (int64_t)device->compute_units;
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_line line = wk_line_of(problem, problem->stage);
    const int block = wk_cooperative_block(problem->device);
    const int most =
        (line.lies_across ? WK_LOAD_WORDS / 2 : WK_LOAD_WORDS) / wk_element_words(&line, state_words(&line));
    /* Lanes take fewer elements where that fills the device, unless it would cut up a line that fits a block.
     */
    const int64_t filling = wk_saturating_mul(wk_lines_for_rules(&line), line.length.value) /
                            (wk_resident_lanes(problem->device) / 4);
    const int64_t whole = wk_ceil_pow2(line.length.value) / block;
    const int each = (int)wk_min(wk_max(wk_floor_pow2(wk_max(filling, 8)), whole <= most ? whole : 0), most);
    if (waits_for_neighbours(&line, most))
        offer(&line, list, most, problem->device->max_block);
    offer(&line, list, each, block);
    offer(&line, list, each / 2, 2 * block);
    offer(&line, list, 2, block);
    for (int lanes = block / 2; lanes <= problem->device->max_block; lanes *= 2)
        for (int other = most; other >= 4; other /= 2)
            offer(&line, list, other, lanes);
}

static void open_call(wk_writer *writer, const wk_line *line, const wk_config *config, const char *function) {
    wk_write(writer, "%s<op::%s<%s>, ", function, wk_operators[line->op].device_function,
             wk_dtypes[line->type].name);
    wk_write_layout(writer, config);
}

static wk_status close_call(wk_writer *writer, const wk_line *line, const wk_config *config) {
    WK_TRY(wk_write_reader(writer, line, WK_LINE_FED, config->width));
    WK_TRY(wk_write_writer(writer, line, config->width));
    wk_write(writer, ");\n");
    return WK_OK;
}

wk_status wk_write_scan(wk_writer *writer, const wk_line *line, const wk_config *config) {
    open_call(writer, line, config, "scan_tile");
    wk_write(writer, ">(own, 0");
    return close_call(writer, line, config);
}

static wk_status write_short(wk_writer *writer, const wk_line *line, const wk_config *config) {
    wk_write_block_number(writer);
    wk_write(writer, "    const auto own = ");
    wk_write_lines(writer, line);
    wk_write(writer, ".at(block * %d + ", config->block / config->lanes);
    wk_write_layout(writer, config);
    wk_write(writer, "::own_line());\n    ");
    return wk_write_scan(writer, line, config);
}

static wk_status write_long(wk_writer *writer, const wk_line *line, const wk_config *config,
                            wk_steps *steps) {
    wk_arena *const arena = line->problem->arena;
    const int lines = config->block / config->lanes;
    const wk_extent tiles = wk_covered(line->length, tile_of(config)),
                    groups = wk_covered(line->count, lines);
    const int64_t words = groups.value + 2 * config->demand.blocks * lines * state_words(line);
    wk_word tickets, records;
    WK_TRY(wk_add_scratch(arena, steps, (wk_scratch){4, true}, &tickets));
    WK_TRY(wk_add_scratch(arena, steps, (wk_scratch){8 * words, true}, &records));
    wk_write(writer, "    ");
    open_call(writer, line, config, "scan_tiles");
    wk_write(writer, ", %d>(", config->own[RECORDS]);
    wk_write_grid(writer, tiles, groups);
    wk_write(writer, ", a[%d]", wk_add_word(writer, tickets));
    wk_write(writer, ", a[%d], ", wk_add_word(writer, records));
    wk_write_lines(writer, line);
    return close_call(writer, line, config);
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_line line = wk_line_of(problem, problem->stage);
    const wk_extent grid = wk_times(wk_covered(line.length, tile_of(config)),
                                    wk_covered(line.count, config->block / config->lanes));
    wk_writer writer = wk_writer_for(problem, wk_saturating_mul(config->demand.blocks, config->block));
    WK_TRY(line.length.value <= tile_of(config) ? write_short(&writer, &line, config)
                                                : write_long(&writer, &line, config, steps));
    return wk_add_kernel(steps, &writer, "scan.hpp",
                         (wk_step){.entry = "wk_scan",
                                   WK_GRID(grid),
                                   .block = config->block,
                                   .lds_bytes = (int)config->demand.lds_bytes});
}

const wk_algorithm wk_scan_algorithm = {
    "scan",
    WK_STAGE_LINE,
    "each tile of a line is scanned in registers, and learns what came before it from the others",
    applies,
    candidates,
    lower,
    WK_KNOBS(WK_BLOCK_KNOB, WK_NUMBER_KNOB("lanes", lanes, 1024, WK_KNOB_POWER_OF_TWO),
             WK_NUMBER_KNOB("width", width, WK_VECTOR_BYTES, WK_KNOB_POWER_OF_TWO),
             WK_NUMBER_KNOB("runs", runs, 2 * WK_LOAD_WORDS), WK_WORD_KNOB(own[WK_ACROSS], "", "across"),
             WK_NUMBER_KNOB("records", own[RECORDS], 16, WK_KNOB_OPTIONAL | WK_KNOB_POWER_OF_TWO)),
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
