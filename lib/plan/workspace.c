/* A variant's workspaces: one for each stream that has run it. */
#include <stdlib.h>

#include "plan/plan.h"

/* hipStreamPerThread and cudaStreamPerThread, which name a different stream on each thread. */
static bool is_per_thread(const void *stream) { return (uintptr_t)stream == 2; }

static bool serves(const wk_workspace *workspace, const void *stream) {
    return workspace->claimed && workspace->stream == stream &&
           (!is_per_thread(stream) || pthread_equal(workspace->thread, pthread_self()));
}

static wk_status add_workspace(wk_plan *plan, wk_variant *variant) {
    wk_device *const device = plan->context->device;
    wk_workspace *const workspace = malloc(sizeof *workspace);
    if (!workspace)
        return wk_out_of_memory();
    *workspace = (wk_workspace){variant->workspaces, .launching = PTHREAD_MUTEX_INITIALIZER};
    wk_status status = wk_device_alloc(device, (size_t)variant->schedule.workspace_bytes, &workspace->data);
    if (status == WK_OK && variant->schedule.zeroed_bytes)
        status = wk_device_zero(device, workspace->data, (size_t)variant->schedule.zeroed_bytes);
    if (status != WK_OK) {
        wk_device_free(device, workspace->data);
        free(workspace);
        return status;
    }
    variant->workspaces = workspace;
    return WK_OK;
}

wk_status wk_reserve_workspace(wk_plan *plan, wk_variant *variant) {
    const bool runs = wk_device_kind_of(plan->context->device) != WK_DEVICE_COMPILE_ONLY;
    return runs && variant->schedule.workspace_bytes ? add_workspace(plan, variant) : WK_OK;
}

static wk_workspace *find(wk_variant *variant, const void *stream) {
    wk_workspace *workspace = variant->workspaces;
    while (workspace && !serves(workspace, stream))
        workspace = workspace->next;
    return workspace;
}

wk_status wk_workspace_for(wk_plan *plan, wk_variant *variant, void *stream, wk_workspace **out) {
    if ((*out = find(variant, stream)))
        return WK_OK;
    pthread_mutex_lock(&plan->growing);
    wk_status status = WK_OK;
    if (!(*out = find(variant, stream))) {
        if (!variant->workspaces || variant->workspaces->claimed)
            status = add_workspace(plan, variant);
        if (status == WK_OK) {
            *out = variant->workspaces;
            (*out)->stream = stream;
            (*out)->thread = pthread_self();
            (*out)->claimed = true;
        }
    }
    pthread_mutex_unlock(&plan->growing);
    return status;
}

void wk_free_workspaces(wk_plan *plan, wk_variant *variant) {
    for (wk_workspace *workspace = variant->workspaces, *next; workspace; workspace = next) {
        next = workspace->next;
        wk_device_free(plan->context->device, workspace->data);
        pthread_mutex_destroy(&workspace->launching);
        free(workspace);
    }
}
