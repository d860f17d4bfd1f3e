/* Gives a resizable stage its kernels. Each but the last assumes something of a run, and the first whose
 * assumptions hold gets the run's grid; the others get an empty one. */
#include "plan/plan.h"

static void fix(const wk_problem *problem, int64_t planned, const wk_formula **formula) {
    wk_assume_equal(problem, (wk_extent){planned, *formula}, wk_fixed(planned));
    *formula = NULL;
}

static void fix_map(const wk_problem *problem, int rank, wk_index_map *map) {
    fix(problem, map->affine.offset, &map->affine.offset_formula);
    for (int axis = 0; axis < rank; axis++)
        fix(problem, map->affine.strides[axis], &map->affine.formulas[axis]);
    map->guards = wk_arena_copy(problem->arena, map->guards, (size_t)map->guard_count, sizeof *map->guards);
    for (int i = 0; map->guards && i < map->guard_count; i++) {
        fix(problem, map->guards[i].width.value, &map->guards[i].width.formula);
        fix_map(problem, rank, &map->guards[i].index);
    }
}

static void fix_operands(const wk_problem *problem, int rank, wk_operand **operands, int count) {
    *operands = wk_arena_copy(problem->arena, *operands, (size_t)count, sizeof **operands);
    for (int i = 0; *operands && i < count; i++)
        fix_map(problem, rank, &(*operands)[i].map);
}

/* Assumes that the stage is as planned but for its slowest length, and makes it a copy that says so. */
static void fix_all_but_batch(const wk_problem *problem, wk_stage *stage) {
    for (int axis = 1; axis < stage->axes.rank && !stage->piece_count; axis++)
        fix(problem, stage->axes.lengths[axis], &stage->axes.formulas[axis]);
    for (wk_body *body = &stage->elements; body; body = body == &stage->rows ? NULL : &stage->rows) {
        fix_operands(problem, stage->axes.rank, &body->inputs, body->input_count);
        fix_operands(problem, stage->axes.rank, &body->outputs, body->output_count);
    }
    stage->pieces = wk_arena_copy(problem->arena, stage->pieces, (size_t)stage->piece_count, sizeof *stage);
    for (int i = 0; stage->pieces && i < stage->piece_count; i++)
        fix_all_but_batch(problem, &stage->pieces[i]);
}

/* `served` is not 0 in a run that has a kernel already, and `assumed` in one that these do not suit. */
static wk_status add_kernels(wk_plan *plan, wk_variant *variant, int stage, const wk_problem *problem,
                             wk_extent assumed, wk_extent *served) {
    const wk_steps before = variant->steps;
    WK_TRY(wk_plan_stage(plan, variant, stage, problem));
    assumed = problem->assumed ? wk_or(assumed, *problem->assumed) : assumed;
    const wk_extent is_passed_over = wk_or(*served, assumed);
    for (int i = before.step_count; i < variant->steps.step_count; i++) {
        wk_step *const step = &variant->steps.steps[i];
        if (step->word_count >= problem->device->max_argument_bytes / 8)
            return wk_fail(WK_ERROR_UNSUPPORTED,
                           "a stage has more lengths and strides than a launch can pass");
        const wk_extent grid =
            wk_combine(WK_FORMULA_IF_ZERO, (wk_extent){step->grid, step->grid_formula}, is_passed_over);
        step->grid_formula = grid.formula;
        wk_need(grid);
        for (int word = 0; word < step->word_count; word++)
            wk_need(wk_extent_of_word(&step->words[word]));
    }
    /* The last resort's slow paths are no news. */
    variant->steps.note_count = wk_is(*served, 0) ? variant->steps.note_count : before.note_count;
    *served = wk_is(assumed, 0) ? wk_fixed(1)
                                : wk_or(*served, wk_combine(WK_FORMULA_IF_ZERO, wk_fixed(1), assumed));
    return WK_OK;
}

static wk_status add_batch_kernels(wk_plan *plan, wk_variant *variant, int stage, wk_problem problem,
                                   wk_extent *served) {
    wk_stage fixed = *problem.stage;
    fix_all_but_batch(&problem, &fixed);
    const wk_extent assumed = *problem.assumed;
    problem.stage = &fixed;
    problem.changes = WK_RESIZES_BATCH;
    wk_choice choice;
    if (problem.arena->failed)
        return wk_out_of_memory();
    WK_TRY(wk_choose(&plan->context->experience, &problem, stage, &choice));
    return choice.candidates[choice.chosen].algorithm->resizes == WK_RESIZES_BATCH
               ? add_kernels(plan, variant, stage, &problem, assumed, served)
               : WK_OK;
}

wk_status wk_plan_resizable_stage(wk_plan *plan, wk_variant *variant, int stage) {
    wk_extent assumed = wk_fixed(0), served = wk_fixed(0);
    wk_problem problem = wk_problem_of(plan, variant, stage);
    problem.changes = WK_RESIZES_ALL;
    /* Two kernels add in different orders, so under batch_invariant only plain work may have several. */
    const wk_stage_kind kind = problem.stage->kind;
    if (!plan->options.batch_invariant || kind == WK_STAGE_POINTWISE || kind == WK_STAGE_CONCAT) {
        problem.assumed = &assumed;
        WK_TRY(add_batch_kernels(plan, variant, stage, problem, &served));
        if (!wk_is(served, 1))
            WK_TRY(add_kernels(plan, variant, stage, &problem, wk_fixed(0), &served));
    }
    problem.assumed = NULL;
    return wk_is(served, 1) ? WK_OK : add_kernels(plan, variant, stage, &problem, wk_fixed(0), &served);
}
