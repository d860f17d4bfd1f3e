/* How many kernels a program becomes, and when an output may be the memory of an input. */
#include <stdio.h>

#include "planned.h"

enum { ROWS = 4096, COLUMNS = 512 };

/* The tensors are a program's names of one letter: x to z are full, r and s have an element for each row, and
 * w and c for each column. */
static void start(planned *p, const char *arch, const char *program, const char *names) {
    static const int64_t full[] = {ROWS, COLUMNS}, by_row[] = {ROWS, 1}, by_column[] = {1, COLUMNS};
    wk_tensor tensors[8];
    char strings[8][2] = {{0}};
    for (size_t i = 0; names[i]; i++) {
        strings[i][0] = names[i];
        tensors[i] = (wk_tensor){strings[i], NULL, WK_F16, 2,
                                 strchr("rs", names[i])   ? by_row
                                 : strchr("wc", names[i]) ? by_column
                                                          : full};
    }
    planned_start(p, arch, program, tensors, strlen(names), NULL);
}

static void one_kernel(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"y = gelu(x * w + r); z = y > 0", "xwryz"},
        {"r = sqrt(sum(abs(x * w), 1)) + s", "xwrs"},
        {"r = max(x, 1); s = argmin(x, 1)", "xrs"},
        {"r = sum(x, 1); s = var(y, 1)", "xyrs"},
        {"z = x + 1; y = z * rsqrt(mean(z * z, 1)) * w", "xyzw"},
        {"d = x - mean(x, 1); s = rsqrt(mean(d * d, 1)); y = d * s * w + c", "xyswc"},
        {"y = softmax(softmax(x, 1) * w, 1); r = argmax(y, 1)", "xywr"},
        {"r = logsumexp(concat([x, relu(y)], 1), 1)", "xyr"},
        {"r = sum(concat([concat([x, s], 1), y], 1), 1)", "xyrs"},
    };
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        for (int i = 0; i < WK_COUNT(cases); i++) {
            planned p;
            start(&p, pinned[arch], cases[i][0], cases[i][1]);
            if (planned_steps(&p).step_count != 1 || p.pipeline.buffer_count != p.pipeline.tensor_count)
                fail_msg("'%s' is not one kernel on %s", cases[i][0], pinned[arch]);
            planned_end(&p);
        }
    }
}

static int count_stages(const char *program, const char *names) {
    planned p;
    start(&p, "gfx942", program, names);
    const int count = p.pipeline.stage_count;
    planned_end(&p);
    return count;
}

static void results_along_long_columns_need_another_stage(void **state) {
    (void)state;
    assert_int_equal(count_stages("y = softmax(softmax(x, 1), 0)", "xy"), 2);
    assert_int_equal(count_stages("y = x - mean(x, 0) - mean(x, 1)", "xy"), 2);
}

static void softmax_by_hand_is_softmax(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        planned named, by_hand;
        start(&named, pinned[arch], "y = softmax(x, 1)", "xy");
        start(&by_hand, pinned[arch], "top = max(x, 1); e = exp(x - top); y = e / sum(e, 1)", "xy");
        assert_int_equal(by_hand.pipeline.stages[0].phase_count, 1);
        assert_string_equal(planned_steps(&named).steps[0].source, planned_steps(&by_hand).steps[0].source);
        planned_end(&named);
        planned_end(&by_hand);
    }
}

/* `format` may have a term's number. If it names a tensor t0, t1, ..., that has `shape`. */
static int count_stages_of(const char *first, const char *format, int terms, const int64_t *shape) {
    static wk_tensor tensors[64] = {{"x", NULL, WK_F32, 2}, {"y", NULL, WK_F32, 2}};
    static char names[64][16];
    wk_arena arena = {0};
    wk_text text = {&arena};
    wk_text_put(&text, first);
    for (int i = 0; i < terms; i++) {
        wk_text_printf(&text, format, i);
        if (shape) {
            snprintf(names[i], sizeof names[i], "t%d", i);
            tensors[2 + i] = (wk_tensor){names[i], NULL, WK_F32, 2, shape};
        }
    }
    static const int64_t full[] = {ROWS, COLUMNS};
    tensors[0].shape = tensors[1].shape = full;
    const char *program;
    assert_ok(wk_text_finish(&text, &program));
    planned p;
    planned_start(&p, "gfx942", program, tensors, 2 + (size_t)(shape ? terms : 0), NULL);
    const int count = p.pipeline.stage_count;
    planned_end(&p);
    wk_arena_release(&arena);
    return count;
}

static void a_stage_ends_at_each_limit(void **state) {
    (void)state;
    const int64_t full[] = {ROWS, COLUMNS};
    for (int past = 0; past <= 1; past++) {
        assert_int_equal(count_stages_of("y = x", " + t%d", WK_MOST_INPUTS - 1 + past, full), 1 + past);
        assert_int_equal(count_stages_of("y = x", "; t%d = x", WK_MOST_OUTPUTS - 1 + past, full), 1 + past);
        assert_int_equal(count_stages_of("y = x", " + x", WK_MOST_OPERATIONS - 1 + past, NULL), 1 + past);
        assert_int_equal(count_stages_of("y = x", " + sum(x + %d)", WK_MOST_REDUCTIONS + past, NULL),
                         1 + past);
    }
}

/* The launches, and how many of them need a compile of their own. */
static void count_launches(const char *arch, int inputs, int64_t width, int *launches, int *kernels) {
    wk_arena arena = {0};
    const long_concat joined = make_long_concat(&arena, inputs, WK_F32, 1024, &width, 1);
    planned p;
    planned_start(&p, arch, joined.program, joined.tensors, joined.count, NULL);
    const wk_steps steps = planned_steps(&p);
    *launches = steps.step_count;
    *kernels = 0;
    for (int i = 0; i < steps.step_count; i++) {
        int same = 0;
        while (strcmp(steps.steps[same].source, steps.steps[i].source) != 0)
            same++;
        *kernels += same == i;
        assert_in_range(strlen(steps.steps[i].source), 1, 2000);
    }
    planned_end(&p);
    wk_arena_release(&arena);
}

static void like_inputs_share_their_code(void **state) {
    (void)state;
    for (int64_t width = 3; width <= 768; width *= 16) {
        int launches, kernels;
        count_launches("sm_90", 200, width, &launches, &kernels);
        assert_int_equal(launches, 1);
        count_launches("gfx942", 30, width, &launches, &kernels);
        assert_int_equal(launches, 1);
        count_launches("gfx942", WK_MAX_TENSORS - 1, width, &launches, &kernels);
        assert_in_range(launches, 9, WK_MAX_TENSORS / 50);
        assert_in_range(kernels, 1, 2);
    }
}

/* `repeated` may have the number of its repeat. */
static void add_repeats(wk_text *text, const char *first, const char *repeated, int count) {
    wk_text_put(text, first);
    for (int i = 0; i < count; i++)
        wk_text_printf(text, repeated, i);
}

static int64_t count_piece_values(wk_text *text) {
    const char *program;
    assert_ok(wk_text_finish(text, &program));
    planned p;
    planned_start(&p, "gfx942", program, TENSORS(TENSOR("x", WK_F32, 4, 2), SCALAR("y", WK_F32)), NULL);
    int64_t values = 0;
    for (const wk_stage *stage = p.pipeline.stages; stage < p.pipeline.stages + p.pipeline.stage_count;
         stage++)
        for (int i = 0; i < stage->piece_count; i++)
            values += stage->pieces[i].elements.value_count;
    planned_end(&p);
    return values;
}

/* Recomputed for each user, either of these would be tens of millions of values. */
static void what_many_pieces_share_is_built_once(void **state) {
    (void)state;
    enum { PIECES = 4000, HEAVY_PIECES = 40000 };
    wk_arena arena = {0};
    wk_text many_users = {&arena}, heavy_pieces = {&arena};
    add_repeats(&many_users, "t = concat([", "x, ", PIECES);
    add_repeats(&many_users, "], 1); y = 0", " + sum(t + %d)", PIECES);
    assert_int_equal(count_piece_values(&many_users), PIECES);
    add_repeats(&heavy_pieces, "t = x", " + x", 500);
    add_repeats(&heavy_pieces, "; y = sum(concat([", "t, ", HEAVY_PIECES);
    wk_text_put(&heavy_pieces, "], 1))");
    assert_int_equal(count_piece_values(&heavy_pieces), HEAVY_PIECES);
    wk_arena_release(&arena);
}

static bool may_be_in_place(const char *program, const char *names) {
    planned p;
    start(&p, "gfx942", program, names);
    const bool may = wk_may_overwrite(&p.pipeline, 0, 1);
    planned_end(&p);
    return may;
}

/* The second tensor is to be the memory of the first. */
static void in_place_hazards(void **state) {
    (void)state;
    assert_true(may_be_in_place("y = x + 1; z = x * 2", "xyz"));
    assert_true(may_be_in_place("y = softmax(x, 1)", "xy"));
    assert_true(may_be_in_place("y = x - mean(x, 0) - mean(x, 1)", "xy"));
    assert_true(may_be_in_place("s = r + sum(x, 1)", "rsx"));
    assert_false(may_be_in_place("y = x - max(x, 1); z = x * sum(y, 0)", "xyz"));
    assert_false(may_be_in_place("y = take(x, 511 - index(x, 1), 1)", "xy"));
    assert_false(may_be_in_place("s = sum(x * r, 1)", "rsx"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_kernel),
        cmocka_unit_test(results_along_long_columns_need_another_stage),
        cmocka_unit_test(softmax_by_hand_is_softmax),
        cmocka_unit_test(a_stage_ends_at_each_limit),
        cmocka_unit_test(like_inputs_share_their_code),
        cmocka_unit_test(what_many_pieces_share_is_built_once),
        cmocka_unit_test(in_place_hazards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
