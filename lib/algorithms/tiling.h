/* The host's side of wk::tiling: how a box of a stage is dealt to the lanes of a block. */
#pragma once

#include "base/numbers.h"
#include "codegen/writer.h"

typedef enum { WK_ENDS_WHOLE, WK_ENDS_RAGGED, WK_ENDS_PEELED, WK_ENDS_FOLDED } wk_row_ends;

typedef struct {
    int width;
    wk_row_ends ends;
    bool kept_lanes_adjoin;
    int lanes[WK_MAX_AXES], repeats[WK_MAX_AXES];
} wk_tiling;

/* The size of the fewest equal parts, of at most `most`, that cover `total`. */
static inline int64_t wk_even_share(int64_t total, int64_t most) {
    return wk_ceil_div(total, wk_ceil_div(total, most));
}

/* One lane and one run. */
wk_tiling wk_unit_tiling(int width, wk_row_ends ends, bool kept_lanes_adjoin);

/* The product of `counts` over the reduced axes, or over the kept ones. */
int wk_product_over(const wk_axes *axes, const int *counts, bool reduced);

int wk_runs_per_lane(const wk_axes *axes, const wk_tiling *tiling);
int wk_tiling_block(const wk_axes *axes, const wk_tiling *tiling, int wave_size);
int64_t wk_box_extent(const wk_axes *axes, const wk_tiling *tiling, int axis);

/* What lanes and repeats must cover along an axis: runs along the last, else elements. */
int64_t wk_units_along(const wk_axes *axes, const wk_tiling *tiling, int axis);

/* Boxes along the reduced axes (chunks) or the kept ones (tiles), as planned. `counts`, unless NULL,
 * gets each axis's in any run. */
int64_t wk_count_boxes(const wk_axes *axes, const wk_tiling *tiling, bool reduced, wk_axes *counts);

/* All of them, in any run. */
wk_extent wk_box_count(const wk_axes *axes, const wk_tiling *tiling, bool reduced);

/* Where a lane's first run starts in the box. */
void wk_lane_coordinates(const wk_axes *axes, const wk_tiling *tiling, int lane, int64_t *coordinates);

/* The axis whose length stays a run-time value in any case, as bits: the slowest, as a batch is. */
uint32_t wk_batch_axis(const wk_axes *axes);

/* Declares the type `layout` and the stage's `extent`; and its counts of `tiles`, which are boxes of `whole`.
 */
void wk_write_tiling(wk_writer *writer, const wk_axes *axes, const wk_tiling *tiling, const wk_tiling *whole);
