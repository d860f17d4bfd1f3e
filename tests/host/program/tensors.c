/* The checks of the caller's tensors. */
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "fixture.h"

#define assert_bad_tensors(cause, ...) \
    assert_refused(build("y = 0", TENSORS(__VA_ARGS__)), WK_ERROR_ARGUMENT, cause)

static void malformed_tensors_are_refused(void **state) {
    (void)state;
    assert_refused(build(NULL, NULL, 0), WK_ERROR_ARGUMENT, "program is NULL");
    assert_refused(build("y = 0", NULL, 1), WK_ERROR_ARGUMENT, "tensors is NULL");
    assert_bad_tensors("tensor 1 has no name", SCALAR("y", WK_F32), SCALAR(NULL, WK_F32));
    assert_bad_tensors("two tensors are named 'y'", SCALAR("y", WK_F32), SCALAR("y", WK_F32));
    assert_bad_tensors("unknown dtype 17", SCALAR("y", (wk_dtype)17));
    assert_bad_tensors("rank -1", {"y", NULL, WK_F32, -1});
    assert_bad_tensors("rank 17", {"y", NULL, WK_F32, 17});
    assert_bad_tensors("shape is NULL", {"y", NULL, WK_F32, 1});
    assert_bad_tensors("length -4", TENSOR("y", WK_F32, -4));
}

static void sizes_have_limits(void **state) {
    (void)state;
    assert_ok(build("y = 0", TENSORS(TENSOR("y", WK_U8, 1LL << 31, 1LL << 31))));
    assert_ok(build("y = 0", TENSORS(TENSOR("y", WK_U8, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2))));
    assert_int_equal(graph.rank, WK_MAX_RANK);
    assert_bad_tensors("2^62", TENSOR("y", WK_U8, WK_MAX_ELEMENTS + 1));
    assert_bad_tensors("2^62", TENSOR("y", WK_U8, 1LL << 40, 0, 1LL << 40));
    assert_bad_tensors("64-bit offset", TENSOR("y", WK_F32, WK_MAX_ELEMENTS));
    assert_bad_tensors("64-bit offset", STRIDED("y", WK_U8, LENGTHS(INT64_MIN), 2));
    assert_ok(build("y = 0", TENSORS(STRIDED("y", WK_U8, LENGTHS(INT64_MIN), 1))));
}

static void the_count_has_a_limit(void **state) {
    (void)state;
    static wk_tensor tensors[WK_MAX_TENSORS + 1];
    static char names[WK_MAX_TENSORS][16], program[WK_MAX_TENSORS * 12];
    char *end = program;
    for (int i = 0; i < WK_MAX_TENSORS; i++) {
        snprintf(names[i], sizeof *names, "t%d", i);
        tensors[i] = (wk_tensor){names[i], NULL, WK_F32};
        end = stpcpy(stpcpy(end, names[i]), " = 0;");
    }
    assert_ok(build(program, tensors, WK_MAX_TENSORS));
    assert_refused(build(program, tensors, WK_MAX_TENSORS + 1), WK_ERROR_ARGUMENT, "limit of 4096");
}

static void only_outputs_may_not_overlap_themselves(void **state) {
    (void)state;
    assert_ok(build("y = x", TENSORS(STRIDED("x", WK_F32, LENGTHS(1, 1), 4, 6), TENSOR("y", WK_F32, 4, 6))));
    assert_bad_tensors("'y' overlaps itself", STRIDED("y", WK_F32, LENGTHS(0, 1), 4, 6));
    assert_ok(build("y = 0", TENSORS(STRIDED("y", WK_F32, LENGTHS(0, 0), 4, 0))));
}

static void overlap_agrees_with_counting(void **state) {
    (void)state;
    unsigned seed = 1;
    int overlapping = 0;
    enum { TRIALS = 3000, MIDDLE = 512 };
    for (int trial = 0; trial < TRIALS; trial++) {
        int64_t shape[4], strides[4], count = 1;
        for (int i = 0; i < 4; i++) {
            count *= shape[i] = 1 + rand_r(&seed) % 4;
            strides[i] = rand_r(&seed) % 41 - 20;
        }
        bool seen[2 * MIDDLE] = {0}, overlaps = false;
        for (int64_t element = 0; element < count; element++) {
            int64_t offset = MIDDLE, rest = element;
            for (int i = 0; i < 4; rest /= shape[i++])
                offset += rest % shape[i] * strides[i];
            overlaps |= seen[offset];
            seen[offset] = true;
        }
        overlapping += overlaps;
        assert_int_equal(build("y = 0", TENSORS({"y", NULL, WK_F32, 4, shape, strides})),
                         overlaps ? WK_ERROR_ARGUMENT : WK_OK);
    }
    assert_in_range(overlapping, TRIALS / 5, TRIALS - TRIALS / 5);
}

static void the_graph_keeps_no_pointer_to_the_caller(void **state) {
    (void)state;
    char name[] = "y";
    int64_t shape[] = {3}, strides[] = {2};
    assert_ok(build("y = 0", TENSORS({name, NULL, WK_F32, 1, shape, strides})));
    name[0] = 0;
    shape[0] = strides[0] = 0;
    assert_string_equal(graph.tensors[0].name, "y");
    assert_true(graph.tensors[0].shape[0] == 3 && graph.tensors[0].strides[0] == 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(malformed_tensors_are_refused),
        cmocka_unit_test(sizes_have_limits),
        cmocka_unit_test(the_count_has_a_limit),
        cmocka_unit_test(only_outputs_may_not_overlap_themselves),
        cmocka_unit_test(overlap_agrees_with_counting),
        cmocka_unit_test(the_graph_keeps_no_pointer_to_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, release_graphs);
}
