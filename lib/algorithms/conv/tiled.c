/* A product of any types and strides in our own kernel (kernels/gemm.hpp). */
#include "algorithms/conv/product.h"

enum { LANES = 16, BLOCK = LANES * LANES, MOST_SUMS = 4 };

/* The place of its knob: the side of a tile. */
enum { SIDE };

static wk_fit applies(const wk_problem *problem) {
    (void)problem;
    return WK_FIT_PREFERRED;
}

static int64_t tile_count(const wk_product *product, int sums) {
    const int side = LANES * sums;
    return wk_ceil_div(product->positions, side) * wk_ceil_div(product->filters, side);
}

/* Large tiles read less, but small ones are better than idle compute units. Both add in the same order. */
static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_product product = wk_product_of(problem->stage);
    const bool fills_device = tile_count(&product, MOST_SUMS) >= problem->device->compute_units;
    const int sums[] = {fills_device ? MOST_SUMS : MOST_SUMS / 2, MOST_SUMS / 2, MOST_SUMS};
    for (int i = 0; i < WK_COUNT(sums); i++)
        wk_offer(problem, list, (wk_config){.own[SIDE] = LANES * sums[i]});
}

static bool configure(const wk_problem *problem, wk_config *config) {
    (void)problem;
    config->block = BLOCK;
    config->runs = config->own[SIDE] / LANES;
    return config->runs > 1;
}

/* An operand, and the stage's axes that its lines run over. */
typedef struct {
    const wk_operand *operand;
    int first_axis, rank;
    uint32_t run_time_axes;
} factor;

/* The step between neighbouring lines, which is endless where there is only one. */
static int64_t line_step(const factor *f, const wk_operand *operand) {
    const int64_t stride = wk_abs(operand->map.affine.strides[f->first_axis + f->rank - 1]);
    return stride ? stride : INT64_MAX;
}

static void write_pointer(wk_writer *writer, const wk_operand *operand) {
    wk_write(writer, "platform::global_pointer<%s>(", wk_dtypes[operand->dtype].name);
    wk_write_word(writer, (wk_word){WK_WORD_ADDRESS, operand->buffer,
                                    operand->map.affine.offset * wk_operand_size(operand)});
    wk_write(writer, ")");
}

static void write_factor(wk_writer *writer, const wk_axes *axes, const wk_product *product, const factor *f) {
    const int64_t *const strides = f->operand->map.affine.strides;
    const int64_t depth_stride = strides[product->channel_axis];
    wk_write(writer, ",\n        factor<%s>(",
             wk_abs(depth_stride) < line_step(f, f->operand) ? "true" : "false");
    write_pointer(writer, f->operand);
    wk_write(writer, ", ");
    wk_write_lengths(writer, writer->wide, f->rank, axes->lengths + f->first_axis, f->run_time_axes, 0);
    wk_write(writer, ", ");
    wk_write_strides(writer, "strides", writer->wide, f->rank, strides + f->first_axis);
    wk_write(writer, ", ");
    wk_write_size(writer, depth_stride);
    wk_write(writer, ", ");
    wk_write_strides(writer, "strides", writer->wide, f->rank, product->y.map.affine.strides + f->first_axis);
    wk_write(writer, ")");
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_product product = wk_product_of(problem->stage);
    const char *const obstacle = wk_blas_obstacle(problem);
    if (obstacle && product.channels)
        WK_TRY(wk_add_note(problem->arena, steps, obstacle));

    /* The batch is the slowest axis, and no part of the kernel's key. */
    const factor x = {&product.x, 0, product.filter_axis, 1}, w = {&product.w, product.filter_axis, 1};
    const bool filters_are_fast = line_step(&w, &product.y) <= line_step(&x, &product.y);
    const int64_t grid = tile_count(&product, config->runs);
    wk_writer writer = wk_writer_for(problem, wk_saturating_mul(grid, BLOCK));
    wk_write_block_number(&writer);
    wk_write(&writer, "    gemm<gemm_tiling<%s, %d, %d>>(\n        block, ", wk_dtypes[product.sum_type].name,
             LANES, config->runs);
    wk_write_size(&writer, product.channels);
    write_factor(&writer, &problem->stage->axes, &product, filters_are_fast ? &x : &w);
    write_factor(&writer, &problem->stage->axes, &product, filters_are_fast ? &w : &x);
    wk_write(&writer, ",\n        ");
    write_pointer(&writer, &product.y);
    wk_write(&writer, ");\n");

    const int lds_bytes = 2 * LANES * (LANES * config->runs + 1) * wk_dtypes[product.sum_type].size;
    return wk_add_kernel(steps, &writer, "gemm.hpp",
                         (wk_step){.entry = "wk_gemm", .grid = grid, .block = BLOCK, .lds_bytes = lds_bytes});
}

const wk_algorithm wk_tiled_product_algorithm = {
    "tiled_product",
    WK_STAGE_PRODUCT,
    "it takes any types and strides, and needs no BLAS",
    applies,
    candidates,
    lower,
    WK_KNOBS(WK_NUMBER_KNOB("tile", own[SIDE], LANES *MOST_SUMS, WK_KNOB_POWER_OF_TWO)),
    .configure = configure};
