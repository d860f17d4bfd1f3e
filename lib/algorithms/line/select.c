/* topk of long lines: each block keeps the first k of its part (kernels/order/select.hpp). */
#include "algorithms/line/line.h"

/* A part is at least so many times k, so that few launches bring a line down to one part. */
enum { LEAST_SHRINKING = 4 };

/* As wk::block_selector has them. */
enum { HEADER_BYTES = 544, HISTOGRAM_BYTES = 8192, MOST_COUNTED = 512, MOST_WITH_SPARE = 4096 };

/* A cheap bound lets about twice k through, and it is rare that it lets four times. */
static int room_for(int64_t k) {
    const int64_t spare = wk_max(4 * wk_ceil_pow2(k), 128);
    return (int)(spare <= MOST_COUNTED ? spare
                                       : wk_max(wk_min(2 * wk_ceil_pow2(k), MOST_WITH_SPARE),
                                                wk_max(wk_ceil_pow2(k), 2 * MOST_COUNTED)));
}

static int64_t lds_bytes(const wk_line *line) {
    return HEADER_BYTES + HISTOGRAM_BYTES + (int64_t)room_for(line->results.value) * wk_entry_bytes(line);
}

static int most_elements(const wk_line *line) {
    return (int)wk_max(WK_LOAD_WORDS / wk_element_words(line, wk_key_words(line)), 4);
}
static int most_entries(const wk_line *line) { return 4 * WK_LOAD_WORDS / wk_entry_bytes(line); }

static wk_fit applies(const wk_problem *problem) {
    if (problem->stage->line.op != WK_OP_TOPK)
        return WK_FIT_NONE;
    const wk_line line = wk_line_of(problem, problem->stage);
    const int block = problem->device->max_block;
    const bool fits =
        LEAST_SHRINKING * line.results.value <= block * wk_min(most_elements(&line), most_entries(&line)) &&
        lds_bytes(&line) <= problem->device->lds_per_block;
    return fits && line.length.value > 4 * problem->device->wave_size ? WK_FIT_PREFERRED : WK_FIT_NONE;
}

static bool configure(const wk_problem *problem, wk_config *config) {
    const wk_line line = wk_line_of(problem, problem->stage);
    const int64_t chunk = (int64_t)config->block * config->width * config->runs;
    const int64_t parts = wk_ceil_div(line.length.value, chunk);
    config->demand =
        (wk_demand){.blocks = wk_saturating_mul(parts, line.count.value), .lds_bytes = lds_bytes(&line)};
    return config->block >= 128 && config->block == wk_ceil_pow2(config->block) &&
           config->width <= line.widest && config->width * config->runs <= WK_LOAD_WORDS &&
           (parts == 1 || chunk >= LEAST_SHRINKING * line.results.value);
}

static void offer(const wk_line *line, wk_candidates *list, int block, int each) {
    const int width = (int)wk_min(line->widest, each);
    const int runs = (int)wk_min(each / width, wk_ceil_div(line->length.value, (int64_t)block * width));
    wk_offer(line->problem, list, (wk_config){.block = block, .width = width, .runs = runs});
}

/* The block whose lanes are enough for a cheap bound, and to order what passes. */
static int least_block(const wk_line *line) {
    const wk_device_props *const device = line->problem->device;
    return (int)wk_clamp(2 * wk_ceil_pow2(line->results.value), wk_cooperative_block(device),
                         device->max_block);
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_line line = wk_line_of(problem, problem->stage);
    const int most = most_elements(&line), block = least_block(&line), largest = problem->device->max_block;
    const int64_t whole = wk_ceil_pow2(wk_ceil_div(line.length.value, most));
    if (whole <= largest)
        offer(&line, list, (int)wk_max(whole, block), most);
    else if (wk_saturating_mul(line.count.value, line.length.value) <
             (int64_t)problem->device->compute_units * block * most / 2)
        offer(&line, list, block, most / 2);
    offer(&line, list, block, most);
    for (int each = most / 2; each >= 2; each /= 2)
        for (int lanes = block; lanes <= largest; lanes *= 2)
            offer(&line, list, lanes, each);
    for (int lanes = block / 2; lanes <= largest; lanes *= 2)
        offer(&line, list, lanes, most);
}

/* One launch. `from` has no parts in the first, and `cut` one in the last. */
typedef struct {
    int block, width, runs;
    wk_line_parts cut;
    int64_t from_parts;
    wk_word from, to;
} level;

static void write_entries(wk_writer *writer, bool exist, wk_word address, int64_t parts) {
    if (!exist) {
        wk_write(writer, ", no_entries{}");
        return;
    }
    wk_write(writer, ", entries_at<order, %s>(a[%d], ", wk_index_type(writer), wk_add_word(writer, address));
    wk_write_size(writer, parts);
    wk_write(writer, ")");
}

static wk_status add_level(const wk_line *line, const level *at, wk_steps *steps) {
    const wk_extent grid = wk_scaled(line->count, at->cut.parts);
    wk_writer writer = wk_writer_for(line->problem, wk_saturating_mul(grid.value, at->block));
    writer.resident_blocks = wk_blocks_with_registers(
        line, at->block,
        48 + at->width * at->runs *
                 (at->from_parts ? 3 * wk_key_words(line) : wk_element_words(line, wk_key_words(line))));
    wk_write_block_number(&writer);
    wk_write(&writer, "    using order = ");
    wk_write_ordering(&writer, line);
    wk_write(&writer, ";\n    select_part<order, %d, %d, %d, %d>(block, ", at->block, at->runs,
             (int)line->results.value, room_for(line->results.value));
    wk_write_grid(&writer, line->count, wk_fixed(at->cut.parts));
    wk_write(&writer, ", ");
    wk_write_size(&writer, at->cut.share);
    wk_write(&writer, ", ");
    wk_write_lines(&writer, line);
    write_entries(&writer, at->from_parts, at->from, at->from_parts);
    write_entries(&writer, at->cut.parts > 1, at->to, at->cut.parts);
    WK_TRY(wk_write_reader(&writer, line, WK_LINE_FED, at->width));
    WK_TRY(wk_write_writer(&writer, line, 1));
    wk_write(&writer, ");\n");
    return wk_add_kernel(steps, &writer, "order/select.hpp",
                         (wk_step){.entry = at->from_parts ? "wk_select_entries" : "wk_select",
                                   WK_GRID(grid),
                                   .block = at->block,
                                   .lds_bytes = (int)lds_bytes(line)});
}

static level level_after(const wk_line *line, const level *last) {
    const wk_extent entries = wk_fixed(last->cut.parts * line->results.value);
    const int most = most_entries(line), largest = line->problem->device->max_block;
    const int block =
        (int)wk_clamp(wk_ceil_pow2(wk_ceil_div(entries.value, most / 2)), least_block(line), largest);
    const wk_line_parts cut = wk_cut_line(entries, wk_ceil_div(entries.value, (int64_t)block * most), 1);
    return (level){block, 1, (int)wk_ceil_div(cut.share.value, block), cut, last->cut.parts, last->to};
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_line line = wk_line_of(problem, problem->stage);
    const int64_t parts = config->demand.blocks / line.count.value;
    level at = {config->block, config->width, config->runs,
                wk_cut_line(line.length, parts, (int64_t)config->width * 32)};
    for (; at.cut.parts > 1; at = level_after(&line, &at)) {
        const int64_t bytes =
            wk_saturating_mul(line.count.value, at.cut.parts * line.results.value * wk_entry_bytes(&line));
        WK_TRY(wk_add_scratch(problem->arena, steps, (wk_scratch){bytes}, &at.to));
        WK_TRY(add_level(&line, &at, steps));
    }
    return add_level(&line, &at, steps);
}

const wk_algorithm wk_select_algorithm = {
    "select",
    WK_STAGE_LINE,
    "k is a small part of a long line, so a bound on the k-th discards most of it in one pass",
    applies,
    candidates,
    lower,
    WK_KNOBS(WK_BLOCK_KNOB, WK_NUMBER_KNOB("width", width, WK_VECTOR_BYTES, WK_KNOB_POWER_OF_TWO),
             WK_NUMBER_KNOB("runs", runs, WK_LOAD_WORDS)),
    .configure = configure,
    .resizes = WK_RESIZES_ALL};
