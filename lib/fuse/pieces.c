/* A pointwise stage with concats in it is cut at their boundaries, into pieces that have none. */
#include "fuse/builder.h"

enum { MOST_ZIPPED_PIECES = 4, LEAST_ZIPPED_BYTES = 64 };

typedef struct {
    wk_extent origin[WK_MAX_RANK], lengths[WK_MAX_RANK];
} region;

typedef struct {
    wk_fuser *fuser;
    int group;
    wk_stage *stage;
    int region_count;
    region *regions;
    uint32_t cut_axes;
    bool has_gaps; /* where a conv1x1 writes */
} cutter;

/* One body that has the group's stores for each of some regions of one shape. It is void if `straddle` gets a
 * node, or if it has no outputs. */
static wk_status build_regions(const cutter *cut, const region *regions, int count, wk_stage *piece,
                               wk_straddle *straddle) {
    const wk_group *const group = &cut->fuser->groups[cut->group];
    wk_domain domain = wk_domain_of(cut->fuser, group);
    for (int axis = 0; axis < domain.axes.rank; axis++)
        wk_set_length(&domain.axes, axis, regions->lengths[axis]);
    wk_body_builder builder;
    do {
        *piece = (wk_stage){WK_STAGE_POINTWISE, domain.axes};
        wk_start_body(&builder, cut->fuser, cut->group, &domain, false, &piece->elements);
        builder.may_cut = true;
        for (int i = 0; i < count; i++) {
            wk_move_body(&builder, regions[i].origin);
            for (int store = 0; store < group->store_count; store++)
                WK_TRY(wk_build_store(&builder, &group->stores[store]));
        }
        *straddle = builder.straddle;
    } while (straddle->node < 0 && wk_refine_domain(&domain, &piece->elements));
    piece->elements.output_count *= !builder.is_delivered;
    return WK_OK;
}

/* Along the straddle's axis, where the concat's coordinate passes `start`. */
static wk_extent crossing(const wk_straddle *straddle, wk_extent start, wk_extent length) {
    if (!wk_is_fixed(start) || !wk_is_fixed(length))
        return start; /* such a concat is a stage of its own */
    const int64_t ahead =
        straddle->step > 0 ? start.value - straddle->offset : straddle->offset - start.value + 1;
    return wk_fixed(wk_clamp(wk_ceil_div(ahead, wk_max(wk_abs(straddle->step), 1)), 0, length.value));
}

static wk_status add_pieces(cutter *cut, const region *whole) {
    wk_fuser *const fuser = cut->fuser;
    wk_stage piece;
    wk_straddle straddle;
    WK_TRY(build_regions(cut, whole, 1, &piece, &straddle));
    cut->has_gaps |= !piece.elements.output_count;
    if (!piece.elements.output_count)
        return WK_OK;
    if (straddle.node < 0) {
        WK_APPEND(fuser->arena, cut->stage->pieces, cut->stage->piece_count, piece);
        WK_APPEND(fuser->arena, cut->regions, cut->region_count, *whole);
        return WK_OK;
    }

    const wk_extent *const starts = fuser->facts[straddle.node].starts;
    const int axis = straddle.axis, count = fuser->graph->nodes[straddle.node].arg_count;
    cut->cut_axes |= 1u << axis;
    for (int i = 0; i < count; i++) {
        const wk_extent begin =
            crossing(&straddle, starts[straddle.step > 0 ? i : count - i], whole->lengths[axis]);
        const wk_extent end =
            crossing(&straddle, starts[straddle.step > 0 ? i + 1 : count - i - 1], whole->lengths[axis]);
        if (begin.value >= end.value)
            continue;
        region part = *whole;
        part.origin[axis] = wk_plus(part.origin[axis], begin);
        part.lengths[axis] = wk_minus(end, begin);
        WK_TRY(add_pieces(cut, &part));
    }
    return WK_OK;
}

/* The output is a matrix if it is packed from the one cut axis down, and evenly strided above it. */
static wk_join join_of(const cutter *cut, const wk_axes *axes) {
    const wk_affine *const place = &cut->fuser->places[cut->stage->pieces[0].elements.outputs[0].buffer];
    int order[WK_MAX_AXES];
    const int count = wk_axes_by_stride(axes, place, order);
    wk_join join = {1, 1, 0};
    bool above = false;
    for (int i = 0; i < count; i++) {
        const int axis = order[i];
        if (above && join.rows == 1)
            join.row_stride = place->strides[axis];
        if (place->strides[axis] < 0 ||
            place->strides[axis] != (above ? join.row_stride * join.rows : join.columns))
            return (wk_join){0};
        *(above ? &join.rows : &join.columns) *= axes->lengths[axis];
        above |= cut->cut_axes == 1u << axis;
    }
    return above ? join : (wk_join){0};
}

/* A few pieces of one shape that read the same elements, as the halves of a rotation do, are better as the
 * outputs of one body, if each is wide enough to be stored by itself. */
static wk_status zip_pieces(const cutter *cut, wk_stage *zipped, bool *worthwhile) {
    const wk_stage *const stage = cut->stage;
    const int64_t width = stage->join.columns / stage->piece_count;
    *worthwhile = false;
    if (stage->piece_count > MOST_ZIPPED_PIECES ||
        (stage->join.rows && width < LEAST_ZIPPED_BYTES / wk_operand_size(stage->pieces[0].elements.outputs)))
        return WK_OK;
    int inputs = 0;
    for (int i = 0; i < stage->piece_count; i++) {
        for (int axis = 0; axis < stage->axes.rank; axis++)
            if (!wk_same(cut->regions[i].lengths[axis], cut->regions[0].lengths[axis]))
                return WK_OK;
        inputs += stage->pieces[i].elements.input_count;
    }
    WK_TRY(build_regions(cut, cut->regions, stage->piece_count, zipped, &(wk_straddle){0}));
    *worthwhile = zipped->elements.input_count < inputs && zipped->elements.input_count <= WK_MOST_INPUTS;
    return WK_OK;
}

wk_status wk_build_pointwise(wk_fuser *fuser, int group, wk_stage *stage) {
    const wk_group *const own = &fuser->groups[group];
    cutter cut = {fuser, group, stage};
    *stage = (wk_stage){WK_STAGE_CONCAT, wk_axes_of_group(fuser, own)};
    region whole = {0};
    for (int axis = 0; axis < stage->axes.rank; axis++)
        whole.lengths[axis] = wk_length(&stage->axes, axis);
    WK_TRY(add_pieces(&cut, &whole));
    if (!cut.regions)
        return WK_OK;
    stage->join = cut.has_gaps ? (wk_join){0} : join_of(&cut, &stage->axes);

    wk_stage single = stage->pieces[0];
    bool is_single = stage->piece_count == 1;
    if (!is_single)
        WK_TRY(zip_pieces(&cut, &single, &is_single));
    if (is_single) {
        *stage = single;
        return wk_simplify_stage(fuser->arena, stage, WK_ORDER_BY_MEMORY);
    }
    for (int i = 0; i < stage->piece_count; i++)
        WK_TRY(wk_simplify_stage(fuser->arena, &stage->pieces[i], WK_ORDER_BY_MEMORY));
    return wk_pass_varying_literals(fuser->arena, stage);
}
