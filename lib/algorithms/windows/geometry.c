#include "algorithms/windows/geometry.h"

#include "algorithms/access.h"

/* A row of taps is unrolled, a wider dilation leaves a patch mostly gaps, and one lane adds up all the taps.
 */
enum { MOST_TAPS_ACROSS = 16, MOST_DILATION = 4, MOST_TAPS = 256 };

static const wk_sliding not_sliding = {-1, -1, 1, 1, 1};

static bool follows(const wk_axes *axes, const wk_index_map *map, const wk_sliding *sliding) {
    return sliding->axis < 0 ||
           (!(wk_lookup_axes(axes, map) & (1u << sliding->axis | 1u << sliding->tap_axis)) &&
            wk_same(wk_scaled(wk_stride(&map->affine, sliding->axis), sliding->dilation),
                    wk_scaled(wk_stride(&map->affine, sliding->tap_axis), sliding->step)));
}

static bool slides_along(const wk_axes *axes, const wk_operand *input, const wk_sliding *sliding) {
    bool slides = follows(axes, &input->map, sliding);
    for (int i = 0; i < input->map.guard_count; i++)
        slides &= follows(axes, &input->map.guards[i].index, sliding);
    return slides;
}

bool wk_slides(const wk_stage *stage, const wk_windows *windows, const wk_operand *input) {
    return input->kind == WK_OPERAND_MEMORY && input->map.affine.strides[windows->across.axis] &&
           slides_along(&stage->axes, input, &windows->across) &&
           slides_along(&stage->axes, input, &windows->down);
}

/* Along a kept axis, with a reduced one that is not in `taken`. */
static wk_sliding sliding_along(const wk_axes *axes, const wk_operand *input, int axis, int taken) {
    const int64_t stride = input->map.affine.strides[axis];
    for (int tap_axis = axes->rank - 1; stride > 0 && tap_axis >= 0; tap_axis--) {
        const int64_t tap_stride = input->map.affine.strides[tap_axis], unit = wk_min(stride, tap_stride);
        if (!wk_is_reduced(axes, tap_axis) || tap_axis == taken || unit <= 0 ||
            wk_max(stride, tap_stride) % unit)
            continue;
        const int64_t taps = axes->lengths[tap_axis], step = stride / unit, dilation = tap_stride / unit;
        const wk_sliding sliding = {axis, tap_axis, (int)taps, (int)step, (int)dilation};
        if (taps <= MOST_TAPS_ACROSS && step < taps &&
            dilation < wk_min(axes->lengths[axis], MOST_DILATION + 1) && slides_along(axes, input, &sliding))
            return sliding;
    }
    return not_sliding;
}

static const wk_operand *largest_input(const wk_stage *stage) {
    const wk_operand *largest = stage->elements.inputs;
    for (int i = 1; i < stage->elements.input_count; i++)
        if (wk_operand_bytes(stage, &stage->elements.inputs[i]) > wk_operand_bytes(stage, largest))
            largest = &stage->elements.inputs[i];
    return largest;
}

bool wk_find_windows(const wk_stage *stage, wk_windows *out) {
    const wk_axes *const axes = &stage->axes;
    const int64_t taps = wk_reduced_count(axes);
    if (stage->phase_count != 1 || wk_has_lengths(stage) || stage->elements.output_count ||
        !stage->elements.input_count || !stage->rows.output_count || !taps || taps > MOST_TAPS)
        return false;
    const wk_operand *const input = largest_input(stage);
    int order[WK_MAX_AXES], fastest = -1;
    *out = (wk_windows){not_sliding, not_sliding};
    for (int i = 0, count = wk_axes_by_stride(axes, &input->map.affine, order); i < count; i++) {
        if (wk_is_reduced(axes, order[i]) || out->down.axis >= 0)
            continue;
        fastest = fastest < 0 ? order[i] : fastest;
        *(out->across.axis < 0 ? &out->across : &out->down) =
            sliding_along(axes, input, order[i], out->across.tap_axis);
    }
    out->channel_axis = fastest == out->across.axis ? -1 : fastest;
    return out->across.axis >= 0 && input->kind == WK_OPERAND_MEMORY;
}

/* Every number by which the map can move from one patch's vector to another's, or'ed together. Along `axis`
 * tiles lie `apart`, and `inside` is the axis that a vector covers. */
static wk_extent moves_of(const wk_axes *axes, const wk_index_map *map, int axis, int apart, int inside) {
    wk_extent moves = wk_fixed(0);
    for (int other = 0; other < axes->rank; other++)
        moves =
            wk_or(moves, wk_scaled(wk_stride(&map->affine, other), other == axis ? apart : other != inside));
    for (int i = 0; i < map->lookup_count; i++)
        moves = wk_or(moves, map->lookups[i].stride);
    return moves;
}

int wk_patch_width(const wk_problem *problem, const wk_windows *windows, const wk_operand *input, int width,
                   int most) {
    const wk_axes *const axes = &problem->stage->axes;
    const wk_index_map *const map = &input->map;
    const bool along_rows = windows->channel_axis < 0;
    const int axis = along_rows ? windows->across.axis : windows->channel_axis;
    const int inside = along_rows ? windows->across.tap_axis : axis;
    if (map->affine.strides[along_rows && windows->across.dilation == 1 ? inside : axis] != 1 ||
        wk_lookup_axes(axes, map) >> axis & 1)
        return 1;

    /* Along rows, a vector may start before the patch and end after it, but not outside the tensor. */
    const wk_buffer buffer = wk_buffer_of(problem->buffers, input);
    wk_extent edges = wk_or(moves_of(axes, map, axis, width, inside),
                            along_rows ? wk_or(buffer.low, buffer.high) : wk_offset(&map->affine));
    for (const wk_guard *guard = map->guards; guard && guard < map->guards + map->guard_count; guard++) {
        if (!guard->index.affine.strides[axis] && !(wk_lookup_axes(axes, &guard->index) >> axis & 1))
            continue;
        if (guard->index.affine.strides[axis] != map->affine.strides[axis] || guard->index.lookup_count)
            return 1;
        edges =
            wk_or(wk_or(edges, moves_of(axes, &guard->index, axis, width, inside)),
                  wk_or(guard->width, wk_minus(wk_offset(&guard->index.affine), wk_offset(&map->affine))));
    }
    const int64_t aligned = wk_assume_alignment(problem, input) / wk_operand_size(input);
    const int64_t vector = wk_pow2_factor(edges.value | aligned, most);
    return wk_assume_multiple(problem, edges, vector) ? (int)vector : 1;
}
