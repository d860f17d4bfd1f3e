/* Temporaries and scratch take turns in slots of the workspace. A slot passes to a buffer only if every use
 * of the one before is over, on every stream, when that buffer's first stage starts. */
#include "schedule/timeline.h"

/* How many of the newest idle slots are tried, which keeps placing linear in the program. */
enum { SLOTS_TRIED = 32 };

typedef struct slot {
    struct slot *next; /* among the idle slots, or those that one task leaves */
    int64_t bytes, offset;
    const wk_frontier *last;
} slot;

typedef struct {
    const wk_timeline *timeline;
    int slot_count;
    slot *slots, *idle;
    slot **slot_of; /* each buffer */
    slot **left_by; /* each task */
} placer;

static wk_scratch need_of(const wk_timeline *timeline, int buffer) {
    const wk_steps *const steps = timeline->steps;
    if (buffer >= steps->first_scratch_buffer)
        return steps->scratch[buffer - steps->first_scratch_buffer];
    const wk_buffer *const temporary = &timeline->pipeline->buffers[buffer];
    return (wk_scratch){wk_saturating_mul(temporary->high.value, wk_dtypes[temporary->dtype].size)};
}

static bool is_over(const wk_frontier *uses, const wk_task *by) {
    for (int stream = 0; stream < WK_MOST_STREAMS; stream++)
        if (uses->on[stream] > by->over.on[stream])
            return false;
    return true;
}

/* The smallest that is large enough, or else the one that has to grow least. */
static bool fits_better(const slot *a, const slot *b, int64_t bytes) {
    return b->bytes < bytes ? a->bytes > b->bytes : a->bytes >= bytes && a->bytes < b->bytes;
}

static slot *take_slot(placer *place, const wk_task *task, int64_t bytes) {
    slot **best = NULL, **link = &place->idle;
    for (int tried = 0; *link && tried < SLOTS_TRIED; tried++, link = &(*link)->next)
        if (is_over((*link)->last, task) && (!best || fits_better(*link, *best, bytes)))
            best = link;
    if (!best)
        return &place->slots[place->slot_count++];
    slot *const taken = *best;
    *best = taken->next;
    return taken;
}

static void seat(placer *place, const wk_task *task, int buffer) {
    const wk_scratch need = need_of(place->timeline, buffer);
    if (need.zeroed || place->slot_of[buffer])
        return;
    slot *const taken = place->slot_of[buffer] = take_slot(place, task, need.bytes);
    taken->bytes = wk_max(taken->bytes, need.bytes);
    taken->last = &place->timeline->uses[buffer].last;
    int leaves = 0;
    for (int stream = 0; stream < WK_MOST_STREAMS; stream++)
        leaves = (int)wk_max(leaves, taken->last->on[stream]);
    taken->next = place->left_by[leaves];
    place->left_by[leaves] = taken;
}

static void seat_buffers_of(placer *place, int index) {
    const wk_timeline *const timeline = place->timeline;
    const wk_task *const task = &timeline->tasks[index];
    for (int i = task->first_step; i < task->end_step; i++) {
        const wk_step *const step = &timeline->steps->steps[i];
        for (const wk_word *word = step->words; word < step->words + step->word_count; word++)
            if (word->kind == WK_WORD_ADDRESS && word->buffer >= timeline->pipeline->tensor_count)
                seat(place, task, word->buffer);
    }
    for (slot *left = place->left_by[index], *next; left; left = next) {
        next = left->next;
        left->next = place->idle;
        place->idle = left;
    }
}

static int64_t append(wk_schedule *schedule, int64_t bytes) {
    const int64_t offset = schedule->workspace_bytes;
    const int64_t end = wk_saturating_add(wk_saturating_add(offset, bytes), WK_WORKSPACE_ALIGNMENT - 1);
    schedule->workspace_bytes = end - end % WK_WORKSPACE_ALIGNMENT;
    return offset;
}

wk_status wk_place_buffers(wk_arena *arena, const wk_timeline *timeline, wk_schedule *out) {
    const int first = timeline->pipeline->tensor_count, end = timeline->buffer_count;
    if (first == end)
        return WK_OK;
    placer place = {timeline};
    WK_NEW(arena, out->offsets, (size_t)end);
    WK_NEW(arena, place.slots, (size_t)(end - first));
    WK_NEW(arena, place.slot_of, (size_t)end);
    WK_NEW(arena, place.left_by, (size_t)timeline->task_count);
    for (int task = 0; task < timeline->task_count; task++)
        seat_buffers_of(&place, task);

    for (int buffer = first; buffer < end; buffer++)
        if (need_of(timeline, buffer).zeroed)
            out->offsets[buffer] = append(out, need_of(timeline, buffer).bytes);
    out->zeroed_bytes = out->workspace_bytes;
    for (int i = 0; i < place.slot_count; i++)
        place.slots[i].offset = append(out, place.slots[i].bytes);
    for (int buffer = first; buffer < end; buffer++)
        if (place.slot_of[buffer])
            out->offsets[buffer] = place.slot_of[buffer]->offset;
    return WK_OK;
}
