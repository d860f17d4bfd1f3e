/* The last launch of a split down columns, which has a fold and blocks of its own. */
#include <stdio.h>

#include "../plan/job.h"
#include "algorithms/thresholds.h"
#include "planned.h"

#define SOFTMAX(rows, columns) \
    "y = softmax(x, 0)", TENSORS(TENSOR("x", WK_F16, rows, columns), TENSOR("y", WK_F16, rows, columns))

static void wide_odd_columns_are_swept_in_one_round(void **state) {
    (void)state;
    for (int64_t rows = 3079; rows < 100000; rows = 2 * rows - 1) {
        planned p;
        planned_start(&p, "sm_90", SOFTMAX(rows, (1 << 26) / rows | 1), NULL);
        const wk_config *const config = planned_choice(&p, 0);
        assert_int_equal(config->folded, WK_FOLDED_TO_RUNS);
        const int64_t resident = wk_resident_blocks(&p.device, config->block);
        assert_in_range(config->demand.blocks, resident / 2, resident);
        planned_end(&p);
    }
}

static void outputs_are_stored_in_whole_sectors(void **state) {
    (void)state;
    planned p;
    planned_start(&p, "sm_90", SOFTMAX(8193, 8191), NULL);
    const wk_steps steps = planned_steps(&p);
    assert_int_equal(steps.step_count, 3);
    assert_non_null(strstr(steps.steps[0].source, "fold = lengths<i32, 8, 8191>"));
    assert_non_null(strstr(steps.steps[2].source, "fold = lengths<i32, 16, 8191>"));
    assert_non_null(strstr(steps.steps[2].source, "reduced<1, 4>, kept<128, 1>"));
    planned_end(&p);
}

/* Checks the results, and that the last kernel is the one in question. */
static void check_across(const char *arch, const char *options, const char *program, const wk_tensor *tensors,
                         size_t count) {
    planned p;
    planned_start(&p, arch, program, tensors, count, options);
    const wk_steps steps = planned_steps(&p);
    assert_non_null(strstr(steps.steps[steps.step_count - 1].source, "dealt<"));
    planned_end(&p);

    char device[32];
    wk_context *context;
    snprintf(device, sizeof device, "cpu:%s", arch);
    assert_ok(wk_context_create(device, &context));
    check_job(context, program, tensors, count, options);
    wk_context_destroy(context);
}

/* The odd counts of columns leave the piles uneven, and the folds end in short rows. */
static void every_output_gets_its_own_states(void **state) {
    (void)state;
    check_across(
        "sm_90", "", "y = x * w - sum(x * w, 0)",
        TENSORS(TENSOR("x", WK_F32, 5003, 403), TENSOR("w", WK_F32, 403), TENSOR("y", WK_F32, 5003, 403)));
    check_across("gfx906", "", "t = x - sum(x, 1); s = max(t * t, 1); y = t + s; z = s + 1",
                 TENSORS(TENSOR("x", WK_F32, 2, 3001, 101), TENSOR("y", WK_F32, 2, 3001, 101),
                         TENSOR("z", WK_F32, 2, 1, 101)));
    check_across("gfx906", "", "y = (x - mean(x, 0)) * rsqrt(var(x, 0))",
                 TENSORS(TENSOR("x", WK_F16, 30001, 72), TENSOR("y", WK_F16, 30001, 72)));
}

static void wide_states_take_no_lds_to_apply(void **state) {
    (void)state;
    check_across("gfx906", "",
                 "y = x * var(x, 0) + var(x * x, 0) + var(abs(x), 0) + var(x + 1, 0) + var(x + x * x, 0) + "
                 "var(x * x * x, 0) + var(2 * x, 0)",
                 TENSORS(TENSOR("x", WK_F64, 5000, 64), TENSOR("y", WK_F64, 5000, 64)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_odd_columns_are_swept_in_one_round),
        cmocka_unit_test(outputs_are_stored_in_whole_sectors),
        cmocka_unit_test(every_output_gets_its_own_states),
        cmocka_unit_test(wide_states_take_no_lds_to_apply),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
