/* Creates a plan, with its first variant, and destroys it. */
#include "plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "choose/plan_log.h"
#include "plan/options.h"

static wk_status build(wk_plan *plan, const char *program, const wk_tensor *tensors, size_t count,
                       const char *options) {
    WK_TRY(wk_parse_options(options, &plan->options));
    WK_TRY(wk_graph_build(&plan->arena, program, tensors, count, &plan->graph));
    void **data;
    WK_NEW(&plan->arena, data, count);
    for (size_t i = 0; i < count; i++)
        data[i] = tensors[i].data;
    WK_TRY(wk_check_pointers(plan, data, true));
    WK_TRY(wk_fuse_convolutions(plan, program, tensors, data));
    if (plan->options.dynamic) {
        if (!(plan->program = wk_arena_string(&plan->arena, program, strlen(program))))
            return wk_out_of_memory();
        WK_TRY(wk_copy_bounds(&plan->arena, &plan->graph, tensors, &plan->bounds));
    }
    WK_TRY(wk_variant_for(plan, NULL, data, WK_VARIANT_EXACT, &plan->variants));
    WK_TRY(wk_note_broadcasts(&plan->graph, plan->variants));
    if (!plan->options.has_candidate && wk_choice_is_open(&plan->options))
        wk_log_request(&plan->context->experience.plan_log, &(wk_request){program, tensors, count, options});
    return wk_reserve_workspace(plan, plan->variants);
}

wk_status wk_plan_create(wk_context *context, const char *program, const wk_tensor *tensors, size_t count,
                         const char *options, wk_plan **out) {
    if (out)
        *out = NULL;
    if (!context || !program || !out)
        return wk_fail(WK_ERROR_ARGUMENT, "wk_plan_create: %s is NULL",
                       !context   ? "context"
                       : !program ? "program"
                                  : "out");
    wk_plan *const plan = malloc(sizeof *plan);
    if (!plan)
        return wk_out_of_memory();
    *plan = (wk_plan){context, .growing = PTHREAD_MUTEX_INITIALIZER};
    wk_context_retain(context);
    const wk_status status = build(plan, program, tensors, count, options);
    if (status == WK_OK)
        *out = plan;
    else
        wk_plan_destroy(plan);
    return status;
}

static void destroy_variants(wk_plan *plan, wk_variant *variant) {
    for (wk_variant *next; variant; variant = next) {
        next = variant->next;
        wk_variant_destroy(plan, variant);
    }
}

void wk_plan_destroy(wk_plan *plan) {
    if (!plan)
        return;
    destroy_variants(plan, plan->variants);
    destroy_variants(plan, plan->resizable_variants);
    destroy_variants(plan, plan->general_variants);
    pthread_mutex_destroy(&plan->growing);
    wk_arena_release(&plan->arena);
    wk_context_release(plan->context);
    free(plan);
}
