/* One model for two vendors, trained on synthetic_sweep.py by the command that trains the real one. */
#include "choosing.h"
#include "plan/no_compiler.h"

static choice_made choice_on(const char *device, const char *program, int64_t rows) {
    wk_context *context;
    unsetenv("WAVEKIT_PICKER");
    assert_ok(open_without_compiler(device, &context));
    const choice_made made = choice_for(context, (matrix_problem){program, rows, 1024}, NULL);
    wk_context_destroy(context);
    return made;
}

static void each_gets_its_own_best(void **state) {
    (void)state;
    assert_int_equal(choice_on("compile:gfx942", "y = x + 1", 4096).index, 1);
    assert_int_equal(choice_on("compile:sm_90", "y = x + 1", 4096).index, 2);
    assert_int_equal(choice_on("compile:sm_90", "y = x + 1", 4096).by, WK_CHOSEN_BY_MODEL);
    assert_int_equal(choice_on("compile:sm_90", "y = x + 1", 256).by, WK_CHOSEN_BY_RULE);
}

static void what_it_never_saw_is_left_to_the_rules(void **state) {
    (void)state;
    assert_int_equal(choice_on("compile:gfx1100", "y = x + 1", 4096).by, WK_CHOSEN_BY_RULE);
    assert_int_equal(choice_on("compile:sm_90", "y = sum(x, axis=1)", 4096).by, WK_CHOSEN_BY_RULE);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(each_gets_its_own_best),
                                       scratch_test(what_it_never_saw_is_left_to_the_rules)};
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
