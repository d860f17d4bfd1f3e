/* A pointwise stage with concats in it is cut at their boundaries, into pieces that have none. */
#include <string.h>

#include "fuse/builder.h"

enum { MOST_ZIPPED_PIECES = 4, LEAST_ZIPPED_BYTES = 64 };

typedef struct {
    int64_t origin[WK_MAX_RANK], lengths[WK_MAX_RANK];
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

static wk_body_builder start_piece(const cutter *cut, const int64_t *lengths, wk_stage *piece) {
    *piece = (wk_stage){WK_STAGE_POINTWISE, {cut->fuser->graph->rank}};
    for (int axis = 0; axis < piece->axes.rank; axis++)
        piece->axes.lengths[axis] = lengths[axis];
    return (wk_body_builder){cut->fuser, cut->group, piece, &piece->elements, lengths, .straddle = {-1}};
}

static wk_status add_pieces(cutter *cut, const region *whole) {
    wk_fuser *const fuser = cut->fuser;
    wk_stage piece;
    wk_body_builder builder = start_piece(cut, whole->lengths, &piece);
    WK_TRY(wk_build_store(&builder, fuser->groups[cut->group].stores, whole->origin));
    cut->has_gaps |= builder.is_delivered;
    if (builder.is_delivered)
        return WK_OK;
    if (builder.straddle.node < 0) {
        WK_APPEND(fuser->arena, cut->stage->pieces, cut->stage->piece_count, piece);
        WK_APPEND(fuser->arena, cut->regions, cut->region_count, *whole);
        return WK_OK;
    }

    const wk_node *const concat = &fuser->graph->nodes[builder.straddle.node];
    const int64_t *const starts = fuser->facts[builder.straddle.node].starts;
    const int axis = concat->axis;
    cut->cut_axes |= 1u << axis;
    for (int i = 0; i < concat->arg_count; i++) {
        const int64_t begin = wk_max(starts[i] - builder.straddle.shift, 0);
        const int64_t end = wk_min(starts[i + 1] - builder.straddle.shift, whole->lengths[axis]);
        if (begin >= end)
            continue;
        region part = *whole;
        part.origin[axis] += begin;
        part.lengths[axis] = end - begin;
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
        if (memcmp(cut->regions[i].lengths, cut->regions[0].lengths, sizeof cut->regions[0].lengths) != 0)
            return WK_OK;
        inputs += stage->pieces[i].elements.input_count;
    }
    wk_body_builder builder = start_piece(cut, cut->regions[0].lengths, zipped);
    for (int i = 0; i < stage->piece_count; i++)
        WK_TRY(wk_build_store(&builder, cut->fuser->groups[cut->group].stores, cut->regions[i].origin));
    *worthwhile = zipped->elements.input_count < inputs && zipped->elements.input_count <= WK_MOST_INPUTS;
    return WK_OK;
}

wk_status wk_build_pointwise(wk_fuser *fuser, int group, wk_stage *stage) {
    const wk_group *const own = &fuser->groups[group];
    const wk_axis_order order = fuser->order == WK_ORDER_AS_GIVEN ? fuser->order : WK_ORDER_BY_MEMORY;
    cutter cut = {fuser, group, stage};
    wk_body_builder builder = start_piece(&cut, own->shape, stage);
    if (fuser->facts[own->stores[0].node].pieces == 1 || own->store_count > 1) {
        for (int i = 0; i < own->store_count; i++)
            WK_TRY(wk_build_store(&builder, &own->stores[i], NULL));
        return wk_simplify_stage(fuser->arena, stage, order);
    }

    region whole = {0};
    memcpy(whole.lengths, stage->axes.lengths, sizeof whole.lengths);
    stage->kind = WK_STAGE_CONCAT;
    WK_TRY(add_pieces(&cut, &whole));
    if (!cut.regions)
        return WK_OK;
    stage->join = cut.has_gaps ? (wk_join){0} : join_of(&cut, &stage->axes);

    wk_stage single = stage->pieces[0];
    bool is_single = stage->piece_count == 1;
    if (!is_single && order != WK_ORDER_AS_GIVEN)
        WK_TRY(zip_pieces(&cut, &single, &is_single));
    if (is_single) {
        *stage = single;
        return wk_simplify_stage(fuser->arena, stage, order);
    }
    for (int i = 0; i < stage->piece_count; i++)
        WK_TRY(wk_simplify_stage(fuser->arena, &stage->pieces[i], order));
    return order == WK_ORDER_AS_GIVEN ? WK_OK : wk_pass_varying_literals(fuser->arena, stage);
}
