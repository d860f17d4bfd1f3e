#include "algorithms/access.h"

#include "algorithms/caching.h"

bool wk_is_large(const wk_stage *stage, const wk_operand *operand) {
    return wk_operand_bytes(stage, operand) / wk_operand_size(operand) > wk_element_count(&stage->axes) / 2;
}

int wk_widest_run(const wk_stage *stage, const wk_body *body) {
    int largest = 1;
    for (int i = 0; i < wk_operand_count(body); i++)
        if (wk_is_large(stage, wk_operand_at(body, i)))
            largest = (int)wk_max(largest, wk_operand_size(wk_operand_at(body, i)));
    return WK_VECTOR_BYTES / largest;
}

/* The two have the same offset modulo `elements` at the start of every row. */
static bool rows_agree(const wk_problem *problem, const wk_axes *axes, const wk_affine *a, const wk_affine *b,
                       int64_t elements) {
    wk_extent apart = wk_minus(wk_offset(a), wk_offset(b));
    for (int axis = 0; axis < axes->rank - 1; axis++)
        apart = wk_or(apart, wk_minus(wk_stride(a, axis), wk_stride(b, axis)));
    return wk_assume_multiple(problem, apart, elements);
}

static bool lookups_are_aligned(const wk_problem *problem, const wk_index_map *map, int64_t elements) {
    wk_extent strides = wk_fixed(0);
    for (int i = 0; i < map->lookup_count; i++)
        strides = wk_or(strides, map->lookups[i].stride);
    return wk_assume_multiple(problem, strides, elements);
}

static bool base_is_aligned(const wk_problem *problem, const wk_operand *operand, int64_t elements) {
    return lookups_are_aligned(problem, &operand->map, elements) &&
           wk_assume_alignment(problem, operand) >= elements * wk_operand_size(operand);
}

bool wk_rows_are_aligned(const wk_problem *problem, const wk_axes *axes, const wk_operand *operand,
                         int64_t elements) {
    return rows_agree(problem, axes, &operand->map.affine, &(wk_affine){0}, elements) &&
           base_is_aligned(problem, operand, elements);
}

static bool holds_for_whole_runs(const wk_problem *problem, const wk_axes *axes, const wk_guard *guard,
                                 const wk_run_shape *run) {
    const int last = axes->rank - 1;
    const int64_t step = guard->index.affine.strides[last];
    if (wk_lookup_axes(axes, &guard->index) >> last)
        return false;
    return !step || (run->ends == WK_ENDS_WHOLE && run->span == WK_IN_ONE_ROW && step == 1 &&
                     wk_assume_multiple(problem, guard->width, run->width) &&
                     lookups_are_aligned(problem, &guard->index, run->width) &&
                     rows_agree(problem, axes, &guard->index.affine, &(wk_affine){0}, run->width));
}

/* Its guards and its look-ups are the same for every element of a run. */
static bool is_found_once_a_run(const wk_problem *problem, const wk_axes *axes, const wk_operand *operand,
                                const wk_run_shape *run) {
    bool once = !(wk_lookup_axes(axes, &operand->map) >> (axes->rank - 1));
    for (int i = 0; i < operand->map.guard_count; i++)
        once &= holds_for_whole_runs(problem, axes, &operand->map.guards[i], run);
    return once;
}

static bool runs_are_aligned(const wk_problem *problem, const wk_axes *axes, const wk_operand *operand,
                             bool packed, const wk_run_shape *run) {
    const int64_t elements = wk_min(run->width, WK_VECTOR_BYTES / wk_operand_size(operand));
    if (packed)
        return wk_assume_multiple(problem, wk_offset(&operand->map.affine), elements) &&
               base_is_aligned(problem, operand, elements);
    if (run->span != WK_IN_ONE_ROW)
        return false;
    if (run->ends != WK_ENDS_PEELED)
        return wk_rows_are_aligned(problem, axes, operand, elements);
    return operand == run->anchor ||
           (wk_is_plain(run->anchor) &&
            rows_agree(problem, axes, &operand->map.affine, &run->anchor->map.affine, elements) &&
            base_is_aligned(problem, operand, elements) && base_is_aligned(problem, run->anchor, elements));
}

wk_access wk_choose_access(const wk_problem *problem, const wk_axes *axes, const wk_operand *operand,
                           bool is_output, const wk_run_shape *run) {
    wk_access access = {WK_ACCESS_SINGLE};
    if (operand->kind != WK_OPERAND_MEMORY)
        return access;
    access.nontemporal = problem->is_nontemporal && wk_is_met_once(problem, axes, operand);
    access.packed = run->flat && wk_is_plain(operand) && wk_is_packed(axes, &operand->map.affine);
    const int64_t step = access.packed ? 1 : operand->map.affine.strides[axes->rank - 1];
    if (run->width == 1 || !is_found_once_a_run(problem, axes, operand, run) ||
        (run->span == WK_IN_MANY_ROWS && !access.packed))
        return access;
    if (step == 0 && !is_output)
        access.mode = WK_ACCESS_REPEATED;
    else if (step == 1 && runs_are_aligned(problem, axes, operand, access.packed, run))
        access.mode = WK_ACCESS_ALIGNED;
    else if (step == 1 && !is_output && run->width * wk_operand_size(operand) >= 4)
        access.mode = WK_ACCESS_SHIFTED;

    /* Two shifted loads cost more than fetching each element from the cache. */
    if (access.mode == WK_ACCESS_SHIFTED && run->span == WK_IN_TWO_ROWS && !access.packed &&
        wk_footprint(axes, &operand->map.affine) < wk_element_count(axes) && wk_is_plain(operand))
        access.mode = WK_ACCESS_SINGLE;
    access.bounded = !is_output && (access.mode == WK_ACCESS_SHIFTED ||
                                    (access.mode == WK_ACCESS_ALIGNED && run->ends != WK_ENDS_WHOLE));
    return access;
}

wk_status wk_choose_accesses(const wk_problem *problem, const wk_axes *axes, const wk_body *body,
                             const wk_run_shape *run, wk_access **out) {
    WK_NEW(problem->arena, *out, (size_t)wk_operand_count(body));
    for (int i = 0; i < wk_operand_count(body); i++)
        (*out)[i] = wk_choose_access(problem, axes, wk_operand_at(body, i), i >= body->input_count, run);
    return WK_OK;
}

wk_status wk_note_scattered(const wk_problem *problem, const wk_stage *stage, const wk_access *accesses,
                            wk_steps *steps) {
    const int last = stage->axes.rank - 1;
    for (int i = 0; i < wk_operand_count(&stage->elements); i++) {
        const wk_operand *const operand = wk_operand_at(&stage->elements, i);
        const bool is_apart = wk_abs(operand->map.affine.strides[last]) > 1 &&
                              !accesses[i].staging.span_axes && !accesses[i].unfolded;
        if (!is_apart || !wk_is_large(stage, operand) || wk_operand_bytes(stage, operand) < WK_NOTED_BYTES)
            continue;
        const bool by_rows = problem->options->batch_invariant && stage->kind == WK_STAGE_REDUCE;
        return wk_add_note(
            problem->arena, steps,
            by_rows
                ? "slow path: with batch_invariant=1 lanes lie along the reduced axes, where a tensor is not "
                  "contiguous; make those its fastest axes, or drop the option"
                : "slow path: a tensor is accessed an element at a time, as it is not contiguous along the "
                  "fastest axis of its kernel; give it a stride of 1 there, as the largest tensor has");
    }
    return WK_OK;
}

int wk_words_in_flight(const wk_problem *problem, const wk_stage *stage, const wk_run_shape *run,
                       bool large_only) {
    int words = 0;
    for (int i = 0; i < stage->elements.input_count; i++) {
        const wk_operand *const input = &stage->elements.inputs[i];
        if (input->kind != WK_OPERAND_MEMORY || (large_only && !wk_is_large(stage, input)))
            continue;
        const wk_access access = wk_choose_access(problem, &stage->axes, input, false, run);
        const int element = (int)wk_ceil_div(wk_operand_size(input), 4);
        const int vector = (int)wk_ceil_div((int64_t)run->width * wk_operand_size(input), 4);
        const int rows = run->span == WK_IN_TWO_ROWS && !access.packed ? 2 : 1;
        switch (access.mode) {
        case WK_ACCESS_ALIGNED: words += vector; break;
        case WK_ACCESS_SHIFTED: words += rows * (vector + (int)wk_min(vector, 4) + 1); break;
        case WK_ACCESS_REPEATED: words += rows * element; break;
        case WK_ACCESS_SINGLE: words += run->width * element; break;
        }
    }
    return (int)wk_max(words, 1);
}
