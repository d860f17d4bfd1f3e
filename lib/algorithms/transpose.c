/* Pointwise work through LDS tiles, for operands that disagree on their fastest axis (kernels/transpose.hpp).
 */
#include "algorithms/staging.h"
#include "algorithms/thresholds.h"
#include "codegen/body.h"

enum { MOST_RUNS = 128, RUNS_A_STEP = 16, LANES_ALONG_LAST = 8 };

static bool is_tiled(const wk_stage *stage, const wk_operand *operand) {
    return wk_is_plain(operand) && wk_is_large(stage, operand);
}

/* The bytes that lie end to end in a box of these extents, and the axis along which they could grow, or -1.
 */
static int64_t span_in(const wk_axes *axes, const wk_operand *operand, const int64_t *extents, int *growing) {
    int order[WK_MAX_AXES];
    const int count = wk_axes_by_stride(axes, &operand->place, order);
    int64_t span = 1;
    *growing = -1;
    for (int i = 0; i < count && *growing < 0 && operand->place.strides[order[i]] == span; i++) {
        span *= extents[order[i]];
        *growing = extents[order[i]] < axes->lengths[order[i]] ? order[i] : -1;
    }
    return span * wk_operand_size(operand);
}

static wk_fit applies(const wk_problem *problem) {
    const wk_stage *const stage = problem->stage;
    const wk_axes *const axes = &stage->axes;
    const int last = axes->rank - 1;
    wk_fit fit = WK_FIT_NONE;
    for (int i = 0; last > 0 && i < wk_operand_count(&stage->elements); i++) {
        const wk_operand *const operand = wk_operand_at(&stage->elements, i);
        int growing;
        if (!is_tiled(stage, operand) || span_in(axes, operand, axes->lengths, &growing) < WK_SECTOR_BYTES)
            continue;
        /* Where it leaves the stage's order, it has gone on for this long. */
        int64_t in_order = 1;
        for (int axis = last; axis >= 0 && operand->place.strides[axis] == in_order; axis--)
            in_order *= axes->lengths[axis];
        const int64_t bytes = in_order * wk_operand_size(operand);
        if (bytes < span_in(axes, operand, axes->lengths, &growing) && bytes < WK_LINE_BYTES)
            fit = bytes < 2 * WK_SECTOR_BYTES ? WK_FIT_PREFERRED : wk_max(fit, WK_FIT_POSSIBLE);
    }
    return fit;
}

/* Its spans start or end within sectors, each of which memory must read before it can write. */
static bool writes_partial_sectors(const wk_stage *stage, int index) {
    const wk_operand *const operand = wk_operand_at(&stage->elements, index);
    int64_t edges = operand->place.offset;
    for (int axis = 0; axis < stage->axes.rank; axis++)
        edges |= operand->place.strides[axis] == 1 ? 0 : operand->place.strides[axis];
    int order[WK_MAX_AXES];
    const bool is_taken_whole = wk_axes_by_stride(&stage->axes, &operand->place, order) > 1 &&
                                stage->axes.lengths[order[0]] <= WK_LINE_BYTES &&
                                operand->place.strides[order[1]] == stage->axes.lengths[order[0]];
    return index >= stage->elements.input_count && !is_taken_whole &&
           edges % (WK_SECTOR_BYTES / wk_operand_size(operand));
}

/* Doubles the box along whichever operand has the shortest spans. An axis that is nearly covered is taken
 * whole. */
static void grow_box(const wk_stage *stage, int64_t most_elements, int64_t *extents) {
    const wk_axes *const axes = &stage->axes;
    for (int64_t elements = 1;;) {
        int chosen = -1;
        int64_t shortest = INT64_MAX;
        for (int i = wk_operand_count(&stage->elements) - 1; i >= 0; i--) {
            const wk_operand *const operand = wk_operand_at(&stage->elements, i);
            int growing = -1;
            const int64_t span = is_tiled(stage, operand) ? span_in(axes, operand, extents, &growing) *
                                                                (writes_partial_sectors(stage, i) ? 1 : 3)
                                                          : 0;
            if (growing >= 0 && span < shortest) {
                shortest = span;
                chosen = growing;
            }
        }
        for (int axis = axes->rank - 1; axis >= 0 && chosen < 0; axis--)
            chosen = extents[axis] < axes->lengths[axis] ? axis : -1;
        if (chosen < 0)
            return;
        const int64_t doubled = 2 * extents[chosen], length = axes->lengths[chosen];
        const int64_t grown = length <= doubled + doubled / 2 ? length : doubled;
        elements = elements / extents[chosen] * grown;
        if (elements > most_elements + most_elements / 2)
            return;
        extents[chosen] = grown;
    }
}

/* A wave lies as a patch, a few lanes along the last axis and the rest across, so that both orders can be
 * padded free of bank conflicts. Each doubling goes where it leaves the fewest lanes idle. */
static wk_tiling deal_box(const wk_axes *axes, const int64_t *extents, int block) {
    wk_tiling tiling = wk_unit_tiling(1, WK_ENDS_WHOLE, true);
    const int last = axes->rank - 1;
    for (int lanes = 1; lanes < block; lanes *= 2) {
        int chosen = last;
        int64_t best = INT64_MAX;
        for (int axis = last; axis >= 0; axis--) {
            const int doubled = 2 * tiling.lanes[axis];
            const int64_t idle_sixteenths =
                16 * wk_round_up(extents[axis], doubled) / wk_round_up(extents[axis], doubled / 2) - 16;
            const int64_t cost = 2 * idle_sixteenths + (axis == last && doubled > LANES_ALONG_LAST);
            chosen = cost < best ? axis : chosen;
            best = wk_min(best, cost);
        }
        tiling.lanes[chosen] *= 2;
    }
    for (int axis = 0; axis <= last; axis++)
        tiling.repeats[axis] = (int)wk_ceil_div(extents[axis], tiling.lanes[axis]);
    return tiling;
}

/* The part of the box that a lane has in registers at once. Its steps along `*axis` make the box exactly. */
static wk_tiling step_of(const wk_axes *axes, const wk_tiling *box, int *axis) {
    *axis = 0;
    for (int other = 1; other < axes->rank; other++)
        *axis = box->repeats[other] > box->repeats[*axis] ? other : *axis;
    wk_tiling step = *box;
    const int others = wk_runs_per_lane(axes, box) / box->repeats[*axis];
    step.repeats[*axis] = (int)wk_clamp((RUNS_A_STEP + RUNS_A_STEP / 2) / others, 1, box->repeats[*axis]);
    while (box->repeats[*axis] % step.repeats[*axis] &&
           box->repeats[*axis] * box->lanes[*axis] < axes->lengths[*axis])
        step.repeats[*axis]--;
    return step;
}

static wk_status plan_accesses(const wk_problem *problem, const wk_tiling *tiling, wk_access **accesses,
                               int64_t *lds_bytes) {
    WK_TRY(wk_choose_accesses(problem, &problem->stage->axes, &problem->stage->elements, &(wk_run_shape){1},
                              accesses));
    *lds_bytes = 0;
    wk_stage_body(problem, tiling, 1, true, *accesses, lds_bytes);
    return WK_OK;
}

static void offer(const wk_problem *problem, wk_candidates *list, int block, int64_t runs) {
    if (!wk_wants_more(list) || runs < 1 || runs > MOST_RUNS || block > problem->device->max_block)
        return;
    int64_t extents[WK_MAX_AXES], lds_bytes;
    for (int axis = 0; axis < WK_MAX_AXES; axis++)
        extents[axis] = 1;
    grow_box(problem->stage, block * runs, extents);
    const wk_config config = {.block = block,
                              .width = 1,
                              .runs = (int)runs,
                              .staged_inputs = true,
                              .staged_outputs = true,
                              .tiling = deal_box(&problem->stage->axes, extents, block)};
    wk_access *accesses;
    list->failed |= plan_accesses(problem, &config.tiling, &accesses, &lds_bytes) != WK_OK;
    if (!list->failed && lds_bytes <= problem->device->lds_per_block)
        wk_offer(problem, list, &config, "block=%d:runs=%d", block, config.runs);
}

static void candidates(const wk_problem *problem, wk_candidates *list) {
    const wk_stage *const stage = problem->stage;
    const int block = wk_cooperative_block(problem->device);
    int64_t bytes = 0;
    for (int i = 0; i < wk_operand_count(&stage->elements); i++)
        bytes += is_tiled(stage, wk_operand_at(&stage->elements, i))
                     ? wk_operand_size(wk_operand_at(&stage->elements, i))
                     : 0;
    /* A step's worth, unless the elements are too small to keep memory busy, or a span's ends are costly.
     * Measured. */
    int64_t wanted = bytes > 2 ? RUNS_A_STEP : 4 * RUNS_A_STEP;
    for (int i = stage->elements.input_count; i < wk_operand_count(&stage->elements); i++)
        wanted = writes_partial_sectors(stage, i) ? MOST_RUNS : wanted;
    const int64_t in_lds = wk_tile_budget(problem->device) / (block * wk_max(bytes, 1));
    const int64_t filling_device =
        wk_element_count(&stage->axes) / block / ((int64_t)8 * problem->device->compute_units);
    const int64_t runs = wk_floor_pow2(wk_min(wk_min(in_lds, wanted), wk_max(filling_device, 4)));
    offer(problem, list, block, runs);

    offer(problem, list, block, runs / 2);
    for (int lanes = block / 2; lanes <= 2 * block; lanes *= 2)
        for (int64_t more = 2 * runs; more >= runs / 2 && more; more /= 2)
            offer(problem, list, lanes, more);
}

static wk_status lower(const wk_problem *problem, const wk_config *config, wk_steps *steps) {
    const wk_stage *const stage = problem->stage;
    const int64_t grid = wk_count_boxes(&stage->axes, &config->tiling, false, NULL);
    wk_access *accesses;
    int64_t lds_bytes;
    WK_TRY(plan_accesses(problem, &config->tiling, &accesses, &lds_bytes));
    wk_writer writer = wk_writer_for(problem, wk_saturating_mul(grid, config->block));
    wk_write_block_number(&writer);
    int axis;
    const wk_tiling step = step_of(&stage->axes, &config->tiling, &axis);
    wk_write_tiling(&writer, &stage->axes, &step, &config->tiling);
    wk_write(&writer, "    tiled_pointwise<layout, %d, %d>(\n        block, extent, tiles", axis,
             (int)wk_ceil_div(config->tiling.repeats[axis], step.repeats[axis]));
    wk_write_mapping(&writer, stage, &stage->elements, accesses);
    wk_write(&writer, ");\n");
    return wk_add_kernel(
        steps, &writer, "transpose.hpp",
        (wk_step){
            .entry = "wk_transpose", .grid = grid, .block = config->block, .lds_bytes = (int)lds_bytes});
}

const wk_algorithm wk_transpose_algorithm = {
    "transpose",
    WK_STAGE_POINTWISE,
    "the operands disagree on their fastest axis, so tiles are turned in LDS",
    applies,
    candidates,
    lower};
