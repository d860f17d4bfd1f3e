#include "trial.h"

#include <jansson.h>
#include <stdio.h>

#include "base/dtype.h"
#include "base/text.h"
#include "elements.h"
#include "reference.h"

enum { MOST_TENSORS = 12, GUARD_BYTES = 256 };

/* A tensor's memory, with guards around it. */
typedef struct {
    size_t bytes, start;
    char *before, *after, *on_device;
} buffer;

typedef struct {
    wk_context *context;
    const trial *given;
    wk_arena arena;
    wk_graph graph;
    wk_expectation expectation;
    wk_tensor tensors[MOST_TENSORS];
    buffer buffers[MOST_TENSORS];
} rig;

static int64_t element_count(const rig *r, size_t tensor) {
    int64_t count = 1;
    for (int axis = 0; axis < r->graph.rank; axis++)
        count *= r->graph.tensors[tensor].shape[axis];
    return count;
}

/* In bytes from the tensor's first element, of the one at a row-major position. */
static int64_t place_of(const rig *r, size_t tensor, int64_t position) {
    const wk_graph_tensor *const t = &r->graph.tensors[tensor];
    int64_t offset = 0;
    for (int axis = r->graph.rank - 1; axis >= 0; position /= t->shape[axis--])
        offset += position % t->shape[axis] * t->strides[axis];
    return offset * wk_dtypes[t->dtype].size;
}

static void fill(rig *r, size_t tensor) {
    const wk_tensor *const given = &r->given->tensors[tensor];
    const size_t size = wk_dtype_size(given->dtype);
    buffer *const b = &r->buffers[tensor];
    int64_t low = 0, high = 0;
    for (int64_t i = 0; i < element_count(r, tensor); i++) {
        const int64_t place = place_of(r, tensor, i);
        low = place < low ? place : low;
        high = place > high ? place : high;
    }
    b->start = (size_t)(GUARD_BYTES - low);
    b->bytes = b->start + (size_t)high + size + GUARD_BYTES;
    assert_non_null(b->before = wk_arena_alloc(&r->arena, b->bytes, 1));
    assert_non_null(b->after = wk_arena_alloc(&r->arena, b->bytes, 1));
    assert_ok(wk_alloc(r->context, b->bytes, (void **)&b->on_device));
    memset(b->before, 0x7f, b->bytes);
    uint64_t seed = tensor;
    for (int64_t i = 0; i < element_count(r, tensor); i++) {
        char *const element = b->before + b->start + place_of(r, tensor, i);
        if (given->data)
            memcpy(element, (const char *)given->data + (size_t)i * size, size);
        else
            wk_element_store(element, given->dtype,
                             (wk_constant){.integer = (int64_t)(wk_random(&seed) % 9) - 4}, WK_I32);
    }
}

static void prepare(rig *r) {
    const size_t count = r->given->count;
    void *before[MOST_TENSORS];
    assert_true(count <= MOST_TENSORS);
    assert_ok(wk_graph_build(&r->arena, r->given->program, r->given->tensors, count, &r->graph));
    for (size_t i = 0; i < count; i++) {
        buffer *const b = &r->buffers[i];
        if (r->given->in_place && i + 1 == count)
            *b = r->buffers[0];
        else
            fill(r, i);
        before[i] = b->before + b->start;
        r->tensors[i] = r->given->tensors[i];
        r->tensors[i].data = r->graph.tensors[i].on_host ? before[i] : b->on_device + b->start;
    }
    assert_ok(wk_reference_expect(&r->arena, &r->graph, before, WK_EVERY_ELEMENT, &r->expectation));
    assert_true(r->expectation.undecided <= r->expectation.count / 2);
}

static void run_and_check(rig *r, wk_plan *plan, const char *options) {
    const size_t count = r->given->count;
    void *data[MOST_TENSORS], *results[MOST_TENSORS];
    for (size_t i = 0; i < count; i++) {
        const buffer *const b = &r->buffers[i];
        assert_ok(wk_upload(r->context, b->on_device, b->before, b->bytes));
        data[i] = r->tensors[i].data;
        results[i] = b->after + b->start;
    }
    assert_ok(wk_plan_run(plan, data, NULL));
    for (const buffer *b = r->buffers; b < r->buffers + count; b++)
        assert_ok(wk_download(r->context, b->after, b->on_device, b->bytes));
    if (!wk_reference_agrees(&r->expectation, results))
        fail_msg("'%s' with '%s': %s", r->given->program, options, wk_last_error());

    /* With the outputs' elements put back, nothing may differ. */
    for (size_t i = 0; i < count; i++) {
        const buffer *const b = &r->buffers[i];
        for (int64_t at = 0; r->graph.tensors[i].value >= 0 && at < element_count(r, i); at++) {
            const size_t place = b->start + (size_t)place_of(r, i, at);
            memcpy(b->after + place, b->before + place, wk_dtype_size(r->tensors[i].dtype));
        }
    }
    for (const buffer *b = r->buffers; b < r->buffers + count; b++)
        assert_memory_equal(b->after, b->before, b->bytes);
}

static void check_description(rig *r, const json_t *description) {
    wk_text entries = {&r->arena};
    size_t i;
    const json_t *item;
    json_array_foreach(json_object_get(description, "kernels"), i, item) {
        wk_text_printf(&entries, "%s%s", i ? " " : "", json_string_value(json_object_get(item, "entry")));
        if (json_string_length(json_object_get(item, "source")))
            assert_string_not_equal(json_string_value(json_object_get(item, "algorithm")), "blas");
    }
    if (r->given->entries)
        assert_string_equal(entries.length ? entries.data : "", r->given->entries);

    const char *const wanted = r->given->note;
    bool found = false;
    json_array_foreach(json_object_get(description, "notes"), i, item) {
        if (wanted && !*wanted)
            fail_msg("'%s' has the note '%s'", r->given->program, json_string_value(item));
        found |= wanted && strstr(json_string_value(item), wanted);
    }
    if (wanted && *wanted && !found)
        fail_msg("'%s' has no note with '%s'", r->given->program, wanted);
}

void run_trial(wk_context *context, const trial *t) {
    rig r = {context, t};
    prepare(&r);
    for (int candidate = 0, count = 1; candidate < count; candidate++) {
        char numbered[32];
        snprintf(numbered, sizeof numbered, "candidate=%d", candidate);
        const char *const options = t->options ? t->options : numbered;
        wk_plan *plan;
        assert_ok(wk_plan_create(context, t->program, r.tensors, t->count, options, &plan));
        json_t *const description = json_loads(wk_plan_describe(plan), 0, NULL);
        if (candidate == 0)
            check_description(&r, description);
        if (!t->options)
            count = (int)json_integer_value(json_object_get(description, "candidates"));
        json_decref(description);
        run_and_check(&r, plan, options);
        wk_plan_destroy(plan);
    }
    for (size_t i = 0; i < t->count - t->in_place; i++)
        wk_free(context, r.buffers[i].on_device);
    wk_arena_release(&r.arena);
}

const char *trial_device;

int open_trial_context(void **state) {
    assert_ok(wk_context_create(trial_device, (wk_context **)state));
    return 0;
}

int close_trial_context(void **state) {
    wk_context_destroy(*state);
    return 0;
}
