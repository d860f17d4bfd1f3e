/* Sets a problem up, and races a plan against cuBLAS on it. */
#include "problem.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "elements.h"
#include "plan/context.h"
#include "reference.h"

/* Values of -1, 0 and 1 add up exactly in any order, so results can be compared bit for bit. */
static wk_status fill_inputs(const conv_problem *p) {
    const size_t size = wk_dtype_size(p->dtype);
    char values[3][sizeof(float)];
    for (int i = 0; i < 3; i++)
        wk_element_store(values[i], p->dtype, (wk_constant){.real = i - 1}, WK_F32);
    char *const inputs = malloc(p->y_at);
    if (!inputs)
        return wk_out_of_memory();
    uint64_t seed = 1;
    for (size_t at = 0; at < p->y_at; at += size)
        memcpy(inputs + at, values[wk_random(&seed) % 3], size);
    const wk_status status = wk_device_upload(p->rotation.device, p->rotation.memory, inputs, p->y_at);
    free(inputs);
    return status == WK_OK ? wk_rotation_spread(&p->rotation) : status;
}

wk_status create_problem(const conv_bench *b, conv_shape s, int window, wk_dtype dtype, conv_problem *out) {
    const int64_t size = (int64_t)wk_dtype_size(dtype), positions = (int64_t)s.batch * s.side * s.side;
    *out = (conv_problem){s, window, dtype};
    out->w_at = (size_t)wk_round_up(size * positions * s.channels, WK_BUFFER_ALIGNMENT);
    out->y_at =
        out->w_at + (size_t)wk_round_up(size * s.filters * s.channels * window * window, WK_BUFFER_ALIGNMENT);
    out->y_bytes = (size_t)(size * positions * s.filters);
    const size_t bytes = out->y_at + out->y_bytes;
    WK_TRY(wk_rotation_create(b->context->device, bytes, bytes, &out->rotation));
    return fill_inputs(out);
}

typedef struct {
    const conv_problem *problem;
    wk_plan *plan;
} wavekit_call;

static wk_status run_wavekit(void *argument, char *set, void *stream) {
    const wavekit_call *const call = argument;
    return wk_plan_run(call->plan, (void *[]){set, set + call->problem->w_at, set + call->problem->y_at},
                       stream);
}

/* Takes the first set's result, and clears it for the next library. */
static wk_status take_result(const conv_problem *p, char *to) {
    WK_TRY(wk_device_download(p->rotation.device, to, p->rotation.memory + p->y_at, p->y_bytes));
    return wk_device_zero(p->rotation.device, p->rotation.memory + p->y_at, p->y_bytes);
}

static wk_status race_into(const conv_bench *b, const conv_problem *p, wk_plan *plan, char *results,
                           double *ours, double *theirs) {
    WK_TRY(wk_measure(&p->rotation, run_wavekit, &(wavekit_call){p, plan}, ours));
    WK_TRY(take_result(p, results));
    WK_TRY(time_cublas(&b->libraries, p, theirs));
    WK_TRY(take_result(p, results + p->y_bytes));
    if (memcmp(results, results + p->y_bytes, p->y_bytes) != 0)
        return wk_fail(WK_ERROR_DEVICE, "wavekit's result is not cuBLAS's");
    return WK_OK;
}

wk_status race_cublas(const conv_bench *b, const conv_problem *p, wk_plan *plan, double *ours,
                      double *theirs) {
    char *const results = malloc(2 * p->y_bytes);
    const wk_status status = results ? race_into(b, p, plan, results, ours, theirs) : wk_out_of_memory();
    free(results);
    return status;
}

bool succeeded(conv_bench *b, wk_status status) {
    if (status != WK_OK)
        fprintf(stderr, "conv: %s\n", wk_last_error());
    b->failures += status != WK_OK;
    return status == WK_OK;
}

bool open_bench(conv_bench *b) {
    *b = (conv_bench){0};
    if (!succeeded(b, wk_context_create("cuda:0", &b->context)) ||
        !succeeded(b, open_vendor_libraries(&b->libraries)))
        return false;
    printf("%s\n\n", wk_device_props_of(b->context->device)->name);
    return true;
}

int close_bench(conv_bench *b) {
    if (b->context)
        close_vendor_libraries(&b->libraries);
    wk_context_destroy(b->context);
    return b->failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
