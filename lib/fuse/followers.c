/* Finds the pointwise stages that combine the results of a product of few rows in pairs. Moving them into the
 * product saves their launches, and reads no weight twice. */
#include "fuse/contraction.h"
#include "fuse/pairing.h"

/* With more rows a launch is small beside the product, and a GEMM takes no followers. With fewer filters
 * along an axis, the tiles of the matrix cores would be mostly empty. */
enum { MOST_ROWS = 16, LEAST_FILTERS = 16 };

typedef struct {
    int *counts; /* by buffer */
    int step;
} tally;

static void count_reads(void *context, const wk_stage *stage, const wk_operand *operand, bool written) {
    (void)stage;
    const tally *const reads = context;
    reads->counts[operand->buffer] += written ? 0 : reads->step;
}

typedef struct {
    const wk_stage *writer;
    const wk_operand *output; /* the writer's that is read */
    int reads;
    bool reads_several;
} dependence;

static void note_dependence(void *context, const wk_stage *stage, const wk_operand *operand, bool written) {
    (void)stage, (void)written;
    dependence *const found = context;
    const wk_body *const body =
        found->writer->kind == WK_STAGE_REDUCE ? &found->writer->rows : &found->writer->elements;
    for (int i = 0; i < body->output_count; i++) {
        if (body->outputs[i].buffer != operand->buffer)
            continue;
        found->reads_several |= found->output && found->output != &body->outputs[i];
        found->output = &body->outputs[i];
        found->reads += !written;
    }
}

/* It reads one output of the product as inputs of its own, and nothing that another follower writes. */
static bool add_follower(wk_pairing *pairing, const wk_stage *stage, int first_piece) {
    dependence on_product = {pairing->product, pairing->results};
    wk_visit_memory(stage, note_dependence, &on_product);
    if (stage->kind != WK_STAGE_POINTWISE || !on_product.reads || on_product.reads_several ||
        pairing->follower_count == WK_MOST_FOLLOWERS)
        return false;
    for (int i = 0; i < first_piece; i++) {
        dependence on_other = {pairing->followers[i]};
        wk_visit_memory(stage, note_dependence, &on_other);
        if (on_other.output)
            return false;
    }
    const wk_operand *first = NULL;
    for (int i = 0; i < stage->elements.input_count; i++) {
        const wk_operand *const input = &stage->elements.inputs[i];
        if (input->kind != WK_OPERAND_MEMORY || input->buffer != on_product.output->buffer)
            continue;
        first = first ? first : input;
        const int64_t apart = wk_abs(input->map.affine.offset - first->map.affine.offset);
        pairing->distance =
            apart && (!pairing->distance || apart < pairing->distance) ? apart : pairing->distance;
        on_product.reads--;
    }
    pairing->results = on_product.output;
    pairing->followers[pairing->follower_count++] = stage;
    return !on_product.reads;
}

static bool add_stage(wk_pairing *pairing, const wk_stage *stage) {
    const int first_piece = pairing->follower_count;
    if (stage->kind != WK_STAGE_CONCAT)
        return add_follower(pairing, stage, first_piece);
    for (int i = 0; i < stage->piece_count; i++)
        if (!add_follower(pairing, &stage->pieces[i], first_piece))
            return false;
    return true;
}

/* From offset 0, in some order of the kept axes, with no gaps. */
static bool fills_a_temporary(const wk_pairing *pairing, const wk_buffer *buffers) {
    const wk_operand *const results = pairing->results;
    const wk_axes *const axes = &pairing->product->axes;
    int order[WK_MAX_AXES];
    const int count = wk_axes_by_stride(axes, &results->map.affine, order);
    int64_t next = 1;
    for (int i = 0; i < count && results->map.affine.strides[order[i]] == next; i++)
        next *= axes->lengths[order[i]];
    return wk_is_plain(results) && results->buffer >= pairing->tensor_count && !results->map.affine.offset &&
           next == wk_kept_count(axes) && next == buffers[results->buffer].high.value;
}

static bool keeps_its_speed(wk_arena *arena, const wk_contraction *before, const wk_stage *paired) {
    wk_contraction after;
    if (!wk_find_contraction(arena, paired, false, &after) || after.rows != before->rows ||
        2 * after.filters != before->filters)
        return false;
    bool fills_tiles = false;
    for (int axis = 0; axis < paired->axes.rank; axis++)
        fills_tiles |= after.filter_axes >> axis & 1 && paired->axes.lengths[axis] >= LEAST_FILTERS;
    return fills_tiles;
}

/* `*taken` is how many of the stages after it the product has taken in. `reads` are theirs and all later
 * ones'. */
static wk_status absorb(wk_arena *arena, wk_pipeline *pipeline, int index, int *reads, int *taken) {
    wk_stage *const product = &pipeline->stages[index];
    wk_pairing tried[WK_MOST_FOLLOWERS + 2] = {
        {product, .later_reads = reads, .tensor_count = pipeline->tensor_count}};
    wk_contraction sums;
    *taken = 0;
    if (!wk_find_contraction(arena, product, false, &sums) || !sums.is_matmul || sums.rows > MOST_ROWS)
        return WK_OK;
    for (; index + *taken + 1 < pipeline->stage_count; ++*taken) {
        tried[*taken + 1] = tried[*taken];
        if (!add_stage(&tried[*taken + 1], &product[*taken + 1]))
            break;
        wk_visit_memory(&product[*taken + 1], count_reads, &(tally){reads, -1});
    }
    for (; *taken; --*taken) {
        wk_stage paired;
        bool fits = tried[*taken].distance && fills_a_temporary(&tried[*taken], pipeline->buffers);
        if (fits)
            WK_TRY(wk_pair_results(arena, &tried[*taken], &paired, &fits));
        if (fits && keeps_its_speed(arena, &sums, &paired)) {
            *product = paired;
            break;
        }
        wk_visit_memory(&product[*taken], count_reads, &(tally){reads, 1});
    }
    return WK_OK;
}

wk_status wk_absorb_followers(wk_arena *arena, wk_pipeline *pipeline) {
    int *reads, kept = 0;
    WK_NEW(arena, reads, (size_t)pipeline->buffer_count);
    for (int index = 0; index < pipeline->stage_count; index++)
        wk_visit_memory(&pipeline->stages[index], count_reads, &(tally){reads, 1});
    for (int index = 0, taken; index < pipeline->stage_count; index += 1 + taken) {
        WK_TRY(absorb(arena, pipeline, index, reads, &taken));
        pipeline->stages[kept++] = pipeline->stages[index];
    }
    pipeline->stage_count = kept;
    return WK_OK;
}
