/* The survey's checks reach every algorithm. */
#include "algorithms/algorithm.h"
#include "plan/no_compiler.h"
#include "survey.h"
#include "testing.h"

static bool is_present(wk_context *context, const check *chosen) {
    wk_arena arena = {0};
    bool is_absent = true;
    assert_ok(run_check(&arena, context, chosen, &is_absent));
    wk_arena_release(&arena);
    return !is_absent;
}

static void a_check_runs_and_agrees(void **state) {
    (void)state;
    wk_context *context;
    assert_ok(wk_context_create("cpu:gfx942", &context));
    assert_true(is_present(context, &(check){"pointwise:*", "\"y = x + 1\" x=i32[9]"}));
    assert_false(is_present(context, &(check){"transpose:*", "\"y = x + 1\" x=i32[9]"}));
    wk_context_destroy(context);
}

static void every_algorithm_has_a_check(void **state) {
    (void)state;
    for (int i = 0; i < wk_algorithm_count; i++) {
        const char *const name = wk_algorithms[i]->name;
        bool covered = false;
        for (const check *c = checks; c < checks + check_count; c++)
            covered |=
                strcspn(c->config, ":*") == strlen(name) && strncmp(c->config, name, strlen(name)) == 0;
        if (!covered)
            fail_msg("cli/checks.c has nothing for the algorithm '%s'", name);
    }
}

static void every_check_has_its_candidate(void **state) {
    (void)state;
    static const char *const devices[] = {"compile:gfx942", "compile:gfx1201", "compile:sm_90"};
    for (int i = 0; i < WK_COUNT(devices); i++) {
        wk_context *context;
        assert_ok(open_without_compiler(devices[i], &context));
        const bool has_clusters = wk_device_props_of(context->device)->max_cluster > 1;
        for (const check *c = checks; c < checks + check_count; c++)
            if (is_present(context, c) != (has_clusters || !strstr(c->config, "cluster")))
                fail_msg("on %s, no candidate of %s matches %s", devices[i], c->problem, c->config);
        wk_context_destroy(context);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_check_runs_and_agrees),
        cmocka_unit_test(every_algorithm_has_a_check),
        cmocka_unit_test(every_check_has_its_candidate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
