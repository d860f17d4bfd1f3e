/* f16 is computed in pairs just where that stores the same values. */
#include <stdio.h>

#include "../plan/job.h"
#include "planned.h"

static bool is_paired(const char *value, wk_dtype second, wk_dtype result) {
    char program[128];
    snprintf(program, sizeof program, "y = %s", value);
    planned p;
    planned_start(&p, pinned[GFX1100], program,
                  TENSORS(TENSOR("a", WK_F16, 64, 64), TENSOR("b", second, 64), TENSOR("y", result, 64, 64)),
                  NULL);
    const bool paired = strstr(planned_steps(&p).steps->source, "in_pairs");
    planned_end(&p);
    return paired;
}

static void one_rounding_is_paired(void **state) {
    (void)state;
    static const char *const values[] = {
        "a + b",
        "prelu(a, b)",
        "-abs(relu(a) - b)",
        "clip(a * b, -65504, 6)",
        "maximum(a * 0.125, b + 1)",
        "minimum(a + 2 ** -24.0, maximum(b, -inf))",
        "cast(a * b, f16) + b",
    };
    for (int i = 0; i < WK_COUNT(values); i++)
        if (!is_paired(values[i], WK_F16, WK_F16))
            fail_msg("%s is not paired", values[i]);
}

static void anything_else_is_not(void **state) {
    (void)state;
    static const char *const values[] = {
        "a * b + b",           "prelu(a + b, b)",      "relu(a + b) * 2",        "a / b",
        "maximum(a * 0.1, b)", "maximum(a + 2049, b)", "maximum(a * 65536, b)",  "maximum(a + 2 ** -25.0, b)",
        "cast(a, bf16) + b",   "cast(a * b, f32) + b", "a - max(b + a, axis=1)",
    };
    for (int i = 0; i < WK_COUNT(values); i++)
        if (is_paired(values[i], WK_F16, WK_F16))
            fail_msg("%s is paired", values[i]);
    assert_false(is_paired("a + b", WK_BF16, WK_F16));
    assert_false(is_paired("a + b", WK_F16, WK_F32));
}

static void assert_runs_right(wk_context *context, const char *program, const wk_tensor *tensors,
                              size_t count) {
    job j;
    job_start(&j, context, program, tensors, count, 0);
    wk_plan *plan;
    assert_ok(wk_plan_create(context, program, j.tensors, count, NULL, &plan));
    assert_non_null(strstr(plan->variants->steps.steps->source, "in_pairs"));
    job_reset(&j);
    assert_ok(wk_plan_run(plan, j.data, NULL));
    assert_right(&j, NULL);
    wk_plan_destroy(plan);
    job_end(&j);
}

static void every_algorithm_takes_pairs(void **state) {
    assert_runs_right(*state, "y = prelu(a, b); z = clip(a - 0.5, -1, b)",
                      TENSORS(TENSOR("a", WK_F16, 33, 41), TENSOR("b", WK_F16, 33, 1),
                              TENSOR("y", WK_F16, 33, 41), TENSOR("z", WK_F16, 33, 41)));
    assert_runs_right(*state, "y = a * b",
                      TENSORS(STRIDED("a", WK_F16, LENGTHS(1, 130), 130, 70), TENSOR("b", WK_F16, 70),
                              TENSOR("y", WK_F16, 130, 70)));
    assert_runs_right(
        *state, "y = concat([relu(a), b + 1, a], 1)",
        TENSORS(TENSOR("a", WK_F16, 300, 3), TENSOR("b", WK_F16, 300, 4), TENSOR("y", WK_F16, 300, 10)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_rounding_is_paired),
        cmocka_unit_test(anything_else_is_not),
        cmocka_unit_test(every_algorithm_takes_pairs),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
