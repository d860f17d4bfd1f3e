/* A plan is a graph and its variants: that graph, compiled for some alignment and aliasing of the pointers.
 */
#pragma once

#include <pthread.h>

#include "choose/choose.h"
#include "plan/context.h"
#include "schedule/schedule.h"

/* Runs on one stream follow each other, so they share one. */
typedef struct wk_workspace {
    struct wk_workspace *next;
    atomic_bool claimed; /* the one made with the plan goes to the first stream that asks */
    void *stream;
    pthread_t thread; /* if the stream is each thread's own */
    void *data;
    pthread_mutex_t launching; /* the launches of two runs must not interleave */
} wk_workspace;

typedef struct wk_variant {
    _Atomic(struct wk_variant *) next;
    wk_arena arena;
    const wk_binding *bindings;
    wk_pipeline pipeline;
    wk_choice *choices; /* by stage */
    wk_steps steps;
    const wk_kernel **kernels; /* by step */
    int kernel_count, compiled;
    wk_schedule schedule;
    _Atomic(wk_workspace *) workspaces;
} wk_variant;

struct wk_plan {
    wk_context *context;
    wk_arena arena;
    wk_graph graph;
    wk_options options;
    pthread_mutex_t growing; /* held to add a variant or a workspace; their lists are read without it */
    wk_variant *variants;
    const char *description;
};

static inline wk_axis_order wk_axis_order_of(const wk_plan *plan) {
    return plan->options.batch_invariant ? WK_ORDER_BY_ROWS : WK_ORDER_BY_MEMORY;
}

/* variant.c. The variant copies the bindings. */
wk_status wk_variant_create(wk_plan *plan, const wk_binding *bindings, wk_variant **out);
void wk_variant_destroy(wk_plan *plan, wk_variant *variant);
wk_problem wk_problem_of(const wk_plan *plan, wk_variant *variant, int stage);

/* bindings.c. When planning, a NULL pointer stands for one that is aligned and distinct. */
wk_status wk_check_pointers(const wk_plan *plan, void *const *data, bool planning);
bool wk_variant_accepts(const wk_plan *plan, const wk_variant *variant, void *const *data);
/* Makes a variant that accepts these pointers, and all that `before`, which may be NULL, accepts. */
wk_status wk_variant_for(wk_plan *plan, const wk_variant *before, void *const *data, wk_variant **out);

/* workspace.c */
wk_status wk_reserve_workspace(wk_plan *plan, wk_variant *variant);
wk_status wk_workspace_for(wk_plan *plan, wk_variant *variant, void *stream, wk_workspace **out);
void wk_free_workspaces(wk_plan *plan, wk_variant *variant);

/* describe.c */
wk_status wk_describe(wk_plan *plan);
