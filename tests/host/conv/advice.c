/* wk_advise_conv_layout. */
#include <stdlib.h>

#include "testing.h"

static void expect(const char *device, wk_dtype dtype, wk_conv_layout layout, const char *evidence) {
    wk_context *context;
    wk_conv_advice advice;
    assert_ok(wk_context_create(device, &context));
    assert_ok(wk_advise_conv_layout(context, dtype, &advice));
    wk_context_destroy(context);
    assert_int_equal(advice.layout, layout);
    if (strncmp(advice.evidence, evidence, strlen(evidence)) != 0)
        fail_msg("the evidence for %s is '%s'", device, advice.evidence);
}

static void evidence_is_claimed_only_where_it_was_gathered(void **state) {
    (void)state;
    unsetenv("WAVEKIT_CONV_LAYOUT");
    expect("compile:gfx942", WK_F16, WK_LAYOUT_NHWC, "KataGo");
    expect("compile:gfx942", WK_F32, WK_LAYOUT_NHWC, "not measured");
    expect("compile:gfx90a", WK_F16, WK_LAYOUT_NHWC, "not measured");
    expect("compile:gfx1100", WK_F16, WK_LAYOUT_NCHW, "KataGo");
    expect("compile:gfx1201", WK_F16, WK_LAYOUT_NCHW, "not measured");
    expect("compile:sm_90", WK_F32, WK_LAYOUT_NHWC, "cuDNN");
    expect("compile:sm_80", WK_BF16, WK_LAYOUT_NHWC, "not measured");
    expect("compile:sm_90", WK_F64, WK_LAYOUT_NCHW, "not measured");
}

static void the_environment_overrides_it(void **state) {
    (void)state;
    setenv("WAVEKIT_CONV_LAYOUT", "NHWC", 1);
    expect("compile:gfx1100", WK_F16, WK_LAYOUT_NHWC, "set by");
    setenv("WAVEKIT_CONV_LAYOUT", "nchw", 1);
    expect("compile:gfx942", WK_F16, WK_LAYOUT_NCHW, "set by");
}

static void bad_input_is_refused(void **state) {
    (void)state;
    wk_context *context;
    wk_conv_advice advice;
    assert_ok(wk_context_create("compile:gfx942", &context));
    assert_refused(wk_advise_conv_layout(NULL, WK_F16, &advice), WK_ERROR_ARGUMENT, "context");
    assert_refused(wk_advise_conv_layout(context, WK_F16, NULL), WK_ERROR_ARGUMENT, "advice");
    assert_refused(wk_advise_conv_layout(context, (wk_dtype)99, &advice), WK_ERROR_ARGUMENT, "99");
    setenv("WAVEKIT_CONV_LAYOUT", "chwn", 1);
    assert_refused(wk_advise_conv_layout(context, WK_F16, &advice), WK_ERROR_ARGUMENT, "chwn");
    wk_context_destroy(context);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(evidence_is_claimed_only_where_it_was_gathered),
        cmocka_unit_test(the_environment_overrides_it),
        cmocka_unit_test(bad_input_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
