/* Statistics at the edges of f32, against values worked out by hand, since a sum's bound would pass anything.
 */
#include <math.h>

#include "../plan/job.h"
#include "planned.h"

enum { LENGTH = 6000 };

/* x is `first` and then `rest` for ever, and y has two elements. */
static void expect(wk_context *context, const char *options, const char *program, float first, float rest,
                   double y0, double y1) {
    static float x[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        x[i] = i ? rest : first;
    job j;
    wk_plan *plan;
    float y[2];
    job_start(&j, context, program, TENSORS(TENSOR("x", WK_F32, LENGTH), TENSOR("y", WK_F32, 2)), 0);
    assert_ok(wk_upload(context, j.data[0], x, sizeof x));
    assert_ok(wk_plan_create(context, program, j.tensors, 2, options, &plan));
    assert_ok(wk_plan_run(plan, j.data, NULL));
    assert_ok(wk_synchronize(context, NULL));
    assert_ok(wk_download(context, y, j.data[1], sizeof y));
    wk_plan_destroy(plan);
    job_end(&j);
    if (!(fabs(y[0] - y0) <= 2e-5 * fabs(y0) && fabs(y[1] - y1) <= 2e-5 * fabs(y1)))
        fail_msg("'%s' of %g and %g gives %.9g and %.9g, not %.9g and %.9g", program, first, rest, y[0], y[1],
                 y0, y1);
}

/* One element in LENGTH is `apart` from the others. */
static double variance_of(double apart) { return apart * apart * (LENGTH - 1) / LENGTH / LENGTH; }

static void variances_keep_their_digits(void **state) {
    static const char program[] = "y = where(arange(2), var(x), mean(x) - x[-1])";
    expect(*state, "", program, 33000002.0f, 33000002.0f, 0, 0);
    expect(*state, "", program, 3e38f, 3e38f, 0, 0);
    expect(*state, "", program, -1e6f + 1, -1e6f, 0, variance_of(1));
    expect(*state, "", program, 1e21f, 0, 1e21 / LENGTH, variance_of(1e21));
}

static void means_span_the_range(void **state) {
    static const char program[] = "y = mean(x)";
    expect(*state, "config=split", program, 3e38f, 3e38f, 3e38, 3e38);
    expect(*state, "config=split", program, 2e-38f, 2e-38f, 2e-38, 2e-38);
}

/* The look-up is a stage of its own, which gets the total through memory. */
static void a_sure_winner_keeps_its_loss(void **state) {
    const double loss = log1p((LENGTH - 1) * exp(-30));
    expect(*state, "", "y = take(log_softmax(x, 0), arange(2) * 7, 0)", 30, 0, -loss, -30 - loss);
}

static void only_large_values_pay_for_their_range(void **state) {
    (void)state;
    static const struct {
        const char *program;
        wk_dtype dtype;
        wk_reducer_id reducer;
    } rows[] = {
        {"y = mean(x * x + 1)", WK_F16, WK_REDUCER_MONOID},
        {"y = mean(x * 1e30)", WK_F16, WK_REDUCER_WIDE_MEAN},
        {"y = mean(exp(x))", WK_F16, WK_REDUCER_WIDE_MEAN},
        {"y = mean(x)", WK_BF16, WK_REDUCER_WIDE_MEAN},
        {"y = var(x)", WK_I32, WK_REDUCER_MOMENTS},
        {"y = var(x * x * x)", WK_F16, WK_REDUCER_WIDE_MOMENTS},
        {"y = mean(x) + var(x)", WK_F16, WK_REDUCER_SHARED},
    };
    for (int i = 0; i < WK_COUNT(rows); i++) {
        planned p;
        planned_start(&p, "gfx942", rows[i].program,
                      TENSORS(TENSOR("x", rows[i].dtype, 99), TENSOR("y", WK_F32, 1)), NULL);
        assert_int_equal(p.pipeline.stages->reductions->reducer, rows[i].reducer);
        planned_end(&p);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(variances_keep_their_digits),
        cmocka_unit_test(means_span_the_range),
        cmocka_unit_test(a_sure_winner_keeps_its_loss),
        cmocka_unit_test(only_large_values_pay_for_their_range),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
