/* Amounts of work are given by the compute unit, so that what is learnt on one device says something of the
 * next. */
#include "choose/features.h"

#include <math.h>

#include "algorithms/reduce/rows.h"
#include "choose/estimate.h"

#define NAME_OF(name) #name,
const char *const wk_feature_names[] = {WK_FEATURES(NAME_OF)};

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
    double small_input_bytes;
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
    c->small_input_bytes += !written && !wk_is_large(stage, operand) ? (double)bytes : 0;
    c->broadcasts += !written && bytes / size < wk_element_count(&stage->axes);
    c->alignment = (int)wk_min(
        c->alignment, size * wk_pow2_factor(operand->map.affine.offset,
                                            wk_max(c->buffers[operand->buffer].alignment / size, 1)));
}

static int count_operations(const wk_body *body) {
    int count = 0;
    for (int i = 0; i < body->value_count; i++)
        count += body->values[i].kind == WK_VALUE_OPERATION;
    return count;
}

/* Instructions an element, roughly; of a concat, the most of any piece. */
static int cost_of(const wk_stage *stage) {
    const wk_body *const body = &stage->elements;
    int cost = 0;
    for (int i = 0; i < body->value_count; i++) {
        const wk_value *const value = &body->values[i];
        if (value->kind == WK_VALUE_OPERATION)
            cost += wk_operators[value->op].cost * (wk_dtypes[value->type].size == 8 ? 4 : 1);
    }
    for (int i = 0; i < stage->reduction_count; i++) {
        const wk_reduction *const reduction = &stage->reductions[i];
        const wk_op like = wk_reducer_of(reduction)->costs_as;
        cost +=
            wk_operators[like ? like : reduction->op].cost * (wk_dtypes[reduction->type].size == 8 ? 2 : 1);
    }
    for (int i = 0; i < stage->piece_count; i++)
        cost = (int)wk_max(cost, cost_of(&stage->pieces[i]));
    return cost;
}

static void add_largest_input(const wk_stage *stage, const wk_operand *operand, wk_features *out) {
    const wk_axes *const axes = &stage->axes;
    const int size = wk_operand_size(operand);
    const int64_t fastest = wk_saturating_mul(axes->lengths[axes->rank - 1], size);
    int order[WK_MAX_AXES];
    SET(read_size, size);
    SET(is_float, operand->dtype >= WK_F16);
    SET(packed_reads, wk_is_packed(axes, &operand->map.affine));
    SET(rank, axes->rank);
    SET(fastest_bytes, fastest);
    SET(fastest_alignment, wk_pow2_factor(fastest, WK_LINE_BYTES));
    if (axes->rank > 1)
        SET(second_length, axes->lengths[axes->rank - 2]);
    if (wk_axes_by_stride(axes, &operand->map.affine, order))
        SET(read_stretch_bytes, wk_saturating_mul(axes->lengths[order[0]], size));
}

static void add_rows(const wk_problem *problem, wk_features *out) {
    const wk_rows rows = wk_study_rows(problem);
    SET(rows_per_unit, (double)wk_kept_count(&problem->stage->axes) / problem->device->compute_units);
    SET(row_length, rows.length);
    SET(row_bytes, rows.bytes);
    SET(along_rows, rows.along_rows);
    SET(awkward, rows.awkward);
    SET(rereads, rows.rereads);
    SET(phases, problem->stage->phase_count);
    SET(state_words, rows.state_words);
    if (problem->stage->rows.output_count)
        SET(result_size, wk_operand_size(problem->stage->rows.outputs));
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
        SET(operations, fmax(GET(operations), count_operations(&piece->elements)));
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
    SET(elements_per_unit, (double)wk_element_count(&stage->axes) / problem->device->compute_units);
    SET(element_cost, cost_of(stage));
    SET(small_input_bytes, c.small_input_bytes);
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

static void add_demand(const wk_device_props *device, const wk_config *config, wk_features *out) {
    const wk_demand *const demand = &config->demand;
    const double lanes = (double)demand->blocks * config->block;
    SET(blocks_per_unit, (double)demand->blocks / device->compute_units);
    SET(device_fills, lanes / (double)wk_resident_lanes(device));
    SET(steps, demand->steps);
    SET(busy_share, GET(elements_per_unit) * device->compute_units /
                        (lanes * (double)demand->steps * (double)demand->lane_elements));
    SET(edge_share, demand->edge_share);
    SET(lds_bytes, demand->lds_bytes);
    SET(lane_elements, demand->lane_elements);
    SET(load_words, if_known(demand->load_words));
    SET(lane_outputs, if_known(demand->lane_outputs));
    SET(reduced_lanes, if_known(demand->merged_lanes));
    SET(bank_turns, if_known(demand->bank_turns));
    SET(read_span, if_known(demand->read_span));
    SET(written_span, if_known(demand->written_span));
}

static void add_comparison(int place, const wk_features *first, wk_features *out) {
    enum { LAST_PLACE = 4 }; /* past the first few, the order says nothing */
#define SET_RATIO(ratio, name) SET(ratio, GET(name) / first->at[WK_FEATURE_##name])
    SET(place, wk_min(place, LAST_PLACE));
    SET_RATIO(slowdown_ratio, slowdown);
    SET_RATIO(blocks_ratio, blocks_per_unit);
    SET_RATIO(block_waves_ratio, block_waves);
    SET_RATIO(lane_elements_ratio, lane_elements);
    SET_RATIO(work_ratio, unit_work);
}

wk_features wk_candidate_features(const wk_problem *problem, const wk_features *stage,
                                  const wk_config *config, int place, const wk_features *first) {
    wk_features features = *stage, *const out = &features;
    SET(block_waves, if_known(config->block / problem->device->wave_size));
    SET(width, if_known(config->width));
    SET(run_bytes, GET(width) * GET(read_size));
    SET(runs, if_known(config->runs));
    SET(tile_bytes, if_known(config->tile_bytes));
    if (problem->stage->kind == WK_STAGE_REDUCE) {
        SET(staged, config->staged_inputs + config->staged_outputs);
        SET(resident_chunks, config->resident_chunks);
        SET(parts, config->parts);
        SET(completion, config->completion);
        SET(folded, config->folded != WK_NOT_FOLDED);
    }
    if (config->demand.blocks && config->demand.steps) {
        add_demand(problem->device, config, out);
        wk_add_estimates(problem->device, out);
    }
    add_comparison(place, first ? first : out, out);
    return features;
}
