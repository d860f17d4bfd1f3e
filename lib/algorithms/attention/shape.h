/* How a configuration of `attention` cuts its stage, in the terms of kernels/attention.hpp. */
#pragma once

#include "algorithms/access.h"
#include "algorithms/product/codes.h"
#include "fuse/attention/stage.h"

/* The positions that one matrix instruction takes, and the queries. */
enum { WK_MATRIX_SIDE = 16 };

typedef struct {
    int waves, steps;
    int queries, depth, channels; /* of a block, padded */
    int key_width, value_width;
    bool stacked, ragged;

    wk_extent sequences, members, query_tiles, channel_tiles;
    int64_t grain;
    int slots_each; /* of a sequence that is cut in the same way whatever the others; else 0 */

    int registers;      /* that a lane needs, roughly */
    int64_t turn_bytes; /* that a wave has in flight */
    int64_t lds_bytes;
} wk_attention_shape;

/* From the knobs `block`, `runs` (steps) and `width` (channels). */
wk_attention_shape wk_attention_shape_of(const wk_problem *problem, const wk_config *config);

/* Of a team. */
static inline wk_extent wk_team_blocks(const wk_attention_shape *shape) {
    return wk_times(shape->members, wk_times(shape->query_tiles, shape->channel_tiles));
}

/* The floats of a wk::attention::state_table. */
static inline int64_t wk_table_size(const wk_attention_shape *shape) {
    return (int64_t)shape->queries * (shape->channels + 4);
}

static inline wk_extent wk_count_of_kind(const wk_stage *stage, wk_axis_kind kind) {
    return wk_count_over(&stage->axes, wk_axes_of_kind(stage, kind));
}

/* The stage's axes up to the last of that kind, along which an operand's runs then lie. */
wk_axes wk_axes_through(const wk_stage *stage, wk_axis_kind kind);

/* How many blocks the device runs at once. */
int64_t wk_resident_attention_blocks(const wk_device_props *device, int block);

/* ---- pieces.c ---- */

/* As wk::attention::pieced_product. */
typedef struct {
    wk_dtype type;
    int left, right;
} wk_pieced;

typedef struct {
    wk_body body;
    int pieces; /* of bf16 */
    bool fits_f16;

    bool is_coded; /* the rest is as wk::attention::code has it */
    wk_weight_code code;
    int scale_bits, offset_pieces;
} wk_factor_form;

typedef struct {
    wk_pieced scoring, weighing; /* the inner sum, and the outer */
    wk_factor_form key, value;
} wk_attention_products;

wk_status wk_study_products(const wk_problem *problem, const wk_attention_shape *shape,
                            wk_attention_products *out);

/* Of bf16. The arena remembers if there was no memory to find out. */
int wk_query_pieces(const wk_problem *problem);

/* ---- start.c ---- */

/* The kernel's first statements. Sets the writer's `begins_later` if attend() is left to wait. */
void wk_write_attention_start(wk_writer *writer, const wk_problem *problem);

/* ---- lower.c ---- */

wk_status wk_lower_attention(const wk_problem *problem, const wk_config *config, wk_steps *steps);
