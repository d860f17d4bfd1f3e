/* What a set of pointers demands of a variant: their alignment, and which inputs are also outputs. */
#include <string.h>

#include "plan/plan.h"

static bool is_empty(const wk_graph *graph, int tensor) {
    for (int axis = 0; axis < graph->rank; axis++)
        if (graph->tensors[tensor].shape[axis] == 0)
            return true;
    return false;
}

wk_status wk_check_pointers(const wk_plan *plan, void *const *data, bool allows_null) {
    for (int i = 0; i < plan->graph.tensor_count; i++) {
        const wk_graph_tensor *const tensor = &plan->graph.tensors[i];
        const int size = wk_dtypes[tensor->dtype].size;
        if (!data[i] && !allows_null && !is_empty(&plan->graph, i))
            return wk_fail(WK_ERROR_ARGUMENT, "the data of tensor '%s' is NULL", tensor->name);
        if ((uintptr_t)data[i] & (uintptr_t)(size - 1))
            return wk_fail(WK_ERROR_ARGUMENT,
                           "the data of tensor '%s' is not aligned to its %d-byte elements", tensor->name,
                           size);
    }
    return WK_OK;
}

uint8_t wk_alignment_of(const wk_graph_tensor *tensor, const void *data) {
    return (uint8_t)wk_pow2_factor(tensor->on_host ? 0 : (int64_t)(uintptr_t)data, WK_VECTOR_BYTES);
}

static wk_match match_pair(const wk_variant *variant, int input, int output) {
    if (!variant || !wk_may_overwrite(&variant->pipeline, input, output))
        return WK_MATCH_NONE;
    const uint8_t *const streams_of = variant->schedule.streams_of;
    const unsigned streams = streams_of ? streams_of[input] | streams_of[output] : 0;
    return streams & (streams - 1) ? WK_MATCH_ON_ONE_STREAM : WK_MATCH_FULL;
}

/* The cheaper way is tried first. */
static void protect(const wk_graph *graph, wk_binding *bindings, int input, int output) {
    const bool is_put = graph->nodes[graph->tensors[output].value].op == WK_OP_PUT;
    bindings[input].snapshot |= !is_put || bindings[output].written_last;
    bindings[output].written_last = is_put;
}

/* The worst match of an input and an output with one pointer; with no variant, any such pair is none. Inputs
 * that would be overwritten too early are marked in `bindings`, unless that is NULL. Outputs are found
 * through a hash table on the stack, so that a run stays linear and allocates nothing. */
static wk_match match_aliases(const wk_graph *graph, const wk_variant *variant, void *const *data,
                              wk_binding *bindings) {
    uint16_t outputs[2 * WK_MAX_TENSORS];
    const size_t mask = (size_t)wk_ceil_pow2(2 * (int64_t)graph->tensor_count) - 1;
    memset(outputs, 0, (mask + 1) * sizeof *outputs);
    wk_match worst = WK_MATCH_FULL;
    for (int inputs = 0; inputs < 2; inputs++) {
        for (int i = 0; i < graph->tensor_count; i++) {
            if ((graph->tensors[i].value < 0) != inputs || !data[i] || graph->tensors[i].on_host)
                continue;
            size_t slot = (size_t)((uintptr_t)data[i] * UINT64_C(0x9e3779b97f4a7c15) >> 40) & mask;
            for (; outputs[slot]; slot = (slot + 1) & mask) {
                if (!inputs || data[outputs[slot] - 1] != data[i])
                    continue;
                const wk_match match = match_pair(variant, i, outputs[slot] - 1);
                worst = match < worst ? match : worst;
                if (bindings && !match)
                    protect(graph, bindings, i, outputs[slot] - 1);
            }
            outputs[slot] = (uint16_t)(inputs ? 0 : i + 1);
        }
    }
    return worst;
}

/* A resizable variant looks at the alignment itself, in each run. */
wk_match wk_match_variant(const wk_plan *plan, const wk_variant *variant, void *const *data) {
    for (int i = 0; !variant->resizing && i < plan->graph.tensor_count; i++)
        if ((uintptr_t)data[i] & (variant->bindings[i].alignment - 1u) && !plan->graph.tensors[i].on_host)
            return WK_MATCH_NONE;
    return match_aliases(&plan->graph, variant, data, NULL);
}

/* A snapshot changes the stages, which may put another input at risk, so this goes on until none is. */
static wk_status add_snapshots(const wk_plan *plan, void *const *data, wk_variant_kind kind,
                               wk_binding *bindings) {
    for (bool at_risk = !match_aliases(&plan->graph, NULL, data, NULL); at_risk;) {
        wk_variant trial = {.arena = {0}};
        const wk_status status = wk_fuse_variant(plan, bindings, kind, &trial);
        at_risk = status == WK_OK && !match_aliases(&plan->graph, &trial, data, bindings);
        wk_arena_release(&trial.arena);
        WK_TRY(status);
    }
    return WK_OK;
}

wk_status wk_variant_for(wk_plan *plan, const wk_variant *before, void *const *data, wk_variant_kind kind,
                         wk_variant **out) {
    wk_binding bindings[WK_MAX_TENSORS];
    for (int i = 0; i < plan->graph.tensor_count; i++) {
        const wk_graph_tensor *const tensor = &plan->graph.tensors[i];
        const uint8_t alignment = wk_alignment_of(tensor, kind == WK_VARIANT_EXACT ? data[i] : NULL);
        bindings[i] = before ? before->bindings[i] : (wk_binding){alignment};
        /* A pointer that has been worse once may be anything next, so it gets no further variant. */
        if (alignment < bindings[i].alignment)
            bindings[i].alignment = (uint8_t)wk_dtypes[tensor->dtype].size;
    }
    WK_TRY(add_snapshots(plan, data, kind, bindings));
    return wk_variant_create(plan, bindings, kind, out);
}
