/* Amounts of work are given by the compute unit, so that what is learnt on one device says something of the
 * next. */
#include "choose/features.h"

#include <math.h>

#include "algorithms/reduce/rows.h"

#define NAME_OF(name) #name,
const char *const wk_feature_names[] = {WK_FEATURES(NAME_OF)};

#define SET(name, value) (out->at[WK_FEATURE_##name] = (float)(value))
#define GET(name) (out->at[WK_FEATURE_##name])

static float if_known(int64_t value) { return value ? (float)value : NAN; }

static void add_device(const wk_device_props *device, wk_features *out) {
    SET(compute_units, if_known(device->compute_units));
    SET(wave_size, if_known(device->wave_size));
    SET(simds_per_unit, if_known(device->simds_per_unit));
    SET(waves_per_unit, if_known(device->waves_per_unit));
    SET(registers_per_unit, if_known(device->registers_per_unit));
    SET(lds_per_unit, if_known(device->lds_per_unit));
    SET(max_cluster, if_known(device->max_cluster));
    SET(chiplets, if_known(device->chiplets));
    SET(l2_bytes, if_known(device->l2_bytes));
    SET(last_level_bytes, if_known(device->last_level_bytes));
    SET(clock_mhz, if_known(device->clock_mhz));
    SET(bandwidth_gb_s, if_known(device->bandwidth_gb_s));
    SET(memory_bytes, if_known(device->memory_bytes));
}

typedef struct {
    const wk_buffer *buffers;
    struct {
        double bytes;
        int64_t largest_bytes;
        const wk_stage *stage;
        const wk_operand *largest;
    } read, written;
    int operands, broadcasts, alignment;
} census;

static void count_operand(void *context, const wk_stage *stage, const wk_operand *operand, bool written) {
    census *const c = context;
    __typeof__(c->read) *const side = written ? &c->written : &c->read;
    const int64_t bytes = wk_operand_bytes(stage, operand), size = wk_operand_size(operand);
    side->bytes += (double)bytes;
    if (!side->largest || bytes > side->largest_bytes) {
        side->largest_bytes = bytes;
        side->stage = stage;
        side->largest = operand;
    }
    c->operands++;
    c->broadcasts += !written && bytes / size < wk_element_count(&stage->axes);
    c->alignment = (int)wk_min(
        c->alignment, size * wk_pow2_factor(operand->place.offset,
                                            wk_max(c->buffers[operand->buffer].alignment / size, 1)));
}

static int count_operations(const wk_body *body) {
    int count = 0;
    for (int i = 0; i < body->value_count; i++)
        count += body->values[i].kind == WK_VALUE_OPERATION;
    return count;
}

static void add_largest_input(const wk_stage *stage, const wk_operand *operand, wk_features *out) {
    const wk_axes *const axes = &stage->axes;
    const int size = wk_operand_size(operand);
    const int64_t fastest = wk_saturating_mul(axes->lengths[axes->rank - 1], size);
    int order[WK_MAX_AXES];
    SET(read_size, size);
    SET(rank, axes->rank);
    SET(fastest_bytes, fastest);
    SET(fastest_alignment, wk_pow2_factor(fastest, WK_LINE_BYTES));
    if (axes->rank > 1)
        SET(second_length, axes->lengths[axes->rank - 2]);
    if (wk_axes_by_stride(axes, &operand->place, order))
        SET(read_stretch_bytes, wk_saturating_mul(axes->lengths[order[0]], size));
}

static void add_rows(const wk_problem *problem, wk_features *out) {
    const wk_rows rows = wk_study_rows(problem);
    SET(rows_per_unit, (double)wk_kept_count(&problem->stage->axes) / problem->device->compute_units);
    SET(row_bytes, rows.bytes);
    SET(along_rows, rows.along_rows);
    SET(awkward, rows.awkward);
    SET(rereads, rows.rereads);
    SET(phases, problem->stage->phase_count);
    SET(state_words, rows.state_words);
    SET(row_ends, rows.unit.ends);
}

static void add_pieces(const wk_stage *stage, wk_features *out) {
    const int64_t rows = wk_max(stage->join.rows, 1);
    int64_t narrowest = INT64_MAX, total = 0, alignment = WK_LINE_BYTES;
    for (const wk_stage *piece = stage->pieces; piece < stage->pieces + stage->piece_count; piece++) {
        const int64_t bytes = wk_operand_bytes(piece, &piece->elements.outputs[0]) / rows;
        narrowest = wk_min(narrowest, bytes);
        total = wk_saturating_add(total, bytes);
        alignment = wk_pow2_factor(bytes, alignment);
        GET(operations) = fmaxf(GET(operations), (float)count_operations(&piece->elements));
    }
    SET(pieces, stage->piece_count);
    SET(narrowest_piece_bytes, narrowest);
    SET(mean_piece_bytes, (double)total / stage->piece_count);
    SET(piece_alignment, alignment);
}

wk_features wk_stage_features(const wk_problem *problem) {
    const wk_stage *const stage = problem->stage;
    wk_features features, *const out = &features;
    for (int i = 0; i < WK_FEATURE_COUNT; i++)
        out->at[i] = NAN;
    add_device(problem->device, out);

    census c = {problem->buffers, .alignment = WK_VECTOR_BYTES};
    wk_visit_memory(stage, count_operand, &c);
    SET(kind, stage->kind);
    SET(bytes_per_unit, (c.read.bytes + c.written.bytes) / problem->device->compute_units);
    SET(written_share, c.written.bytes / fmax(c.read.bytes + c.written.bytes, 1));
    SET(operands, c.operands);
    SET(broadcasts, c.broadcasts);
    SET(buffer_alignment, c.alignment);
    SET(operations, count_operations(&stage->elements));
    if (c.written.largest)
        SET(written_size, wk_operand_size(c.written.largest));
    if (c.read.largest)
        add_largest_input(c.read.stage, c.read.largest, out);
    if (stage->kind == WK_STAGE_REDUCE)
        add_rows(problem, out);
    if (stage->kind == WK_STAGE_CONCAT)
        add_pieces(stage, out);
    return features;
}

/* Returns its count of blocks. */
static double add_reduce_config(const wk_axes *axes, const wk_config *config, wk_features *out) {
    const double parts = (double)wk_max(config->parts, 1);
    SET(staged, config->staged_inputs + config->staged_outputs);
    SET(resident_chunks, config->resident_chunks);
    SET(parts, parts);
    SET(completion, config->completion);
    SET(folded, config->folded);
    if (config->folded) /* its tiling is over other axes */
        return parts;
    const double tiles = (double)wk_count_boxes(axes, &config->tiling, false, NULL),
                 chunks = (double)wk_count_boxes(axes, &config->tiling, true, NULL);
    SET(reduced_lanes, wk_product_over(axes, config->tiling.lanes, true));
    SET(chunks_per_block, chunks / parts);
    SET(busy_share, (double)wk_element_count(axes) /
                        fmax(tiles * chunks * config->block * config->runs * config->tiling.width, 1));
    return tiles * parts;
}

wk_features wk_candidate_features(const wk_problem *problem, const wk_features *stage,
                                  const wk_config *config) {
    const wk_device_props *const device = problem->device;
    wk_features features = *stage, *const out = &features;
    const int width = config->width ? config->width : config->tiling.width;
    SET(block_waves, if_known(config->block / device->wave_size));
    SET(run_bytes, if_known(width) * GET(read_size));
    SET(runs, if_known(config->runs));
    SET(tile_bytes, if_known(config->tile_bytes));

    const double written = (double)GET(bytes_per_unit) * GET(written_share) * device->compute_units;
    const double block_bytes = config->tile_bytes
                                   ? config->tile_bytes
                                   : (double)if_known(config->block) * if_known(config->runs) *
                                         (width ? GET(written_size) * (double)width : WK_VECTOR_BYTES);
    const double blocks = problem->stage->kind == WK_STAGE_REDUCE
                              ? add_reduce_config(&problem->stage->axes, config, out)
                              : ceil(written / block_bytes);
    SET(blocks_per_unit, blocks / device->compute_units);
    SET(device_fills, blocks * config->block / (double)wk_resident_lanes(device));
    return features;
}
