#include "algorithms/tiling.h"

wk_tiling wk_unit_tiling(int width, wk_row_ends ends, bool kept_lanes_adjoin) {
    wk_tiling tiling = {width, ends, kept_lanes_adjoin};
    for (int axis = 0; axis < WK_MAX_AXES; axis++)
        tiling.lanes[axis] = tiling.repeats[axis] = 1;
    return tiling;
}

int wk_product_over(const wk_axes *axes, const int *counts, bool reduced) {
    int product = 1;
    for (int axis = 0; axis < axes->rank; axis++)
        product *= wk_is_reduced(axes, axis) == reduced ? counts[axis] : 1;
    return product;
}

int wk_runs_per_lane(const wk_axes *axes, const wk_tiling *tiling) {
    return wk_product_over(axes, tiling->repeats, false) * wk_product_over(axes, tiling->repeats, true);
}

int wk_tiling_block(const wk_axes *axes, const wk_tiling *tiling, int wave_size) {
    const int busy = wk_product_over(axes, tiling->lanes, false) * wk_product_over(axes, tiling->lanes, true);
    return (int)wk_round_up(busy, wave_size);
}

int64_t wk_box_extent(const wk_axes *axes, const wk_tiling *tiling, int axis) {
    return (int64_t)tiling->lanes[axis] * tiling->repeats[axis] *
           (axis == axes->rank - 1 ? tiling->width : 1);
}

int64_t wk_units_along(const wk_axes *axes, const wk_tiling *tiling, int axis) {
    if (axis != axes->rank - 1)
        return axes->lengths[axis];
    return wk_ceil_div(axes->lengths[axis] + (tiling->ends == WK_ENDS_PEELED ? tiling->width - 1 : 0),
                       tiling->width);
}

/* A row that has become empty is one chunk with no live element. */
static wk_extent boxes_in_a_run(const wk_axes *axes, const wk_tiling *tiling, int axis) {
    const int lead = axis == axes->rank - 1 && tiling->ends == WK_ENDS_PEELED ? tiling->width - 1 : 0;
    return wk_most(wk_covered(wk_shifted(wk_length(axes, axis), lead), wk_box_extent(axes, tiling, axis)),
                   wk_fixed(wk_is_reduced(axes, axis)));
}

int64_t wk_count_boxes(const wk_axes *axes, const wk_tiling *tiling, bool reduced, wk_axes *counts) {
    int64_t total = 1;
    if (counts)
        *counts = (wk_axes){axes->rank};
    for (int axis = 0; axis < axes->rank; axis++) {
        const int64_t covered = (int64_t)tiling->lanes[axis] * tiling->repeats[axis];
        const int64_t count = wk_is_reduced(axes, axis) == reduced
                                  ? wk_ceil_div(wk_units_along(axes, tiling, axis), covered)
                                  : 1;
        total = wk_saturating_mul(total, count);
        if (counts)
            wk_set_length(counts, axis,
                          axes->formulas[axis] && wk_is_reduced(axes, axis) == reduced
                              ? boxes_in_a_run(axes, tiling, axis)
                              : wk_fixed(count));
    }
    return total;
}

wk_extent wk_box_count(const wk_axes *axes, const wk_tiling *tiling, bool reduced) {
    wk_axes counts;
    wk_count_boxes(axes, tiling, reduced, &counts);
    return wk_count_over(&counts, ~0u);
}

void wk_lane_coordinates(const wk_axes *axes, const wk_tiling *tiling, int lane, int64_t *coordinates) {
    const bool near = !tiling->kept_lanes_adjoin;
    int in_group[2];
    in_group[near] = lane % wk_product_over(axes, tiling->lanes, near);
    in_group[!near] = lane / wk_product_over(axes, tiling->lanes, near);
    for (int axis = axes->rank - 1; axis >= 0; axis--) {
        int *const rest = &in_group[wk_is_reduced(axes, axis)];
        coordinates[axis] =
            (int64_t)(*rest % tiling->lanes[axis]) * (axis == axes->rank - 1 ? tiling->width : 1);
        *rest /= tiling->lanes[axis];
    }
}

uint32_t wk_batch_axis(const wk_axes *axes) { return axes->rank > 1 && axes->lengths[0] == 1 ? 3 : 1; }

void wk_write_tiling(wk_writer *writer, const wk_axes *axes, const wk_tiling *tiling,
                     const wk_tiling *whole) {
    static const char *const ends[] = {"whole", "ragged", "peeled", "folded"};
    wk_write(writer, "    using layout = tiling<%d, row_ends::%s, lanes_along::%s", tiling->width,
             ends[tiling->ends], tiling->kept_lanes_adjoin ? "kept" : "reduced");
    for (int axis = 0; axis < axes->rank; axis++)
        wk_write(writer, ", %s<%d, %d>", wk_is_reduced(axes, axis) ? "reduced" : "kept", tiling->lanes[axis],
                 tiling->repeats[axis]);
    wk_write(writer, ">;\n    const auto extent = ");
    wk_write_axes(writer, axes, wk_batch_axis(axes), 0);
    wk_axes tiles;
    wk_count_boxes(axes, whole, false, &tiles);
    wk_write(writer, ";\n    const auto tiles = ");
    wk_write_axes(writer, &tiles, wk_batch_axis(axes), axes->reduced);
    wk_write(writer, ";\n");
}
