/* Passes that are ordered for the cache: when they are, and that the order changes no result. */
#include "../plan/job.h"
#include "planned.h"

/* For each kernel, whether its source has `part`, as "ny". */
static void assert_kernels(const char *expected, const char *part, const char *options, const char *program,
                           const wk_tensor *tensors, size_t count) {
    planned p;
    planned_start(&p, "sm_90", program, tensors, count, options);
    const wk_steps steps = planned_steps(&p);
    char found[16] = "";
    for (int i = 0; i < steps.step_count; i++)
        found[i] = strstr(steps.steps[i].source, part) ? 'y' : 'n';
    planned_end(&p);
    assert_string_equal(found, expected);
}

static void a_second_pass_starts_where_the_first_ended(void **state) {
    (void)state;
    static const char program[] = "s = sum(x, 1); y = x * s[::-1]";
    const wk_tensor x = TENSOR("x", WK_F16, 16384, 2048), y = TENSOR("y", WK_F16, 16384, 2048);
    assert_kernels("ny", "reordered<true>", "", program, TENSORS(x, y));
    assert_kernels("nn", "reordered", "dynamic=1", program, TENSORS(x, y));
    assert_kernels("nn", "reordered", "", program,
                   TENSORS(TENSOR("x", WK_F16, 512, 2048), TENSOR("y", WK_F16, 512, 2048)));
    assert_kernels("nyn", "reordered<true>", "", "s = sum(x, 1); t = max(x * s[::-1], 1); y = x * t[::-1]",
                   TENSORS(x, y));
}

static void heads_that_share_a_large_mask_run_together(void **state) {
    (void)state;
    static const char program[] = "y = softmax(x + m, -1)";
    assert_kernels("y", "reordered<false>", "", program,
                   TENSORS(TENSOR("x", WK_F16, 2, 16, 4096, 4096), TENSOR("m", WK_F16, 2, 1, 4096, 4096),
                           TENSOR("y", WK_F16, 2, 16, 4096, 4096)));
    assert_kernels("n", "reordered", "", program,
                   TENSORS(TENSOR("x", WK_F16, 128, 512, 512), TENSOR("m", WK_F16, 512, 512),
                           TENSOR("y", WK_F16, 128, 512, 512)));
}

static void few_partials_need_no_launch_of_their_own(void **state) {
    (void)state;
    assert_kernels("ny", "collect_and_apply", "", "y = x / max(abs(x))",
                   TENSORS(TENSOR("x", WK_F16, 1 << 24), TENSOR("y", WK_F16, 1 << 24)));
    assert_kernels("nnn", "collect_and_apply", "", "y = softmax(x, 0)",
                   TENSORS(TENSOR("x", WK_F16, 1 << 18, 512), TENSOR("y", WK_F16, 1 << 18, 512)));
}

static void only_what_no_stage_writes_is_loaded_early(void **state) {
    (void)state;
    const wk_tensor x = TENSOR("x", WK_F16, 1 << 23), y = TENSOR("y", WK_F16, 1 << 23);
    assert_kernels("ny", "begin_early", "", "y = x / max(abs(x))", TENSORS(x, y));
    assert_kernels("nnnn", "begin_early", "", "t = x - sum(x[::2]); y = t / max(abs(t))", TENSORS(x, y));
}

/* Longer ones are split, as applying.c tests. */
static void odd_columns_are_stored_in_long_spans(void **state) {
    (void)state;
    for (int rows = 181; rows <= 1441; rows = 2 * rows - 1) {
        const int64_t columns = (1 << 26) / rows | 1;
        planned p;
        planned_start(&p, "sm_90", "y = softmax(x, 0)",
                      TENSORS(TENSOR("x", WK_F16, rows, columns), TENSOR("y", WK_F16, rows, columns)), NULL);
        const wk_config *const config = planned_choice(&p, 0);
        assert_string_equal(config->algorithm->name, "cluster");
        assert_int_equal(config->tiling.lanes[1] * config->width, 128);
        planned_end(&p);
    }
}

/* The rows are in the mask's order, and the split meets its ties from the end. */
static void every_order_is_right(void **state) {
    (void)state;
    wk_context *context;
    assert_ok(wk_context_create("cpu:sm_90", &context));
    check_job(context, "s = max(x + m, 2); y = x + s[:, ::-1] + argmax(x + s[:, ::-1])",
              TENSORS(TENSOR("x", WK_F64, 2, 401, 1100), TENSOR("m", WK_F64, 401, 1100),
                      TENSOR("y", WK_F64, 2, 401, 1100)),
              "");
    /* The outputs are written in stretches: early, and of folded rows. */
    check_job(context, "y = x / max(abs(x))",
              TENSORS(TENSOR("x", WK_F64, 900001), TENSOR("y", WK_F64, 900001)), "");
    check_job(context, "y = x - max(x, 0)",
              TENSORS(TENSOR("x", WK_F64, 3001, 301), TENSOR("y", WK_F64, 3001, 301)),
              "config=split:groups=3:block=256:lanes=8:runs=4:folded:two_launches");
    wk_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_second_pass_starts_where_the_first_ended),
        cmocka_unit_test(heads_that_share_a_large_mask_run_together),
        cmocka_unit_test(few_partials_need_no_launch_of_their_own),
        cmocka_unit_test(only_what_no_stage_writes_is_loaded_early),
        cmocka_unit_test(odd_columns_are_stored_in_long_spans),
        cmocka_unit_test(every_order_is_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
