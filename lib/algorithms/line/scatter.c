/* scatter_sum, by integer atomics (kernels/scatter.hpp). */
#include "algorithms/line/line.h"

enum { PRIVATE = WK_ACROSS + 1 };

/* A limb has the bits that leave room for a whole line's sum, and the limbs together keep what the whole line
 * loses in rounding below the last bit of its largest term. */
typedef struct {
    int limbs, bits;
} format;

static format format_of(const wk_line *line) {
    if (!wk_dtypes[line->type].is_float)
        return (format){1, 0};
    const int length_bits = (int)wk_max(__builtin_ctzll((uint64_t)wk_ceil_pow2(line->length.value)), 19);
    const int bits = 62 - length_bits;
    return (format){(int)wk_ceil_div((line->type == WK_F32 ? 24 : 53) + length_bits, bits), bits};
}

static int64_t private_bytes(const wk_line *line, const wk_config *config) {
    return wk_saturating_mul(line->results.value,
                             (int64_t)8 * format_of(line).limbs * (config->block / config->lanes));
}

static wk_extent groups_of(const wk_line *line, const wk_config *config) {
    return wk_covered(line->count, config->block / config->lanes);
}

static wk_line_parts cut_of(const wk_line *line, const wk_config *config) {
    return wk_cut_line(line->length, config->parts, (int64_t)config->lanes * config->width * config->runs);
}

static wk_fit applies(const wk_problem *problem) {
    return problem->stage->line.op == WK_OP_SCATTER_SUM ? WK_FIT_PREFERRED : WK_FIT_NONE;
}

static bool configure(const wk_problem *problem, wk_config *config) {
    const wk_line line = wk_line_of(problem, problem->stage);
    if (!wk_layout_fits(&line, config))
        return false;
    config->parts = (int)cut_of(&line, config).parts;
    config->demand = (wk_demand){.blocks = wk_saturating_mul(groups_of(&line, config).value, config->parts),
                                 .lds_bytes = config->own[PRIVATE] ? private_bytes(&line, config) : 0};
    return true;
}

/* The sums are exact, so no choice here changes a bit. */
static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_line line = wk_line_of(problem, problem->stage);
    for (int each = line.lies_across ? 8 : 4; each >= 1; each /= 2) {
        wk_config knobs = wk_lay_out(&line, each, wk_cooperative_block(problem->device));
        knobs.parts =
            (int)wk_max(wk_resident_blocks(problem->device, knobs.block) / groups_of(&line, &knobs).value, 1);
        /* A private copy pays where a block has more terms than slots. */
        const bool pays = private_bytes(&line, &knobs) <= wk_tile_budget(problem->device) &&
                          cut_of(&line, &knobs).share.value > line.results.value;
        knobs.own[PRIVATE] = pays;
        wk_offer(problem, list, knobs);
        knobs.own[PRIVATE] = !pays;
        wk_offer(problem, list, knobs);
    }
}

typedef struct {
    const wk_line *line;
    wk_word sums, magnitudes;
} scatterer;

static wk_writer open_kernel(const scatterer *scatter, const wk_config *config, int64_t grid) {
    const wk_line *const line = scatter->line;
    wk_writer writer = wk_writer_for(line->problem, wk_saturating_mul(grid, config->block));
    wk_write_block_number(&writer);
    wk_write(&writer,
             "    using format = fixed_point<%s, %d, %d>;\n    using layout = ", wk_dtypes[line->type].name,
             format_of(line).limbs, format_of(line).bits);
    wk_write_layout(&writer, config);
    wk_write(&writer, ";\n    const auto slots = slots_at<%s>(a[%d]", wk_index_type(&writer),
             wk_add_word(&writer, scatter->sums));
    wk_write(&writer, ", a[%d], ", wk_add_word(&writer, scatter->magnitudes));
    wk_write_size(&writer, line->results.value);
    wk_write(&writer, ");\n");
    return writer;
}

static wk_status add_terms(const scatterer *scatter, const wk_config *config, bool measures,
                           wk_steps *steps) {
    const wk_line *const line = scatter->line;
    const wk_line_parts cut = cut_of(line, config);
    const wk_extent grid = wk_scaled(groups_of(line, config), cut.parts);
    wk_writer writer = open_kernel(scatter, config, grid.value);
    wk_write(&writer, "    scatter_terms<scatter_step::%s, format, layout, %s>(block, ",
             measures ? "measure" : "add", config->own[PRIVATE] ? "true" : "false");
    wk_write_grid(&writer, wk_fixed(cut.parts), groups_of(line, config));
    wk_write(&writer, ", ");
    wk_write_size(&writer, cut.share);
    wk_write(&writer, ", slots, ");
    wk_write_lines(&writer, line);
    WK_TRY(wk_write_reader(&writer, line, WK_LINE_FED, config->width));
    wk_write(&writer, ");\n");
    return wk_add_kernel(steps, &writer, "scatter.hpp",
                         (wk_step){.entry = measures ? "wk_scatter_measure" : "wk_scatter_add",
                                   WK_GRID(grid),
                                   .block = config->block,
                                   .lds_bytes = (int)config->demand.lds_bytes});
}

static wk_status add_finish(const scatterer *scatter, const wk_config *terms, wk_steps *steps) {
    const wk_line *const line = scatter->line;
    wk_config config = *terms;
    config.runs = 4;
    if (!config.own[WK_ACROSS] && !line->lies_across)
        config.lanes = (int)wk_clamp(wk_ceil_pow2(line->results.value) / config.runs, 1, config.block);
    const int64_t tiles = wk_ceil_div(line->results.value, (int64_t)config.lanes * config.runs);
    const wk_extent grid = wk_scaled(groups_of(line, &config), tiles);
    wk_writer writer = open_kernel(scatter, &config, grid.value);
    wk_write(&writer, "    finish_scatter<format, layout>(block, ");
    wk_write_grid(&writer, wk_fixed(tiles), groups_of(line, &config));
    wk_write(&writer, ", slots, ");
    wk_write_lines(&writer, line);
    WK_TRY(wk_write_writer(&writer, line, 1));
    wk_write(&writer, ");\n");
    return wk_add_kernel(steps, &writer, "scatter.hpp",
                         (wk_step){.entry = "wk_scatter_finish", WK_GRID(grid), .block = config.block});
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_line line = wk_line_of(problem, problem->stage);
    const int interleaved = config->own[WK_ACROSS] ? config->block / config->lanes : 1;
    const int64_t slots = wk_saturating_mul(wk_round_up(line.count.value, interleaved), line.results.value);
    scatterer scatter = {&line};
    WK_TRY(wk_add_scratch(problem->arena, steps,
                          (wk_scratch){wk_saturating_mul(slots, (int64_t)8 * format_of(&line).limbs), true},
                          &scatter.sums));
    if (wk_dtypes[line.type].is_float) {
        WK_TRY(wk_add_scratch(problem->arena, steps, (wk_scratch){wk_saturating_mul(slots, 4), true},
                              &scatter.magnitudes));
        WK_TRY(add_terms(&scatter, config, true, steps));
    }
    WK_TRY(add_terms(&scatter, config, false, steps));
    return add_finish(&scatter, config, steps);
}

const wk_algorithm wk_scatter_algorithm = {
    "scatter",
    WK_STAGE_LINE,
    "terms are added as integers, by atomics, so their order does not matter",
    applies,
    candidates,
    lower,
    WK_KNOBS(WK_BLOCK_KNOB, WK_NUMBER_KNOB("lanes", lanes, 1024, WK_KNOB_POWER_OF_TWO),
             WK_NUMBER_KNOB("width", width, WK_VECTOR_BYTES, WK_KNOB_POWER_OF_TWO),
             WK_NUMBER_KNOB("runs", runs, 8), WK_NUMBER_KNOB("parts", parts, 1 << 16),
             WK_WORD_KNOB(own[WK_ACROSS], "", "across"), WK_WORD_KNOB(own[PRIVATE], "", "private")),
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
