/* The cookbook's samplers draw each token as often as they should, and its routers pick the right experts. */
#include <math.h>

#include "base/numbers.h"
#include "recipe.h"
#include "tensors.h"
#include "testing.h"

enum { ROWS = 1024, TOKENS = 24, STEPS = 4 };

typedef struct {
    float temperature, top_p, min_p;
    int top_k;
} settings;

/* They fall along the row, so the best come first. */
static float logit(int token) { return 3 - 0.25f * (float)token; }

static void expect_shares(settings with, double *shares) {
    double total = 0, before = 0, kept = 0;
    for (int i = 0; i < TOKENS; i++)
        total += shares[i] =
            with.top_k <= 0 || i < with.top_k ? exp((double)(logit(i) - logit(0)) / with.temperature) : 0;
    for (int i = 0; i < TOKENS; i++) {
        const bool stays = before < with.top_p * total && shares[i] >= with.min_p;
        before += shares[i];
        kept += shares[i] *= stays;
    }
    for (int i = 0; i < TOKENS; i++)
        shares[i] /= kept;
}

/* Pearson's statistic has under 24 degrees of freedom, and would pass 60 once in 20,000 tries. */
static void check_counts(settings with, const int *counts) {
    double shares[TOKENS], statistic = 0;
    expect_shares(with, shares);
    for (int i = 0; i < TOKENS; i++) {
        const double expected = shares[i] * ROWS * STEPS;
        assert_true(expected > 0 ? counts[i] > 0 : counts[i] == 0);
        statistic += expected > 0 ? pow(counts[i] - expected, 2) / expected : 0;
    }
    assert_true(statistic < 60);
}

/* The emulator is quickest with few shuffles. */
static const char few_lanes[] = "config=chain:block=128:lanes=2";

/* Under emulation, device memory is host memory. */
static void check_sampler(wk_context *context, const char *program, size_t tensor_count, settings with) {
    static _Alignas(16) float logits[ROWS][TOKENS];
    static _Alignas(16) int64_t seeds[ROWS], tokens[ROWS];
    for (int row = 0; row < ROWS; row++) {
        seeds[row] = row;
        for (int i = 0; i < TOKENS; i++)
            logits[row][i * 7 % TOKENS] = logit(i);
    }
    static _Alignas(16) int64_t step;
    const wk_tensor tensors[] = {TENSOR_AT("logits", logits, WK_F32, ROWS, TOKENS),
                                 TENSOR_AT("seed", seeds, WK_I64, ROWS, 1),
                                 TENSOR_AT("token", tokens, WK_I64, ROWS, 1),
                                 TENSOR_AT("step", &step, WK_I64, 1, 1),
                                 TENSOR_AT("temperature", &with.temperature, WK_F32, 1, 1),
                                 TENSOR_AT("top_p", &with.top_p, WK_F32, 1, 1),
                                 TENSOR_AT("min_p", &with.min_p, WK_F32, 1, 1),
                                 TENSOR_AT("top_k", &with.top_k, WK_I32, 1, 1)};
    int counts[TOKENS] = {0};
    for (step = 0; step < STEPS; step++) {
        assert_ok(wk_evaluate(context, program, tensors, tensor_count, few_lanes, NULL));
        for (int row = 0; row < ROWS; row++)
            counts[tokens[row] * 7 % TOKENS]++; /* 7 is its own inverse */
    }
    check_counts(with, counts);
}

static void the_general_sampler_obeys_each_setting(void **state) {
    static const settings tried[] = {{2, 1, 0, -1}, {1.5f, 0.8f, 0, 10}, {0.7f, 1, 0.1f, 0}};
    for (int i = 0; i < WK_COUNT(tried); i++)
        check_sampler(*state, sample_program, 8, tried[i]);
}

static void the_sampler_of_the_best_20_obeys_top_p(void **state) {
    check_sampler(*state, best_20_program, 6, (settings){2, 0.9f, 0, 20});
}

static void penalties_touch_only_the_tokens_seen(void **state) {
    _Alignas(16) float logits[] = {4, -4, 6, 8}, repetition = 2, frequency = 0.5f, presence = 0.25f;
    _Alignas(16) int32_t seen[] = {2, 1, 2, -1};
    assert_ok(wk_evaluate(
        *state, penalize_program,
        TENSORS(TENSOR_AT("logits", logits, WK_F32, 1, 4), TENSOR_AT("penalized", logits, WK_F32, 1, 4),
                TENSOR_AT("seen", seen, WK_I32, 1, 4), TENSOR_AT("repetition", &repetition, WK_F32, 1, 1),
                TENSOR_AT("frequency", &frequency, WK_F32, 1, 1),
                TENSOR_AT("presence", &presence, WK_F32, 1, 1)),
        NULL, NULL));
    assert_memory_equal(logits, ((float[]){4, -8.75f, 1.75f, 8}), sizeof logits);
}

/* Expert 0 is the best of all, but alone in its group, whose two best then fall short of the last four's. */
static void routers_pick_and_weigh(void **state) {
    enum { EXPERTS = 16, CHOSEN = 8 };
    _Alignas(16) float x[EXPERTS] = {4, -9}, bias[EXPERTS] = {0}, weights[CHOSEN];
    _Alignas(16) int32_t ids[CHOSEN];
    for (int i = 2; i < EXPERTS; i++)
        x[i] = (float)i / 8;
    const wk_tensor tensors[] = {
        TENSOR_AT("x", x, WK_F32, 1, EXPERTS), TENSOR_AT("ids", ids, WK_I32, 1, CHOSEN),
        TENSOR_AT("weights", weights, WK_F32, 1, CHOSEN), TENSOR_AT("bias", bias, WK_F32, EXPERTS)};
    static const int32_t expected[][CHOSEN] = {{0, 15, 14, 13, 12, 11, 10, 9},
                                               {15, 14, 13, 12, 11, 10, 9, 8}};
    for (int by_group = 0; by_group <= 1; by_group++) {
        assert_ok(wk_evaluate(*state, by_group ? route_by_group_program : route_program, tensors,
                              3 + (size_t)by_group, NULL, NULL));
        assert_memory_equal(ids, expected[by_group], sizeof ids);
        double scores[CHOSEN], total = 0;
        for (int i = 0; i < CHOSEN; i++)
            total += scores[i] = by_group ? 1 / (1 + exp(-(double)x[ids[i]])) : exp((double)x[ids[i]]);
        for (int i = 0; i < CHOSEN; i++)
            assert_true(fabs(weights[i] - (by_group ? 2.5 : 1) * scores[i] / total) < 1e-5);
    }
}

static int open_context(void **state) { return (int)wk_context_create("cpu:gfx1100", (wk_context **)state); }

static int close_context(void **state) {
    wk_context_destroy(*state);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_general_sampler_obeys_each_setting),
        cmocka_unit_test(the_sampler_of_the_best_20_obeys_top_p),
        cmocka_unit_test(penalties_touch_only_the_tokens_seen),
        cmocka_unit_test(routers_pick_and_weigh),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
