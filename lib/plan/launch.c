/* Queues a variant's steps, with the run's pointers and lengths filled into their arguments. */
#include <stdio.h>
#include <string.h>

#include "plan/plan.h"

enum { MOST_WORDS = 4096 };

/* The word after a kernel's own: the end of wk::arguments. See "Kernels that overlap" in docs/serving.md. */
typedef struct {
    uint32_t follows_own, precedes_own;
} neighbours;

static void fill_words(const wk_run *run, int index, int64_t first_block, uint64_t *words) {
    const wk_variant *const variant = run->variant;
    const wk_step *const step = &variant->steps.steps[index];
    for (int i = 0; i < step->word_count; i++) {
        const wk_word *const word = &step->words[i];
        words[i] = (uint64_t)wk_value_in_run(run->values, wk_extent_of_word(word));
        switch (word->kind) {
        case WK_WORD_NUMBER: break;
        case WK_WORD_FIRST_BLOCK: words[i] += (uint64_t)first_block; break;
        case WK_WORD_HOST_SCALAR:
            words[i] = 0;
            memcpy(&words[i], run->data[word->buffer], (size_t)word->value);
            break;
        case WK_WORD_ADDRESS:
            words[i] += word->buffer < variant->pipeline.tensor_count
                            ? (uintptr_t)run->data[word->buffer]
                            : (uintptr_t)run->memory + (uint64_t)variant->schedule.offsets[word->buffer];
            break;
        }
    }
}

static int64_t grid_of(const wk_run *run, int index) {
    const wk_step *const step = &run->variant->steps.steps[index];
    return wk_value_in_run(run->values, (wk_extent){step->grid, step->grid_formula});
}

/* A library's kernels keep to a protocol of their own, and an empty grid launches nothing. */
static bool is_own_kernel(const wk_run *run, int index) {
    return !run->variant->steps.steps[index].call && grid_of(run, index) > 0;
}

static wk_status launch_step(const wk_run *run, int index, void *stream, bool dependent, neighbours around) {
    const wk_step *const step = &run->variant->steps.steps[index];
    uint64_t words[MOST_WORDS];
    if (step->call) {
        fill_words(run, index, 0, words);
        return step->call->run(step->call, run->device, words, stream);
    }
    const int64_t grid = grid_of(run, index);
    const int64_t most_blocks =
        wk_min(wk_device_props_of(run->device)->max_grid_threads / step->block, INT32_MAX);
    for (int64_t first = 0; first < grid; first += most_blocks) {
        fill_words(run, index, first, words);
        memcpy(&words[step->word_count], &around, sizeof around);
        const wk_launch launch = {(uint32_t)wk_min(grid - first, most_blocks), (uint32_t)step->block,
                                  (uint32_t)step->lds_bytes, (uint32_t)step->cluster, dependent};
        WK_TRY(wk_device_launch(run->device, run->variant->kernels[index]->function, &launch, words,
                                (size_t)step->word_count * sizeof *words + sizeof around, stream));
    }
    return WK_OK;
}

static bool launches_own_kernel(const wk_run *run, ptrdiff_t position, int stream) {
    const wk_schedule *const schedule = &run->variant->schedule;
    if (position < 0 || position >= schedule->action_count)
        return false;
    const wk_action *const action = &schedule->actions[position];
    return action->kind == WK_ACTION_STEP && action->stream == stream && is_own_kernel(run, action->subject);
}

/* An early start is for a kernel that follows a kernel, so a step that follows an event gets none. */
static wk_status act(const wk_run *run, const wk_action *action) {
    void *const stream = action->stream ? run->forks->streams[action->stream] : run->stream;
    switch (action->kind) {
    case WK_ACTION_RECORD:
        return wk_device_event_record(run->device, run->forks->events[action->subject], stream);
    case WK_ACTION_WAIT:
        return wk_device_stream_wait(run->device, stream, run->forks->events[action->subject]);
    default: {
        const ptrdiff_t position = action - run->variant->schedule.actions;
        const bool follows_wait = position > 0 && action[-1].kind == WK_ACTION_WAIT;
        return launch_step(run, action->subject, stream, !follows_wait,
                           (neighbours){launches_own_kernel(run, position - 1, action->stream),
                                        launches_own_kernel(run, position + 1, action->stream)});
    }
    }
}

/* What was queued must still end before the caller's next work, and a capture cannot end with a fork open. */
static void join_after_failure(const wk_run *run, uint32_t forked) {
    char cause[512];
    snprintf(cause, sizeof cause, "%s", wk_last_error());
    for (int stream = 1; stream < WK_MOST_STREAMS; stream++)
        if (forked >> stream & 1 && act(run, &(wk_action){WK_ACTION_RECORD, stream}) == WK_OK)
            act(run, &(wk_action){WK_ACTION_WAIT});
    wk_set_error("%s", cause);
}

/* The first step from `index` on that queues anything, or the count of steps. */
static int next_with_work(const wk_run *run, int index) {
    const wk_steps *const steps = &run->variant->steps;
    while (index < steps->step_count && !steps->steps[index].call && grid_of(run, index) == 0)
        index++;
    return index;
}

static wk_status launch_on_one_stream(const wk_run *run) {
    const int count = run->variant->steps.step_count;
    neighbours around = {0};
    for (int step = next_with_work(run, 0), next; step < count; step = next) {
        next = next_with_work(run, step + 1);
        around.precedes_own = next < count && is_own_kernel(run, next);
        WK_TRY(launch_step(run, step, run->stream, true, around));
        around.follows_own = is_own_kernel(run, step);
    }
    return WK_OK;
}

wk_status wk_launch_run(const wk_run *run) {
    if (!run->forks)
        return launch_on_one_stream(run);
    const wk_schedule *const schedule = &run->variant->schedule;
    uint32_t forked = 0;
    for (int i = 0; i < schedule->action_count; i++) {
        const wk_status status = act(run, &schedule->actions[i]);
        if (status != WK_OK) {
            join_after_failure(run, forked);
            return status;
        }
        forked |= 1u << schedule->actions[i].stream;
    }
    return WK_OK;
}
