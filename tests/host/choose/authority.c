/* An option overrules tuning, which overrules the model, which overrules the rules. */
#include <math.h>

#include "choosing.h"
#include "plan/no_compiler.h"

static const matrix_problem large = {"y = x + 1", 4096, 1024}, rows = {"y = sum(x, axis=1)", 4096, 1024};

/* It scores the second candidate, whose block has more than four waves, 1, and the others 0. */
static const wk_model_trees likes_the_second = {
    (const char *const[]){"sm_90", NULL},
    (const char *const[]){"pointwise", NULL},
    (const wk_tree_node[]){{4, WK_FEATURE_block_waves, true, 2}, {0}, {1}},
    (const uint32_t[]){0},
    .tree_count = 1,
    .least_bytes_per_unit = 1000,
    .margin = 0.5F,
    .large_margin = 1,
};

static int open_context(void **state) {
    return (int)open_without_compiler("compile:sm_90", (wk_context **)state);
}

static int close_context(void **state) {
    wk_context_destroy(*state);
    return empty_scratch_folder(state);
}

#define assert_chosen(context, problem, options, chooser, place)        \
    do {                                                                \
        const choice_made made = choice_for(context, problem, options); \
        assert_int_equal(made.by, WK_CHOSEN_BY_##chooser);              \
        assert_int_equal(made.index, place);                            \
    } while (0)

static void each_overrules_the_last(void **state) {
    wk_context *const context = *state;
    assert_chosen(context, large, NULL, RULE, 0);
    context->experience.model = &likes_the_second;
    assert_chosen(context, large, NULL, MODEL, 1);
    const choice_made third = choice_for(context, large, "candidate=2");
    store_choice(context, third.key, third.config);
    assert_chosen(context, large, NULL, TUNING, 2);
    assert_chosen(context, large, "candidate=0", OPTION, 0);
    assert_chosen(context, large, "batch_invariant=1", RULE, 0);
    assert_chosen(context, large, "split_from=5", RULE, 0);
}

static void the_model_abstains(void **state) {
    wk_context *const context = *state;
    wk_model_trees model = likes_the_second;
    context->experience.model = &model;
    assert_chosen(context, rows, NULL, RULE, 0);
    assert_chosen(context, large, "dynamic=1", RULE, 0);
    assert_chosen(context, ((matrix_problem){large.program, 4, 1024}), NULL, RULE, 0);
    assert_chosen(context, ((matrix_problem){large.program, 8192, 1024}), NULL, RULE, 0);
    model.margin = 1;
    assert_chosen(context, large, NULL, RULE, 0);
    model = likes_the_second;
    model.architectures = (const char *const[]){"gfx942", NULL};
    assert_chosen(context, large, NULL, RULE, 0);
}

static void the_environment_switches_the_model(void **state) {
    const wk_context *const off = *state;
    wk_context *on;
    setenv("WAVEKIT_PICKER", "1", 1);
    assert_ok(open_without_compiler("compile:sm_90", &on));
    setenv("WAVEKIT_PICKER", "0", 1);
    assert_null(off->experience.model);
    assert_ptr_equal(on->experience.model, &wk_picker_model);
    wk_context_destroy(on);
}

static void a_wide_winner_is_found_and_a_vanished_one_skipped(void **state) {
    wk_context *const context = *state;
    const choice_made wide = choice_for(context, large, "search=wide,candidate=7");
    assert_int_equal(wide.index, 7);
    store_choice(context, wide.key, wide.config);
    assert_string_equal(choice_for(context, large, NULL).config, wide.config);
    static const char *const vanished[] = {"pointwise:block=77",
                                           "retired:block=128",
                                           "split:groups=2",
                                           "pointwise:block=77:width=4:runs=1",
                                           "pointwise:block=128:width=3:runs=1",
                                           "pointwise:block=128:width=4:runs=0",
                                           "pointwise:block=128:width=4:runs=-1",
                                           "pointwise:block=128:width=4:runs=01",
                                           "pointwise:block=128:width=4:runs=64",
                                           "pointwise:block=128:width=4:runs=4294967297",
                                           "pointwise:block=128:width=4:runs=1:",
                                           "pointwise:block=128:width=4:runs=1:lds",
                                           "pointwise:width=4:block=128:runs=1",
                                           "transpose:block=256:runs=4",
                                           "dot:dot",
                                           "dot:",
                                           ":"};
    for (int i = 0; i < WK_COUNT(vanished); i++) {
        store_choice(context, wide.key, vanished[i]);
        assert_chosen(context, large, NULL, RULE, 0);
    }
}

static void a_result_is_for_one_device_and_problem(void **state) {
    const choice_made second = choice_for(*state, large, "candidate=1");
    store_choice(*state, second.key, second.config);
    assert_chosen(*state, ((matrix_problem){"y = x + 2", 2048, 2048}), NULL, TUNING, 1);
    assert_chosen(*state, ((matrix_problem){"y = x * 2", 4096, 1024}), NULL, RULE, 0);
    assert_chosen(*state, ((matrix_problem){large.program, 4097, 1024}), NULL, RULE, 0);
    assert_chosen(*state, large, "dynamic=1", RULE, 0);
    for (int same = 0; same < 2; same++) {
        wk_context *later;
        assert_ok(open_without_compiler(same ? "compile:sm_90" : "compile:sm_80", &later));
        assert_int_equal(choice_for(later, large, NULL).by, same ? WK_CHOSEN_BY_TUNING : WK_CHOSEN_BY_RULE);
        wk_context_destroy(later);
    }
}

/* If these change, every user's stored results stop matching. */
static void keys_stay_as_released(void **state) {
    assert_int_equal(choice_for(*state, large, NULL).key, 0xde1b57cf45e3716d);
    assert_int_equal(choice_for(*state, rows, NULL).key, 0x7c12801da2778799);
    assert_int_equal(choice_for(*state, (matrix_problem){"y = softmax(x, axis=0)", 300, 7}, NULL).key,
                     0x895559236be20e9a);
}

static void a_configuration_is_asked_for_by_name(void **state) {
    static const char unlisted[] = "pointwise:block=96:width=2:runs=3";
    const choice_made named = choice_for(*state, large, "config=pointwise:block=96:width=2:runs=3");
    assert_int_equal(named.by, WK_CHOSEN_BY_OPTION);
    assert_string_equal(named.config, unlisted);
    store_choice(*state, named.key, unlisted);
    assert_string_equal(choice_for(*state, large, NULL).config, unlisted);
    assert_memory_equal(choice_for(*state, rows, "config=large_block").config, "large_block:", 12);

    wk_plan *plan;
    assert_refused(wk_plan_create(*state, large.program, TENSORS_OF(large), 2, "config=split", &plan),
                   WK_ERROR_UNSUPPORTED, "fits no stage");
    assert_refused(
        wk_plan_create(*state, large.program, TENSORS_OF(large), 2, "config=pointwise:runs=2", &plan),
        WK_ERROR_ARGUMENT, "not 'pointwise:runs=2'");
    assert_refused(
        wk_plan_create(*state, large.program, TENSORS_OF(large), 2, "config=split,candidate=1", &plan),
        WK_ERROR_ARGUMENT, "not both");
}

static void the_model_passes_over_an_algorithm_that_is_new_to_it(void **state) {
    wk_plan *plan;
    assert_ok(wk_plan_create(*state, large.program, TENSORS_OF(large), 2, NULL, &plan));
    const wk_problem problem = wk_problem_of(plan, plan->variants, 0);
    const wk_config *const listed = plan->variants->choices->candidates;
    wk_config newcomer = listed[1];
    newcomer.algorithm = &(wk_algorithm){"newcomer"};
    assert_int_equal(wk_pick(&likes_the_second, &problem, (wk_config[]){listed[0], newcomer, listed[1]}, 3),
                     2);
    assert_int_equal(wk_pick(&likes_the_second, &problem, (wk_config[]){newcomer, listed[0], listed[1]}, 3),
                     0);
    wk_plan_destroy(plan);
}

static void a_candidate_can_be_for_one_stage(void **state) {
    const matrix_problem two = {"y = x - mean(x, axis=0) - mean(x, axis=1)", 512, 512};
    wk_plan *plan;
    assert_refused(wk_plan_create(*state, two.program, TENSORS_OF(two), 2, "stage=1", &plan),
                   WK_ERROR_ARGUMENT, "needs one");
    assert_ok(wk_plan_create(*state, two.program, TENSORS_OF(two), 2, "candidate=1,stage=1", &plan));
    assert_int_equal(plan->variants->choices[0].chosen, 0);
    assert_int_equal(plan->variants->choices[1].chosen, 1);
    wk_plan_destroy(plan);
}

static void an_unknown_feature_is_missing(void **state) {
    wk_plan *plan;
    assert_ok(wk_plan_create(*state, large.program, TENSORS_OF(large), 2, NULL, &plan));
    wk_problem problem = wk_problem_of(plan, plan->variants, 0);
    wk_device_props device = *problem.device;
    device.clock_mhz = 0;
    problem.device = &device;
    const wk_features features = wk_stage_features(&problem);
    assert_true(isnan(features.at[WK_FEATURE_clock_mhz]) && isnan(features.at[WK_FEATURE_row_bytes]));
    assert_true(features.at[WK_FEATURE_compute_units] == 132 &&
                features.at[WK_FEATURE_written_share] == 0.5F);
    wk_plan_destroy(plan);
}

#define context_test(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(void) {
    const struct CMUnitTest tests[] = {
        context_test(each_overrules_the_last),
        context_test(the_model_abstains),
        context_test(the_environment_switches_the_model),
        context_test(a_wide_winner_is_found_and_a_vanished_one_skipped),
        context_test(a_result_is_for_one_device_and_problem),
        context_test(keys_stay_as_released),
        context_test(a_configuration_is_asked_for_by_name),
        context_test(the_model_passes_over_an_algorithm_that_is_new_to_it),
        context_test(a_candidate_can_be_for_one_stage),
        context_test(an_unknown_feature_is_missing),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
