/* The text of a plan's options. */
#include "plan/options.h"

#include "testing.h"

static wk_options parsed(const char *text) {
    wk_options options;
    assert_ok(wk_parse_options(text, &options));
    return options;
}

static void defaults(void **state) {
    (void)state;
    static const char *const texts[] = {
        NULL, "", " , ,", "dynamic=0,batch_invariant=0,deterministic=1,search=usual,split_mode=rule"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        const wk_options options = parsed(texts[i]);
        assert_false(options.has_candidate || options.wide_search || options.dynamic ||
                     options.batch_invariant || options.allow_atomics);
        assert_false(options.streams || options.split_from || options.split_always_from ||
                     options.split_most_rows || options.split_mode);
    }
}

static void each_key_sets_its_field(void **state) {
    (void)state;
    assert_true(parsed("candidate=0").has_candidate);
    assert_true(parsed("search=wide").wide_search);
    assert_true(parsed(" dynamic = 1 ").dynamic);
    assert_true(parsed("batch_invariant=1").batch_invariant);
    assert_true(parsed("deterministic=0").allow_atomics);
    assert_int_equal(parsed("split_mode=partial").split_mode, WK_SPLIT_PARTIAL);
    assert_int_equal(parsed("split_mode=atomic,deterministic=0").split_mode, WK_SPLIT_ATOMIC);
    const wk_options options =
        parsed("candidate=7,streams=2,split_from=3,split_always_from=4611686018427387904,split_most_rows=5");
    assert_int_equal(options.candidate, 7);
    assert_int_equal(options.streams, 2);
    assert_int_equal(options.split_from, 3);
    assert_int_equal(options.split_always_from, WK_MAX_ELEMENTS);
    assert_int_equal(options.split_most_rows, 5);
}

static void refusals_name_their_cause(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"dynamc=1", "unknown option 'dynamc'"},
        {"=1", "unknown option ''"},
        {"dynamic", "takes 0 or 1"},
        {"dynamic=yes", "not 'yes'"},
        {"dynamic=1,dynamic=1", "given twice"},
        {"candidate=", "whole number"},
        {"candidate=-1", "not '-1'"},
        {"candidate=1x2", "not '1x2'"},
        {"split_from=4611686018427387905", "whole number"},
        {"split_from=99999999999999999999999", "whole number"},
        {"split_mode=fast", "rule or partial or atomic"},
        {"split_mode=atomic", "needs deterministic=0"},
        {"split_mode=atomic,deterministic=0,batch_invariant=1", "no batch_invariant=1"},
    };
    wk_options options;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(wk_parse_options(cases[i][0], &options), WK_ERROR_ARGUMENT, cases[i][1]);
    static char endless[5000];
    memset(endless, ',', sizeof endless - 1);
    assert_refused(wk_parse_options(endless, &options), WK_ERROR_ARGUMENT, "longer than");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults),
        cmocka_unit_test(each_key_sets_its_field),
        cmocka_unit_test(refusals_name_their_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
