/* The reference accepts results worked out by hand, and catches any one element that is off. */
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "reference.h"
#include "tensors.h"
#include "testing.h"

static float x[] = {1, -2, 3, 4, 6, 6};
static int32_t indices[] = {2, -1, 7};

typedef struct {
    const char *program; /* over x of shape (2, 3), and i of shape (3,) */
    int64_t rows, columns;
    float y[8];
} example;

static const example examples[] = {
    {"y = sum(x, 1)", 2, 1, {2, 16}},
    {"y = prod(x, 0)", 1, 3, {4, -12, 18}},
    {"y = var(x, 0)", 1, 3, {2.25F, 16, 2.25F}},
    {"y = argmax(x, 1)", 2, 1, {2, 1}},
    {"y = argmin(-x)", 1, 1, {4}},
    {"y = all(x > 0, 1) + 2 * any(x > 5, 1)", 2, 1, {0, 3}},
    {"y = logsumexp(x, 1)", 2, 1, {3.132845F, 6.758624F}},
    {"y = softmax(x, 0)", 2, 3, {0.04742587F, 3.353501e-4F, 0.04742587F, 0.9525741F, 0.9996646F, 0.9525741F}},
    {"y = pad(x, 1, 1, 0, 9) * index(y, 1)", 2, 4, {0, 1, -4, 9, 0, 4, 12, 18}},
    {"y = take(x, i, 1)", 2, 3, {3, 1, 3, 6, 4, 6}},
    {"y = put(x, i, 1)", 2, 4, {0, 0, 1, 0, 0, 0, 4, 0}},
    {"y = conv1x1(x, x)", 2, 2, {14, 10, 10, 88}},
    {"y = x[::-1, 2:0:-1]", 2, 2, {6, 6, 3, -2}},
    {"y = x[:, i]", 2, 3, {3, 3, 3, 6, 6, 6}},
    {"y = reshape(x, -1)[i]", 1, 3, {3, 6, 6}},
    {"y = reshape(x.T, (2, 3))", 2, 3, {1, 4, -2, 6, 3, 6}},
    {"y = sum(window(pad(x, 1, 1, 1), 1, 2, 2, 2), -1)", 2, 2, {-2, -2, 6, 6}},
    {"y = x @ x.T + arange(2)", 2, 2, {14, 11, 10, 89}},
    {"y = bitcast(x[0, 1:2], i4)", 1, 8, {0, 0, 0, 0, 0, 0, 0, -4}},
    {"y = bitcast(cast(x.T, f4e2m1), u8)", 3, 1, {0x62, 0x7C, 0x75}},
    {"y = cast(x, f8e8m0) + cast(x * 3, i4)", 2, 3, {4, -4, 11, 11, 15, 15}},
    {"y = bitcast(bitcast(i, f32)[::-1], i16)", 1, 6, {7, 0, -1, -1, 2, 0}},
    {"y = cast(exp2(x), f8e8m0)", 2, 3, {2, 0.25F, 8, 16, 64, 64}},
};

static void expect(wk_arena *arena, const example *e, wk_graph *graph, wk_expectation *out) {
    const wk_tensor tensors[] = {TENSOR("y", WK_F32, e->rows, e->columns), TENSOR("x", WK_F32, 2, 3),
                                 TENSOR("i", WK_I32, 3)};
    char program[128];
    snprintf(program, sizeof program, "%s; named = size(x) + size(i)", e->program);
    assert_ok(wk_graph_build(arena, program, tensors, WK_COUNT(tensors), graph));
    assert_ok(
        wk_reference_expect(arena, graph, (void *[]){(float[8]){0}, x, indices}, WK_EVERY_ELEMENT, out));
}

static void right_results_agree_and_wrong_ones_do_not(void **state) {
    (void)state;
    for (int i = 0; i < WK_COUNT(examples); i++) {
        wk_arena arena = {0};
        wk_graph graph;
        wk_expectation expectation;
        expect(&arena, &examples[i], &graph, &expectation);
        if (!wk_reference_agrees(&expectation, (void *[]){(void *)examples[i].y}))
            fail_msg("%s: %s", examples[i].program, wk_last_error());
        for (int at = 0; at < examples[i].rows * examples[i].columns; at++) {
            example off = examples[i];
            off.y[at] = off.y[at] * 1.0002F + 1e-9F;
            assert_false(wk_reference_agrees(&expectation, (void *[]){off.y}));
            off.y[at] = NAN;
            assert_false(wk_reference_agrees(&expectation, (void *[]){off.y}));
            assert_non_null(strstr(wk_last_error(), "(1 of"));
        }
        wk_arena_release(&arena);
    }
}

static void what_rounding_can_turn_is_left_undecided(void **state) {
    (void)state;
    wk_arena arena = {0};
    wk_graph graph;
    wk_expectation expectation;
    expect(&arena, &(example){"y = sqrt(x) < 2", 2, 3}, &graph, &expectation);
    assert_int_equal(expectation.undecided, 1);
    assert_true(wk_reference_agrees(&expectation, (void *[]){(float[]){1, 0, 1, 1, 0, 0}}));
    expect(&arena, &(example){"y = bitcast(cast(sqrt(x), f32), i32)", 2, 3}, &graph, &expectation);
    assert_int_equal(expectation.undecided, 6);
    wk_arena_release(&arena);
}

static void a_sample_covers_both_ends(void **state) {
    (void)state;
    enum { COUNT = 100000, SAMPLES = 64 };
    static int32_t y[COUNT];
    wk_arena arena = {0};
    wk_graph graph;
    wk_expectation expectation;
    assert_ok(wk_graph_build(&arena, "y = 0", TENSORS(TENSOR("y", WK_I32, COUNT)), &graph));
    assert_ok(wk_reference_expect(&arena, &graph, (void *[]){y}, SAMPLES, &expectation));
    assert_int_equal(expectation.count, SAMPLES);
    y[0] = y[COUNT - 1] = 1;
    assert_false(wk_reference_agrees(&expectation, (void *[]){y}));
    assert_non_null(strstr(wk_last_error(), "'y' at (0,) is 1, not from 0 to 0 (2 of 64"));
    wk_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(right_results_agree_and_wrong_ones_do_not),
        cmocka_unit_test(what_rounding_can_turn_is_left_undecided),
        cmocka_unit_test(a_sample_covers_both_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
