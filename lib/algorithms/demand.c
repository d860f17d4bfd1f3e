#include "algorithms/demand.h"

#include "algorithms/access.h"

int64_t wk_span_bytes(const wk_axes *axes, const wk_operand *operand, const int64_t *extents, int *growing) {
    int order[WK_MAX_AXES];
    const int count = wk_axes_by_stride(axes, &operand->map.affine, order);
    int64_t span = 1;
    *growing = -1;
    for (int i = 0; i < count && *growing < 0 && operand->map.affine.strides[order[i]] == span; i++) {
        span *= wk_min(extents[order[i]], axes->lengths[order[i]]);
        *growing = extents[order[i]] < axes->lengths[order[i]] ? order[i] : -1;
    }
    return wk_saturating_mul(span, wk_operand_size(operand));
}

/* As wk::tiling::is_interior has it: a box that covers a whole axis is no edge. */
static float edge_share(const wk_axes *axes, const wk_tiling *tiling) {
    float interior = 1;
    for (int axis = 0; axis < axes->rank; axis++) {
        const int64_t extent = wk_box_extent(axes, tiling, axis), whole = axes->lengths[axis] / extent;
        const bool is_ragged = axis == axes->rank - 1 && tiling->ends != WK_ENDS_WHOLE;
        if (is_ragged || (whole && axes->lengths[axis] % extent))
            interior *=
                (float)wk_max(whole - (is_ragged && tiling->ends == WK_ENDS_PEELED), 0) / ((float)whole + 1);
    }
    return 1 - interior;
}

wk_demand wk_tiled_demand(const wk_stage *stage, const wk_tiling *tiling, int64_t parts) {
    const wk_axes *const axes = &stage->axes;
    wk_demand demand = {
        .blocks = wk_saturating_mul(wk_count_boxes(axes, tiling, false, NULL), parts),
        .steps = wk_ceil_div(wk_count_boxes(axes, tiling, true, NULL), wk_max(parts, 1)),
        .lane_elements = (int64_t)wk_runs_per_lane(axes, tiling) * tiling->width,
        .edge_share = edge_share(axes, tiling),
    };
    int64_t extents[WK_MAX_AXES];
    for (int axis = 0; axis < axes->rank; axis++)
        extents[axis] = wk_box_extent(axes, tiling, axis);
    for (int i = 0, growing; i < wk_operand_count(&stage->elements); i++) {
        const wk_operand *const operand = wk_operand_at(&stage->elements, i);
        if (!wk_is_plain(operand) || !wk_is_large(stage, operand))
            continue;
        int64_t *const least = i < stage->elements.input_count ? &demand.read_span : &demand.written_span;
        const int64_t span = wk_span_bytes(axes, operand, extents, &growing);
        *least = *least ? wk_min(*least, span) : span;
    }
    return demand;
}
