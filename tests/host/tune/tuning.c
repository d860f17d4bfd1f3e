/* The tuner, through a double of the driver that the argument names. Its clock counts launches, so a split in
 * two launches is the one slow candidate. */
#include <math.h>

#include "choose/choosing.h"
#include "doubles.h"
#include "plan/no_compiler.h"
#include "tune/tune.h"

static const char *spec;
static const matrix_problem few_rows = {"y = sum(x, axis=1)", 2, 1 << 18};

static void do_nothing(const void *arguments) { (void)arguments; }

static wk_status compile_idle_kernel(wk_compiler *compiler, const wk_unit *unit, wk_code *out) {
    (void)compiler;
    machine_code *const code = malloc(sizeof *code);
    assert_non_null(code);
    *code = (machine_code){.run = do_nothing};
    snprintf(code->arch, sizeof code->arch, "%s", *spec == 'h' ? "gfx942" : "sm_90");
    snprintf(code->entry, sizeof code->entry, "%s", unit->entry);
    *out = (wk_code){code, sizeof *code};
    return WK_OK;
}

static int open_context(void **state) {
    static wk_compiler compiler = {"", "idle", "idle", compile_idle_kernel, close_nothing};
    machine_gpu gpu = *spec == 'h' ? machine_mi300x : machine_h100;
    gpu.memory_bytes = 16 << 20; /* which keeps the rotation small */
    use_doubles();
    machine_reset(&gpu, 1);
    setenv("WAVEKIT_PLAN_LOG", "plans", 1);
    return (int)open_with_compiler(spec, &compiler, (wk_context **)state);
}

static int close_context(void **state) {
    wk_context_destroy(*state);
    return empty_scratch_folder(state) || machine.live_objects || machine.misuses;
}

static void start_from_the_slow_candidate(wk_context *context) {
    for (int k = 0; k < 4 * WK_WIDE_CANDIDATES; k++) {
        char options[64];
        snprintf(options, sizeof options, "search=wide,candidate=%d", k);
        const choice_made made = choice_for(context, few_rows, options);
        if (strstr(made.config, "two_launches")) {
            store_choice(context, made.key, made.config);
            assert_string_equal(choice_for(context, few_rows, NULL).config, made.config);
            return;
        }
    }
    fail_msg("no candidate has two launches");
}

static void assert_halved(wk_context *context, wk_tune_result result) {
    assert_true(result.stages == 1 && result.improved == 1);
    assert_true(fabs(result.seconds_before - 2e-3) < 1e-9 && fabs(result.seconds_after - 1e-3) < 1e-9);
    const choice_made made = choice_for(context, few_rows, NULL);
    assert_int_equal(made.by, WK_CHOSEN_BY_TUNING);
    assert_null(strstr(made.config, "two_launches"));
    assert_non_null(strstr(file_text("store"), made.config));
}

static void a_winner_is_stored_and_then_stands(void **state) {
    wk_tune_result result;
    start_from_the_slow_candidate(*state);
    assert_ok(wk_tune(*state, few_rows.program, TENSORS_OF(few_rows), 2, NULL, &result));
    assert_halved(*state, result);
    assert_ok(wk_tune(*state, few_rows.program, TENSORS_OF(few_rows), 2, NULL, &result));
    assert_true(result.stages == 1 && result.improved == 0);
}

static void logged_plans_are_tuned(void **state) {
    wk_tune_result result;
    start_from_the_slow_candidate(*state);
    assert_ok(wk_tune_logged(*state, "plans", &result));
    assert_halved(*state, result);
}

static void a_tie_stores_nothing(void **state) {
    const matrix_problem even = {"y = x + 1", 64, 1024};
    assert_ok(wk_tune(*state, even.program, TENSORS_OF(even), 2, NULL, NULL));
    assert_int_not_equal(access("store", F_OK), 0);
}

static void a_gain_must_pass_the_noise(void **state) {
    (void)state;
    assert_true(wk_clearly_beats((wk_timing){90, 1}, (wk_timing){100, 1}));
    assert_false(wk_clearly_beats((wk_timing){99, 0}, (wk_timing){100, 0}));
    assert_false(wk_clearly_beats((wk_timing){90, 5}, (wk_timing){100, 5}));
    assert_false(wk_clearly_beats((wk_timing){1, INFINITY}, (wk_timing){100, 0}));
}

static void stand_ins_keep_alignment_and_overlap_inside_the_pool(void **state) {
    static _Alignas(256) float callers[1024];
    const int64_t shape[] = {100};
    const wk_tensor tensors[] = {{"a", callers + 301, WK_F32, 1, shape, (int64_t[]){-3}},
                                 {"b", callers + 200, WK_F32, 1, shape},
                                 {"c", NULL, WK_F32, 1, shape, (int64_t[]){-1}},
                                 {"d", callers + 803, WK_F32, 1, shape},
                                 {"y", callers + 803, WK_F32, 1, shape}};
    const wk_request request = {"y = a + b + c + d", tensors, WK_COUNT(tensors)};
    wk_context *const context = *state;
    wk_pool pool = {context->device};
    wk_arena arena = {0};
    wk_plan *plan;
    wk_trial trial;
    wk_timing timing;
    assert_ok(wk_plan_request(context, &request, WK_AS_CHOSEN, WK_EVERY_STAGE, &plan));
    assert_ok(wk_trial_start(&arena, &pool, &request, plan, &trial));
    assert_ok(wk_trial_time(&trial, plan, WK_PACE_BRIEF, &timing));
    assert_null(plan->variants->next);
    assert_int_equal(trial.offsets[0] - trial.offsets[1], 101 * sizeof(float));
    assert_int_equal(trial.offsets[3], trial.offsets[4]);
    for (int i = 0; i < WK_COUNT(tensors); i++) {
        const float *const first = trial.pointers[i], *const last = first + 99 * (tensors[i].strides
                                                                                      ? tensors[i].strides[0]
                                                                                      : 1);
        const ptrdiff_t offset = (ptrdiff_t)trial.offsets[i], end = offset + (last - first) * 4;
        assert_true(wk_min(offset, end) >= 0 && wk_max(offset, end) < (int64_t)trial.rotation.set_bytes);
        assert_true((const char *)first > pool.memory && (const char *)first < pool.memory + pool.bytes);
        assert_int_equal((uintptr_t)first % 256, (uintptr_t)tensors[i].data % 256);
        assert_true(fabsf(*last) > 1e-5F && fabsf(*last) < 2);
    }
    wk_plan_destroy(plan);
    wk_pool_release(&pool);
    wk_arena_release(&arena);
}

static void stand_in_indices_cover_their_axis(void **state) {
    enum { LENGTH = 8, COUNT = 200 };
    const wk_tensor tensors[] = {{"x", NULL, WK_F32, 1, (int64_t[]){LENGTH}},
                                 {"i", NULL, WK_I32, 1, (int64_t[]){COUNT}},
                                 {"y", NULL, WK_F32, 1, (int64_t[]){COUNT}}};
    const wk_request request = {"y = take(x, i)", tensors, WK_COUNT(tensors)};
    wk_context *const context = *state;
    wk_pool pool = {context->device};
    wk_arena arena = {0};
    wk_plan *plan;
    wk_trial trial;
    int32_t indices[COUNT], seen = 0;
    assert_ok(wk_plan_request(context, &request, WK_AS_CHOSEN, WK_EVERY_STAGE, &plan));
    assert_ok(wk_trial_start(&arena, &pool, &request, plan, &trial));
    assert_ok(wk_download(context, indices,
                          trial.rotation.memory + trial.rotation.set_bytes + trial.offsets[1],
                          sizeof indices));
    for (int i = 0; i < COUNT; i++) {
        assert_in_range(indices[i], 0, LENGTH - 1);
        seen |= 1 << indices[i];
    }
    assert_int_equal(seen, (1 << LENGTH) - 1);
    wk_plan_destroy(plan);
    wk_pool_release(&pool);
    wk_arena_release(&arena);
}

static void what_cannot_be_tuned_is_refused(void **state) {
    const matrix_problem p = few_rows, huge = {p.program, 1 << 20, 1 << 20};
    assert_refused(wk_tune(*state, p.program, TENSORS_OF(p), 2, "batch_invariant=1", NULL),
                   WK_ERROR_UNSUPPORTED, "nothing to tune");
    assert_refused(wk_tune(*state, "y = z", TENSORS_OF(p), 2, NULL, NULL), WK_ERROR_PROGRAM, "'z'");
    assert_refused(wk_tune(*state, p.program, NULL, 2, NULL, NULL), WK_ERROR_ARGUMENT, "NULL");
    assert_refused(wk_tune(NULL, p.program, TENSORS_OF(p), 2, NULL, NULL), WK_ERROR_ARGUMENT,
                   "context is NULL");
    assert_int_equal(wk_tune(*state, p.program, TENSORS_OF(huge), 2, NULL, NULL), WK_ERROR_OUT_OF_MEMORY);
    write_file("store", "wavekit tuning 9\n");
    assert_refused(wk_tune(*state, p.program, TENSORS_OF(p), 2, NULL, NULL), WK_ERROR_UNSUPPORTED, "newer");
}

#define context_test(name) cmocka_unit_test_setup_teardown(name, open_context, close_context)

int main(int argc, char **argv) {
    spec = argc > 1 ? argv[1] : "hip:0";
    const struct CMUnitTest tests[] = {
        context_test(a_winner_is_stored_and_then_stands),
        context_test(logged_plans_are_tuned),
        context_test(a_tie_stores_nothing),
        cmocka_unit_test(a_gain_must_pass_the_noise),
        context_test(stand_ins_keep_alignment_and_overlap_inside_the_pool),
        context_test(stand_in_indices_cover_their_axis),
        context_test(what_cannot_be_tuned_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
