/* The shapes and types of the operators along lines, and what they refuse. */
#include <stdio.h>

#include "program/scalar.h"
#include "tensors.h"
#include "testing.h"

static wk_status infer(const char *program, wk_inferred *y) {
    char whole[200];
    snprintf(whole, sizeof whole, "unused = (size(x), size(i), size(k), size(long)); %s", program);
    *y = (wk_inferred){"y"};
    return wk_infer(whole,
                    TENSORS(TENSOR("x", WK_BF16, 3, 50), TENSOR("i", WK_U8, 50), TENSOR("k", WK_I32, 3, 1),
                            TENSOR("long", WK_I8, 1L << 31)),
                    y, 1);
}

static void results_have_their_shapes_and_types(void **state) {
    (void)state;
    static const struct {
        const char *program;
        wk_dtype dtype;
        int64_t rows, columns;
    } cases[] = {
        {"y = topk(x, k=7, axis=-1)", WK_BF16, 3, 7},
        {"y = argtopk(x, 0, 0)", WK_I64, 0, 50},
        {"y = sort(i[None], 1)", WK_U8, 1, 50},
        {"y = kth_largest(i, k, 0, weight=x)", WK_U8, 3, 1},
        {"y = cumsum(x > 0, 1)", WK_I64, 3, 50},
        {"y = recurrence(0.5, i + k, 1)", WK_F32, 3, 50},
        {"y = scatter_sum(k, i, 1, count=9)", WK_I64, 3, 9},
        {"y = random(k, i)", WK_F32, 3, 50},
        {"sort = x; y = argsort(sort, 1)", WK_I64, 3, 50},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        wk_inferred y;
        assert_ok(infer(cases[i].program, &y));
        if (y.dtype != cases[i].dtype || y.rank != 2 || y.shape[0] != cases[i].rows ||
            y.shape[1] != cases[i].columns)
            fail_msg("%s gives %s (%d, %d)", cases[i].program, wk_dtype_name(y.dtype), (int)y.shape[0],
                     (int)y.shape[1]);
    }
}

static void bad_calls_name_their_cause(void **state) {
    (void)state;
    static const char *const wrong[][2] = {
        {"y = topk(x, 51, 1)", "k is 51, but axis 1 has only 50"},
        {"y = topk(x, -1, 1)", "k must be at least 0"},
        {"y = topk(x, k, 1)", "k must be a constant integer"},
        {"y = sort(x)", "exactly one axis"},
        {"y = sort(long)", "limit of 2147483647"},
        {"y = kth_largest(x, i, 1)", "one element for each row"},
        {"y = kth_largest(k, 1, 1, weight=x)", "weights"},
        {"y = kth_largest(x[:, :0], 1, 1)", "empty"},
        {"y = recurrence(x, x.T, 1)", "do not broadcast"},
        {"y = scatter_sum(i, x, 1, 4)", "integers"},
        {"y = scatter_sum(x, i, 1)", "lacks its argument 'count'"},
        {"y = random(0.5, i)", "seed must be an integer"},
    };
    for (int i = 0; i < WK_COUNT(wrong); i++)
        assert_refused(infer(wrong[i][0], &(wk_inferred){0}), WK_ERROR_PROGRAM, wrong[i][1]);
}

static void the_host_draws_the_published_words(void **state) {
    (void)state;
    static const uint32_t of_zeros[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8};
    for (uint64_t i = 0; i < 4; i++)
        assert_true(wk_scalar_random(0, i) == ((of_zeros[i] >> 9) + 0.5) / (1 << 23));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_have_their_shapes_and_types),
        cmocka_unit_test(bad_calls_name_their_cause),
        cmocka_unit_test(the_host_draws_the_published_words),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
