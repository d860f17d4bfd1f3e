/* Times plans of one request on stand-ins for its tensors, which have their layout, alignment and overlap. */
#pragma once

#include "choose/plan_log.h"
#include "plan/plan.h"
#include "tune/pool.h"

enum { WK_AS_CHOSEN = -1, WK_EVERY_STAGE = -1 };

/* Plans the request with one candidate for one stage or for all. */
wk_status wk_plan_request(wk_context *context, const wk_request *request, int candidate, int stage,
                          wk_plan **out);

typedef struct {
    wk_rotation rotation;
    size_t *offsets; /* of each tensor in a set */
    void **pointers; /* room for a run's */
    wk_plan *plan;   /* the one being timed */
} wk_trial;

/* `plan` is any plan of the request. The trial lasts until the pool is next used. */
wk_status wk_trial_start(wk_arena *arena, wk_pool *pool, const wk_request *request, const wk_plan *plan,
                         wk_trial *out);
wk_status wk_trial_time(wk_trial *trial, wk_plan *plan, wk_pace pace, wk_timing *out);
