/* conv1x1 as a stage of larger programs, on the device of argv[1]. */
#include "trial.h"

#define LONE "y = conv1x1(x, w)"

static void any_layout_is_right(void **state) {
    TRIAL(LONE, TENSORS(NHWC("x", WK_F16, 2, 19, 5, 7), TENSOR("w", WK_F16, 70, 19),
                        NHWC("y", WK_F16, 2, 70, 5, 7)));
    TRIAL(LONE,
          TENSORS(TENSOR("x", WK_F64, 2, 17, 6, 6), TENSOR("w", WK_F64, 5, 17, 1, 1),
                  TENSOR("y", WK_F64, 2, 5, 6, 6)),
          BY_RULE);
    TRIAL(LONE,
          TENSORS(STRIDED("x", WK_BF16, LENGTHS(0, -40, 9, -2), 2, 5, 3, 4),
                  STRIDED("w", WK_F32, LENGTHS(2, 15), 7, 5), SLICE("y", WK_I16, 9, 2, 7, 3, 4)),
          "dynamic=1");
}

static void few_positions_are_a_reduction(void **state) {
    TRIAL(LONE,
          TENSORS(TENSOR("x", WK_F32, 1, 200), TENSOR("w", WK_F16, 33, 200), TENSOR("y", WK_F32, 1, 33)),
          .note = "");
    TRIAL(LONE,
          TENSORS(TENSOR("x", WK_F32, 3, 40), STRIDED("w", WK_F32, LENGTHS(1, 48), 48, 40),
                  TENSOR("y", WK_F16, 3, 48)),
          BY_RULE);
}

static void the_tiled_kernel_takes_batches_and_vectors(void **state) {
    TRIAL("y = a @ b",
          TENSORS(TENSOR("a", WK_BF16, 2, 67, 40), TENSOR("b", WK_BF16, 2, 40, 72),
                  TENSOR("y", WK_F32, 2, 67, 72)),
          "config=many_rows:tiled_product:tile=64", .entries = "wk_gemm");
}

/* The partial sums are past 2^24, and the total is 2. */
static void bytes_add_exactly(void **state) {
    enum { CHANNELS = 4097 };
    static int8_t x[CHANNELS], w[CHANNELS];
    for (int i = 0; i < CHANNELS; i++)
        x[i] = (int8_t)(i ? 127 : 1), w[i] = (int8_t)(!i ? 2 : i <= CHANNELS / 2 ? 127 : -127);
    TRIAL(LONE,
          TENSORS(TENSOR_AT("x", x, WK_I8, 1, CHANNELS), TENSOR_AT("w", w, WK_I8, 1, CHANNELS),
                  TENSOR("y", WK_F32, 1, 1)),
          BY_RULE);
}

static void lengths_may_be_0_or_1(void **state) {
    TRIAL(LONE, TENSORS(TENSOR("x", WK_F32, 3, 0), TENSOR("w", WK_F32, 4, 0), TENSOR("y", WK_F32, 3, 4)));
    TRIAL(LONE, TENSORS(TENSOR("x", WK_F32, 0, 3), TENSOR("w", WK_F32, 4, 3), TENSOR("y", WK_F32, 0, 4)),
          .entries = "");
    TRIAL(LONE, TENSORS(TENSOR("x", WK_F32, 1, 1), TENSOR("w", WK_F32, 1, 1), TENSOR("y", WK_F32, 1, 1)),
          BY_RULE);
}

static void one_channel_can_be_resized(void **state) {
    float values[] = {1, 2, 3, 4, 5, 6, 0, 0, 0, 0, 0, 0, 0, 0}, *x;
    assert_ok(wk_alloc(*state, sizeof values, (void **)&x));
    assert_ok(wk_upload(*state, x, values, sizeof values));
    const wk_tensor w = TENSOR_AT("w", x + 4, WK_F32, 2, 1);
    wk_plan *plan;
    assert_ok(wk_plan_create(*state, LONE, TENSORS(TENSOR("x", WK_F32, 4, 1), w, TENSOR("y", WK_F32, 4, 2)),
                             "dynamic=1", &plan));
    const wk_tensor fewer[] = {TENSOR_AT("x", x, WK_F32, 3, 1), w, TENSOR_AT("y", x + 6, WK_F32, 3, 2)};
    assert_ok(wk_plan_run_resized(plan, fewer, NULL, 0, NULL));
    assert_ok(wk_download(*state, values, x, sizeof values));
    assert_memory_equal(values + 6, ((float[]){5, 6, 10, 12, 15, 18, 0, 0}), 8 * sizeof(float));
    wk_plan_destroy(plan);
    wk_free(*state, x);
}

static void operands_and_results_may_be_computed(void **state) {
    TRIAL("t = conv1x1(relu(x), w * 2); y = t + x; m = max(t, axis=1)",
          TENSORS(NHWC("x", WK_F16, 1, 8, 4, 4), TENSOR("w", WK_I8, 8, 8), NHWC("y", WK_F16, 1, 8, 4, 4),
                  TENSOR("m", WK_F32, 4, 4)),
          BY_RULE);
    TRIAL("y = x * sigmoid(conv1x1(relu(conv1x1(mean(x, axis=(2, 3)), a)), b) / 64)",
          TENSORS(TENSOR("x", WK_F32, 2, 8, 4, 4), TENSOR("a", WK_F32, 2, 8), TENSOR("b", WK_F32, 8, 2),
                  TENSOR("y", WK_F32, 2, 8, 4, 4)),
          BY_RULE);
    TRIAL("y = conv1x1(concat([x, take(x, i, 0)], axis=1), w)",
          TENSORS(TENSOR("x", WK_F32, 12, 3), TENSOR("i", WK_I32, 12, 1), TENSOR("w", WK_F32, 4, 6),
                  TENSOR("y", WK_F32, 2, 12, 4)),
          BY_RULE);
}

/* 2049 is no f16. */
static void only_a_cast_rounds(void **state) {
    TRIAL("y = conv1x1(x + 2049, w) - conv1x1(cast(x + 2049, f16), w)",
          TENSORS(TENSOR("x", WK_F16, 12, 2), TENSOR("w", WK_F16, 3, 2), TENSOR("y", WK_F32, 12, 3)),
          BY_RULE);
    TRIAL("y = conv1x1(x, w); z = y - cast(y, bf16)",
          TENSORS(TENSOR_AT("x", ((uint16_t[]){0x4381}), WK_BF16, 1, 1), TENSOR("w", WK_BF16, 30, 1),
                  TENSOR("y", WK_BF16, 1, 30), TENSOR("z", WK_F32, 1, 30)),
          BY_RULE);
}

static void results_go_straight_into_concats(void **state) {
    TRIAL("y = concat([x, concat([conv1x1(x, a), -x], axis=1), cast(conv1x1(x, b), f16)], axis=1)",
          TENSORS(NHWC("x", WK_F16, 1, 4, 3, 4), TENSOR("a", WK_F16, 3, 4), TENSOR("b", WK_F16, 1, 4),
                  NHWC("y", WK_F16, 1, 12, 3, 4)));
    TRIAL("y = pad(conv1x1(x, w), 2, 1, 2, 7); s = sum(pad(x, 2, 1, 2), axis=2)",
          TENSORS(TENSOR("x", WK_F32, 2, 4, 6), TENSOR("w", WK_F32, 4, 4), TENSOR("y", WK_F32, 2, 4, 9),
                  TENSOR("s", WK_F32, 2, 4)),
          BY_RULE);
}

static void an_output_may_be_an_input(void **state) {
    TRIAL(LONE,
          TENSORS(TENSOR("x", WK_F32, 70, 70), TENSOR("w", WK_F32, 70, 70), TENSOR("y", WK_F32, 70, 70)),
          BY_RULE, true);
    TRIAL("y = concat([conv1x1(a, w), take(x, i, 1)], axis=1)",
          TENSORS(TENSOR("x", WK_F32, 12, 6), TENSOR("a", WK_F32, 12, 2), TENSOR("w", WK_F32, 3, 2),
                  TENSOR("i", WK_I32, 1, 3), TENSOR("y", WK_F32, 12, 6)),
          BY_RULE, true);
    TRIAL("y = concat([conv1x1(a, w), sum(x, axis=1)], axis=1)",
          TENSORS(TENSOR("x", WK_F32, 12, 4), TENSOR("a", WK_F32, 12, 2), TENSOR("w", WK_F32, 3, 2),
                  TENSOR("y", WK_F32, 12, 4)),
          BY_RULE, true);
}

static void batch_invariance_takes_one_kernel_for_every_batch(void **state) {
    TRIAL(LONE, TENSORS(TENSOR("x", WK_F32, 1, 40), TENSOR("w", WK_F32, 9, 40), TENSOR("y", WK_F32, 1, 9)),
          "batch_invariant=1", .entries = "wk_gemm", .note = "slower than BLAS");
}

int main(int argc, char **argv) {
    trial_device = argc > 1 ? argv[1] : "cpu";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_layout_is_right),
        cmocka_unit_test(few_positions_are_a_reduction),
        cmocka_unit_test(the_tiled_kernel_takes_batches_and_vectors),
        cmocka_unit_test(bytes_add_exactly),
        cmocka_unit_test(lengths_may_be_0_or_1),
        cmocka_unit_test(one_channel_can_be_resized),
        cmocka_unit_test(operands_and_results_may_be_computed),
        cmocka_unit_test(only_a_cast_rounds),
        cmocka_unit_test(results_go_straight_into_concats),
        cmocka_unit_test(an_output_may_be_an_input),
        cmocka_unit_test(batch_invariance_takes_one_kernel_for_every_batch),
    };
    return cmocka_run_group_tests(tests, open_trial_context, close_trial_context);
}
