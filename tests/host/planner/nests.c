/* Reductions within reductions: which programs become one pass, and that they are right when they do. */
#include <stdio.h>

#include "../plan/job.h"
#include "planned.h"

#define SCALED_BLOCKS "v = x * rsqrt(mean(x * x, (1, 2)) + 1e-6) * w; s = max(abs(v), 2) / 448; y = v / s"
#define BALANCED "a = exp(x); b = a / sum(a, 2); c = b / sum(b, 1); d = c / sum(c, 2); y = d / sum(d, 1)"
#define MARGINS "y = max(abs(x), 1); z = sum(x, 0)"

/* The rules' algorithms for the stages, as "nest pointwise ". */
static void assert_algorithms(const char *expected, const char *arch, const char *options,
                              const char *program, const wk_tensor *tensors, size_t count) {
    planned p;
    planned_start(&p, arch, program, tensors, count, options);
    char found[256] = "";
    for (int stage = 0; stage < p.pipeline.stage_count; stage++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s ",
                 planned_choice(&p, stage)->algorithm->name);
    planned_end(&p);
    if (expected[0] == '!' ? strstr(found, expected + 1) != NULL : strcmp(found, expected) != 0)
        fail_msg("'%s' on %s runs as '%s', and not as '%s'", program, arch, found, expected);
}

static void one_tile_serves_every_axis(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        assert_algorithms("nest ", pinned[arch], "", SCALED_BLOCKS,
                          TENSORS(TENSOR("x", WK_BF16, 8192, 56, 128), TENSOR("w", WK_BF16, 56, 128),
                                  TENSOR("y", WK_F8E4M3, 8192, 56, 128), TENSOR("s", WK_F32, 8192, 56, 1)));
        assert_algorithms("nest ", pinned[arch], "dynamic=1", BALANCED,
                          TENSORS(TENSOR("x", WK_F32, 100000, 4, 4), TENSOR("y", WK_F32, 100000, 4, 4)));
        assert_algorithms(
            "nest ", pinned[arch], "", MARGINS,
            TENSORS(TENSOR("x", WK_F16, 20000, 2048), TENSOR("y", WK_F32, 20000), TENSOR("z", WK_F32, 2048)));
    }
}

static void some_stages_are_better_apart(void **state) {
    (void)state;
    /* The second reads next to nothing. */
    assert_algorithms("!nest", "sm_90", "", "y = max(sum(x, 2), 1)",
                      TENSORS(TENSOR("x", WK_F16, 4096, 16, 1024), TENSOR("y", WK_F32, 4096)));
    /* One tile would leave the device idle, and the other fits no block. */
    assert_algorithms("!nest", "sm_90", "", "g = mean(x, 1); y = x * g / max(g, 2)",
                      TENSORS(TENSOR("x", WK_F16, 1, 196, 384), TENSOR("y", WK_F16, 1, 196, 384)));
    assert_algorithms("!nest", "sm_90", "", "y = x / max(sum(x, 2), 1)",
                      TENSORS(TENSOR("x", WK_F32, 500, 300, 300), TENSOR("y", WK_F32, 500, 300, 300)));
    /* An element needs the sum of another row than its own. */
    assert_algorithms("!nest", "sm_90", "", "y = sum(x / sum(x, 2)[::-1], 1)",
                      TENSORS(TENSOR("x", WK_F32, 100000, 8, 8), TENSOR("y", WK_F32, 100000, 1, 8)));
    assert_algorithms("!nest", "sm_90", "batch_invariant=1", BALANCED,
                      TENSORS(TENSOR("x", WK_F32, 100000, 4, 4), TENSOR("y", WK_F32, 100000, 4, 4)));
}

static void only_linear_sums_share_a_softmax_pass(void **state) {
    (void)state;
    static const char *const rows[][2] = {
        {"one_pass ", "y = sum(softmax(a, 1) * c, 1)"},
        {"one_pass ", "y = -sum(softmax(a, 1) * log_softmax(c, 1), 1)"},
        {"one_pass ", "e = exp(a - max(a, 1)); y = sum(c * e, 1) / sum(e, 1)"},
        {"!one_pass", "y = sum(softmax(a, 1) ** 2 * c, 1)"},
        {"!one_pass", "y = sum(softmax(a, 1) * softmax(c, 1), 1)"},
        {"!one_pass", "y = sum(softmax(a, 1) * (c - mean(c, 1)), 1)"}, /* which would cancel */
        {"!one_pass", "y = max(softmax(a, 1) * c, 1)"},
    };
    for (int i = 0; i < WK_COUNT(rows); i++)
        assert_algorithms(
            rows[i][0], "gfx942", "", rows[i][1],
            TENSORS(TENSOR("a", WK_F16, 64, 5000), TENSOR("c", WK_F16, 64, 5000), TENSOR("y", WK_F32, 64)));
}

/* Twice, as the second run meets what the first left. With `in_place`, the second tensor is the first. */
static void check(wk_context *context, const char *options, bool in_place, const char *program,
                  const wk_tensor *tensors, size_t count) {
    job j;
    wk_plan *plan;
    job_start(&j, context, program, tensors, count, 0);
    if (in_place)
        job_alias(&j, 1, 0);
    assert_ok(wk_plan_create(context, program, j.tensors, count, options, &plan));
    for (int run = 0; run < 2; run++) {
        job_reset(&j);
        assert_ok(wk_plan_run(plan, j.data, NULL));
        assert_right(&j, NULL);
    }
    wk_plan_destroy(plan);
    job_end(&j);
}

/* No length is a whole number of lanes, and the rows' axis is split to suit the blocks. */
static void blocks_in_a_row_are_right(void **state) {
    check(*state, "config=nest:block=256:lanes=256:across=8:tiles=1", false, SCALED_BLOCKS,
          TENSORS(TENSOR("x", WK_BF16, 3, 37, 72), TENSOR("w", WK_BF16, 37, 72),
                  TENSOR("y", WK_F16, 3, 37, 72), TENSOR("s", WK_F32, 3, 37, 1)));
}

static void small_tiles_are_right_in_place_and_through_lds(void **state) {
    const wk_tensor x = TENSOR("x", WK_F32, 301, 3, 5), y = TENSOR("y", WK_F32, 301, 3, 5);
    check(*state, "config=nest:block=128:lanes=1:across=1:tiles=2:lds", true, BALANCED, TENSORS(x, y));
    check(*state, "config=nest,dynamic=1", false, BALANCED, TENSORS(x, y));
}

/* The lanes of the first reduction lie on both sides of those that it keeps. */
static void every_kind_of_state_is_right(void **state) {
    check(
        *state, "config=nest", false,
        "n = (x - mean(x, (1, 3))) * rsqrt(var(x, (1, 3)) + 1); y = log_softmax(n, 2); i = argmax(x, (1, 2))",
        TENSORS(TENSOR("x", WK_F32, 5, 6, 7, 12), TENSOR("y", WK_F32, 5, 6, 7, 12),
                TENSOR("i", WK_I64, 5, 1, 1, 12)));
}

static void columns_span_the_tiles(void **state) {
    check(*state, "config=nest:groups=3:block=128:lanes=16:across=16:tiles=2", false,
          "n = x - mean(x, 2); y = n * 2; z = mean(n * x, 1) + b; i = argmin(n * x, 1)",
          TENSORS(TENSOR("x", WK_F16, 2, 700, 200), TENSOR("b", WK_F32, 200),
                  TENSOR("y", WK_F16, 2, 700, 200), TENSOR("z", WK_F32, 2, 1, 200),
                  TENSOR("i", WK_I32, 2, 1, 200)));
}

static void weighted_sums_are_right(void **state) {
    const wk_tensor a = TENSOR("a", WK_F16, 3, 9001), c = TENSOR("c", WK_F16, 3, 9001);
    check(*state, "config=one_pass", false,
          "p = softmax(a, 1); y = sum(p * (log_softmax(a, 1) - log_softmax(c, 1)), 1); z = p * sum(-c * p * "
          "a / 3, 1)",
          TENSORS(a, c, TENSOR("y", WK_F32, 3), TENSOR("z", WK_F32, 3, 9001)));
    check(*state, "config=one_pass,split_from=8,split_mode=partial", false,
          "e = exp(a - max(a, 1)); y = sum(c * e, 1) / sum(e, 1)", TENSORS(a, c, TENSOR("y", WK_F32, 3)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_tile_serves_every_axis),
        cmocka_unit_test(some_stages_are_better_apart),
        cmocka_unit_test(only_linear_sums_share_a_softmax_pass),
        cmocka_unit_test(blocks_in_a_row_are_right),
        cmocka_unit_test(small_tiles_are_right_in_place_and_through_lds),
        cmocka_unit_test(every_kind_of_state_is_right),
        cmocka_unit_test(columns_span_the_tiles),
        cmocka_unit_test(weighted_sums_are_right),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
