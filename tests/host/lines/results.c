/* Each algorithm for lines against the reference. The inputs are a few small whole numbers, so ties abound;
 * `spread` makes of them exact values that mostly differ. */
#include "../plan/job.h"

#define CHECK(options, program, ...) check_job(*state, program, TENSORS(__VA_ARGS__), options)
#define SPREAD "v = cast(index(x, 1) * 7919 % 10007 * 11 + x - 55000, f32); "

static void short_lines_are_ordered_in_a_wave(void **state) {
    CHECK("", "y = 2 * topk(x, 5, 1) + b; z = argtopk(x, 5, 1)", TENSOR("x", WK_BF16, 37, 101),
          TENSOR("b", WK_F32, 5), TENSOR("y", WK_F32, 37, 5), TENSOR("z", WK_I32, 37, 5));
    CHECK("", "y = sort(x, 0); z = argsort(x, 0)", TENSOR("x", WK_I64, 70, 5), TENSOR("y", WK_I64, 70, 5),
          TENSOR("z", WK_I64, 70, 5));
    CHECK("", "y = argsort(concat([x, -x], 1), 1)[:, ::-1]", TENSOR("x", WK_I8, 9, 3),
          TENSOR("y", WK_I32, 9, 6));
    CHECK("", "y = kth_largest(x, k * 9, 1, weight=abs(w))", TENSOR("x", WK_F16, 30, 21),
          TENSOR("k", WK_I32, 30, 1), TENSOR("w", WK_F32, 21), TENSOR("y", WK_F32, 30, 1));
}

static void long_lines_are_selected_from(void **state) {
    CHECK("config=select:block=128:width=1:runs=2", SPREAD "y = topk(v, 60, 1); z = argtopk(v, 60, 1)",
          TENSOR("x", WK_I32, 1, 70003), TENSOR("y", WK_F32, 1, 60), TENSOR("z", WK_I32, 1, 60));
    CHECK("", "y = argtopk(x, 20, 1)", TENSOR("x", WK_F64, 2, 9001), TENSOR("y", WK_I32, 2, 20));
    CHECK("", SPREAD "y = argtopk(v, 700, 1); z = argtopk(x, 700, 1)", TENSOR("x", WK_I32, 1, 5000),
          TENSOR("y", WK_I32, 1, 700), TENSOR("z", WK_I32, 1, 700));
}

static void long_lines_are_sorted(void **state) {
    CHECK("config=held", "y = argsort(x, 1)", TENSOR("x", WK_F32, 2, 1500), TENSOR("y", WK_I32, 2, 1500));
    CHECK("config=radix_sort:block=256:runs=2:parts=3",
          SPREAD "h = cast(v, bf16); y = sort(h, 1); z = argsort(h, 1)", TENSOR("x", WK_I32, 2, 2500),
          TENSOR("y", WK_F32, 2, 2500), TENSOR("z", WK_I32, 2, 2500));
    CHECK("config=radix_sort", "y = topk(x, 900, 0)", TENSOR("x", WK_I8, 1000, 2),
          TENSOR("y", WK_I8, 900, 2));
}

/* The rows' k go from below 0 to past the total. */
static void thresholds_are_found_by_radix(void **state) {
    CHECK("", SPREAD "y = kth_largest(v, (index(k, 0) * 3 - 1) * 900.5 + k, 1, weight=abs(x))",
          TENSOR("x", WK_I32, 8, 4100), TENSOR("k", WK_F32, 8, 1), TENSOR("y", WK_F32, 8, 1));
    CHECK("config=threshold:block=256:width=1:runs=4:parts=2:launch",
          "y = kth_largest(x, index(k, 0) * 30000 + k, 1)", TENSOR("x", WK_F16, 4, 80000),
          TENSOR("k", WK_I32, 4, 1), TENSOR("y", WK_F32, 4, 1));
    /* Keys of fewer bits than a pass takes. */
    CHECK("config=threshold:block=256:width=1:runs=4:parts=2:launch",
          "y = kth_largest(cast(index(x, 1) * 37 % 247 - 126 + x, i8), index(k, 0) * 2000 + k, 1)",
          TENSOR("x", WK_I8, 4, 9001), TENSOR("k", WK_I32, 4, 1), TENSOR("y", WK_I8, 4, 1));
}

/* Each row has a width of its own, from equal values to more keys than two passes tell apart. They lie on
 * both sides of 1, which is the edge of a bin in every pass, and there are too many to list. */
#define CROWDED(type, step)                                                                                  \
    "r = index(k, 0); spread = (index(x, 1) * 7919 % 10007 - 5000) % (1 + r * r * r * r * r * 31) - r * 3; " \
    "v = where(x > 6, -inf, 1 + cast(spread * (1 + r // 4 * 999), " #type ") * " #step "); "

static void thresholds_are_found_among_crowded_values(void **state) {
    const char *const options[] = {"", "config=threshold:block=256:width=1:runs=4:parts=2:launch"};
    for (int i = 0; i < WK_COUNT(options); i++) {
        CHECK(options[i],
              CROWDED(f32, 6e-8) "y = kth_largest(v, 9000 + 500 * k, 1, weight=abs(x)); z = (y - 1) * 1e7",
              TENSOR("x", WK_I32, 5, 9001), TENSOR("k", WK_I32, 5, 1), TENSOR("z", WK_F32, 5, 1));
        CHECK(options[i], CROWDED(f64, 1.2e-16) "y = (kth_largest(v, 4000 + 400 * k, 1) - 1) * 1e16",
              TENSOR("x", WK_I32, 5, 9001), TENSOR("k", WK_I32, 5, 1), TENSOR("y", WK_F64, 5, 1));
    }
}

static void scans_carry_across_tiles(void **state) {
    CHECK("config=scan:block=64:lanes=64:width=1:runs=1:records=2", "y = cumsum(x, 1) - x",
          TENSOR("x", WK_I16, 2, 64 * 64 * 2 + 65), TENSOR("y", WK_I64, 2, 64 * 64 * 2 + 65));
    CHECK("config=scan:block=64:lanes=64:width=1:runs=1:records=2", "y = recurrence(x / 8, x, 0)",
          TENSOR("x", WK_F32, 64 * 140), TENSOR("y", WK_F32, 64 * 140));
    CHECK("", "y = cumsum(x[::-1], 0)", TENSOR("x", WK_F16, 1500, 35), TENSOR("y", WK_F32, 1500, 35));
    CHECK("", "y = recurrence(a / 9, b, 1)", TENSOR("a", WK_F32, 3, 9001), TENSOR("b", WK_F16, 9001),
          TENSOR("y", WK_F32, 3, 9001));
}

static void scatters_skip_indices_out_of_range(void **state) {
    CHECK("", "y = scatter_sum(v / 3, i, 1, 7) + 1", TENSOR("v", WK_F64, 2, 5000),
          TENSOR("i", WK_I8, 2, 5000), TENSOR("y", WK_F64, 2, 7));
    CHECK("", "y = scatter_sum(v, i * 90, 0, 700)", TENSOR("v", WK_I32, 300, 9), TENSOR("i", WK_I64, 300, 1),
          TENSOR("y", WK_I32, 700, 9));
}

static void a_chain_hands_on_through_views(void **state) {
    CHECK("", "y = sum(window(pad(sort(x, 0), 0, 1, 1, 7), 0, 3), 1)", TENSOR("x", WK_F32, 20),
          TENSOR("y", WK_F32, 20, 1));
    CHECK("",
          "g = reshape(x, (-1, 4, 6)); best = argtopk(sum(topk(g, 2, 2), 2), 2, 1); c = cumsum(take(g, best, "
          "1), 2); y = c[:, ::-1] + max(c, 1)",
          TENSOR("x", WK_I32, 19, 24), TENSOR("y", WK_I32, 19, 2, 6));
}

static void draws_follow_the_seed_and_the_counter(void **state) {
    CHECK("", "y = random(s << 33, arange(37) + s) + random(-1, index(y, 0))", TENSOR("s", WK_I64, 5, 1),
          TENSOR("y", WK_F32, 5, 37));
}

static void a_put_is_read_back_as_stored(void **state) {
    CHECK("", "y = put(v / 3, i, 1); z = sum(y[:, ::-1] * arange(9), 1)", TENSOR("v", WK_F32, 6, 1),
          TENSOR("i", WK_I32, 6, 1), TENSOR("y", WK_BF16, 6, 9), TENSOR("z", WK_F32, 6, 1));
}

/* The last tensor is the first one's memory. Each runs twice, since a run must leave the workspace clean. */
static int64_t run_in_place(wk_context *context, const char *program, const wk_tensor *tensors,
                            size_t count) {
    job j;
    wk_plan *plan;
    job_start(&j, context, program, tensors, count, 0);
    job_alias(&j, (int)count - 1, 0);
    job_reset(&j);
    assert_ok(wk_reference_expect(&j.arena, &j.graph, j.data, WK_EVERY_ELEMENT, &j.expectation));
    assert_ok(wk_plan_create(context, program, j.tensors, count, NULL, &plan));
    for (int run = 0; run < 2; run++) {
        job_reset(&j);
        assert_ok(wk_plan_run(plan, j.data, NULL));
        assert_right(&j, NULL);
    }
    const int64_t workspace = plan->variants->schedule.workspace_bytes;
    wk_plan_destroy(plan);
    job_end(&j);
    return workspace;
}

static void work_in_place_sees_the_old_values(void **state) {
    enum { LENGTH = 20000 };
    const wk_tensor x = TENSOR("x", WK_F32, 2, LENGTH), y = TENSOR("y", WK_F32, 2, LENGTH);
    assert_true(run_in_place(*state, "y = cumsum(x, 1)", TENSORS(x, y)) < LENGTH);
    assert_true(run_in_place(*state, "i = arange(5) * 3; y = put(take(x, i + 3, 1) / 2, i, 1)",
                             TENSORS(x, y)) < LENGTH);
    run_in_place(*state, "y = x - scatter_sum(1, arange(5) * 3, 0, size(x, 1))",
                 TENSORS(TENSOR("x", WK_F32, 1, 50), TENSOR("y", WK_F32, 1, 50)));
    run_in_place(*state, "y = sort(x, 1)", TENSORS(TENSOR("x", WK_F32, 9, 40), TENSOR("y", WK_F32, 9, 40)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_lines_are_ordered_in_a_wave),
        cmocka_unit_test(long_lines_are_selected_from),
        cmocka_unit_test(long_lines_are_sorted),
        cmocka_unit_test(thresholds_are_found_by_radix),
        cmocka_unit_test(thresholds_are_found_among_crowded_values),
        cmocka_unit_test(scans_carry_across_tiles),
        cmocka_unit_test(scatters_skip_indices_out_of_range),
        cmocka_unit_test(a_chain_hands_on_through_views),
        cmocka_unit_test(draws_follow_the_seed_and_the_counter),
        cmocka_unit_test(a_put_is_read_back_as_stored),
        cmocka_unit_test(work_in_place_sees_the_old_values),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
