/* A body that is too heavy to unroll is compiled once and called, and gives the same results. */
#include "../plan/job.h"
#include "planned.h"

#define WAVES "(sin(x) + cos(2 * x) + sin(3 * x) + cos(4 * x) + sin(5 * x))"

static int count_outlined(const char *program) {
    planned p;
    int count = 0;
    planned_start(&p, "sm_90", program, TENSORS(TENSOR("x", WK_F32, 64, 4096), TENSOR("y", WK_F32, 64, 4096)),
                  NULL);
    for (const char *at = planned_steps(&p).steps[0].source; (at = strstr(at + 1, "outline("));)
        count++;
    planned_end(&p);
    return count;
}

static void each_lambda_is_judged_by_what_it_computes(void **state) {
    (void)state;
    assert_int_equal(count_outlined("y = softmax(gelu(x) * sin(x) + cos(x), axis=1)"), 0);
    assert_int_equal(count_outlined("y = " WAVES " / max(x, axis=1)"), 1);
    assert_int_equal(count_outlined("y = softmax(" WAVES ", axis=1)"), 2);
}

static void assert_runs_right(wk_context *context, const char *program, const wk_tensor *tensors,
                              size_t count) {
    job j;
    wk_plan *plan;
    job_start(&j, context, program, tensors, count, 0);
    assert_ok(wk_plan_create(context, program, j.tensors, count, NULL, &plan));
    assert_non_null(strstr(plan->variants->steps.steps->source, "outline("));
    assert_ok(wk_plan_run(plan, j.data, NULL));
    assert_right(&j, NULL);
    wk_plan_destroy(plan);
    job_end(&j);
}

static void called_bodies_are_right(void **state) {
    assert_runs_right(*state, "y = softmax(" WAVES ", axis=1)",
                      TENSORS(TENSOR("x", WK_F16, 5, 301), TENSOR("y", WK_F16, 5, 301)));
    assert_runs_right(*state, "y = concat([" WAVES ", x], axis=1)",
                      TENSORS(TENSOR("x", WK_F32, 50, 3), TENSOR("y", WK_F32, 50, 6)));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_lambda_is_judged_by_what_it_computes),
                                       cmocka_unit_test(called_bodies_are_right)};
    return cmocka_run_group_tests(tests, open_context, close_context);
}
