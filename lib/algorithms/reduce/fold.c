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

bool wk_fold_rows(const wk_rows *rows, wk_fold *out) {
    const wk_problem *const problem = rows->problem;
    const wk_stage *const stage = problem->stage;
    const wk_body *const body = &stage->elements;
    const int axis = foldable_axis(&stage->axes);
    if (axis < 0 || problem->options->dynamic || problem->options->batch_invariant || !rows->length ||
        wk_has_lengths(stage) || !wk_operand_count(body) ||
        wk_operand_count(body) > WK_MOST_ELEMENT_OPERANDS ||
        !is_even_from(&stage->axes, wk_operand_at(body, rows->anchor), axis, 1))
        return false;

    int64_t row = 1;
    for (int inner = axis + 1; inner < stage->axes.rank; inner++)
        row *= stage->axes.lengths[inner];
    const int width = wk_widest_run(stage, body);
    const int64_t length = stage->axes.lengths[axis], least_rows = width / wk_pow2_factor(row, width);
    /* A folded row that several blocks share should start on a sector, and on a line if there are rows to
     * spare. */
    int64_t rows_a_fold = least_rows;
    for (int64_t bytes = WK_SECTOR_BYTES;
         row * least_rows > WK_MOST_WHOLE_RUNS * width && bytes <= WK_LINE_BYTES; bytes *= 2) {
        const int64_t elements = width * bytes / WK_VECTOR_BYTES,
                      needed = elements / wk_pow2_factor(row, elements);
        rows_a_fold = length / needed >= bytes * rows->state_words / 2 ? needed : rows_a_fold;
    }
    if (length < rows_a_fold || (least_rows == 1 && !rows->along_rows))
        return false;

    out->original = problem;
    out->axis = axis;
    out->rows_a_fold = rows_a_fold;
    out->last_row = length % rows_a_fold * row;
    out->stage = *stage;
    out->stage.rows = (wk_body){0};
    out->stage.axes.rank = axis + 2;
    out->stage.axes.reduced &= (2u << axis) - 1;
    out->stage.axes.lengths[axis] = wk_ceil_div(length, rows_a_fold);
    out->stage.axes.lengths[axis + 1] = rows_a_fold * row;
    out->stage.elements.inputs = out->operands;
    out->stage.elements.outputs = out->operands + body->input_count;
    for (int i = 0; i < wk_operand_count(body); i++)
        fold_operand(out, i, rows_a_fold * row);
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
