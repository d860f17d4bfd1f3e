/* List scheduling: each stage in turn goes to the stream on which it can start first. */
#include <string.h>

#include "schedule/costs.h"
#include "schedule/timeline.h"

typedef struct {
    wk_timeline *timeline;
    int most_streams;
    bool eager;
    int task;
    wk_frontier tails; /* 0 for a stream that is not in use yet */
} dealer;

static double later(double a, double b) { return a > b ? a : b; }

static void advance(wk_frontier *frontier, const wk_frontier *to) {
    for (int stream = 0; stream < WK_MOST_STREAMS; stream++)
        frontier->on[stream] = (int)wk_max(frontier->on[stream], to->on[stream]);
}

static void note_direction(void *context, const wk_stage *stage, const wk_operand *operand, bool written) {
    (void)stage;
    const dealer *const deal = context;
    wk_buffer_uses *const uses = &deal->timeline->uses[operand->buffer];
    *(written ? &uses->written_in : &uses->read_in) = deal->task;
}

/* The steps' addresses say which buffers a task touches. It writes all that its stage does not just read. */
static void visit_buffers(dealer *deal, void (*visit)(dealer *, wk_buffer_uses *, bool, wk_frontier *),
                          wk_frontier *needs) {
    const wk_task *const task = &deal->timeline->tasks[deal->task];
    for (int i = task->first_step; i < task->end_step; i++) {
        const wk_step *const step = &deal->timeline->steps->steps[i];
        for (const wk_word *word = step->words; word < step->words + step->word_count; word++) {
            if (word->kind != WK_WORD_ADDRESS)
                continue;
            wk_buffer_uses *const uses = &deal->timeline->uses[word->buffer];
            visit(deal, uses, uses->written_in == deal->task || uses->read_in != deal->task, needs);
        }
    }
}

static void add_need(dealer *deal, wk_buffer_uses *uses, bool writes, wk_frontier *needs) {
    int *const need = &needs->on[deal->timeline->tasks[uses->last_write].stream];
    *need = (int)wk_max(*need, uses->last_write);
    if (writes)
        advance(needs, &uses->last);
}

static void add_use(dealer *deal, wk_buffer_uses *uses, bool writes, wk_frontier *needs) {
    (void)needs;
    uses->last_write = writes ? deal->task : uses->last_write;
    uses->last.on[deal->timeline->tasks[deal->task].stream] = deal->task;
}

/* A stream that is new to the run costs a fork and a join. */
static double start_time(const dealer *deal, int stream, const wk_frontier *needs) {
    const wk_task *const tasks = deal->timeline->tasks;
    const double latency = deal->eager ? 0 : wk_event_latency();
    double start = tasks[deal->tails.on[stream]].ends_at;
    for (int other = 0; other < deal->timeline->stream_count; other++)
        if (other != stream && (needs->on[other] || other == 0))
            start = later(start, tasks[needs->on[other]].ends_at + latency);
    return start + (stream == deal->timeline->stream_count ? latency : 0);
}

/* Waits only for what is not over already. A stream's first task always waits, which is the fork. */
static void put_on_stream(dealer *deal, int stream, const wk_frontier *needs) {
    wk_timeline *const timeline = deal->timeline;
    wk_task *const task = &timeline->tasks[deal->task];
    bool is_forked = stream < timeline->stream_count;
    task->stream = stream;
    task->over = timeline->tasks[deal->tails.on[stream]].over;
    task->over.on[stream] = deal->tails.on[stream];
    for (int other = timeline->stream_count - 1; other >= 0; other--) {
        if (needs->on[other] <= task->over.on[other] && (is_forked || other > 0))
            continue;
        wk_task *const awaited = &timeline->tasks[needs->on[other]];
        if (awaited->event < 0)
            awaited->event = timeline->event_count++;
        timeline->wait_count++;
        task->waits.on[other] = task->over.on[other] = needs->on[other];
        advance(&task->over, &awaited->over);
        is_forked = true;
    }
    timeline->stream_count = (int)wk_max(timeline->stream_count, stream + 1);
    deal->tails.on[stream] = deal->task;
}

static void deal_stage(dealer *deal) {
    wk_timeline *const timeline = deal->timeline;
    wk_task *const task = &timeline->tasks[deal->task];
    const wk_stage *const stage = &timeline->pipeline->stages[deal->task - 1];
    double share = 1.0 / (double)wk_resident_lanes(timeline->device);
    for (int i = task->first_step; i < task->end_step; i++)
        share = later(share, wk_share_of_device(timeline->device, &timeline->steps->steps[i]));
    const double time = wk_kernel_latency() * (task->end_step - task->first_step) +
                        (double)wk_stage_bytes(stage) / wk_bytes_a_microsecond(timeline->device, share);
    timeline->serial_time += time;
    timeline->least_time += time * share;

    wk_frontier needs = {0};
    wk_visit_memory(stage, note_direction, deal);
    visit_buffers(deal, add_need, &needs);
    const int choices =
        share < 1 || deal->eager ? (int)wk_min(timeline->stream_count + 1, deal->most_streams) : 1;
    int best = 0;
    for (int stream = 1; stream < choices; stream++)
        if (start_time(deal, stream, &needs) < start_time(deal, best, &needs))
            best = stream;
    task->ends_at = start_time(deal, best, &needs) + time;
    put_on_stream(deal, best, &needs);
    visit_buffers(deal, add_use, NULL);
}

static void clear(wk_timeline *timeline) {
    const wk_steps *const steps = timeline->steps;
    memset(timeline->uses, 0, (size_t)timeline->buffer_count * sizeof *timeline->uses);
    for (int i = 0, step = 0; i < timeline->task_count; i++) {
        wk_task *const task = &timeline->tasks[i];
        *task = (wk_task){step, .event = -1};
        while (step < steps->step_count && steps->steps[step].stage == i - 1)
            step++;
        task->end_step = step;
        for (int stream = 0; stream < WK_MOST_STREAMS; stream++)
            task->waits.on[stream] = -1;
    }
    timeline->stream_count = 1;
    timeline->event_count = timeline->wait_count = 0;
    timeline->serial_time = timeline->least_time = 0;
}

void wk_deal_streams(wk_timeline *timeline, int most_streams, bool eager) {
    clear(timeline);
    dealer deal = {timeline, most_streams, eager};
    for (deal.task = 1; deal.task < timeline->task_count - 1; deal.task++)
        deal_stage(&deal);
    const wk_frontier tails = deal.tails;
    timeline->tasks[deal.task].ends_at = start_time(&deal, 0, &tails);
    put_on_stream(&deal, 0, &tails);
}
