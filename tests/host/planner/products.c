/* What the planner makes of products: their codes, their kernels, and where a GEMM takes over. */
#include <string.h>

#include "planned.h"

#define UNPACKED(weights) "y = x @ reshape(" weights ", (size(w, 0), -1)).T"
#define NORM "h = cast(x * rsqrt(mean(x * x, -1)) * g, bf16); "

/* The plan is one kernel, with each of these words in its source. A word that starts with ! must not be. */
static void expect_source(const char *arch, const char *program, const wk_tensor *tensors, size_t count,
                          const char *const *words) {
    planned p;
    planned_start(&p, arch, program, tensors, count, NULL);
    const wk_steps steps = planned_steps(&p);
    assert_int_equal(steps.step_count, 1);
    for (; *words; words++)
        if (!strstr(steps.steps->source, *words + (**words == '!')) != (**words == '!'))
            fail_msg("'%s' against '%s' on %s:\n%s", *words, program, arch, steps.steps->source);
    planned_end(&p);
}

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define GROUPS(bytes, elements)                                                               \
    TENSORS(TENSOR("x", WK_BF16, 1, 4096), TENSOR("w", WK_U8, 512, 4096 / (elements), bytes), \
            TENSOR("s", WK_F16, 512, 4096 / (elements), 1), TENSOR("y", WK_BF16, 1, 512))

static void a_code_is_found_however_it_is_spelled(void **state) {
    (void)state;
    static const char *const spellings[] = {
        UNPACKED("(bitcast(w, u4) - 8) * s"),
        UNPACKED("s * (concat([w % 16, w // 16], -1) - 8.0)"),
        UNPACKED("(reshape(w[..., None] >> arange(2) * 4, (512, -1, 128)) % 16 - 8) / s"),
    };
    for (int i = 0; i < WK_COUNT(spellings) * PINNED_COUNT; i++)
        expect_source(pinned[i % PINNED_COUNT], spellings[i / PINNED_COUNT], GROUPS(64, 128),
                      WORDS("integer_field<4, 0, 8>", "!factors<true>"));
    expect_source("sm_90", UNPACKED("bitcast(w, i4) * s + s"), GROUPS(64, 128),
                  WORDS("integer_field<4, 8, 8>", "factors<true>"));
    expect_source("sm_90", UNPACKED("bitcast(w, f4e2m1) * s"), GROUPS(16, 32), WORDS("tabulated<1"));
    expect_source("sm_90", UNPACKED("cast(bitcast(w, u4) * cast(s, bf16) - 1, bf16)"), GROUPS(64, 128),
                  WORDS("rounded(field_code"));
    expect_source("sm_90", UNPACKED("cast(bitcast(w, u4) * s, bf16)"), GROUPS(64, 128), WORDS("any_code<1>"));
    expect_source("sm_90", UNPACKED("cast(bitcast(w, f4e2m1) * cast(s, bf16), bf16)"), GROUPS(16, 32),
                  WORDS("float_field"));
    expect_source("sm_90", UNPACKED("(bitcast(w, u4) - 7.5) ** 3 * s"), GROUPS(16, 32), WORDS("tabulated<"));
}

static void only_matmul_is_factored(void **state) {
    (void)state;
    expect_source("sm_90", "y = sum(x * reshape(bitcast(w, u4) * s + s, (512, -1)), -1).T", GROUPS(64, 128),
                  WORDS("any_code<3>", "!factors<true>"));
}

static void the_fields_of_a_block_share_a_stream(void **state) {
    (void)state;
    expect_source("sm_90", UNPACKED("bitcast(w[..., 2:], i8) * bitcast(w[..., :2], f16)"),
                  TENSORS(TENSOR("x", WK_BF16, 1, 4096), TENSOR("w", WK_U8, 512, 128, 34),
                          TENSOR("y", WK_BF16, 1, 512)),
                  WORDS("pack(stream<tiling, line_shape<16,", "! stream<"));
}

static void expect_entries(const char *program, const wk_tensor *tensors, size_t count, const char *wanted) {
    planned p;
    planned_start(&p, "sm_90", program, tensors, count, NULL);
    p.device.has_blas = true;
    const wk_steps steps = planned_steps(&p);
    wk_text entries = {&p.arena};
    for (int i = 0; i < steps.step_count; i++)
        wk_text_printf(&entries, "%s%s", i ? " " : "", steps.steps[i].entry);
    assert_string_equal(entries.data, wanted);
    planned_end(&p);
}

#define LINEAR(rows, type) \
    TENSORS(TENSOR("x", WK_BF16, rows, 4096), TENSOR("w", type, 4096, 4096), TENSOR("y", WK_BF16, rows, 4096))

static void a_gemm_takes_over_with_many_rows(void **state) {
    (void)state;
    expect_entries("y = x @ w.T", LINEAR(16, WK_BF16), "wk_few_rows");
    expect_entries("y = x @ w.T", LINEAR(128, WK_BF16), "gemm");
    expect_entries("y = relu(x @ w.T)", LINEAR(128, WK_BF16), "gemm wk_pointwise");
    expect_entries("y = conv1x1(x, w)", LINEAR(16, WK_BF16), "wk_few_rows");
    expect_entries("y = x @ w.T", LINEAR(64, WK_F8E4M3), "wk_few_rows");
    expect_entries("y = x @ w.T", LINEAR(1024, WK_F8E4M3), "wk_pointwise gemm");
    expect_entries("y = x @ w.T", LINEAR(1024, WK_F32), "wk_few_rows");
}

#define NORMED(rows, depth)                                                                            \
    TENSOR("x", WK_BF16, rows, depth), TENSOR("g", WK_BF16, depth), TENSOR("w", WK_BF16, 4096, depth), \
        TENSOR("y", WK_BF16, rows, 4096)

static void a_norm_is_repeated_only_while_that_is_cheap(void **state) {
    (void)state;
    expect_entries(NORM "y = h @ w.T", TENSORS(NORMED(8, 4096)), "wk_bundle");
    expect_entries(NORM "y = h @ w.T", TENSORS(NORMED(16, 8192)), "wk_block wk_few_rows");
    expect_entries("r = max(x, -1); y = (x * g / r) @ w.T * r", TENSORS(NORMED(1, 4096)),
                   "wk_block wk_few_rows");
}

static void few_filters_split_the_depth(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++)
        expect_source(pinned[arch], "y = x @ w.T",
                      TENSORS(TENSOR("x", WK_BF16, 4, 65536), TENSOR("w", WK_BF16, 64, 65536),
                              TENSOR("y", WK_BF16, 4, 64)),
                      WORDS("split_depth"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_code_is_found_however_it_is_spelled),
        cmocka_unit_test(only_matmul_is_factored),
        cmocka_unit_test(the_fields_of_a_block_share_a_stream),
        cmocka_unit_test(a_gemm_takes_over_with_many_rows),
        cmocka_unit_test(a_norm_is_repeated_only_while_that_is_cheap),
        cmocka_unit_test(few_filters_split_the_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
