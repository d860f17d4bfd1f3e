/* Lays a stage over the axes of those before it. Their axes were sorted and merged apart, so what tells which
 * is which is the memory that they share: axes match where they take the same steps through it. */
#include "fuse/nest/members.h"

#include <string.h>

uint32_t wk_member_axes(const wk_members *members, int member, bool only_reduced) {
    const wk_member_stage *const at = &members->items[member];
    uint32_t axes = 0;
    for (int axis = 0; axis < members->axes.rank; axis++)
        if (at->step[axis] && (!only_reduced || wk_is_reduced(&at->stage->axes, at->own[axis])))
            axes |= 1u << axis;
    return axes;
}

wk_affine wk_member_affine(const wk_members *members, int member, const wk_affine *own) {
    const wk_member_stage *const at = &members->items[member];
    wk_affine common = {own->offset};
    for (int axis = 0; axis < members->axes.rank; axis++)
        common.strides[axis] = own->strides[at->own[axis]] * at->step[axis];
    return common;
}

static int operand_count(const wk_stage *stage) {
    return wk_operand_count(&stage->elements) + wk_operand_count(&stage->rows);
}

static const wk_operand *operand_at(const wk_stage *stage, int i, bool *is_output) {
    const bool per_row = i >= wk_operand_count(&stage->elements);
    const wk_body *const body = per_row ? &stage->rows : &stage->elements;
    i -= per_row ? wk_operand_count(&stage->elements) : 0;
    *is_output = i >= body->input_count;
    return wk_operand_at(body, i);
}

static bool can_be_member(const wk_stage *stage) {
    bool is_simple = (stage->kind == WK_STAGE_REDUCE || stage->kind == WK_STAGE_POINTWISE) &&
                     !stage->term_count && wk_element_count(&stage->axes) > 0,
         is_output;
    for (int i = 0; is_simple && i < operand_count(stage); i++)
        is_simple = wk_is_affine(&operand_at(stage, i, &is_output)->map);
    return is_simple;
}

/* The axis becomes two, of which the faster has this length. */
static bool split_axis(wk_members *members, int axis, int64_t faster) {
    wk_axes *const axes = &members->axes;
    if (axes->rank == WK_MAX_AXES)
        return false;
    const size_t moved = (size_t)(axes->rank++ - axis);
    memmove(axes->lengths + axis + 1, axes->lengths + axis, moved * sizeof *axes->lengths);
    axes->lengths[axis] /= faster;
    axes->lengths[axis + 1] = faster;
    for (wk_member_stage *at = members->items; at < members->items + members->count; at++) {
        memmove(at->own + axis + 1, at->own + axis, moved * sizeof *at->own);
        memmove(at->step + axis + 1, at->step + axis, moved * sizeof *at->step);
        at->step[axis] *= faster;
    }
    return true;
}

/* How much of one of its axes, from the fastest factor on, a member has laid over common ones. */
static int64_t laid_along(const wk_members *members, const wk_member_stage *member, int own) {
    int64_t laid = 1;
    for (int axis = 0; axis < members->axes.rank; axis++)
        laid *= member->step[axis] && member->own[axis] == own ? members->axes.lengths[axis] : 1;
    return laid;
}

/* Lays one more factor of the newest member's axis, if `theirs` takes the step that `ours` takes next. */
static bool lay_factor(wk_members *members, int own, const wk_affine *ours, const wk_affine *theirs) {
    wk_member_stage *const newest = &members->items[members->count - 1];
    const int64_t laid = laid_along(members, newest, own), left = newest->stage->axes.lengths[own] / laid;
    for (int axis = 0; left > 1 && ours->strides[own] && axis < members->axes.rank; axis++) {
        const int64_t length = members->axes.lengths[axis];
        if (newest->step[axis] || theirs->strides[axis] != ours->strides[own] * laid)
            continue;
        if (left % length && (length % left || !split_axis(members, axis++, left)))
            return false;
        newest->own[axis] = own;
        newest->step[axis] = laid;
        return true;
    }
    return false;
}

static void lay_along(wk_members *members, const wk_operand *ours, int member, const wk_operand *theirs) {
    /* A split can open the way for any other axis, so each factor that is laid starts the walk again. */
    for (int own = 0; own < members->items[members->count - 1].stage->axes.rank;) {
        const wk_affine common = wk_member_affine(members, member, &theirs->map.affine);
        own = lay_factor(members, own, &ours->map.affine, &common) ? 0 : own + 1;
    }
}

typedef enum { LAY_BY_OUTPUTS, LAY_BY_INPUTS, CHECK } meeting;

static bool meet(wk_members *members, meeting what, const wk_operand *ours, bool we_write, int member) {
    const wk_stage *const other = members->items[member].stage;
    for (int i = 0; i < operand_count(other); i++) {
        bool they_write;
        const wk_operand *const theirs = operand_at(other, i, &they_write);
        if (theirs->kind != WK_OPERAND_MEMORY || theirs->buffer != ours->buffer)
            continue;
        if (we_write || (they_write && theirs->dtype != ours->dtype))
            return false;
        if (what != CHECK && they_write == (what == LAY_BY_OUTPUTS))
            lay_along(members, ours, member, theirs);
        if (what == CHECK && they_write) {
            const wk_affine read = wk_member_affine(members, members->count - 1, &ours->map.affine),
                            written = wk_member_affine(members, member, &theirs->map.affine);
            if (!wk_affine_equal(&members->axes, &read, &written))
                return false;
        }
    }
    return true;
}

static bool meet_all(wk_members *members, meeting what) {
    const wk_stage *const stage = members->items[members->count - 1].stage;
    for (int i = 0; i < operand_count(stage); i++) {
        bool we_write;
        const wk_operand *const ours = operand_at(stage, i, &we_write);
        for (int member = 0; ours->kind == WK_OPERAND_MEMORY && member < members->count - 1; member++)
            if (!meet(members, what, ours, we_write, member))
                return false;
    }
    return true;
}

static void take_axes_of_first(wk_members *members) {
    wk_member_stage *const first = members->items;
    members->axes = (wk_axes){0};
    for (int own = 0; own < first->stage->axes.rank; own++) {
        if (first->stage->axes.lengths[own] == 1)
            continue;
        const int axis = members->axes.rank++;
        members->axes.lengths[axis] = first->stage->axes.lengths[own];
        first->own[axis] = own;
        first->step[axis] = 1;
    }
}

bool wk_add_member(wk_members *members, const wk_stage *stage) {
    if (members->count == WK_MOST_MEMBERS || !can_be_member(stage))
        return false;
    wk_member_stage *const newest = &members->items[members->count++];
    *newest = (wk_member_stage){stage};
    if (members->count == 1)
        take_axes_of_first(members);
    if (!meet_all(members, LAY_BY_OUTPUTS) || !meet_all(members, LAY_BY_INPUTS))
        return false;
    for (int own = 0; own < stage->axes.rank; own++)
        if (laid_along(members, newest, own) != stage->axes.lengths[own])
            return false;
    return meet_all(members, CHECK);
}
