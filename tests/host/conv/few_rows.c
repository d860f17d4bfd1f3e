/* Products of few rows on the device of argv[1]. With a second argument, only the cases whose code differs
 * between kinds of matrix cores. */
#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "elements.h"
#include "reference.h"
#include "trial.h"

#define LINEAR "y = x @ w.T"
#define UNPACKED(weights) "y = x @ reshape(" weights ", (size(w, 0), -1)).T"
#define Q4_0 UNPACKED("(concat([w[..., 2:] & 15, w[..., 2:] >> 4], -1) - 8) * bitcast(w[..., :2], f16)")
#define NORM "h = cast(x * rsqrt(mean(x * x, -1) + 1) * g, bf16); "
#define FEW_ROWS(...) TRIAL(__VA_ARGS__, BY_RULE, .entries = "wk_few_rows")

/* Random, but for the f16 that starts each block of that size, if there is one. */
static void *random_bytes(int block) {
    static uint8_t bytes[1 << 15];
    uint64_t seed = 1;
    for (int i = 0; i < WK_COUNT(bytes); i++)
        bytes[i] = (uint8_t)wk_random(&seed);
    for (int i = 1; block && i < WK_COUNT(bytes); i += block)
        bytes[i] = (bytes[i] & 0x87) | 0x38;
    return bytes;
}

#define BYTES(name, block, ...) TENSOR_AT(name, random_bytes(block), WK_U8, __VA_ARGS__)

static void every_edge_of_a_tiling_is_right(void **state) {
    const wk_tensor tensors[] = {TENSOR("x", WK_BF16, 11, 328), TENSOR("w", WK_BF16, 75, 328),
                                 TENSOR("c", WK_F32, 75), TENSOR("y", WK_F32, 11, 75)};
    static const char *const configs[] = {
        "config=few_rows:block=128:rows=11:across=1:tiles=1:rounds=3:share=32:slots=3",
        "config=few_rows:block=128:rows=4:across=2:tiles=2:rounds=1:share=32:slots=4:parts=3",
    };
    for (int i = 0; i < WK_COUNT(configs); i++)
        TRIAL("y = relu(x @ w.T + c)", tensors, WK_COUNT(tensors), configs[i]);
}

static void blocks_of_bytes_are_unpacked(void **state) {
    FEW_ROWS(Q4_0,
             TENSORS(TENSOR("x", WK_BF16, 3, 160), BYTES("w", 18, 19, 5, 18), TENSOR("y", WK_F32, 3, 19)));
    FEW_ROWS(UNPACKED("bitcast(w, f4e2m1) * s"),
             TENSORS(TENSOR("x", WK_BF16, 1, 96), BYTES("w", 0, 17, 3, 16), TENSOR("s", WK_F16, 17, 3, 1),
                     TENSOR("y", WK_F32, 1, 17)));
}

static void scales_and_zero_points_are_factored(void **state) {
    FEW_ROWS(UNPACKED("z / 4 - (bitcast(w, u4) - p) * s"),
             TENSORS(TENSOR("x", WK_F16, 9, 384), BYTES("w", 0, 20, 3, 64), TENSOR("p", WK_U8, 20, 3, 1),
                     TENSOR("s", WK_F16, 20, 3, 1), TENSOR("z", WK_F32, 20, 3, 1),
                     TENSOR("y", WK_F32, 9, 20)));
    FEW_ROWS("y = x @ (bitcast(w, i4) * s).T",
             TENSORS(TENSOR("x", WK_BF16, 2, 202), BYTES("w", 0, 20, 101), TENSOR("s", WK_F16, 20, 1),
                     TENSOR("y", WK_F32, 2, 20)));
    FEW_ROWS(UNPACKED("(w[:, :, None] >> arange(2)[:, None] * 4 & 15) * s[..., None]"),
             TENSORS(TENSOR("x", WK_BF16, 1, 192), BYTES("w", 0, 18, 3, 32), TENSOR("s", WK_F16, 18, 3, 2),
                     TENSOR("y", WK_F32, 1, 18)));
    FEW_ROWS(UNPACKED("bitcast(w[..., 2:], i8) * bitcast(w[..., :2], f16)"),
             TENSORS(TENSOR("x", WK_BF16, 1, 256), BYTES("w", 34, 16, 8, 34), TENSOR("y", WK_F32, 1, 16)));
}

static void other_codes_are_tabulated_or_evaluated(void **state) {
    FEW_ROWS(UNPACKED("book[bitcast(w, u4)] / 3 * s"),
             TENSORS(TENSOR("x", WK_BF16, 2, 128), BYTES("w", 0, 20, 2, 32), TENSOR("book", WK_F32, 16),
                     TENSOR("s", WK_F32, 20, 2, 1), TENSOR("y", WK_F32, 2, 20)));
    FEW_ROWS(UNPACKED("cast((bitcast(w, u4) - 8) * s + 0.1, bf16)"),
             TENSORS(TENSOR("x", WK_BF16, 2, 128), BYTES("w", 0, 20, 2, 32), TENSOR("s", WK_BF16, 20, 2, 1),
                     TENSOR("y", WK_F32, 2, 20)));
}

static void rounded_weights_are_rounded(void **state) {
    FEW_ROWS(UNPACKED("cast((bitcast(w, u4) - (p & 15)) * s - z, f16)"),
             TENSORS(TENSOR("x", WK_F16, 2, 192), BYTES("w", 0, 20, 3, 32), BYTES("p", 0, 20, 3, 1),
                     TENSOR_AT("s", random_bytes(2), WK_F16, 20, 3, 1), TENSOR("z", WK_F16, 20, 3, 1),
                     TENSOR("y", WK_F32, 2, 20)));
}

static void weights_may_lie_any_way(void **state) {
    FEW_ROWS("y = x @ reshape(bitcast(w, u4).mT, (-1, size(w, 1)))",
             TENSORS(TENSOR("x", WK_F16, 2, 160), BYTES("w", 0, 20, 24, 4), TENSOR("y", WK_F32, 2, 24)));
    FEW_ROWS("y = x @ w",
             TENSORS(TENSOR("x", WK_F16, 5, 131), TENSOR("w", WK_F16, 131, 53), TENSOR("y", WK_F16, 5, 53)));
    FEW_ROWS("y = x @ w[1:, 3:-1].T",
             TENSORS(TENSOR("x", WK_F16, 2, 60), TENSOR("w", WK_F8E4M3, 20, 64), TENSOR("y", WK_F32, 2, 19)));
    FEW_ROWS("y = (x[:, None, None] @ w[ids].mT)[:, :, 0]",
             TENSORS(TENSOR("x", WK_BF16, 2, 64), TENSOR("w", WK_F8E5M2, 4, 20, 64),
                     TENSOR("ids", WK_I32, 2, 3), TENSOR("y", WK_F32, 2, 3, 20)));
}

/* Every bit of both factors counts, and an infinity stays one though its lower terms are not numbers. */
static void f32_is_not_narrowed(void **state) {
    enum { DEPTH = 32, FILTERS = 16 };
    float x[2][DEPTH] = {{0x1.555556p0f}, {INFINITY}}, w[FILTERS][DEPTH] = {{0}};
    for (int i = 0; i < FILTERS; i++)
        w[i][0] = i ? 1 + ldexpf(1, -8 - i) : -INFINITY;
    FEW_ROWS(LINEAR, TENSORS(TENSOR_AT("x", x, WK_F32, 2, DEPTH), TENSOR_AT("w", w, WK_F32, FILTERS, DEPTH),
                             TENSOR("y", WK_F32, 2, FILTERS)));
}

static void integers_add_exactly(void **state) {
    static uint8_t large[16 * 1031];
    memset(large, 255, sizeof large);
    FEW_ROWS(LINEAR, TENSORS(TENSOR_AT("x", large, WK_U8, 2, 1031), TENSOR_AT("w", large, WK_U8, 16, 1031),
                             TENSOR("y", WK_I64, 2, 16)));
}

static void a_norm_and_siblings_take_one_kernel(void **state) {
    const wk_tensor tensors[] = {TENSOR("x", WK_BF16, 3, 200),  TENSOR("g", WK_BF16, 200),
                                 TENSOR("a", WK_BF16, 40, 200), TENSOR("b", WK_BF16, 17, 200),
                                 TENSOR("y", WK_F32, 3, 40),    TENSOR("z", WK_F32, 3, 17)};
    TRIAL(NORM "y = h @ a.T; z = relu(h @ b.T)", tensors, WK_COUNT(tensors), BY_RULE, .entries = "wk_bundle");
    TRIAL(NORM "y = h @ a.T; z = relu(h @ b.T)", tensors, WK_COUNT(tensors), "config=unbundled");
    TRIAL("h = (x - mean(x, -1)) * rsqrt(var(x, -1) + 1); y = x + silu(h @ a) * (h @ b)",
          TENSORS(TENSOR("x", WK_F32, 1, 48), TENSOR("a", WK_F16, 48, 48), TENSOR("b", WK_F16, 48, 48),
                  TENSOR("y", WK_F32, 1, 48)),
          BY_RULE, true);
}

static void a_convolution_fuses_too(void **state) {
    FEW_ROWS("y = relu(conv1x1(x, w) + c[:, None, None])",
             TENSORS(TENSOR("x", WK_F16, 2, 64, 2, 2), TENSOR("w", WK_F16, 32, 64, 1, 1),
                     TENSOR("c", WK_F16, 32), TENSOR("y", WK_F32, 2, 32, 2, 2)));
}

/* The first row's results, as bits. The terms round, so their order shows. */
static void first_row_of(wk_context *context, int rows, float *out) {
    enum { DEPTH = 1000, FILTERS = 20, MOST_ROWS = 40 };
    static uint16_t values[MOST_ROWS * DEPTH];
    uint64_t seed = 2;
    for (int i = 0; i < WK_COUNT(values); i++)
        wk_element_store(&values[i], WK_F16,
                         (wk_constant){.real = 1 / (1.0 + (double)(wk_random(&seed) % 999))}, WK_F64);
    void *x, *y;
    assert_ok(wk_alloc(context, sizeof values, &x));
    assert_ok(wk_alloc(context, sizeof(float[MOST_ROWS][FILTERS]), &y));
    assert_ok(wk_upload(context, x, values, sizeof values));
    wk_plan *plan;
    assert_ok(wk_plan_create(context, LINEAR,
                             TENSORS(TENSOR("x", WK_F16, rows, DEPTH), TENSOR("w", WK_F16, FILTERS, DEPTH),
                                     TENSOR("y", WK_F32, rows, FILTERS)),
                             "batch_invariant=1", &plan));
    assert_ok(wk_plan_run(plan, (void *[]){x, x, y}, NULL));
    assert_ok(wk_download(context, out, y, sizeof(float[FILTERS])));
    wk_plan_destroy(plan);
    wk_free(context, x);
    wk_free(context, y);
}

static void a_row_is_the_same_in_any_batch(void **state) {
    float alone[20], among_many[20];
    first_row_of(*state, 1, alone);
    first_row_of(*state, 40, among_many);
    assert_memory_equal(alone, among_many, sizeof alone);
}

int main(int argc, char **argv) {
    trial_device = argc > 1 ? argv[1] : "cpu";
    const struct CMUnitTest for_each_core[] = {
        cmocka_unit_test(every_edge_of_a_tiling_is_right),
        cmocka_unit_test(blocks_of_bytes_are_unpacked),
    };
    const struct CMUnitTest for_any[] = {
        cmocka_unit_test(scales_and_zero_points_are_factored),
        cmocka_unit_test(other_codes_are_tabulated_or_evaluated),
        cmocka_unit_test(rounded_weights_are_rounded),
        cmocka_unit_test(weights_may_lie_any_way),
        cmocka_unit_test(f32_is_not_narrowed),
        cmocka_unit_test(integers_add_exactly),
        cmocka_unit_test(a_norm_and_siblings_take_one_kernel),
        cmocka_unit_test(a_convolution_fuses_too),
        cmocka_unit_test(a_row_is_the_same_in_any_batch),
    };
    return cmocka_run_group_tests(for_each_core, open_trial_context, close_trial_context) +
           (argc > 2 ? 0 : cmocka_run_group_tests(for_any, open_trial_context, close_trial_context));
}
