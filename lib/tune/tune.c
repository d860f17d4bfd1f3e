/* A stage's candidates are timed within the whole plan, the other stages staying as they are chosen. The
 * fastest of many brief timings is partly the luckiest, so it must then beat the present choice in fresh,
 * careful ones. */
#include "tune/tune.h"

#include <inttypes.h>

#include "base/text.h"
#include "choose/stage_key.h"

enum { DUELS = 3 };

/* About what one plan's time differs by from process to process. */
static const double least_gain = 0.02;

bool wk_clearly_beats(wk_timing challenger, wk_timing holder) {
    return challenger.seconds + challenger.noise + holder.noise < (1 - least_gain) * holder.seconds;
}

typedef struct {
    wk_context *context;
    const wk_request *request;
    wk_arena arena;
    wk_trial trial;
    wk_plan *holder, *challenger, *next;
} tuner;

static const wk_config *config_of(const wk_plan *plan, int stage) {
    const wk_choice *const choice = &plan->variants->choices[stage];
    return &choice->candidates[choice->chosen];
}

static wk_status replan(tuner *t, int candidate, int stage, wk_plan **plan) {
    wk_plan_destroy(*plan);
    return wk_plan_request(t->context, t->request, candidate, stage, plan);
}

/* Leaves no challenger if the stage has only the one candidate. */
static wk_status find_challenger(tuner *t, int stage) {
    const wk_choice *const choice = &t->holder->variants->choices[stage];
    double best = 0;
    wk_plan_destroy(t->challenger);
    t->challenger = NULL;
    for (int k = 0; k < choice->count; k++) {
        const wk_status status = k == choice->chosen ? WK_ERROR_UNSUPPORTED : replan(t, k, stage, &t->next);
        if (status == WK_ERROR_UNSUPPORTED)
            continue;
        WK_TRY(status);
        wk_timing timing;
        WK_TRY(wk_trial_time(&t->trial, t->next, WK_PACE_BRIEF, &timing));
        if (!t->challenger || timing.seconds < best) {
            wk_plan *const beaten = t->challenger;
            t->challenger = t->next;
            t->next = beaten;
            best = timing.seconds;
        }
    }
    return WK_OK;
}

static wk_status store_winner(tuner *t, int stage, wk_timing winner, wk_timing loser) {
    const wk_problem problem = wk_problem_of(t->challenger, t->challenger->variants, stage);
    const wk_axes *const axes = &problem.stage->axes;
    wk_store *const store = &t->context->experience.store;
    wk_text remark = {&t->arena};
    wk_text_printf(&remark, "%.2f us, was %.2f; ", 1e6 * winner.seconds, 1e6 * loser.seconds);
    for (int axis = 0; axis < axes->rank && !problem.stage->piece_count; axis++)
        wk_text_printf(&remark, "%" PRId64 "%s", axes->lengths[axis], axis + 1 < axes->rank ? " x " : " ");
    wk_text_put(&remark, "in ");
    enum { SHOWN = 100 };
    for (const char *at = t->request->program; *at && at < t->request->program + SHOWN; at++)
        wk_text_append(&remark, *at >= ' ' && *at <= '~' ? at : " ", 1);
    wk_tuned entry = {store->device, wk_stage_key(&problem), config_of(t->challenger, stage)->name};
    WK_TRY(wk_text_finish(&remark, &entry.remark));
    return wk_store_add(store, &entry, 1);
}

static wk_status tune_stage(tuner *t, int stage, bool *improved) {
    *improved = false;
    WK_TRY(find_challenger(t, stage));
    if (!t->challenger)
        return WK_OK;
    wk_timing challenger, holder;
    for (int duel = 0; duel < DUELS; duel++) {
        WK_TRY(wk_trial_time(&t->trial, t->challenger, WK_PACE_CAREFUL, &challenger));
        WK_TRY(wk_trial_time(&t->trial, t->holder, WK_PACE_CAREFUL, &holder));
        if (!wk_clearly_beats(challenger, holder))
            return WK_OK;
    }
    *improved = true;
    WK_TRY(store_winner(t, stage, challenger, holder));
    return replan(t, WK_AS_CHOSEN, WK_EVERY_STAGE, &t->holder);
}

static wk_status tune(tuner *t, wk_pool *pool, wk_tune_result *total) {
    WK_TRY(wk_store_refresh(&t->context->experience.store)); /* a damaged file is better known now */
    WK_TRY(replan(t, WK_AS_CHOSEN, WK_EVERY_STAGE, &t->holder));
    if (t->holder->options.has_candidate || !wk_choice_is_open(&t->holder->options))
        return wk_fail(WK_ERROR_UNSUPPORTED,
                       "there is nothing to tune under candidate, batch_invariant or a split option");
    WK_TRY(wk_trial_start(&t->arena, pool, t->request, t->holder, &t->trial));
    wk_timing before, after;
    WK_TRY(wk_trial_time(&t->trial, t->holder, WK_PACE_CAREFUL, &before));
    after = before;
    for (int stage = 0; stage < t->holder->variants->pipeline.stage_count; stage++) {
        bool improved;
        WK_TRY(tune_stage(t, stage, &improved));
        if (improved)
            WK_TRY(wk_trial_time(&t->trial, t->holder, WK_PACE_CAREFUL, &after));
        total->stages++;
        total->improved += improved;
    }
    total->seconds_before += before.seconds;
    total->seconds_after += after.seconds;
    return WK_OK;
}

wk_status wk_tune_request(wk_context *context, wk_pool *pool, const wk_request *request,
                          wk_tune_result *total) {
    tuner t = {context, request};
    const wk_status status = tune(&t, pool, total);
    wk_plan_destroy(t.holder);
    wk_plan_destroy(t.challenger);
    wk_plan_destroy(t.next);
    wk_arena_release(&t.arena);
    return status;
}
