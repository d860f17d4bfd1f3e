/* Which algorithms the rules take for lines, and which stages join in a chain. Nothing is compiled. */
#include "../planner/planned.h"

/* The stages' algorithms, with a space after each. */
static void expect_on(const char *arch, const char *options, const char *expected, const char *program,
                      const wk_tensor *tensors, size_t count) {
    planned p;
    planned_start(&p, arch, program, tensors, count, options);
    wk_text names = {&p.arena};
    for (int stage = 0; stage < p.pipeline.stage_count; stage++)
        wk_text_printf(&names, "%s ", planned_choice(&p, stage)->algorithm->name);
    const char *got;
    assert_ok(wk_text_finish(&names, &got));
    if (strcmp(got, expected) != 0)
        fail_msg("%s on %s takes '%s', not '%s'", program, arch, got, expected);
    planned_end(&p);
}

#define EXPECT(expected, program, ...)              \
    for (int arch = 0; arch < PINNED_COUNT; arch++) \
    expect_on(pinned[arch], "", expected, program, TENSORS(__VA_ARGS__))
#define F32(name, ...) TENSOR(name, WK_F32, __VA_ARGS__)

static void the_length_and_k_choose_the_ordering(void **state) {
    (void)state;
    EXPECT("held ", "y = topk(x, 8, 1)", F32("x", 64, 512), F32("y", 64, 8));
    EXPECT("select ", "y = topk(x, 8, 1)", F32("x", 64, 1025), F32("y", 64, 8));
    EXPECT("select ", "y = topk(x, 4096, 1)", F32("x", 64, 99999), F32("y", 64, 4096));
    EXPECT("radix_sort ", "y = topk(x, 4097, 1)", F32("x", 64, 99999), F32("y", 64, 4097));
    EXPECT("held ", "y = sort(x, 1)", F32("x", 64, 8192), F32("y", 64, 8192));
    EXPECT("radix_sort ", "y = sort(x, 1)", F32("x", 64, 8193), F32("y", 64, 8193));
    EXPECT("held ", "y = kth_largest(x, 3, 1)", F32("x", 64, 512), F32("y", 64, 1));
    EXPECT("threshold ", "y = kth_largest(x, 3, 1)", F32("x", 64, 1025), F32("y", 64, 1));
}

static void one_long_line_is_scanned_in_the_largest_tiles(void **state) {
    (void)state;
    for (int rows = 1; rows <= 64; rows *= 64) {
        planned p;
        planned_start(&p, "sm_90", "y = cumsum(x, 1)",
                      TENSORS(F32("x", rows, 1 << 24), F32("y", rows, 1 << 24)), "");
        assert_int_equal(planned_choice(&p, 0)->block, rows == 1 ? 1024 : 256);
        planned_end(&p);
    }
}

static void values_positions_and_the_work_around_them_are_one_stage(void **state) {
    (void)state;
    EXPECT("select ", "v = exp(x.T); y = topk(v, 9, 1) * 2; z = argtopk(v, 9, 1).T + 1", F32("x", 5000, 4),
           F32("y", 4, 9), F32("z", 9, 4));
}

static void small_stages_join_where_rows_stay_apart(void **state) {
    (void)state;
    EXPECT("chain ", "y = softmax(topk(x, 8, 1), 1)", F32("x", 4000, 128), F32("y", 4000, 8));
    EXPECT("select chain ", "y = cumsum(softmax(topk(x, 8, 1), 1), 1)", F32("x", 4, 9999), F32("y", 4, 8));
    EXPECT("held pointwise ", "t = topk(x, 8, 1); y = t + t[::-1]", F32("x", 4001, 128), F32("y", 4001, 8));
    EXPECT("held held ", "y = sort(topk(x, 8, 1)[1:], 1)", F32("x", 4001, 128), F32("y", 4000, 8));
}

static void a_scan_that_is_batch_invariant_adds_in_one_order(void **state) {
    (void)state;
    static const int64_t lengths[] = {5, 300, 5000, 70001};
    for (int i = 0; i < PINNED_COUNT * WK_COUNT(lengths); i++) {
        wk_config chosen[2];
        for (int large = 0; large < 2; large++) {
            const int64_t rows = large ? 3000 : 1, length = lengths[i / PINNED_COUNT];
            planned p;
            planned_start(
                &p, pinned[i % PINNED_COUNT], "y = cumsum(x * w, 1)",
                TENSORS(TENSOR("x", WK_F16, rows, length), F32("w", length), F32("y", rows, length)),
                "batch_invariant=1");
            chosen[large] = *planned_choice(&p, 0);
            planned_end(&p);
        }
        assert_true(chosen[0].lanes == chosen[1].lanes && chosen[0].width == chosen[1].width &&
                    chosen[0].runs == chosen[1].runs);
    }
}

/* In a chain, a head would have a whole team at a batch of 1, and a quarter of one at 3. */
static void sums_that_are_batch_invariant_join_no_chain(void **state) {
    (void)state;
    for (int i = 0; i < 2 * PINNED_COUNT; i++) {
        const int64_t batch = i % 2 ? 3 : 1;
        expect_on(pinned[i / 2], "batch_invariant=1", "scan pointwise ",
                  "c = cumsum(x * w, 2); y = c * c[..., -1:]",
                  TENSORS(F32("x", batch, 4, 200), F32("w", 4, 200), F32("y", batch, 4, 200)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_length_and_k_choose_the_ordering),
        cmocka_unit_test(one_long_line_is_scanned_in_the_largest_tiles),
        cmocka_unit_test(values_positions_and_the_work_around_them_are_one_stage),
        cmocka_unit_test(small_stages_join_where_rows_stay_apart),
        cmocka_unit_test(a_scan_that_is_batch_invariant_adds_in_one_order),
        cmocka_unit_test(sums_that_are_batch_invariant_join_no_chain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
