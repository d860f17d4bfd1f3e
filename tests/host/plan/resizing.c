/* Runs with new lengths against the reference: each kind of operator, at and below the bounds, down to 0. */
#include <stdlib.h>

#include "../api/generator.h"
#include "job.h"
#include "program/tensors.h"

typedef struct {
    int64_t a, b, c;
} sizes;

/* In a shape, these stand for the case's lengths. */
enum { A = -1, B = -2, C = -3, B_AND_C = -4, B_AND_3 = -5 };

typedef struct {
    const char *program;
    sizes bounds;
    bool needs_elements; /* it is refused where a or b is 0 */
    wk_tensor tensors[MOST_JOB_TENSORS];
} resizing_case;

typedef struct {
    size_t count;
    wk_tensor tensors[MOST_JOB_TENSORS];
    int64_t shapes[MOST_JOB_TENSORS][WK_MAX_RANK];
} sized_tensors;

static void give_sizes(const resizing_case *test, sizes at, sized_tensors *out) {
    const int64_t named[] = {at.a, at.b, at.c, at.b + at.c, at.b + 3};
    for (out->count = 0; test->tensors[out->count].name; out->count++) {
        wk_tensor *const tensor = &out->tensors[out->count];
        *tensor = test->tensors[out->count];
        for (int axis = 0; axis < tensor->rank; axis++)
            out->shapes[out->count][axis] =
                tensor->shape[axis] < 0 ? named[-1 - tensor->shape[axis]] : tensor->shape[axis];
        tensor->shape = out->shapes[out->count];
    }
}

static wk_plan *plan_bounds(wk_context *context, const resizing_case *test) {
    sized_tensors bounds;
    give_sizes(test, test->bounds, &bounds);
    wk_plan *plan;
    assert_ok(wk_plan_create(context, test->program, bounds.tensors, bounds.count, "dynamic=1", &plan));
    assert_ok(wk_plan_prepare_resizing(plan));
    return plan;
}

static void check_sizes(wk_plan *plan, const resizing_case *test, sizes at, int shift) {
    sized_tensors given;
    give_sizes(test, at, &given);
    job j;
    job_start(&j, plan->context, test->program, given.tensors, given.count, shift);
    if (wk_plan_run_resized(plan, j.tensors, NULL, 0, NULL) != WK_OK || !job_is_right(&j, NULL))
        fail_msg("%s at %d, %d, %d, shifted by %d: %s", test->program, (int)at.a, (int)at.b, (int)at.c, shift,
                 wk_last_error());
    job_end(&j);
}

static void check_case(wk_context *context, const resizing_case *test) {
    wk_plan *const plan = plan_bounds(context, test);
    const sizes most = test->bounds;
    const sizes tried[] = {most,
                           {most.a, most.b / 2, most.c / 2},
                           {most.a - 1, most.b - 1, most.c},
                           {2, most.b / 3, most.c - 1},
                           {1, most.b, 1},
                           {most.a, 1, 2},
                           {1, 1, 1},
                           {0, most.b, most.c},
                           {most.a, most.b, 0},
                           {most.a, 0, most.c},
                           {0, 0, 0}};
    for (int i = 0; i < WK_COUNT(tried); i++)
        if ((tried[i].a && tried[i].b) || !test->needs_elements)
            check_sizes(plan, test, tried[i], 0);
    check_sizes(plan, test, most, 1);
    assert_null(plan->resizable_variants->next);
    wk_plan_destroy(plan);
}

#define CHECK(...) check_case(*state, &(resizing_case){__VA_ARGS__})

static void pointwise(void **state) {
    CHECK("y = where(index(y, 1) <= index(y, 0), x * w + b, host(s))", {5, 48}, false,
          {TENSOR("x", WK_F16, A, B), TENSOR("w", WK_F32, B), TENSOR("b", WK_F32, A, 1), SCALAR("s", WK_F32),
           TENSOR("y", WK_F16, A, B)});
}

static void equal_bounds_need_not_stay_equal(void **state) {
    CHECK("y = x + 1; z = w * 2", {3, 16, 16}, false,
          {TENSOR("x", WK_F32, B), TENSOR("y", WK_F32, B), TENSOR("w", WK_F32, C), TENSOR("z", WK_F32, C)});
}

static void rows_with_strides_that_stay(void **state) {
    CHECK("e = exp(x - max(x, -1)); t = sum(e, -1); y = e / t; v = var(x, -1)", {4, 96}, false,
          {STRIDED("x", WK_F32, LENGTHS(96, 1), A, B), TENSOR("y", WK_BF16, A, B), TENSOR("t", WK_F32, A),
           TENSOR("v", WK_F32, A, 1)});
}

static void columns_and_positions(void **state) {
    CHECK("m = mean(x, 1); i = argmax(x, (0, 1))", {3, 20, 8}, true,
          {TENSOR("x", WK_F32, A, B, C), TENSOR("m", WK_F32, A, 1, C), TENSOR("i", WK_I64, 1, 1, C)});
}

/* Memory has the two axes in the other order, and ties are many. */
static void positions_over_transposed_axes(void **state) {
    CHECK("i = argmin(x)", {20, 3, 2}, true,
          {STRIDED("x", WK_F32, LENGTHS(1, 20), A, B), TENSOR("i", WK_I64, 1)});
}

static void rows_that_are_split(void **state) {
    CHECK("m = mean(x, -1); y = x - m", {2, 40000, 2}, false,
          {TENSOR("x", WK_F32, A, C, B), TENSOR("m", WK_F32, A, C), TENSOR("y", WK_F32, A, C, B)});
}

static void concat_and_pad(void **state) {
    CHECK("j = concat([x, -w], 1); y = concat([w, x], 1); z = sum(j * y, 1); p = pad(x, 1, 1, 2, 7)",
          {3, 8, 8}, false,
          {TENSOR("x", WK_F32, A, B), TENSOR("w", WK_F32, A, C), TENSOR("y", WK_F32, A, B_AND_C),
           TENSOR("z", WK_F32, A, 1), TENSOR("p", WK_F32, A, B_AND_3)});
}

static void take_and_put(void **state) {
    CHECK("y = take(x, i, 0); cache = put(v, index(v, 0) * 2, 0)", {4, 7, 16}, true,
          {TENSOR("x", WK_F16, B, C), TENSOR("i", WK_I32, A, 1), TENSOR("y", WK_F16, A, C),
           TENSOR("v", WK_F16, A, C), TENSOR("cache", WK_F16, B, C)});
}

static void products(void **state) {
    CHECK("h = conv1x1(x, w); y = concat([conv1x1(relu(h), v), x], 1)", {3, 16, 6}, false,
          {TENSOR("x", WK_F16, A, B, 1), TENSOR("w", WK_F16, C, B), TENSOR("v", WK_F32, C, C),
           TENSOR("y", WK_F32, A, B_AND_C, 1)});
}

static void bounds_that_need_wide_indices(void **state) {
    const resizing_case test = {"y = softmax(x, 1); z = w + 1",
                                {1 << 23, 1024, 1 << 10},
                                false,
                                {TENSOR("x", WK_F32, A, B), TENSOR("y", WK_F32, A, B),
                                 TENSOR("w", WK_U8, A, C), TENSOR("z", WK_U8, A, C)}};
    wk_plan *const plan = plan_bounds(*state, &test);
    check_sizes(plan, &test, (sizes){3, 32, 48}, 0);
    check_sizes(plan, &test, (sizes){5, 7, 1}, 0);
    check_sizes(plan, &test, (sizes){2, 0, 0}, 0);
    wk_plan_destroy(plan);
}

static void in_place_on_the_callers_workspace(void **state) {
    const resizing_case test = {"y = x - sum(x, 0) * sum(x, 1)",
                                {6, 12},
                                false,
                                {TENSOR("x", WK_F32, A, B), TENSOR("y", WK_F32, A, B)}};
    wk_plan *const plan = plan_bounds(*state, &test);
    job j;
    job_start(&j, *state, test.program, TENSORS(TENSOR("x", WK_F32, 5, 7), TENSOR("y", WK_F32, 5, 7)), 0);
    job_alias(&j, 1, 0);
    size_t bytes;
    void *workspace;
    assert_ok(wk_plan_workspace_bytes(plan, j.data, &bytes));
    assert_ok(wk_alloc(*state, bytes, &workspace));
    assert_ok(wk_plan_run_resized(plan, j.tensors, workspace, bytes, NULL));
    assert_right(&j, NULL);
    wk_free(*state, workspace);
    job_end(&j);
    wk_plan_destroy(plan);
}

/* Every length above 2 of one value is cut by the same amount, so most programs still fit their tensors. */
static bool shrink(wk_arena *arena, const random_problem *p, uint64_t *seed, wk_tensor *out) {
    const uint64_t salt = wk_random(seed);
    for (int i = 0; i < p->count; i++) {
        int64_t *const shape = wk_arena_alloc(arena, 2 * (size_t)MOST_AXES, sizeof *shape);
        out[i] = p->tensors[i];
        wk_tensor_strides(&out[i], shape + MOST_AXES);
        for (int axis = 0; axis < out[i].rank; axis++) {
            const int64_t bound = out[i].shape[axis];
            const uint64_t bits = wk_random(&(uint64_t){salt + (uint64_t)bound});
            shape[axis] = bound > 2 && bits & 1 ? 2 + (int64_t)(bits / 2 % (uint64_t)(bound - 2)) : bound;
        }
        out[i].shape = shape;
        out[i].strides = shape + MOST_AXES;
    }
    return wk_graph_build(arena, p->program, out, (size_t)p->count, &(wk_graph){0}) == WK_OK;
}

static void check_random_run(wk_arena *arena, wk_plan *plan, const random_problem *p, wk_tensor *tensors) {
    char *memory[MOST_TENSORS];
    void *on_host[MOST_TENSORS];
    for (int i = 0; i < p->count; i++) {
        const buffer *const b = &p->buffers[i];
        assert_ok(wk_alloc(plan->context, b->bytes, (void **)&memory[i]));
        assert_ok(wk_upload(plan->context, memory[i], b->memory, b->bytes));
        on_host[i] = (char *)wk_arena_copy(arena, b->memory, b->bytes, 1) + b->start;
        tensors[i].data = b->on_host ? on_host[i] : memory[i] + b->start;
    }
    wk_graph graph;
    wk_expectation expected;
    assert_ok(wk_graph_build(arena, p->program, tensors, (size_t)p->count, &graph));
    assert_ok(wk_reference_expect(arena, &graph, on_host, WK_EVERY_ELEMENT, &expected));
    if (wk_plan_run_resized(plan, tensors, NULL, 0, NULL) != WK_OK)
        fail_msg("%s\n%s", wk_last_error(), p->program);
    for (int i = 0; i < p->count; i++) {
        const buffer *const b = &p->buffers[i];
        assert_ok(wk_download(plan->context, (char *)on_host[i] - b->start, memory[i], b->bytes));
        wk_free(plan->context, memory[i]);
    }
    if (!wk_reference_agrees(&expected, on_host))
        fail_msg("%s\n%s", wk_last_error(), p->program);
}

/* WAVEKIT_TEST_COUNT sets how many programs there are. */
static void random_programs(void **state) {
    enum { USUAL_COUNT = 4, TRIES = 8 };
    const char *const count = getenv("WAVEKIT_TEST_COUNT");
    int checked = 0;
    for (uint64_t first = 0; first < (count ? strtoull(count, NULL, 10) : USUAL_COUNT); first++) {
        wk_arena arena = {0};
        random_problem p;
        wk_plan *plan;
        uint64_t seed = first;
        generate_problem(&arena, seed, &p);
        assert_ok(wk_plan_create(*state, p.program, p.tensors, (size_t)p.count, "dynamic=1", &plan));
        for (int i = 0; i < TRIES && wk_plan_prepare_resizing(plan) == WK_OK; i++) {
            wk_tensor tensors[MOST_TENSORS];
            if (!shrink(&arena, &p, &seed, tensors))
                continue;
            check_random_run(&arena, plan, &p, tensors);
            checked++;
        }
        wk_plan_destroy(plan);
        wk_arena_release(&arena);
    }
    assert_true(checked > 0);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pointwise),
        cmocka_unit_test(equal_bounds_need_not_stay_equal),
        cmocka_unit_test(rows_with_strides_that_stay),
        cmocka_unit_test(columns_and_positions),
        cmocka_unit_test(positions_over_transposed_axes),
        cmocka_unit_test(rows_that_are_split),
        cmocka_unit_test(concat_and_pad),
        cmocka_unit_test(take_and_put),
        cmocka_unit_test(products),
        cmocka_unit_test(bounds_that_need_wide_indices),
        cmocka_unit_test(in_place_on_the_callers_workspace),
        cmocka_unit_test(random_programs),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, open_context, close_context);
}
