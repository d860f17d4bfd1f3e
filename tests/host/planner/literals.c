/* Pieces of a concat that differ only in their literals share their code, and still get their own values. */
#include <stdio.h>

#include "../plan/job.h"
#include "planned.h"

/* `piece` may have its own number twice. */
static const char *concat_of(wk_arena *arena, const char *piece, int count) {
    wk_text text = {arena};
    wk_text_put(&text, "y = concat([");
    for (int i = 0; i < count; i++) {
        wk_text_printf(&text, piece, i, i);
        wk_text_put(&text, ", ");
    }
    wk_text_put(&text, "], 1)");
    const char *program;
    assert_ok(wk_text_finish(&text, &program));
    return program;
}

static wk_steps steps_of(planned *p, wk_arena *arena, int arch, int pieces, int64_t width) {
    planned_start(p, pinned[arch], concat_of(arena, "x * %d.5 + 7.25", pieces),
                  TENSORS(TENSOR("x", WK_F16, 1024, width), TENSOR("y", WK_F16, 1024, pieces * width)), NULL);
    return planned_steps(p);
}

static void thousands_of_pieces_are_a_few_kernels(void **state) {
    (void)state;
    for (int arch = 0; arch < PINNED_COUNT; arch++) {
        for (int64_t width = 3; width <= 768; width *= 16) {
            wk_arena arena = {0};
            planned p;
            const wk_steps steps = steps_of(&p, &arena, arch, 3000, width);
            int kernels = 0;
            for (int i = 0; i < steps.step_count; i++) {
                int same = 0;
                while (strcmp(steps.steps[same].source, steps.steps[i].source) != 0)
                    same++;
                kernels += same == i;
                assert_non_null(strstr(steps.steps[i].source, "7.25f"));
            }
            assert_in_range(kernels, 1, 2);
            planned_end(&p);
            wk_arena_release(&arena);
        }
    }
}

static void a_few_pieces_keep_their_literals(void **state) {
    (void)state;
    wk_arena arena = {0};
    planned p;
    assert_non_null(strstr(steps_of(&p, &arena, SM_90, 3, 64).steps->source, "2.5f"));
    planned_end(&p);
    wk_arena_release(&arena);
}

/* The first candidate whose kernel is `entry`. */
static wk_plan *plan_with(wk_context *context, const char *program, const job *j, const char *entry) {
    for (int candidate = 0;; candidate++) {
        char options[32];
        snprintf(options, sizeof options, "candidate=%d", candidate);
        wk_plan *plan;
        assert_ok(wk_plan_create(context, program, j->tensors, 2, options, &plan));
        if (strcmp(plan->variants->steps.steps->entry, entry) == 0)
            return plan;
        assert_true(candidate + 1 < plan->variants->choices[0].count);
        wk_plan_destroy(plan);
    }
}

static void each_piece_gets_its_own(void **state) {
    enum { PIECES = 40, ROWS = 9, WIDTH = 3 };
    static const struct {
        const char *piece;
        wk_dtype dtype;
    } cases[] = {
        {"x * %d.1 - %d", WK_F32},
        {"x * -%d.1", WK_F64},
        {"x // -%d", WK_I32},
        {"where(%d %% 2, x, -(%d << 40))", WK_I64},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        wk_arena arena = {0};
        const char *const program = concat_of(&arena, cases[i].piece, PIECES);
        job j;
        job_start(&j, *state, program,
                  TENSORS(TENSOR("x", cases[i].dtype, ROWS, WIDTH),
                          TENSOR("y", cases[i].dtype, ROWS, PIECES * WIDTH)),
                  0);
        wk_plan *const plan = plan_with(*state, program, &j, i % 2 ? "wk_concat_tile" : "wk_concat_simple");
        assert_int_equal(plan->variants->steps.step_count, 1);
        job_reset(&j);
        assert_ok(wk_plan_run(plan, j.data, NULL));
        assert_right(&j, NULL);
        wk_plan_destroy(plan);
        job_end(&j);
        wk_arena_release(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thousands_of_pieces_are_a_few_kernels),
        cmocka_unit_test(a_few_pieces_keep_their_literals),
        cmocka_unit_test(each_piece_gets_its_own),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
