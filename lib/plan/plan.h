/* A plan is a graph and its variants: that graph, compiled for some alignment and aliasing. */
#pragma once

#include <pthread.h>

#include "base/fork.h"
#include "choose/choose.h"
#include "fuse/fuse.h"
#include "plan/aliases.h"
#include "plan/context.h"
#include "plan/drafts.h"
#include "plan/resize/resize.h"
#include "schedule/schedule.h"

/* Of a variant, besides those that graphs have captured. */
enum { WK_MOST_WORKSPACES = 128 };

/* What a variant keeps for one of the caller's streams, whose runs follow each other and so share it. */
typedef struct wk_workspace {
    struct wk_workspace *next;
    atomic_uintptr_t owner; /* names the stream */
    pthread_mutex_t held;   /* while a run is queued, since two must not interleave; guards all below */
    uint64_t stream_id;     /* or 0 if the driver has not told it */
    void *data;
    bool is_dirty;    /* a run failed, and may have left its counters set */
    bool is_captured; /* by a graph, so it stays with its stream */
    bool is_recent;
    void *streams[WK_MOST_STREAMS]; /* but for the first, which is the caller's */
    wk_event *events[WK_MOST_EVENTS];
} wk_workspace;

typedef struct wk_variant {
    _Atomic(struct wk_variant *) next;
    wk_arena arena;
    const wk_binding *bindings;
    wk_resizing *resizing; /* or NULL if it is for the planned lengths alone */
    wk_pipeline pipeline;
    wk_choice *choices; /* by stage */
    wk_steps steps;
    const wk_kernel **kernels; /* by step */
    int kernel_count, compiled, retries;
    wk_variant_draft *draft; /* while it is being planned */
    wk_schedule schedule;
    _Atomic(wk_workspace *) workspaces;
} wk_variant;

struct wk_plan {
    wk_context *context;
    wk_arena arena;
    wk_graph graph;
    const wk_byte_span *byte_spans; /* of its tensors */
    wk_options options;
    const char *program;     /* with dynamic=1, as it was given, */
    const wk_tensor *bounds; /* and so are the tensors */
    pthread_mutex_t growing; /* held to add to the plan, which is read without it */
    wk_variant *variants;
    _Atomic(wk_variant *) resizable_variants, general_variants;
    const char *description;
    wk_fork_watch fork_watch;
};

static inline wk_places wk_places_of(const wk_plan *plan, void *const *data, const wk_tensor *resized) {
    return (wk_places){&plan->graph, plan->byte_spans, data, resized};
}

static inline wk_axis_order wk_axis_order_of(const wk_plan *plan) {
    return plan->options.batch_invariant ? WK_ORDER_BY_ROWS : WK_ORDER_BY_MEMORY;
}

/* variant.c. One round of a draft, which gives it its variant unless it is left waiting. */
wk_status wk_try_variant(wk_variant_draft *draft);
void wk_variant_destroy(wk_plan *plan, wk_variant *variant);
wk_problem wk_problem_of(const wk_plan *plan, wk_variant *variant, int stage);
wk_status wk_plan_stage(wk_plan *plan, wk_variant *variant, int stage, const wk_problem *problem);

/* Fills in the pipeline, and the resizing of a variant that has one. */
wk_status wk_fuse_variant(const wk_plan *plan, const wk_binding *bindings, wk_variant_kind kind,
                          wk_variant *variant);

/* convolutions.c. It may build the graph again. */
wk_status wk_fuse_convolutions(wk_plan *plan, const char *program, const wk_tensor *tensors,
                               void *const *data);

/* resize/stages.c */
wk_status wk_plan_resizable_stage(wk_plan *plan, wk_variant *variant, int stage);

/* bindings.c. A NULL pointer stands for one that is aligned and distinct. */
wk_status wk_check_pointers(const wk_plan *plan, void *const *data, bool allows_null);
uint8_t wk_alignment_of(const wk_graph_tensor *tensor, const void *data);

/* Whether a variant can run on some pointers. Its streams are ordered for tensors that are distinct. No
 * variant can where two outputs overlap, which wk_refuse_clash then says. */
typedef enum { WK_MATCH_NONE, WK_MATCH_ON_ONE_STREAM, WK_MATCH_FULL, WK_MATCH_NEVER } wk_match;
wk_match wk_match_variant(const wk_variant *variant, const wk_places *places);
wk_status wk_refuse_clash(const wk_places *places);

/* Bindings that accept these pointers, and all that `before`, which may be NULL, accepts; and their variant.
 */
wk_status wk_bind(const wk_plan *plan, const wk_variant *before, const wk_places *places,
                  wk_variant_kind kind, wk_binding *bindings);
wk_status wk_variant_for(wk_plan *plan, const wk_variant *before, const wk_places *places,
                         wk_variant_kind kind, wk_variant **out);

/* notes.c. Of each output that is larger than its value. */
wk_status wk_note_broadcasts(const wk_graph *graph, wk_variant *variant);

/* workspace.c */
wk_status wk_reserve_workspace(wk_plan *plan, wk_variant *variant);
/* The caller unlocks `held`. Its memory and its streams are made on first use. */
wk_status wk_hold_workspace(wk_plan *plan, wk_variant *variant, void *stream, bool capturing,
                            wk_workspace **out);
wk_status wk_provide_memory(wk_device *device, const wk_schedule *schedule, wk_workspace *workspace);
wk_status wk_provide_streams(wk_device *device, const wk_schedule *schedule, wk_workspace *workspace);
void wk_free_workspaces(wk_plan *plan, wk_variant *variant);

/* launch.c */
typedef struct {
    wk_device *device;
    const wk_variant *variant;
    void *const *data;
    const int64_t *values; /* of a resizable variant's formulas */
    void *memory, *stream;
    const wk_workspace *forks; /* whose streams and events it uses; NULL to stay on `stream` */
} wk_run;

wk_status wk_launch_run(const wk_run *run);
