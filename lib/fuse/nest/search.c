/* Finds the nests of a pipeline: from each reduce stage on, the longest run of stages that is better as one.
 */
#include "fuse/nest/members.h"

/* No block holds a larger tile, so longer runs are not looked for. */
enum { MOST_TILE_ELEMENTS = 1 << 17 };

/* Merged stages that are put to the judge, from any one start. It keeps the search linear in the program. */
enum { MOST_TRIES = 6 };

typedef struct {
    wk_arena *arena;
    wk_pipeline *pipeline;
    wk_nest_judge *judge;
    void *context;
    int *last_reader; /* of each buffer */
    bool *wanted;
    int at; /* the stage that a visitor is in, or the last of a run */
    int tries;
    wk_members members;
} search;

static void note_reader(void *context, const wk_stage *stage, const wk_operand *operand, bool written) {
    (void)stage;
    const search *const s = context;
    if (!written)
        s->last_reader[operand->buffer] = s->at;
}

static void want_if_read_later(void *context, const wk_stage *stage, const wk_operand *operand,
                               bool written) {
    (void)stage, (void)written;
    const search *const s = context;
    s->wanted[operand->buffer] =
        operand->buffer < s->pipeline->tensor_count || s->last_reader[operand->buffer] > s->at;
}

/* Lays up to `most` stages over each other, and says how many it could. */
static int gather(search *s, int first, int most) {
    s->members.count = 0;
    int count = 0;
    while (count < most && wk_add_member(&s->members, &s->pipeline->stages[first + count]))
        count++;
    return count;
}

static bool reads(const wk_body *body, int buffer) {
    for (int i = 0; i < body->input_count; i++)
        if (body->inputs[i].kind == WK_OPERAND_MEMORY && body->inputs[i].buffer == buffer)
            return true;
    return false;
}

/* Its results come only after the nest, so nothing in the nest may need them. */
static bool can_span(const wk_members *members, int member) {
    const wk_stage *const stage = members->items[member].stage;
    for (int i = 0; i < stage->elements.value_count; i++)
        if (stage->elements.values[i].kind == WK_VALUE_RESULT)
            return false;
    for (int later = member + 1; later < members->count; later++) {
        const wk_stage *const other = members->items[later].stage;
        for (const wk_operand *row = stage->rows.outputs;
             row < stage->rows.outputs + stage->rows.output_count; row++)
            if (reads(&other->elements, row->buffer) || reads(&other->rows, row->buffer))
                return false;
    }
    return stage->kind == WK_STAGE_REDUCE;
}

/* A tile is small, and every member has work of its own in each. */
static bool has_tiles(const wk_members *members, int spanning) {
    wk_axes axes = members->axes;
    uint32_t in_all = ~0u;
    for (int member = 0; member < members->count; member++) {
        axes.reduced |= member == spanning ? 0 : wk_member_axes(members, member, true);
        in_all &= wk_member_axes(members, member, false);
    }
    return axes.reduced && (in_all | axes.reduced) == (1u << axes.rank) - 1 &&
           wk_reduced_count(&axes) <= MOST_TILE_ELEMENTS &&
           (spanning < 0 || wk_member_axes(members, spanning, true) & ~axes.reduced);
}

static wk_status try_nest(search *s, int spanning, wk_stage *out, bool *found) {
    const wk_members *const members = &s->members;
    if ((spanning >= 0 && !can_span(members, spanning)) || !has_tiles(members, spanning))
        return WK_OK;
    s->tries++;
    int64_t apart = 0;
    for (int member = 0; member < members->count; member++) {
        wk_visit_memory(members->items[member].stage, want_if_read_later, s);
        apart = wk_saturating_add(apart, wk_stage_bytes(members->items[member].stage));
    }
    const wk_body *const rows = spanning < 0 ? NULL : &members->items[spanning].stage->rows;
    for (int i = 0; rows && i < rows->input_count; i++)
        if (rows->inputs[i].kind == WK_OPERAND_MEMORY)
            s->wanted[rows->inputs[i].buffer] = true;
    WK_TRY(wk_merge_members(s->arena, members, spanning, s->wanted, out));

    /* A stage of its own can be dealt to the lanes in more ways, so a nest must save a good part of a pass.
     */
    *found = wk_stage_bytes(out) <= apart - apart / 5 && out->elements.input_count <= WK_MOST_INPUTS &&
             out->elements.output_count <= WK_MOST_OUTPUTS &&
             s->judge(s->context, out, members->count, apart);
    return WK_OK;
}

/* `*count` is how many stages `out` stands for; or with no nest, how many are left as they are. */
static wk_status find_nest(search *s, int first, wk_stage *out, int *count, bool *found) {
    const int longest = s->pipeline->stages[first].kind == WK_STAGE_REDUCE
                            ? gather(s, first, s->pipeline->stage_count - first)
                            : 0;
    s->tries = 0;
    for (*count = longest; *count > 1 && s->tries < MOST_TRIES; --*count) {
        gather(s, first, *count);
        s->at = first + *count - 1;
        WK_TRY(try_nest(s, -1, out, found));
        for (int spanning = *count - 1; !*found && spanning >= 0 && s->tries < MOST_TRIES; spanning--)
            WK_TRY(try_nest(s, spanning, out, found));
        if (*found)
            return WK_OK;
    }
    *count = longest / 2 + (longest < 2);
    return WK_OK;
}

wk_status wk_nest_stages(wk_arena *arena, wk_pipeline *pipeline, wk_nest_judge *judge, void *context) {
    if (pipeline->stage_count < 2)
        return WK_OK;
    search *s;
    WK_NEW(arena, s, 1);
    s->arena = arena, s->pipeline = pipeline, s->judge = judge, s->context = context;
    WK_NEW(arena, s->last_reader, (size_t)pipeline->buffer_count);
    WK_NEW(arena, s->wanted, (size_t)pipeline->buffer_count);
    for (; s->at < pipeline->stage_count; s->at++)
        wk_visit_memory(&pipeline->stages[s->at], note_reader, s);

    int kept = 0;
    for (int first = 0, count; first < pipeline->stage_count; first += count) {
        wk_stage nest;
        bool found = false;
        WK_TRY(find_nest(s, first, &nest, &count, &found));
        for (int i = 0; i < (found ? 1 : count); i++)
            pipeline->stages[kept++] = found ? nest : pipeline->stages[first + i];
    }
    const bool has_nests = kept < pipeline->stage_count;
    pipeline->stage_count = kept;
    return has_nests ? wk_find_last_uses(arena, pipeline) : WK_OK;
}
