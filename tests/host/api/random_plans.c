/* Many more random programs than could be run are planned, with no compiler. */
#include "../plan/no_compiler.h"
#include "base/numbers.h"
#include "generator.h"
#include "testing.h"

static bool moves_at_least_the_least(const wk_plan *plan) {
    const char *const totals = strstr(wk_plan_describe(plan), "\n \"bytes\": ");
    if (!totals)
        return false;
    char *rest;
    const long long bytes = strtoll(strchr(totals, ':') + 1, &rest, 10);
    return bytes >= strtoll(strchr(rest, ':') + 1, NULL, 10);
}

static void every_random_program_has_a_plan(void **state) {
    (void)state;
    enum { PROGRAMS = 200 };
    static const char *const devices[] = {"compile:sm_90", "compile:gfx942", "compile:gfx1100"};
    static const char *const options[] = {NULL, "dynamic=1", "batch_invariant=1", "split_always_from=2"};
    for (int i = 0; i < WK_COUNT(devices); i++) {
        wk_context *context;
        assert_ok(open_without_compiler(devices[i], &context));
        for (int seed = i * PROGRAMS; seed < (i + 1) * PROGRAMS; seed++) {
            wk_arena arena = {0};
            random_problem p;
            generate_problem_with_views(&arena, (uint64_t)seed, &p);
            wk_plan *plan;
            if (wk_plan_create(context, p.program, p.tensors, (size_t)p.count,
                               options[seed % WK_COUNT(options)], &plan) != WK_OK)
                fail_msg("seed %d on %s: %s\n%s", seed, devices[i], wk_last_error(), p.program);
            if (!moves_at_least_the_least(plan))
                fail_msg("seed %d on %s moves too little\n%s", seed, devices[i], p.program);
            wk_plan_destroy(plan);
            wk_arena_release(&arena);
        }
        wk_context_destroy(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_random_program_has_a_plan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
