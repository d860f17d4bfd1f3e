/* With batch_invariant=1, the order in which a row's elements are added does not depend on how many rows
 * there are. That order is the axes, their tiling and the completion, which are known without running. */
#include <inttypes.h>

#include "planned.h"

static void write_order(wk_text *text, const wk_stage *stage, const wk_config *config) {
    wk_text_printf(text, "width=%d parts=%d completion=%d resident=%d", config->width, config->parts,
                   (int)config->completion, config->resident_chunks);
    for (int axis = 0; axis < stage->axes.rank; axis++)
        if (wk_is_reduced(&stage->axes, axis))
            wk_text_printf(text, " %" PRId64 "/(%dx%d)", stage->axes.lengths[axis],
                           config->tiling.lanes[axis], config->tiling.repeats[axis]);
    wk_text_printf(text, " for %d; ", stage->reduction_count);
}

static const char *order_of(wk_arena *arena, const char *arch, const char *program, const wk_tensor *tensors,
                            size_t count) {
    planned p;
    planned_start(&p, arch, program, tensors, count, "batch_invariant=1");
    wk_text text = {arena};
    for (int stage = 0; stage < p.pipeline.stage_count; stage++)
        if (p.pipeline.stages[stage].kind == WK_STAGE_REDUCE)
            write_order(&text, &p.pipeline.stages[stage], planned_choice(&p, stage));
    planned_end(&p);
    const char *order;
    assert_ok(wk_text_finish(&text, &order));
    return order;
}

static const int64_t row_counts[] = {1, 2, 3, 8, 133, 4096, 3000001};

typedef struct {
    const char *programs[2]; /* over axis 0, and over axis 1 */
    bool has_weight, is_full_size;
} row_program;

static void check_rows(const char *arch, const row_program *program, int axis, wk_dtype dtype,
                       int64_t length) {
    wk_arena arena = {0};
    const char *alone = NULL;
    for (int i = 0; i < WK_COUNT(row_counts); i++) {
        int64_t x[2], y[2], w[2];
        x[axis] = w[axis] = length;
        y[axis] = program->is_full_size ? length : 1;
        x[!axis] = y[!axis] = row_counts[i];
        w[!axis] = 1;
        const wk_tensor tensors[] = {
            {"x", NULL, dtype, 2, x}, {"y", NULL, dtype, 2, y}, {"w", NULL, WK_F32, 2, w}};
        const char *const order =
            order_of(&arena, arch, program->programs[axis], tensors, 2 + program->has_weight);
        alone = alone ? alone : order;
        if (strcmp(alone, order) != 0)
            fail_msg("%s, %s, %s, rows of %" PRId64 ":\n1: %s\n%" PRId64 ": %s", program->programs[axis],
                     arch, wk_dtype_name(dtype), length, alone, row_counts[i], order);
    }
    wk_arena_release(&arena);
}

static void check_everywhere(const row_program *program) {
    for (int arch = 0; arch < PINNED_COUNT; arch++)
        for (int64_t length = 2; length < 1 << 22; length += length / 2 + 1)
            for (int axis = 0; axis < 2; axis++)
                check_rows(pinned[arch], program, axis, length % 3 ? WK_F16 : WK_F32, length);
}

static void sums(void **state) {
    (void)state;
    check_everywhere(&(row_program){{"y = sum(x, 0)", "y = sum(x, 1)"}});
    check_everywhere(&(row_program){{"y = sum(w * x, 0)", "y = sum(w * x, 1)"}, true});
}

static void norms(void **state) {
    (void)state;
    check_everywhere(&(row_program){{"y = softmax(x, 0)", "y = softmax(x, 1)"}, false, true});
    check_everywhere(&(row_program){
        {"y = x * rsqrt(mean(x * x, 0)) * w", "y = x * rsqrt(mean(x * x, 1)) * w"}, true, true});
    check_everywhere(&(row_program){{"y = softmax(x + w, 0)", "y = softmax(x + w, 1)"}, true, true});
}

/* With one row, x has the shape of w, and their reductions could be siblings. */
static void reductions_of_the_weight(void **state) {
    (void)state;
    check_everywhere(&(row_program){{"y = sum(x * w, 0) * rsqrt(sum(x * x, 0) * sum(w * w, 0))",
                                     "y = sum(x * w, 1) * rsqrt(sum(x * x, 1) * sum(w * w, 1))"},
                                    true});
    check_everywhere(
        &(row_program){{"y = sum(x * softmax(w, 0), 0)", "y = sum(x * softmax(w, 1), 1)"}, true});
}

/* With one row these outputs have the shape of w, and could be stored by the stage that reduces it. */
static void outputs_that_use_a_reduced_weight(void **state) {
    (void)state;
    static const char *const programs[] = {"y = x * softmax(w)", "y = x * w * rsqrt(sum(w * w))",
                                           "y = softmax(x, 1) + (w - mean(w))", "t = x; y = softmax(w)"};
    for (int i = 0; i < WK_COUNT(programs) * PINNED_COUNT; i++) {
        for (int64_t length = 2; length < 1 << 22; length += length / 2 + 1) {
            wk_arena arena = {0};
            const char *orders[2];
            for (int many = 0; many < 2; many++)
                orders[many] =
                    order_of(&arena, pinned[i % PINNED_COUNT], programs[i / PINNED_COUNT],
                             TENSORS(TENSOR("x", WK_F32, 1 + 7 * many, length), TENSOR("w", WK_F16, length),
                                     TENSOR("y", WK_F32, 1 + 7 * many, length)));
            assert_string_equal(orders[0], orders[1]);
            wk_arena_release(&arena);
        }
    }
}

static void a_weighted_norm_is_still_one_stage(void **state) {
    (void)state;
    for (int64_t rows = 1; rows <= 2; rows++) {
        planned p;
        planned_start(
            &p, "gfx942", "y = x * rsqrt(mean(x * x, 1)) * w",
            TENSORS(TENSOR("x", WK_F16, rows, 512), TENSOR("w", WK_F16, 512), TENSOR("y", WK_F16, rows, 512)),
            "batch_invariant=1");
        assert_int_equal(p.pipeline.stage_count, 1);
        planned_end(&p);
    }
}

/* With few rows the weight has the more bytes, and it disagrees on the order of the reduced axes. */
static void a_transposed_weight(void **state) {
    (void)state;
    wk_arena arena = {0};
    const char *orders[2];
    for (int i = 0; i < 2; i++)
        orders[i] =
            order_of(&arena, "gfx942", "y = sum(x * w, (1, 2))",
                     TENSORS(TENSOR("x", WK_F16, 1 + 7 * i, 30, 50),
                             STRIDED("w", WK_F32, LENGTHS(1, 30), 30, 50), TENSOR("y", WK_F32, 1 + 7 * i)));
    assert_string_equal(orders[0], orders[1]);
    wk_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sums),
        cmocka_unit_test(norms),
        cmocka_unit_test(reductions_of_the_weight),
        cmocka_unit_test(outputs_that_use_a_reduced_weight),
        cmocka_unit_test(a_weighted_norm_is_still_one_stage),
        cmocka_unit_test(a_transposed_weight),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
