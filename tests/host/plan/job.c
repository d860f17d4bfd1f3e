#include "job.h"

#include <stdlib.h>

#include "elements.h"
#include "program/tensors.h"

enum { MARGIN = 64 };

int open_context(void **state) {
    const char *const device = getenv("WAVEKIT_TEST_DEVICE");
    return (int)wk_context_create(device ? device : "cpu", (wk_context **)state);
}

int close_context(void **state) {
    wk_context_destroy(*state);
    return 0;
}

static size_t span_of(const wk_tensor *tensor) {
    int64_t strides[WK_MAX_RANK], span = 1;
    wk_tensor_strides(tensor, strides);
    for (int axis = 0; axis < tensor->rank; axis++)
        span += wk_max(tensor->shape[axis] - 1, 0) * strides[axis];
    return (size_t)span;
}

/* Small whole numbers make good indices, with a few out of range, and sums that do not round. */
static void fill(char *to, size_t count, wk_dtype dtype, uint64_t *seed) {
    for (size_t i = 0; i < count; i++)
        wk_element_store(to + i * wk_dtype_size(dtype), dtype,
                         (wk_constant){.real = (double)(wk_random(seed) % 11) - 2}, WK_F64);
}

void job_start(job *j, wk_context *context, const char *program, const wk_tensor *tensors, size_t count,
               int shift) {
    *j = (job){.context = context, .count = (int)count};
    assert_in_range(count, 1, MOST_JOB_TENSORS);
    assert_ok(wk_graph_build(&j->arena, program, tensors, count, &j->graph));
    void *inputs[MOST_JOB_TENSORS];
    uint64_t seed = (uint64_t)shift;
    for (int i = 0; i < j->count; i++) {
        const size_t size = wk_dtype_size(tensors[i].dtype);
        j->start[i] = MARGIN + (size_t)shift * size;
        j->bytes[i] = j->start[i] + span_of(&tensors[i]) * size + MARGIN;
        assert_non_null(j->before[i] = wk_arena_alloc(&j->arena, j->bytes[i], 1));
        fill(j->before[i], j->bytes[i] / size, tensors[i].dtype, &seed);
        assert_ok(wk_alloc(context, j->bytes[i], (void **)&j->memory[i]));
        inputs[i] = j->before[i] + j->start[i];
        j->tensors[i] = tensors[i];
        j->tensors[i].shape =
            wk_arena_copy(&j->arena, tensors[i].shape, (size_t)tensors[i].rank, sizeof(int64_t));
        j->tensors[i].data = j->data[i] =
            j->graph.tensors[i].on_host ? inputs[i] : j->memory[i] + j->start[i];
    }
    assert_ok(wk_reference_expect(&j->arena, &j->graph, inputs, WK_EVERY_ELEMENT, &j->expectation));
    job_reset(j);
}

void job_alias(job *j, int output, int input) {
    wk_free(j->context, j->memory[output]);
    j->memory[output] = j->memory[input];
    j->before[output] = j->before[input];
    j->tensors[output].data = j->data[output] = j->data[input];
}

void job_reset(job *j) {
    for (int i = 0; i < j->count; i++)
        assert_ok(wk_upload(j->context, j->memory[i], j->before[i], j->bytes[i]));
}

bool job_is_right(job *j, void *stream) {
    bool is_right = wk_synchronize(j->context, stream) == WK_OK;
    wk_arena copies = {0};
    void *results[MOST_JOB_TENSORS];
    for (int i = 0; is_right && i < j->count; i++) {
        char *const after = wk_arena_alloc(&copies, j->bytes[i], 1);
        const size_t end = j->bytes[i] - MARGIN;
        is_right = after && wk_download(j->context, after, j->memory[i], j->bytes[i]) == WK_OK;
        if (is_right && (memcmp(after, j->before[i], j->start[i]) != 0 ||
                         memcmp(after + end, j->before[i] + end, MARGIN) != 0))
            is_right = wk_fail(false, "a write landed beside '%s'", j->tensors[i].name);
        results[i] = is_right ? after + j->start[i] : NULL;
    }
    is_right = is_right && wk_reference_agrees(&j->expectation, results);
    wk_arena_release(&copies);
    return is_right;
}

void job_end(job *j) {
    for (int i = 0; i < j->count; i++) {
        bool is_shared = false;
        for (int earlier = 0; earlier < i; earlier++)
            is_shared |= j->memory[earlier] == j->memory[i];
        if (!is_shared)
            wk_free(j->context, j->memory[i]);
    }
    wk_arena_release(&j->arena);
}

void check_job(wk_context *context, const char *program, const wk_tensor *tensors, size_t count,
               const char *options) {
    job j;
    wk_plan *plan;
    job_start(&j, context, program, tensors, count, 0);
    job_reset(&j);
    assert_ok(wk_plan_create(context, program, j.tensors, count, options, &plan));
    assert_ok(wk_plan_run(plan, j.data, NULL));
    if (!job_is_right(&j, NULL))
        fail_msg("'%s' is wrong: %s", program, wk_last_error());
    wk_plan_destroy(plan);
    job_end(&j);
}
