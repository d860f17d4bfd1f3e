#include "algorithms/reduce/fold.h"

/* The fastest reduced axis that has a kept one after it, or -1. */
static int foldable_axis(const wk_axes *axes) {
    int axis = axes->rank - 1;
    while (axis >= 0 && wk_is_reduced(axes, axis))
        axis--;
    while (axis >= 0 && !wk_is_reduced(axes, axis))
        axis--;
    return axis;
}

/* From `first` on, the operand is packed (a step of 1) or the same everywhere (a step of 0). */
static bool is_even_from(const wk_axes *axes, const wk_operand *operand, int first, int64_t step) {
    for (int axis = axes->rank - 1; axis >= first; step *= axes->lengths[axis--])
        if (operand->map.affine.strides[axis] != step)
            return false;
    return wk_is_affine(&operand->map);
}

static void fold_operand(wk_fold *fold, int index, int64_t columns) {
    const wk_stage *const original = fold->original->stage;
    const wk_operand *const operand = wk_operand_at(&original->elements, index);
    const bool packed = is_even_from(&original->axes, operand, fold->axis, 1);
    wk_operand *const folded = &fold->operands[index];
    *folded = *operand;
    folded->map = (wk_index_map){operand->map.affine};
    fold->is_irregular[index] = !packed && !is_even_from(&original->axes, operand, fold->axis, 0);
    /* An irregular operand has no stride; any but 0 and 1 gets it an access for each element. */
    folded->map.affine.strides[fold->axis] = packed ? columns : operand->map.affine.strides[fold->axis];
    folded->map.affine.strides[fold->axis + 1] = fold->is_irregular[index] ? 2 : packed;
}

static bool can_fold(const wk_rows *rows, int axis) {
    const wk_options *const options = rows->problem->options;
    const wk_stage *const stage = rows->problem->stage;
    const int operands = wk_operand_count(&stage->elements);
    return axis >= 0 && !options->dynamic && !options->batch_invariant && rows->length &&
           !wk_has_lengths(stage) && operands && operands <= WK_MOST_ELEMENT_OPERANDS &&
           is_even_from(&stage->axes, wk_operand_at(&stage->elements, rows->anchor), axis, 1);
}

static int64_t rows_to_align(int64_t row, int64_t elements) {
    return elements / wk_pow2_factor(row, elements);
}

/* Enough of `length` rows of `row` elements to be whole runs. A folded row that several blocks share is
 * aligned further, as far as `folding` says and as there are rows to spare. */
static int64_t choose_rows_a_fold(const wk_rows *rows, wk_folding folding, int64_t length, int64_t row,
                                  int width) {
    int64_t chosen = rows_to_align(row, width);
    const bool is_shared = row * chosen > (int64_t)WK_MOST_WHOLE_RUNS * width;
    const int most_bytes = folding == WK_FOLDED_TO_RUNS      ? 0
                           : folding == WK_FOLDED_TO_SECTORS ? WK_SECTOR_BYTES
                                                             : WK_LINE_BYTES;
    for (int64_t bytes = WK_SECTOR_BYTES; is_shared && bytes <= most_bytes; bytes *= 2) {
        const int64_t needed = rows_to_align(row, width * bytes / WK_VECTOR_BYTES);
        chosen = length / needed >= bytes * rows->state_words / 2 ? needed : chosen;
    }
    return chosen;
}

/* Its last two axes are the folded rows, and their `columns`. */
static void fold_stage(wk_fold *fold, int64_t columns) {
    const wk_stage *const original = fold->original->stage;
    wk_stage *const stage = &fold->stage;
    *stage = *original;
    stage->rows = (wk_body){0};
    stage->axes.rank = fold->axis + 2;
    stage->axes.reduced &= (2u << fold->axis) - 1;
    stage->axes.lengths[fold->axis] = wk_ceil_div(original->axes.lengths[fold->axis], fold->rows_a_fold);
    stage->axes.lengths[fold->axis + 1] = columns;
    stage->elements.inputs = fold->operands;
    stage->elements.outputs = fold->operands + original->elements.input_count;
    for (int i = 0; i < wk_operand_count(&original->elements); i++)
        fold_operand(fold, i, columns);
}

bool wk_fold_rows(const wk_rows *rows, wk_folding folding, wk_fold *out) {
    const wk_problem *const problem = rows->problem;
    const wk_stage *const stage = problem->stage;
    const int axis = foldable_axis(&stage->axes);
    if (!can_fold(rows, axis))
        return false;
    int64_t row = 1;
    for (int inner = axis + 1; inner < stage->axes.rank; inner++)
        row *= stage->axes.lengths[inner];
    const int width = wk_widest_run(stage, &stage->elements);
    const int64_t length = stage->axes.lengths[axis],
                  rows_a_fold = choose_rows_a_fold(rows, folding, length, row, width);
    if (length < rows_a_fold || (row % width == 0 && !rows->along_rows))
        return false;

    out->original = problem;
    out->axis = axis;
    out->rows_a_fold = rows_a_fold;
    out->last_row = length % rows_a_fold * row;
    fold_stage(out, rows_a_fold * row);
    out->problem = *problem;
    out->problem.stage = &out->stage;
    out->rows = wk_study_rows(&out->problem);
    out->rows.awkward = false;
    out->rows.is_folded = true;
    out->rows.unit.ends = out->last_row ? WK_ENDS_FOLDED : out->rows.unit.ends;
    return true;
}

int64_t wk_columns_an_output(const wk_fold *fold) {
    return wk_kept_count(&fold->stage.axes) / wk_kept_count(&fold->original->stage->axes);
}
