/* Which programs are planned as attention, and how it is cut. Nothing is compiled. */
#include "../planner/planned.h"
#include "algorithms/attention/shape.h"
#include "forms.h"

static void plan_form(planned *p, int arch, const form *of, const char *options) {
    planned_start(p, pinned[arch], of->program, of->tensors, tensor_count(of), options);
}

static void every_form_is_one_kernel(void **state) {
    (void)state;
    for (const form *at = attention_forms; at->name; at++) {
        for (int arch = 0; arch < PINNED_COUNT; arch++) {
            planned p;
            plan_form(&p, arch, at, "");
            if (p.pipeline.stages->kind != WK_STAGE_ATTENTION || planned_steps(&p).step_count != 1)
                fail_msg("'%s' has %d stages", at->name, p.pipeline.stage_count);
            planned_end(&p);
        }
    }
}

static void other_programs_are_left_alone(void **state) {
    (void)state;
    for (const form *at = other_forms; at->name; at++) {
        planned p;
        plan_form(&p, SM_90, at, "");
        for (int stage = 0; stage < p.pipeline.stage_count; stage++)
            if (p.pipeline.stages[stage].kind == WK_STAGE_ATTENTION)
                fail_msg("'%s' was taken for attention", at->name);
        planned_end(&p);
    }
}

static wk_attention_shape shape_of(planned *p) {
    const wk_problem problem = planned_problem(p, 0);
    return wk_attention_shape_of(&problem, planned_choice(p, 0));
}

static void factors_take_the_fewest_exact_pieces(void **state) {
    (void)state;
    static const struct {
        const char *name;
        wk_pieced scoring, weighing;
    } cases[] = {
        {"plain", {WK_BF16, 1, 1}, {WK_BF16, 2, 1}},
        {"repeated heads", {WK_F16, 1, 1}, {WK_F16, 2, 1}},
        {"as sums", {WK_BF16, 3, 3}, {WK_BF16, 2, 3}},
        {"pages of 7, in fp8 with scales", {WK_BF16, 1, 1}, {WK_BF16, 2, 1}},
        {"four bits", {WK_BF16, 2, 3}, {WK_BF16, 2, 2}},
        {"mxfp4 keys, 8-bit values", {WK_BF16, 1, 1}, {WK_BF16, 2, 1}},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        planned p;
        plan_form(&p, SM_90, form_named(cases[i].name), "");
        const wk_problem problem = planned_problem(&p, 0);
        const wk_attention_shape shape = shape_of(&p);
        wk_attention_products found;
        assert_ok(wk_study_products(&problem, &shape, &found));
        assert_memory_equal(&found.scoring, &cases[i].scoring, sizeof found.scoring);
        assert_memory_equal(&found.weighing, &cases[i].weighing, sizeof found.weighing);
        planned_end(&p);
    }
}

static void a_group_of_heads_reads_its_cache_once_in_whole_vectors(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int queries, key_width;
    } cases[] = {{"plain", 3, 8},
                 {"repeated heads", 3, 8},
                 {"pages of 7, in fp8 with scales", 3, 8},
                 {"four bits", 3, 8}};
    for (int i = 0; i < WK_COUNT(cases); i++) {
        planned p;
        plan_form(&p, SM_90, form_named(cases[i].name), "");
        const wk_attention_shape shape = shape_of(&p);
        assert_int_equal(shape.queries, cases[i].queries);
        assert_int_equal(shape.query_tiles.value, 1);
        assert_int_equal(shape.key_width, cases[i].key_width);
        planned_end(&p);
    }
}

static void any_batch_fills_the_device_with_a_small_workspace(void **state) {
    (void)state;
    for (int64_t batch = 1; batch <= 1024; batch *= 32) {
        for (int arch = 0; arch < PINNED_COUNT; arch++) {
            planned p;
            planned_start(
                &p, pinned[arch], "o = matmul(softmax(q @ k.mT, -1, length=n), v, length=n)",
                TENSORS(TENSOR("q", WK_BF16, batch, 8, 4, 128), TENSOR("k", WK_BF16, batch, 8, 65536, 128),
                        TENSOR("v", WK_BF16, batch, 8, 65536, 128), TENSOR("n", WK_I32, batch, 1, 1, 1),
                        TENSOR("o", WK_BF16, batch, 8, 4, 128)),
                "");
            const wk_steps steps = planned_steps(&p);
            assert_in_range(steps.steps->grid, p.device.compute_units * 9 / 10, 4 * p.device.compute_units);
            assert_in_range(steps.scratch->bytes, 1, 8 << 20);
            planned_end(&p);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_is_one_kernel),
        cmocka_unit_test(other_programs_are_left_alone),
        cmocka_unit_test(factors_take_the_fewest_exact_pieces),
        cmocka_unit_test(a_group_of_heads_reads_its_cache_once_in_whole_vectors),
        cmocka_unit_test(any_batch_fills_the_device_with_a_small_workspace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
