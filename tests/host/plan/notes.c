/* What a plan says of a program that is legal, but may not be what was meant. */
#include "base/numbers.h"
#include "no_compiler.h"
#include "tensors.h"
#include "testing.h"

static void a_value_that_is_spread_over_its_output_is_noted(void **state) {
    (void)state;
    const struct {
        const char *program;
        wk_tensor output;
        const char *note;
    } cases[] = {
        {"y = sum(x, axis=1)", TENSOR("y", WK_F32, 4, 6),
         "'y' has shape (4, 6), and is filled with copies of a value of shape (4, 1)"},
        {"y = x", TENSOR("y", WK_F16, 2, 4, 6), "of shape (1, 4, 6)"},
        {"y = max(x)", TENSOR("y", WK_F32, 3), "has shape (3,)"},
        {"y = sum(x, axis=1)", TENSOR("y", WK_F32, 4)},
        {"y = x - sum(x, axis=1)", TENSOR("y", WK_F32, 4, 6)},
        {"y = broadcast_to(sum(x, axis=1), (4, 6))", TENSOR("y", WK_F32, 4, 6)},
        {"y = 2 * size(x, 0)", TENSOR("y", WK_F32, 4, 6)},
        {"y = sum(x, axis=1)", TENSOR("y", WK_F32, 4, 0)},
        {"y = put(x, index(x, 1), axis=1)", TENSOR("y", WK_F32, 4, 9)},
    };
    wk_context *context;
    assert_ok(open_without_compiler("compile:sm_90", &context));
    for (int i = 0; i < WK_COUNT(cases); i++) {
        wk_plan *plan;
        assert_ok(wk_plan_create(context, cases[i].program,
                                 TENSORS(TENSOR("x", WK_F32, 4, 6), cases[i].output), NULL, &plan));
        if (!strstr(wk_plan_describe(plan), cases[i].note ? cases[i].note : "\"notes\": []"))
            fail_msg("%s: %.400s", cases[i].program, wk_plan_describe(plan));
        wk_plan_destroy(plan);
    }
    wk_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_value_that_is_spread_over_its_output_is_noted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
