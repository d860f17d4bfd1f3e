/* A concat in a body. Where the stage meets one piece, it is that piece. Otherwise the stage is cut at the
 * boundaries (pieces.c), or else every piece is read under a guard, and the position selects among them. */
#include <math.h>

#include "fuse/builder.h"

static int piece_at(const wk_extent *starts, int count, int64_t position) {
    int low = 0;
    for (int size = count; size > 1; size -= size / 2)
        low += starts[low + size / 2].value <= position ? size / 2 : 0;
    return low;
}

/* The guard that an outer concat has put on the same coordinate, or the count of guards. */
static int guard_on(const wk_body_builder *builder, const wk_frame *in, const wk_index_map *position) {
    int guard = 0;
    while (guard < in->guard_count &&
           !(wk_maps_run_parallel(builder->axes, &in->guards[guard].index, position) &&
             wk_is_fixed(in->guards[guard].width) &&
             wk_map_is_fixed(builder->axes, &in->guards[guard].index)))
        guard++;
    return guard;
}

static wk_range range_met(const wk_body_builder *builder, const wk_frame *in, const wk_node *concat) {
    const wk_index_map *const position = in->at[concat->axis];
    wk_range range = wk_map_range(builder->axes, position);
    const int guard = guard_on(builder, in, position);
    if (guard < in->guard_count) {
        const int64_t low = position->affine.offset - in->guards[guard].index.affine.offset;
        range =
            (wk_range){wk_max(range.low, low), wk_min(range.high, low + in->guards[guard].width.value - 1)};
    }
    const int64_t last = concat->shape[concat->axis] - 1, low = wk_clamp(range.low, 0, last);
    return (wk_range){low, wk_clamp(range.high, low, last)};
}

/* One that has been narrowed to the guard on the same coordinate takes its place. */
static wk_status add_guard(wk_body_builder *builder, wk_frame *frame, const wk_index_map *position,
                           wk_extent begin, wk_extent end, bool is_narrowed) {
    const int replaced = is_narrowed ? guard_on(builder, frame, position) : frame->guard_count;
    wk_guard *guards;
    WK_NEW(builder->fuser->arena, guards, (size_t)frame->guard_count + 1);
    for (int i = 0; i < frame->guard_count; i++)
        guards[i] = frame->guards[i];
    guards[replaced] = (wk_guard){*position, wk_minus(end, begin)};
    wk_map_shift(&guards[replaced].index, wk_scaled(begin, -1));
    frame->guard_count += replaced == frame->guard_count;
    frame->guards = guards;
    return WK_OK;
}

/* `value` where the position is before `end`, and `*rest` elsewhere. */
static wk_status select_before(wk_body_builder *builder, const wk_index_map *position, wk_extent end,
                               int value, int *rest) {
    /* Pieces share one counter, unless the boundary may change, and so cannot be a literal. */
    const wk_extent ahead = wk_minus(end, wk_offset(&position->affine));
    wk_index_map counted = *position;
    wk_set_offset(&counted.affine, ahead.formula ? wk_scaled(ahead, -1) : wk_fixed(0));
    int counter, boundary, is_before;
    WK_TRY(wk_add_counter(builder, &counted, &counter));
    WK_TRY(wk_add_integer(builder, builder->body->values[counter].type, ahead.formula ? 0 : ahead.value,
                          &boundary));
    WK_TRY(wk_add_operation(builder, WK_OP_LESS, WK_BOOL, counter, boundary, 0, &is_before));
    return wk_add_select(builder, is_before, value, *rest, rest);
}

/* Short pieces of one length that come from one tensor, as the low and the high nibbles of a block do. */
static bool unpacks_a_block(const wk_fuser *fuser, const wk_node *concat) {
    enum { LONGEST_PIECE = 128 };
    const int axis = fuser->graph->rank - 1, source = fuser->facts[concat->args[0]].source;
    const int64_t length = fuser->graph->nodes[concat->args[0]].shape[axis];
    bool unpacks = concat->axis == axis && source >= 0 && length <= LONGEST_PIECE;
    for (int i = 1; i < concat->arg_count; i++)
        unpacks &= fuser->facts[concat->args[i]].source == source &&
                   fuser->graph->nodes[concat->args[i]].shape[axis] == length;
    return unpacks;
}

/* The piece's number becomes an axis. All pieces are read at one place, so they need no guards, and share
 * their loads. */
static wk_status value_of_block(wk_body_builder *builder, const wk_frame *in, const wk_node *concat,
                                int *out) {
    wk_index_map within = *in->at[concat->axis], number;
    WK_TRY(wk_map_divide(builder->fuser->arena, builder->axes, &within,
                         wk_fixed(concat->shape[concat->axis] / concat->arg_count), &number));
    wk_frame shared = wk_subframe(builder, in);
    shared.at[concat->axis] = &within;
    WK_TRY(wk_value_in(builder, &shared, concat->args[concat->arg_count - 1], out));
    for (int piece = concat->arg_count - 2, value; piece >= 0; piece--) {
        WK_TRY(wk_value_in(builder, &shared, concat->args[piece], &value));
        WK_TRY(select_before(builder, &number, wk_fixed(piece + 1), value, out));
    }
    return WK_OK;
}

/* The one piece that is not the constant `fill`, or -1. */
static int padded_piece(const wk_fuser *fuser, const wk_node *concat, wk_constant fill) {
    int found = -1;
    for (int piece = 0; piece < concat->arg_count; piece++) {
        const wk_node *const at = &fuser->graph->nodes[concat->args[piece]];
        if (at->op == WK_OP_CONSTANT && at->constant.integer == fill.integer)
            continue;
        if (found >= 0)
            return -1;
        found = piece;
    }
    return found;
}

/* It errs towards no. */
static bool holds_exactly(wk_dtype type, wk_constant number) {
    const wk_dtype_info *const info = &wk_dtypes[type];
    if (type == info->compute || (int)type >= WK_DTYPE_COUNT)
        return type == info->compute;
    if (!info->is_float)
        return number.integer <= INT8_MAX && number.integer >= (info->is_signed ? INT8_MIN : 0);
    return !number.integer || (isinf(number.real) && info->size > 1) ||
           (number.real != 0 && fabs(number.real) <= 8 && number.real == trunc(number.real));
}

/* Nothing but views and such pads lie between the node and memory, so a load can give the filling itself. */
static bool is_padded_memory(const wk_body_builder *builder, int node, wk_constant fill) {
    const wk_fuser *const fuser = builder->fuser;
    const wk_node *const at = &fuser->graph->nodes[node];
    if (wk_is_boundary(fuser, node) || at->op == WK_OP_LOAD)
        return !wk_reduced_axes(fuser->graph, node) && wk_is_operand(builder, node) &&
               holds_exactly(fuser->facts[node].exact_type, fill);
    const int below = at->op == WK_OP_CONCAT    ? padded_piece(fuser, at, fill)
                      : wk_op_moves_one(at->op) ? 0
                                                : -1;
    return below >= 0 && is_padded_memory(builder, at->args[below], fill);
}

/* Leaves the pieces as they are, unless the concat is such a pad. Then only the padded one is built. */
static void leave_pad_to_load(const wk_body_builder *builder, const wk_node *concat, wk_frame *frame,
                              int *first, int *last) {
    const wk_node *const nodes = builder->fuser->graph->nodes;
    const wk_node *const margin =
        &nodes[concat->args[nodes[concat->args[*first]].op == WK_OP_CONSTANT ? *first : *last]];
    const int piece =
        margin->op == WK_OP_CONSTANT ? padded_piece(builder->fuser, concat, margin->constant) : -1;
    if (piece >= *first && piece <= *last &&
        is_padded_memory(builder, concat->args[piece], margin->constant)) {
        frame->fill = margin->constant;
        *first = *last = piece;
    }
}

static wk_status ask_for_cut(wk_body_builder *builder, const wk_index_map *position, int node, int *out) {
    int axis = 0;
    while (!position->affine.strides[axis])
        axis++;
    builder->straddle = (wk_straddle){node, axis, position->affine.offset, position->affine.strides[axis]};
    return wk_add_integer(builder, builder->fuser->graph->nodes[node].type, 0, out);
}

static bool has_fixed_pieces(const wk_extent *starts, int count) {
    while (count && wk_is_fixed(starts[count]))
        count--;
    return !count;
}

wk_status wk_value_of_concat(wk_body_builder *builder, const wk_frame *in, int node, int *out) {
    const wk_node *const concat = &builder->fuser->graph->nodes[node];
    const wk_extent *const starts = builder->fuser->facts[node].starts;
    const wk_index_map *const position = in->at[concat->axis];
    const bool cuts = !in->joins_in_place && (builder->fuser->order != WK_ORDER_RESIZABLE ||
                                              builder->fuser->groups[builder->group].stores->node == node);
    /* The planned positions say which pieces a run meets only if nothing moves, or the stage is one of them.
     */
    const bool is_fixed = has_fixed_pieces(starts, concat->arg_count),
               is_known = cuts || (is_fixed && wk_map_is_fixed(builder->axes, position));
    const wk_range met =
        is_known ? range_met(builder, in, concat) : (wk_range){0, concat->shape[concat->axis] - 1};
    int first = piece_at(starts, concat->arg_count, met.low),
        last = piece_at(starts, concat->arg_count, met.high);
    const bool straddles = first != last;
    wk_frame frame = *in;
    if (straddles && cuts)
        return ask_for_cut(builder, position, node, out);
    if (straddles && in->is_rearranged && is_fixed && unpacks_a_block(builder->fuser, concat))
        return value_of_block(builder, in, concat, out);
    if (straddles && in->is_rearranged)
        leave_pad_to_load(builder, concat, &frame, &first, &last);

    for (int piece = last, value; piece >= first; piece--) {
        const wk_extent begin = is_known ? wk_fixed(wk_max(met.low, starts[piece].value)) : starts[piece];
        const wk_extent end =
            is_known ? wk_fixed(wk_min(met.high + 1, starts[piece + 1].value)) : starts[piece + 1];
        wk_frame sub = wk_subframe(builder, &frame);
        wk_index_map within = *position;
        wk_map_shift(&within, wk_scaled(starts[piece], -1));
        sub.at[concat->axis] = &within;
        if (straddles)
            WK_TRY(add_guard(builder, &sub, position, begin, end, is_known));
        WK_TRY(wk_value_in(builder, &sub, concat->args[piece], piece == last ? out : &value));
        if (piece != last)
            WK_TRY(select_before(builder, position, end, value, out));
    }
    return WK_OK;
}
