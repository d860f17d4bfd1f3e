/* Windows and planes: when the rules choose them, and their results at the edges of their tiles. */
#include "../plan/job.h"
#include "planned.h"

#define POOL(value, step) \
    "window(window(pad(pad(x, 2, 1, 1, " value "), 3, 1, 1, " value "), 2, 3, " step "), 3, 3, " step ")"
#define DEPTHWISE "y = relu(sum(" POOL("0", "1") " * w[:, None], (4, 5))[..., 0, 0] + b)"
#define UPSAMPLE                                                                            \
    "i = arange(2 * size(x, 1)) // 2; j = arange(2 * size(x, 2)) * 0.5; f = j - floor(j); " \
    "t = x[:, i]; y = t[..., cast(j, i32)] * (1 - f) + t[..., cast(j, i32) + 1] * f"
#define CHANNELS_LAST(name, dtype, n, c, h, w) \
    STRIDED(name, dtype, LENGTHS((c) * (h) * (w), 1, (c) * (w), c), n, c, h, w)

static void check_choice(const char *algorithm, const char *program, const wk_tensor *tensors, size_t count) {
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        planned p;
        planned_start(&p, pinned[arch], program, tensors, count, NULL);
        assert_int_equal(p.pipeline.stage_count, 1);
        assert_string_equal(planned_choice(&p, 0)->algorithm->name, algorithm);
        planned_end(&p);
    }
}

static void rules(void **state) {
    (void)state;
    check_choice(
        "windows", "y = max(" POOL("-inf", "2") ", (4, 5))",
        TENSORS(CHANNELS_LAST("x", WK_F16, 8, 64, 112, 112), CHANNELS_LAST("y", WK_F16, 8, 64, 56, 56)));
    check_choice("windows", "y = mean(" POOL("0", "1") ", (4, 5))",
                 TENSORS(TENSOR("x", WK_F32, 8, 64, 55, 55), TENSOR("y", WK_F32, 8, 64, 55, 55)));
    /* These do not overlap. */
    check_choice(
        "columns", "y = max(window(window(x, 2, 2, 2), 3, 2, 2), (4, 5))",
        TENSORS(CHANNELS_LAST("x", WK_F16, 8, 64, 112, 112), CHANNELS_LAST("y", WK_F16, 8, 64, 56, 56)));
    check_choice("planes", UPSAMPLE,
                 TENSORS(TENSOR("x", WK_F16, 1024, 64, 64), TENSOR("y", WK_F16, 1024, 128, 128)));
    check_choice("pointwise", UPSAMPLE,
                 TENSORS(TENSOR("x", WK_F16, 3, 512, 512), TENSOR("y", WK_F16, 3, 1024, 1024)));
}

/* No length is whole tiles, and the channels are two groups of which the last is short. */
static void channels_last(void **state) {
    static const char *const configs[] = {"config=windows:block=64:width=2:rows=2:columns=4:turns=1:ahead=1",
                                          "config=windows:block=128:width=1:columns=3:turns=3"};
    for (int i = 0; i < WK_COUNT(configs); i++)
        check_job(*state, DEPTHWISE,
                  TENSORS(CHANNELS_LAST("x", WK_F16, 2, 70, 5, 7), TENSOR("w", WK_F32, 70, 1, 3, 3),
                          TENSOR("b", WK_F16, 70, 1, 1), CHANNELS_LAST("y", WK_F32, 2, 70, 5, 7)),
                  configs[i]);
}

static void along_rows(void **state) {
    check_job(*state, DEPTHWISE,
              TENSORS(TENSOR("x", WK_F16, 2, 3, 5, 24), TENSOR("w", WK_F32, 3, 1, 3, 3),
                      TENSOR("b", WK_F16, 3, 1, 1), TENSOR("y", WK_F32, 2, 3, 5, 24)),
              "config=windows:block=64:width=8:rows=2:columns=16:turns=1");
    check_job(*state, "t = " POOL("-inf", "2") "; y = max(t, (4, 5)); i = argmax(t, (4, 5))",
              TENSORS(TENSOR("x", WK_F16, 1, 2, 9, 12), TENSOR("y", WK_F16, 1, 2, 5, 6),
                      TENSOR("i", WK_I32, 1, 2, 5, 6)),
              "config=windows:block=64:width=2:rows=2:columns=4:turns=1");
}

static void other_windows(void **state) {
    check_job(*state, "y = var(window(x[:, 3:], 1, 4, dilation=3), 2)",
              TENSORS(TENSOR("x", WK_F32, 3, 32), TENSOR("y", WK_F32, 3, 20)), "config=windows");
    check_job(*state,
              "y = sum(abs(window(window(window(x, 0, 2), 1, 3), 2, 3) - x[1:, 2:, 2:, None, None, None]), "
              "(3, 4, 5))",
              TENSORS(TENSOR("x", WK_I8, 4, 6, 9), TENSOR("y", WK_I32, 3, 4, 7)), "config=windows,dynamic=1");
}

/* Where the last tile is moved back, its first outputs have already been stored over their residuals. */
static void overlapping_tiles_in_place(void **state) {
    const char *const program = "y = sum(window(x, 0, 3), 1)[:, 0] + r";
    job j;
    wk_plan *plan;
    job_start(&j, *state, program,
              TENSORS(TENSOR("x", WK_F32, 259), TENSOR("r", WK_F32, 257), TENSOR("y", WK_F32, 257)), 0);
    job_alias(&j, 2, 1);
    job_reset(&j);
    assert_ok(wk_plan_create(*state, program, j.tensors, 3,
                             "config=windows:block=64:width=1:columns=4:turns=1", &plan));
    assert_ok(wk_plan_run(plan, j.data, NULL));
    assert_right(&j, NULL);
    wk_plan_destroy(plan);
    job_end(&j);
}

static void planes(void **state) {
    static const char *const configs[] = {"config=planes:block=64:width=4:depth=4:runs=1:staged",
                                          "config=planes:block=64:width=2:depth=4:runs=2"};
    for (int i = 0; i < WK_COUNT(configs); i++)
        check_job(*state, UPSAMPLE, TENSORS(TENSOR("x", WK_F16, 7, 12, 10), TENSOR("y", WK_F32, 7, 24, 20)),
                  configs[i]);
    /* A block's indices lie too far apart for its LDS. */
    check_job(*state, "y = x[:, arange(512) * 97 % 512] + x[:, :1]",
              TENSORS(TENSOR("x", WK_F32, 5, 512), TENSOR("y", WK_F32, 5, 512)), configs[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules),
        cmocka_unit_test(channels_last),
        cmocka_unit_test(along_rows),
        cmocka_unit_test(other_windows),
        cmocka_unit_test(overlapping_tiles_in_place),
        cmocka_unit_test(planes),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
