/* How a block's lanes lie over its lines, for the algorithms that walk a line in order. */
#include "algorithms/line/line.h"

wk_config wk_lay_out(const wk_line *line, int each, int most_lanes) {
    const wk_device_props *const device = line->problem->device;
    const int block = wk_cooperative_block(device);
    const int64_t length = wk_ceil_pow2(line->length.value);
    each = (int)wk_clamp(each, 1, length);
    if (line->lies_across && length > each) {
        const int lines = (int)wk_min(wk_ceil_pow2(line->count.value), device->wave_size);
        const int lanes = (int)wk_clamp(length / each, device->wave_size / lines, block / lines);
        return (wk_config){
            .block = lanes * lines, .lanes = lanes, .width = 1, .runs = each, .own[WK_ACROSS] = true};
    }
    /* A short line takes lanes before it takes runs, until the lanes cover a line of memory. */
    const int width = (int)wk_min(line->widest, each);
    const int64_t side_by_side =
        line->lies_across ? 1 : wk_min(length / width, WK_LINE_BYTES / WK_VECTOR_BYTES);
    const int lanes = (int)wk_min(wk_max(length / each, side_by_side), most_lanes);
    return (wk_config){
        .block = (int)wk_max(lanes, wk_pointwise_block(device)),
        .lanes = lanes,
        .width = width,
        .runs = (int)wk_min(wk_ceil_div(line->length.value, (int64_t)lanes * width), each / width)};
}

bool wk_layout_fits(const wk_line *line, const wk_config *config) {
    const bool is_pow2 = config->block == wk_ceil_pow2(config->block);
    const bool fits_across =
        config->width == 1 && config->block / config->lanes <= line->problem->device->wave_size;
    return is_pow2 && config->lanes <= config->block && config->width <= line->widest &&
           config->width * config->runs <= 2 * WK_LOAD_WORDS && (!config->own[WK_ACROSS] || fits_across);
}

void wk_write_layout(wk_writer *writer, const wk_config *config) {
    wk_write(writer, "line_layout<%d, %d, %s, %d>", config->lanes, config->block / config->lanes,
             config->own[WK_ACROSS] ? "true" : "false", config->runs);
}
