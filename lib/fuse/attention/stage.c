/* Makes a stage of the parts that were found: sorts the axes into their kinds, and takes the bodies out. */
#include "fuse/attention/finder.h"

/* Each is in flight for every position of a turn, so more would spill. */
enum { MOST_INPUTS_A_POSITION = 12 };

/* The kernel counts rows, and the grains of all their positions, in 32 bits. */
static const int64_t most_rows = 1 << 22, most_channels = 1 << 12, most_positions = (int64_t)1 << 34;

const wk_operand *wk_largest_input(const wk_stage *stage, const wk_body *body) {
    const wk_operand *largest = NULL;
    for (int i = 0; i < body->input_count; i++)
        if (wk_operand_bytes(stage, &body->inputs[i]) > (largest ? wk_operand_bytes(stage, largest) : 0))
            largest = &body->inputs[i];
    return largest;
}

/* A factor of the matrix cores stays in the narrow type that it was widened from. */
static int narrowest(const wk_expressions *all, int expression) {
    const wk_value *const value = &all->items[expression].value;
    if (value->kind != WK_VALUE_OPERATION || value->op != WK_OP_CAST)
        return expression;
    const wk_dtype_info *const from = &wk_dtypes[all->items[value->args[0]].value.type];
    return from->is_float && from->compute == WK_F32 ? value->args[0] : expression;
}

static wk_status extract_bodies(const wk_expressions *all, const wk_attention_parts *parts, wk_stage *stage) {
    const wk_body *const whole = &all->expansion->body;
    const int roots[WK_ATTENTION_BODIES][2] = {[WK_LENGTH_BODY] = {parts->length},
                                               [WK_QUERY_BODY] = {narrowest(all, parts->query)},
                                               [WK_KEY_BODY] = {narrowest(all, parts->key)},
                                               [WK_SCORE_BODY] = {parts->score, parts->factor},
                                               [WK_VALUE_BODY] = {narrowest(all, parts->value)}};
    wk_body source = {whole->input_count, 0, all->count, whole->inputs};
    WK_NEW(all->arena, source.values, (size_t)all->count);
    for (int i = 0; i < all->count; i++)
        source.values[i] = all->items[i].value;

    stage->term_count = WK_ATTENTION_BODIES;
    WK_NEW(all->arena, stage->terms, WK_ATTENTION_BODIES);
    for (int i = 0; i < WK_ATTENTION_BODIES; i++) {
        const int count = 1 + (i == WK_SCORE_BODY && parts->factor != WK_NO_VALUE);
        WK_TRY(wk_extract_body(all->arena, &source, roots[i], count, &stage->terms[i]));
        for (int output = 0; output < count; output++)
            stage->terms[i].outputs[output].kind = WK_OPERAND_COMPUTED;
    }
    WK_TRY(wk_extract_body(all->arena, &source, parts->outputs, whole->output_count, &stage->rows));
    for (int i = 0; i < whole->output_count; i++) {
        const int value = stage->rows.outputs[i].value;
        stage->rows.outputs[i] = whole->outputs[i];
        stage->rows.outputs[i].value = value;
    }
    return WK_OK;
}

typedef struct {
    int count;
    int from[2 * WK_MAX_AXES]; /* -1 for a new axis of length 1 */
} axis_list;

static void list_axes(const wk_axes *axes, uint32_t chosen, axis_list *list) {
    for (int axis = 0; axis < axes->rank; axis++)
        if (chosen >> axis & 1 && axes->lengths[axis] != 1)
            list->from[list->count++] = axis;
}

/* Runs lie along the last. One that stays in place, as that of a byte's two nibbles does, comes first: its
 * coordinate is then a constant in each run, and the runs that differ in it alone share their load. */
static void sort_by_stride(const wk_operand *leader, int *from, int count) {
    const int64_t *const strides = leader->map.affine.strides;
    for (int i = 1; i < count; i++)
        for (int at = i;
             at && (uint64_t)wk_abs(strides[from[at - 1]]) - 1 < (uint64_t)wk_abs(strides[from[at]]) - 1;
             at--) {
            const int moved = from[at];
            from[at] = from[at - 1], from[at - 1] = moved;
        }
}

static wk_status sort_axes(const wk_expressions *all, const wk_attention_parts *parts, wk_stage *stage,
                           bool *fits) {
    const wk_expansion *const from = all->expansion;
    const uint32_t cached = all->items[parts->key].axes | all->items[parts->value].axes;
    const uint32_t rows = ~(from->axes.reduced | parts->channels), sequences = all->items[parts->length].axes;
    const uint32_t kinds[] = {rows & cached, rows & ~cached, from->positions, from->depth, parts->channels};
    const wk_operand *const leaders[WK_AXIS_KINDS] = {
        [WK_DEPTH_AXES] = wk_largest_input(stage, &stage->terms[WK_KEY_BODY]),
        [WK_CHANNEL_AXES] = wk_largest_input(stage, &stage->terms[WK_VALUE_BODY])};
    wk_attention *sorted;
    axis_list list = {0};
    WK_NEW(all->arena, sorted, 1);
    for (int kind = 0; kind < WK_AXIS_KINDS; kind++) {
        const int first = list.count;
        list_axes(&from->axes, kinds[kind] & sequences, &list);
        list_axes(&from->axes, kinds[kind] & ~sequences, &list);
        if (leaders[kind])
            sort_by_stride(leaders[kind], &list.from[first], list.count - first);
        if (list.count == first)
            list.from[list.count++] = -1;
        sorted->first_axis[kind + 1] = list.count;
    }
    stage->attention = sorted;
    *fits = list.count <= WK_MAX_AXES && wk_count_over(&from->axes, from->depth).value <= WK_MOST_DEPTH &&
            wk_count_over(&from->axes, rows).value <= most_rows &&
            wk_count_over(&from->axes, parts->channels).value <= most_channels &&
            wk_count_over(&from->axes, kinds[WK_BATCH_AXES] | from->positions).value <= most_positions;
    return *fits ? wk_reorder_axes(all->arena, stage, list.from, list.count) : WK_OK;
}

static wk_status build(wk_arena *arena, const wk_expansion *expansion, wk_stage *stage, bool *built) {
    wk_expressions all = {arena, expansion};
    wk_attention_parts parts;
    WK_TRY(wk_factor_attention(&all, &parts));
    *built = false;
    if (all.failed)
        return WK_OK;
    *stage = (wk_stage){WK_STAGE_ATTENTION, expansion->axes};
    WK_TRY(extract_bodies(&all, &parts, stage));
    const int inputs = stage->terms[WK_KEY_BODY].input_count + stage->terms[WK_SCORE_BODY].input_count +
                       stage->terms[WK_VALUE_BODY].input_count;
    return inputs <= MOST_INPUTS_A_POSITION ? sort_axes(&all, &parts, stage, built) : WK_OK;
}

wk_status wk_build_attention(wk_fuser *fuser, int group, wk_stage *stage, bool *built) {
    for (bool adopts = true;; adopts = false) {
        wk_expansion expansion;
        WK_TRY(wk_expand_sum(fuser, group, adopts, &expansion, built));
        if (!*built)
            return WK_OK;
        WK_TRY(build(fuser->arena, &expansion, stage, built));
        if (expansion.adopted < 0)
            return WK_OK;
        if (*built) {
            fuser->groups[expansion.adopted].store_count = 0;
            return WK_OK;
        }
    }
}
