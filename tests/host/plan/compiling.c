/* Kernels are compiled together, once each, and a stage that spills is tried again only so often. */
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "no_compiler.h"
#include "plan/plan.h"
#include "tensors.h"
#include "testing.h"

static struct {
    atomic_int begun, ended, most_at_once;
    int meeting;         /* no compile ends until so many have begun, or it is clear that they will not */
    const char *refused; /* a word of the sources that fail */
    int spilling;        /* the first so many compiles */
    size_t code_bytes;
} compiler;

static wk_status compile(wk_compiler *self, const wk_unit *unit, wk_code *out) {
    (void)self;
    const int number = ++compiler.begun, at_once = number - compiler.ended;
    for (int seen = 0;
         seen < at_once && !atomic_compare_exchange_weak(&compiler.most_at_once, &seen, at_once);)
        continue;
    for (int waits = 0; waits < 10000 && (!waits || compiler.begun < compiler.meeting); waits++)
        nanosleep(&(struct timespec){0, 1000000}, NULL);
    compiler.ended++;
    if (compiler.refused && strstr(unit->source, compiler.refused))
        return wk_fail(WK_ERROR_COMPILE, "no %s here", compiler.refused);
    *out = (wk_code){calloc(compiler.code_bytes, 1), compiler.code_bytes, 32,
                     number <= compiler.spilling ? 8 * number : 0};
    return out->bytes ? WK_OK : wk_out_of_memory();
}

static int open_context(void **state) {
    static wk_compiler counting = {"", "counting", "none", compile, close_nothing};
    memset(&compiler, 0, sizeof compiler);
    compiler.code_bytes = 1;
    return setenv("WAVEKIT_COMPILE_THREADS", "3", 1) ||
           open_with_compiler("compile:gfx942", &counting, (wk_context **)state);
}

static int close_context(void **state) {
    wk_context_destroy(*state);
    return 0;
}

static const wk_tensor matrices[] = {TENSOR("x", WK_F32, 4096, 4096), TENSOR("y", WK_F32, 4096, 4096)};

static void a_plans_kernels_are_compiled_at_once(void **state) {
    wk_plan *plan;
    compiler.meeting = 3;
    assert_ok(wk_plan_create(*state, "y = x + max(x + min(x - sum(x, 0), 1), 0)", matrices, 2, NULL, &plan));
    assert_int_equal(compiler.most_at_once, 3);
    assert_int_equal(plan->variants->compiled, compiler.begun);
    assert_int_equal(plan->variants->steps.step_count, compiler.begun);
    wk_plan_destroy(plan);
}

enum { MANY = 8 };

static const wk_request requests[MANY] = {
    {"y = exp(x)", matrices, 2}, {"y = exp(x)", matrices, 2},
    {"y = log(x)", matrices, 2}, {"y = sin(x)", matrices, 2},
    {"y = cos(x)", matrices, 2}, {"y = abs(x)", matrices, 2},
    {"y = erf(x)", matrices, 2}, {"y = log(x)", matrices, 2, "dynamic=0"},
};

static void many_plans_share_their_compiles_and_keep_to_the_allowance(void **state) {
    wk_plan *plans[MANY], *alone;
    compiler.meeting = 3;
    assert_ok(wk_plan_create_many(*state, requests, MANY, plans));
    assert_int_equal(compiler.most_at_once, 3);
    for (int i = 0; i < MANY; i++) {
        assert_int_equal(plans[i]->variants->compiled, i != 1 && i != MANY - 1);
        assert_ok(wk_plan_create(*state, requests[i].program, matrices, 2, NULL, &alone));
        assert_ptr_equal(plans[i]->variants->kernels[0], alone->variants->kernels[0]);
        wk_plan_destroy(alone);
        wk_plan_destroy(plans[i]);
    }
    assert_int_equal(compiler.begun, MANY - 2);
}

static void one_failure_makes_none_and_names_its_request(void **state) {
    wk_plan *plans[MANY];
    memset(plans, 1, sizeof plans);
    assert_refused(wk_plan_create_many(*state, (wk_request[]){requests[0], {"y = z", matrices, 2}}, 2, plans),
                   WK_ERROR_PROGRAM, "request 1: line 1, column 5");
    assert_refused(wk_plan_create_many(*state, &(wk_request){0}, 1, plans), WK_ERROR_ARGUMENT,
                   "request 0: the program is NULL");
    assert_refused(wk_plan_create_many(*state, NULL, 1, plans), WK_ERROR_ARGUMENT, "requests is NULL");
    assert_refused(wk_plan_create_many(*state, requests, WK_MAX_REQUESTS + 1, plans), WK_ERROR_ARGUMENT,
                   "limit");
    assert_ok(wk_plan_create_many(*state, NULL, 0, NULL));
    assert_int_equal(compiler.begun, 0);
    compiler.refused = "math::cos";
    assert_refused(wk_plan_create_many(*state, requests, MANY, plans), WK_ERROR_COMPILE,
                   "request 4: no math::cos here");
    for (int i = 0; i < MANY; i++)
        assert_null(plans[i]);
}

static void retries_are_bounded_and_reported(void **state) {
    static const struct {
        int spilling, code_kib, compiles, chosen;
        const char *described;
    } cases[] = {
        {1, 1, 2, 1, "\"retries\": 1, \"workspace_bytes\": 0, \"notes\": []"},
        {9, 1, 4, 0, "stage 0 spills 8 bytes a lane to scratch memory, which is slow (candidates tried: 4)"},
        {9, 100, 2, 0, "(candidates tried: 2)"},
        {9, 200, 1, 0, "(candidates tried: 1)"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        wk_plan *plan;
        assert_true(close_context(state) == 0 && open_context(state) == 0);
        compiler.spilling = cases[i].spilling;
        compiler.code_bytes = (size_t)cases[i].code_kib << 10;
        assert_ok(wk_plan_create(*state, "y = softmax(x, 1)", matrices, 2, NULL, &plan));
        assert_int_equal(compiler.begun, cases[i].compiles);
        assert_int_equal(plan->variants->choices[0].chosen, cases[i].chosen);
        if (!strstr(wk_plan_describe(plan), cases[i].described))
            fail_msg("%.400s", wk_plan_describe(plan));
        wk_plan_destroy(plan);
    }
}

#define on_context(test) cmocka_unit_test_setup_teardown(test, open_context, close_context)

int main(void) {
    const struct CMUnitTest tests[] = {
        on_context(a_plans_kernels_are_compiled_at_once),
        on_context(many_plans_share_their_compiles_and_keep_to_the_allowance),
        on_context(one_failure_makes_none_and_names_its_request),
        on_context(retries_are_bounded_and_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
