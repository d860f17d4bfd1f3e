/* The hot path: find the variant, fill in the pointers, launch. Once warm, it allocates nothing. */
#include <string.h>

#include "plan/plan.h"

enum { MOST_WORDS = 4096 };

/* Past its first variant, each accepts all that the one before does. */
static wk_variant *find_variant(const wk_plan *plan, void *const *data, wk_variant **last) {
    for (wk_variant *variant = plan->variants; variant; variant = variant->next) {
        if (wk_variant_accepts(plan, variant, data))
            return variant;
        *last = variant;
    }
    return NULL;
}

static wk_status choose_variant(wk_plan *plan, void *const *data, wk_variant **out) {
    wk_variant *last = plan->variants;
    if ((*out = find_variant(plan, data, &last)))
        return WK_OK;
    pthread_mutex_lock(&plan->growing);
    wk_status status = WK_OK;
    if (!(*out = find_variant(plan, data, &last)) &&
        (status = wk_variant_for(plan, last, data, out)) == WK_OK)
        last->next = *out;
    pthread_mutex_unlock(&plan->growing);
    return status;
}

static uint64_t word_value(const wk_variant *variant, const wk_word *word, void *const *data, void *workspace,
                           int64_t first_block) {
    uint64_t bits = (uint64_t)word->value;
    switch (word->kind) {
    case WK_WORD_NUMBER: return bits;
    case WK_WORD_FIRST_BLOCK: return (uint64_t)first_block;
    case WK_WORD_HOST_SCALAR:
        bits = 0;
        memcpy(&bits, data[word->buffer], (size_t)word->value);
        return bits;
    case WK_WORD_ADDRESS: break;
    }
    if (word->buffer < variant->pipeline.tensor_count)
        return bits + (uintptr_t)data[word->buffer];
    return bits + (uintptr_t)workspace + (uint64_t)variant->schedule.offsets[word->buffer];
}

static wk_status launch_steps(const wk_plan *plan, const wk_variant *variant, void *const *data,
                              void *workspace, void *stream) {
    wk_device *const device = plan->context->device;
    const int64_t most_lanes = wk_device_props_of(device)->max_grid_threads;
    uint64_t words[MOST_WORDS];
    for (int i = 0; i < variant->steps.step_count; i++) {
        const wk_step *const step = &variant->steps.steps[i];
        if (step->call) {
            for (int word = 0; word < step->word_count; word++)
                words[word] = word_value(variant, &step->words[word], data, workspace, 0);
            WK_TRY(step->call->run(step->call, device, words, stream));
            continue;
        }
        const int64_t most_blocks = wk_min(most_lanes / step->block, INT32_MAX);
        for (int64_t first = 0; first < step->grid; first += most_blocks) {
            for (int word = 0; word < step->word_count; word++)
                words[word] = word_value(variant, &step->words[word], data, workspace, first);
            const wk_launch launch = {(uint32_t)wk_min(step->grid - first, most_blocks),
                                      (uint32_t)step->block, (uint32_t)step->lds_bytes,
                                      (uint32_t)step->cluster, .dependent = true};
            WK_TRY(wk_device_launch(device, variant->kernels[i]->function, &launch, words,
                                    (size_t)step->word_count * sizeof *words, stream));
        }
    }
    return WK_OK;
}

wk_status wk_plan_run(wk_plan *plan, void *const *data, void *stream) {
    if (!plan || (!data && plan->graph.tensor_count))
        return wk_fail(WK_ERROR_ARGUMENT, "wk_plan_run: %s is NULL", plan ? "data" : "plan");
    if (wk_device_kind_of(plan->context->device) == WK_DEVICE_COMPILE_ONLY)
        return wk_fail(WK_ERROR_UNSUPPORTED, "device '%s' only compiles, and cannot run",
                       wk_device_spec(plan->context->device));
    WK_TRY(wk_check_pointers(plan, data, false));
    wk_variant *variant;
    WK_TRY(choose_variant(plan, data, &variant));
    if (!variant->schedule.workspace_bytes)
        return launch_steps(plan, variant, data, NULL, stream);

    wk_workspace *workspace;
    WK_TRY(wk_workspace_for(plan, variant, stream, &workspace));
    pthread_mutex_lock(&workspace->launching);
    const wk_status status = launch_steps(plan, variant, data, workspace->data, stream);
    pthread_mutex_unlock(&workspace->launching);
    return status;
}
