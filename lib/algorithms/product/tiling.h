/* A product's form under one configuration, as wk::product_tiling has it. */
#pragma once

#include "algorithms/product/streams.h"

/* The places of the knobs. A share is the elements of the depth that a wave takes in a step. */
enum { WK_ROWS, WK_FILTER_WAVES, WK_TILES, WK_ROUNDS, WK_SHARE, WK_SLOTS };

enum { WK_TILE_FILTERS = 16, WK_MOST_COLUMNS = 48, WK_MOST_ROUNDS = 64, WK_MOST_DEPTH_PARTS = 64 };

#define WK_PRODUCT_KNOBS                                                                                    \
    WK_KNOBS(WK_BLOCK_KNOB, WK_NUMBER_KNOB("rows", own[WK_ROWS], WK_MOST_COLUMNS),                          \
             WK_NUMBER_KNOB("across", own[WK_FILTER_WAVES], 16), WK_NUMBER_KNOB("tiles", own[WK_TILES], 8), \
             WK_NUMBER_KNOB("rounds", own[WK_ROUNDS], WK_MOST_ROUNDS),                                      \
             WK_NUMBER_KNOB("share", own[WK_SHARE], 1024), WK_NUMBER_KNOB("slots", own[WK_SLOTS], 16),      \
             WK_NUMBER_KNOB("parts", parts, WK_MOST_DEPTH_PARTS, WK_KNOB_OPTIONAL))

typedef struct {
    const wk_product_form *form;
    const wk_config *config;
    int depth_waves, filters; /* of a round */
    int64_t share_depth;      /* along the depth axis */
    int64_t box[WK_MAX_AXES]; /* of a step */
    wk_slot slot;
    int table_copies;
    int64_t table_offsets[WK_MOST_REDUCTIONS], ring_offset, lds_bytes;
    int64_t panels, parts;
    wk_extent round_sets, row_sets, teams, blocks;
} wk_product_tiling;

/* The first `reserved` bytes of LDS are left alone. False if the knobs do not fit the form. */
bool wk_tile_product(const wk_problem *problem, const wk_product_form *form, const wk_config *config,
                     int64_t reserved, wk_product_tiling *out);

/* The registers that a lane holds activations in, for so many rows and such a share. */
int64_t wk_activation_words(const wk_problem *problem, const wk_product_form *form, int rows, int64_t share);

/* The rounds of all filters, in one batch. */
wk_extent wk_round_count(const wk_product_form *form, int filters);

/* The most LDS that a block may have if so many are to share a compute unit. */
int64_t wk_lds_of_one_in(const wk_device_props *device, int64_t blocks);

/* Finishes a kernel of such products. `step` has its entry, grid, block and the LDS that it needs. */
wk_status wk_add_product_kernel(const wk_problem *problem, wk_writer *writer, const char *header,
                                wk_step step, wk_steps *steps);

/* rules.c: the knobs for products that share a kernel, best first. */
void wk_offer_product_knobs(const wk_problem *problem, const wk_product_form *forms, int count,
                            int64_t reserved, wk_candidates *list);

/* resizing.c: for a problem that may assume. */
void wk_assume_planned_weights(const wk_problem *problem, const wk_product_tiling *tiling);

/* source.c: writes one call of wk::few_rows, for the block numbered `block`. */
wk_status wk_write_few_rows(wk_writer *writer, const wk_problem *problem, const wk_product_tiling *tiling,
                            const char *block, const char *prologue, wk_steps *steps);
