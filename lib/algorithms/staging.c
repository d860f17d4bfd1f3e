#include "algorithms/staging.h"

enum { BANKS = 32, BANK_BYTES = 4, CHUNK = WK_VECTOR_BYTES };

wk_box wk_box_of(const wk_axes *axes, const wk_tiling *tiling) {
    wk_box box = {axes, tiling, .starts_anywhere = tiling->ends == WK_ENDS_PEELED};
    for (int axis = 0; axis < axes->rank; axis++)
        box.extents[axis] = wk_box_extent(axes, tiling, axis);
    box.extents[axes->rank - 1] += box.starts_anywhere ? tiling->width : 0;
    return box;
}

static int64_t room_along(const wk_box *box, int axis) {
    return wk_min(box->extents[axis], box->axes->lengths[axis]);
}

/* How many turns the banks need for one access by as many lanes. */
static int conflicts(const wk_box *box, const wk_staging *staging, int size) {
    const int access_bytes = (int)wk_clamp((int64_t)box->tiling->width * size, BANK_BYTES, CHUNK);
    const int lanes = BANKS * BANK_BYTES / access_bytes;
    int64_t last_word[BANKS] = {0};
    int turns[BANKS] = {0}, most = 0;
    for (int lane = 0; lane < lanes; lane++) {
        int64_t at[WK_MAX_AXES], offset = 0;
        wk_lane_coordinates(box->axes, box->tiling, lane, at);
        for (int axis = 0; axis < box->axes->rank; axis++)
            offset += at[axis] * staging->strides[axis] * size;
        const int64_t word = offset / access_bytes;
        const int bank = (int)(word % lanes);
        turns[bank] += !turns[bank] || last_word[bank] != word;
        last_word[bank] = word;
        most = (int)wk_max(most, turns[bank]);
    }
    return most;
}

int wk_bank_turns(const wk_stage *stage, const wk_tiling *tiling, const wk_access *accesses) {
    const wk_box box = wk_box_of(&stage->axes, tiling);
    int most = 0;
    for (int i = 0; i < wk_operand_count(&stage->elements); i++)
        if (accesses[i].staging.span_axes)
            most = (int)wk_max(most, conflicts(&box, &accesses[i].staging,
                                               wk_operand_size(wk_operand_at(&stage->elements, i))));
    return most;
}

/* The span takes in axes, fastest first, while they lie end to end. An input's may have small gaps, which are
 * read too. Returns how many axes of `order` it has. */
static int find_span(const wk_box *box, const wk_operand *operand, bool is_output, const int *order,
                     int count, wk_staging *staging, int64_t *elements) {
    *elements = 1;
    int taken = 0;
    for (; taken < count && !(taken && box->rows_apart); taken++) {
        const int axis = order[taken];
        const int64_t stride = operand->map.affine.strides[axis];
        const bool follows = is_output
                                 ? stride == *elements && (!taken || room_along(box, order[taken - 1]) ==
                                                                         box->axes->lengths[order[taken - 1]])
                                 : stride > 0 && stride <= *elements + wk_max(*elements / 4, 1);
        if (!follows)
            break;
        staging->span_axes |= 1u << axis;
        staging->strides[axis] = stride;
        *elements += (room_along(box, axis) - 1) * stride;
    }
    return taken;
}

static bool spans_are_whole_chunks(const wk_problem *problem, const wk_box *box, const wk_operand *operand,
                                   const wk_staging *staging, int64_t span) {
    int64_t edges = operand->map.affine.offset | span;
    for (int axis = 0; axis < box->axes->rank; axis++) {
        const int64_t stride = operand->map.affine.strides[axis], length = box->axes->lengths[axis];
        if (!(staging->span_axes >> axis & 1))
            edges |= stride;
        else if (box->extents[axis] < length)
            edges |= box->extents[axis] * stride | length * stride;
    }
    return !box->starts_anywhere && problem->buffers[operand->buffer].alignment == CHUNK &&
           edges % (CHUNK / wk_operand_size(operand)) == 0;
}

bool wk_stage_operand(const wk_problem *problem, const wk_box *box, const wk_operand *operand, bool is_output,
                      int buffers, wk_access *access, int64_t *lds_bytes) {
    const int rank = box->axes->rank, size = wk_operand_size(operand);
    const int64_t chunk = CHUNK / size;
    int order[WK_MAX_AXES];
    const int count = wk_axes_by_stride(box->axes, &operand->map.affine, order);
    wk_staging staging = {0};
    int64_t span;
    const int in_span = find_span(box, operand, is_output, order, count, &staging, &span);
    if (!wk_is_plain(operand) || !in_span)
        return false;
    staging.aligned = spans_are_whole_chunks(problem, box, operand, &staging, span);

    /* A span that starts within a chunk needs that chunk to itself. */
    const int64_t slack = staging.aligned ? 0 : chunk - 1;
    int64_t used = span;
    for (int axis = 0; axis < rank; axis++)
        staging.grid[axis] = 1;
    staging.grid[rank] = wk_ceil_div(span + slack, chunk);
    for (int i = in_span; i < count; i++) {
        const int axis = order[i];
        const int64_t least =
            used + slack + ((operand->map.affine.strides[axis] - used - slack) & (chunk - 1));
        int64_t best = least;
        int fewest = INT32_MAX;
        for (int64_t pad = 0;
             box->tiling->lanes[axis] > 1 && pad < wk_min(BANKS * BANK_BYTES / size, span + 1) && fewest > 1;
             pad += chunk) {
            staging.strides[axis] = least + pad;
            const int turns = conflicts(box, &staging, size);
            best = turns < fewest ? least + pad : best;
            fewest = (int)wk_min(fewest, turns);
        }
        staging.strides[axis] = best;
        staging.grid[axis] = room_along(box, axis);
        used += (staging.grid[axis] - 1) * best;
    }

    staging.lds_offset = *lds_bytes;
    staging.buffer_bytes = wk_round_up(used + slack, chunk) * size;
    *lds_bytes += buffers * staging.buffer_bytes;
    /* In LDS a run may overhang only within its own chunk. */
    if (access->mode == WK_ACCESS_SHIFTED || box->tiling->width * size > CHUNK)
        access->mode = WK_ACCESS_SINGLE;
    access->packed = false;
    access->bounded = !is_output && !staging.aligned;
    access->staging = staging;
    return true;
}

/* Its box is worth the trip through LDS: it is not broadcast within the box or from one chunk to the next,
 * and its spans fill sectors. */
static bool gains_by_staging(const wk_box *box, const wk_operand *operand, bool is_output) {
    enum { LEAST_SPAN_BYTES = 32 };
    for (int axis = 0; axis < box->axes->rank; axis++)
        if (!operand->map.affine.strides[axis] &&
            (wk_is_reduced(box->axes, axis) ? box->axes->lengths[axis] : room_along(box, axis)) > 1)
            return false;
    int order[WK_MAX_AXES];
    int64_t span;
    find_span(box, operand, is_output, order, wk_axes_by_stride(box->axes, &operand->map.affine, order),
              &(wk_staging){0}, &span);
    return span * wk_operand_size(operand) >= LEAST_SPAN_BYTES;
}

void wk_stage_body(const wk_problem *problem, const wk_tiling *tiling, int buffers, bool outputs_too,
                   wk_access *accesses, int64_t *lds_bytes) {
    const wk_body *const body = &problem->stage->elements;
    const wk_box box = wk_box_of(&problem->stage->axes, tiling);
    for (int i = 0; i < (outputs_too ? wk_operand_count(body) : body->input_count); i++) {
        const bool is_output = i >= body->input_count;
        const wk_operand *const operand = wk_operand_at(body, i);
        if (operand->kind == WK_OPERAND_MEMORY && gains_by_staging(&box, operand, is_output))
            wk_stage_operand(problem, &box, operand, is_output, is_output ? 1 : buffers, &accesses[i],
                             lds_bytes);
    }
}
