/* Writes the launch of wk::attention::attend. */
#include <inttypes.h>

#include "algorithms/attention/shape.h"
#include "codegen/body.h"

typedef struct {
    const wk_problem *problem;
    const wk_config *config;
    wk_attention_shape shape;
    wk_writer writer;
} launch;

static void put(launch *l, const char *text) { wk_text_put(&l->writer.text, text); }
static const char *truth(bool value) { return value ? "true" : "false"; }

static void write_product(launch *l, const char *name, wk_pieced product) {
    wk_write(&l->writer, "    using %s = attention::pieced_product<%s, %d, %d, %s>;\n", name,
             wk_dtypes[product.type].name, product.left, product.right, truth(l->shape.stacked));
}

/* Only the batch may differ among the plans that share a kernel. */
static void write_space(launch *l) {
    const wk_stage *const stage = l->problem->stage;
    const int *const first = stage->attention->first_axis;
    wk_extent lengths[WK_MAX_AXES];
    for (int axis = 0; axis < stage->axes.rank; axis++)
        lengths[axis] = wk_length(&stage->axes, axis);
    put(l, "    const auto space = attention::space_of(");
    for (int kind = 0; kind < WK_AXIS_KINDS; kind++) {
        const bool is_unrolled = kind == WK_DEPTH_AXES || kind == WK_CHANNEL_AXES;
        put(l, kind ? ", " : "");
        wk_write_extents(&l->writer, l->writer.wide, first[kind + 1] - first[kind], lengths + first[kind],
                         kind == WK_BATCH_AXES, is_unrolled ? ~0u : 0);
    }
    put(l, ");\n");
}

static void write_dealing(launch *l, wk_extent teams) {
    const wk_attention_shape *const shape = &l->shape;
    const wk_extent grid[] = {wk_fixed(0), shape->members, shape->query_tiles, shape->channel_tiles};
    wk_write_extents(&l->writer, l->writer.wide, WK_COUNT(grid), grid, 0, ~0u);
    wk_write(&l->writer, ", attention::dealer<layout::block, %" PRId64 ">{int(", shape->grain);
    wk_write_number(&l->writer, shape->sequences);
    put(l, "), int(");
    wk_write_number(&l->writer, teams);
    wk_write(&l->writer, "), %d},\n        ", shape->slots_each);
}

/* As wk::attention::merger has it. */
enum { FAN_IN = 32, MOST_BATCH = 16 };

static wk_status write_workspace(launch *l, int teams, wk_steps *steps) {
    const wk_attention_shape *const shape = &l->shape;
    const int parts = shape->slots_each ? shape->slots_each : teams;
    const int64_t slots = shape->slots_each ? shape->sequences.value * shape->slots_each : 2 * (int64_t)teams;
    int64_t count = 0;
    for (int left = parts; left > 1; left = (int)wk_ceil_div(left, FAN_IN))
        count += slots * wk_team_blocks(shape).value;
    wk_word tables = {0}, counters = {0};
    if (count) {
        WK_TRY(wk_add_scratch(l->problem->arena, steps, (wk_scratch){4 * count * wk_table_size(shape)},
                              &tables));
        WK_TRY(wk_add_scratch(l->problem->arena, steps, (wk_scratch){4 * count, true}, &counters));
    }
    wk_write(&l->writer, "attention::workspace_at<%d>(", (int)wk_min(wk_ceil_pow2(parts), MOST_BATCH));
    wk_write_word(&l->writer, tables);
    put(l, ", ");
    wk_write_word(&l->writer, counters);
    put(l, ", ");
    wk_write_number(&l->writer, slots);
    put(l, "), space");
    return WK_OK;
}

/* It also takes that many results. */
static void write_lambda(launch *l, const wk_body *body, int results) {
    wk_reduction sums[WK_ATTENTION_RESULTS];
    for (int i = 0; i < results; i++)
        sums[i] = wk_reduction_of(WK_OP_SUM, WK_F32, 0);
    wk_write_outputs_lambda(&l->writer, &(wk_stage){WK_STAGE_REDUCE, .reduction_count = results, 1, sums},
                            body);
}

static void write_single(launch *l, const wk_operand *operands, int count, wk_axis_kind last,
                         bool are_outputs) {
    put(l, "pack(");
    for (int i = 0; i < count; i++) {
        put(l, i ? ",\n             " : "");
        wk_write_operand(&l->writer, l->problem->stage->attention->first_axis[last + 1], &operands[i],
                         are_outputs, &(wk_access){WK_ACCESS_SINGLE});
    }
    put(l, ")");
}

/* A body that is evaluated an element at a time, over the axes up to those of the `last` kind. */
static void write_term(launch *l, const char *maker, const wk_body *body, wk_axis_kind last, int results) {
    wk_write(&l->writer, ",\n        attention::%s(", maker);
    write_single(l, body->inputs, body->input_count, last, false);
    put(l, ", ");
    write_lambda(l, body, results);
    put(l, ")");
}

static void write_coded(launch *l, const wk_factor_form *form) {
    const wk_weight_code *const code = &form->code;
    if (code->kind == WK_CODE_INTEGER_FIELD)
        wk_write(&l->writer, "attention::coded<attention::code<integer_field<%d, %d, %d>", code->bits,
                 code->flip, code->zero);
    else
        put(l, "attention::coded<attention::code<float_field<2, 1, 1>");
    wk_write(&l->writer, ", %d, %d, %d, %d>, %d>(", code->first_bit, code->step, form->scale_bits,
             form->offset_pieces, form->body.values[form->body.outputs->value].source);
    write_lambda(l, &form->body, 0);
    put(l, ")");
}

static bool is_as_stored(const wk_body *body, const wk_access *accesses) {
    const wk_value *const value = &body->values[body->outputs->value];
    return value->kind == WK_VALUE_INPUT && wk_dtypes[value->type].is_float &&
           wk_dtypes[value->type].size <= 2 &&
           (accesses->mode == WK_ACCESS_ALIGNED || accesses->mode == WK_ACCESS_SHIFTED);
}

/* With several tiles of queries or of channels, blocks share the cache's lines. Measured. */
static bool is_nontemporal(const launch *l) {
    if (l->config->caching != WK_CACHING_BY_RULE)
        return l->config->caching == WK_CACHING_NONTEMPORAL;
    return l->shape.query_tiles.value * l->shape.channel_tiles.value == 1 &&
           wk_stage_bytes(l->problem->stage) > l->problem->device->last_level_bytes;
}

/* The keys or the values. */
static wk_status write_cache(launch *l, const wk_factor_form *form, wk_axis_kind along, int width) {
    const wk_axes axes = wk_axes_through(l->problem->stage, along);
    const wk_body *const body = &form->body;
    wk_access *accesses;
    WK_TRY(wk_choose_accesses(l->problem, &axes, body, &(wk_run_shape){width}, &accesses));
    put(l, ",\n        attention::term_of(");
    for (int i = 0; i < body->input_count; i++)
        accesses[i].nontemporal =
            is_nontemporal(l) && width * wk_operand_size(&body->inputs[i]) == WK_VECTOR_BYTES;
    wk_write_operands(&l->writer, axes.rank, body->inputs, body->input_count, false, accesses);
    put(l, ", ");
    if (form->is_coded)
        write_coded(l, form);
    else if (is_as_stored(body, accesses))
        put(l, "attention::as_stored{}");
    else
        write_lambda(l, body, 0);
    put(l, ")");
    return WK_OK;
}

static wk_status write_terms(launch *l, const wk_attention_products *products) {
    const wk_stage *const stage = l->problem->stage;
    const wk_body *const terms = stage->terms;
    write_term(l, l->shape.ragged ? "up_to<true>" : "up_to<false>", &terms[WK_LENGTH_BODY], WK_QUERY_AXES, 0);
    write_term(l, "term_of", &terms[WK_QUERY_BODY], WK_DEPTH_AXES, 0);
    WK_TRY(write_cache(l, &products->key, WK_DEPTH_AXES, l->shape.key_width));
    write_term(l, "term_of", &terms[WK_SCORE_BODY], WK_POSITION_AXES, 1);
    WK_TRY(write_cache(l, &products->value, WK_CHANNEL_AXES, l->shape.value_width));
    write_term(l, "term_of", &stage->rows, WK_CHANNEL_AXES, WK_ATTENTION_RESULTS);
    put(l, ",\n        ");
    write_single(l, stage->rows.outputs, stage->rows.output_count, WK_CHANNEL_AXES, true);
    return WK_OK;
}

wk_status wk_lower_attention(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_attention_shape shape = wk_attention_shape_of(problem, config);
    const wk_extent positions = wk_count_of_kind(problem->stage, WK_POSITION_AXES);
    const wk_extent grains =
        wk_times(shape.sequences, wk_most(wk_covered(positions, shape.grain), wk_fixed(1)));
    const wk_extent teams = wk_least(wk_fixed(config->parts), grains),
                    grid = wk_times(teams, wk_team_blocks(&shape));
    launch l = {problem, config, shape,
                wk_writer_for(problem, wk_max(grid.value * config->block, 4 * positions.value))};
    wk_attention_products products;
    WK_TRY(wk_study_products(problem, &shape, &products));
    wk_write_attention_start(&l.writer, problem);
    wk_write_block_number(&l.writer);
    wk_write(&l.writer, "    using layout = attention::tiling<%d, %d, %d, %d, %d, %d, %d>;\n", shape.waves,
             shape.steps, shape.queries, shape.depth, shape.key_width, shape.channels, shape.value_width);
    write_product(&l, "scoring", products.scoring);
    write_product(&l, "weighing", products.weighing);
    write_space(&l);
    wk_write(&l.writer, "    attention::attend<layout, scoring, weighing, %" PRId64 ">(\n        block, ",
             shape.lds_bytes);
    write_dealing(&l, teams);
    WK_TRY(write_workspace(&l, (int)teams.value, steps));
    WK_TRY(write_terms(&l, &products));
    put(&l, l.writer.begins_later ? ",\n        attention::early_start(given));\n"
                                  : ",\n        attention::has_started{});\n");
    return wk_add_kernel(steps, &l.writer, "attention.hpp",
                         (wk_step){.entry = "wk_attention",
                                   WK_GRID(grid),
                                   .block = config->block,
                                   .lds_bytes = (int)shape.lds_bytes});
}
