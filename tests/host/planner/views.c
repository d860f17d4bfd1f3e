/* What views and bitcasts cost, which should be nothing; and their results where the fuser has a choice. */
#include "../plan/job.h"
#include "planned.h"

#define X TENSOR("x", WK_F16, 6, 10, 24)
#define STRIDED_X STRIDED("x", WK_F16, LENGTHS(1, 200, 8), 6, 10, 24)

/* One kernel with no temporary, and right. Returns the look-ups and guards of its operands. */
static int check_free(wk_context *context, const char *program, const wk_tensor *tensors, size_t count) {
    planned p;
    planned_start(&p, "gfx942", program, tensors, count, NULL);
    if (p.pipeline.stage_count != 1 || p.pipeline.buffer_count != p.pipeline.tensor_count)
        fail_msg("'%s' has %d stages", program, p.pipeline.stage_count);
    int terms = 0;
    const wk_body *const bodies[] = {&p.pipeline.stages->elements, &p.pipeline.stages->rows};
    for (int body = 0; body < WK_COUNT(bodies); body++)
        for (int i = 0; i < wk_operand_count(bodies[body]); i++)
            terms += wk_operand_at(bodies[body], i)->map.lookup_count +
                     wk_operand_at(bodies[body], i)->map.guard_count;
    planned_end(&p);
    check_job(context, program, tensors, count, NULL);
    return terms;
}

static void reshapes_divide_only_where_they_must(void **state) {
    assert_int_equal(
        check_free(*state, "y = -reshape(x, (4, 45, 8))", TENSORS(X, TENSOR("y", WK_F16, 4, 45, 8))), 0);
    assert_int_equal(
        check_free(*state, "y = -reshape(x, (6, 240))", TENSORS(STRIDED_X, TENSOR("y", WK_F16, 6, 240))), 0);
    assert_int_equal(check_free(*state, "y = -reshape(x, (4, 15, 24))",
                                TENSORS(STRIDED_X, TENSOR("y", WK_F16, 4, 15, 24))),
                     1);
}

static void a_reduction_goes_on_through_views(void **state) {
    check_free(*state, "g = reshape(x, (6, 2, -1)); y = reshape(g - mean(g, 2), (6, 10, 24)) * w",
               TENSORS(X, TENSOR("w", WK_F16, 10, 1), TENSOR("y", WK_F32, 6, 10, 24)));
    check_free(*state, "y = reshape(sum(x, 2)[::-1].T, (4, 15)) + w",
               TENSORS(X, TENSOR("w", WK_F16, 15), TENSOR("y", WK_F32, 4, 15)));
    check_free(*state, "r = abs(max(x, 2)[..., 0]); y = x * r[..., None]",
               TENSORS(X, TENSOR("y", WK_F32, 6, 10, 24)));
    check_free(*state, "y = put(max(x, 2)[..., 0], arange(6)[:, None] * 2 - 1, 0)",
               TENSORS(X, TENSOR("y", WK_F32, 9, 10)));
}

static void a_reduction_stores_slices(void **state) {
    check_free(*state, "s = reshape(sum(x, 2), (4, 15)); y = s[1:, 13:1:-3] + w; z = s[2]",
               TENSORS(X, TENSOR("w", WK_F16, 4), TENSOR("y", WK_F32, 3, 4), TENSOR("z", WK_F32, 15)));
    check_free(*state, "y = softmax(x, 2)[..., 3:20]; z = broadcast_to(max(x, 2), (6, 10, 24))",
               TENSORS(X, TENSOR("y", WK_F32, 6, 10, 17), TENSOR("z", WK_F32, 6, 10, 24)));
}

static void an_output_takes_a_reshape(void **state) {
    planned p;
    planned_start(
        &p, "gfx942",
        "t = concat([x, -x, x], 2); u = concat([t, t + 1, t], 2); y = reshape(concat([u, u * 2, u], 2), -1)",
        TENSORS(X, TENSOR("y", WK_F16, 6 * 10 * 24 * 27)), NULL);
    assert_int_equal(p.pipeline.stage_count, 1);
    assert_int_equal(p.pipeline.stages->piece_count, 27);
    planned_end(&p);
    (void)state;
}

/* Each of these would be wrong if it were taken for row by row. */
static void other_views_of_a_result_wait_for_it(void **state) {
    check_job(*state, "s = sum(x, 1); y = s + s[::-1]",
              TENSORS(TENSOR("x", WK_F16, 7, 7), TENSOR("y", WK_F32, 7, 1)), NULL);
    check_job(*state, "y = x - sum(x, 1).T", TENSORS(TENSOR("x", WK_F16, 7, 7), TENSOR("y", WK_F32, 7, 7)),
              NULL);
}

static void computed_indices_stay_in_registers(void **state) {
    check_free(*state, "y = book[bitcast(w, u4)]",
               TENSORS(TENSOR("book", WK_F16, 16), TENSOR("w", WK_U8, 5, 33), TENSOR("y", WK_F16, 5, 66)));
    /* No lane past the end may read an index. */
    check_free(*state, "y = (index(x, 0) + pad(x, 0, 2, 1, 7)[1:-2])[i[i & 3] - 2]",
               TENSORS(TENSOR("x", WK_I32, 9), TENSOR("i", WK_I8, 37), TENSOR("y", WK_I32, 37)));
}

static void concats_are_cut_through_slices(void **state) {
    assert_int_equal(check_free(*state, "y = concat([x, -x, x[:, :3]], 1)[:, 21:2:-3].mT",
                                TENSORS(X, TENSOR("y", WK_F16, 6, 24, 7))),
                     0);
}

static void a_load_gives_a_pads_filling(void **state) {
    const wk_tensor tensors[] = {TENSOR("x", WK_F16, 5, 16), TENSOR("y", WK_F32, 9, 16)};
    static const struct {
        const char *program;
        int inputs; /* with the counter that selects the filling, if the load cannot give it */
    } cases[] = {{"y = min(window(pad(x, 0, 3, 3, inf), 0, 3), -1)", 1},
                 {"y = sum(window(pad(pad(x, 0, 2, 2, -2), 0, 1, 1, -2), 0, 3), -1)", 1},
                 {"y = sum(window(pad(pad(x, 0, 2, 2, -2), 0, 1, 1, 3), 0, 3), -1)", 2},
                 {"y = sum(window(pad(x, 0, 3, 3, 0.1), 0, 3), -1)", 2},
                 {"y = sum(window(pad(x + 1, 0, 3, 3), 0, 3), -1)", 2}};
    for (int i = 0; i < WK_COUNT(cases); i++) {
        planned p;
        planned_start(&p, "gfx942", cases[i].program, tensors, 2, NULL);
        assert_int_equal(p.pipeline.stages->elements.input_count, cases[i].inputs);
        planned_end(&p);
        check_job(*state, cases[i].program, tensors, 2, NULL);
    }
}

static int count_loads(const char *program, const wk_tensor *tensors, size_t count, wk_dtype dtype) {
    planned p;
    planned_start(&p, "gfx942", program, tensors, count, NULL);
    int loads = 0;
    for (int i = 0; i < p.pipeline.stages->elements.input_count; i++) {
        const wk_operand *const input = &p.pipeline.stages->elements.inputs[i];
        loads += input->kind == WK_OPERAND_MEMORY;
        assert_true(input->kind != WK_OPERAND_MEMORY || (input->dtype == dtype && wk_is_plain(input)));
    }
    planned_end(&p);
    return loads;
}

static void memory_is_read_as_the_new_type(void **state) {
    const wk_tensor blocks = TENSOR("w", WK_U8, 7, 18), y = TENSOR("y", WK_I32, 7, 4);
    assert_int_equal(count_loads("y = bitcast(w[:, 2:10], i16)", TENSORS(blocks, y), WK_I16), 1);
    assert_int_equal(count_loads("y = bitcast(w[:, 1:9], i16)", TENSORS(blocks, y), WK_U8), 2);
    assert_int_equal(
        count_loads("y = bitcast(w, u4)", TENSORS(TENSOR("w", WK_U32, 3), TENSOR("y", WK_I32, 24)), WK_U8),
        1);
    const char *const halves = "y = reshape(concat([w[:, 2:] & 15, w[:, 2:] >> 4], -1), -1) - 8";
    assert_int_equal(count_loads(halves, TENSORS(blocks, TENSOR("y", WK_I32, 224)), WK_U8), 1);
    check_free(*state, halves, TENSORS(blocks, TENSOR("y", WK_I32, 224)));
    check_free(*state, "y = bitcast(w[:, 2:10], i16) + bitcast(w[:, 1:9], i16)", TENSORS(blocks, y));
}

/* Its divisions would multiply, so the chain is cut. */
static void a_long_chain_of_reshapes_stays_small(void **state) {
    wk_arena arena = {0};
    wk_text text = {&arena};
    wk_text_put(&text, "t0 = x");
    for (int i = 0; i < 12; i++)
        wk_text_printf(&text, "; t%d = reshape(t%d.T, %s)", i + 1, i, i % 2 ? "(2, 3, 35)" : "(5, 7, 6)");
    wk_text_put(&text, "; y = t12");
    const char *program;
    assert_ok(wk_text_finish(&text, &program));
    const wk_tensor tensors[] = {TENSOR("x", WK_I32, 3, 10, 7), TENSOR("y", WK_I32, 2, 3, 35)};
    planned p;
    planned_start(&p, "gfx942", program, tensors, 2, NULL);
    const wk_steps steps = planned_steps(&p);
    for (int i = 0; i < steps.step_count; i++)
        assert_true(strlen(steps.steps[i].source) < 1 << 16);
    planned_end(&p);
    check_job(*state, program, tensors, 2, NULL);
    wk_arena_release(&arena);
}

static void a_pad_too_long_to_address_is_refused(void **state) {
    const char *const program = "y = sum(pad(x, 0, 200000000000000000, 0)[::100000000000000000])";
    const wk_tensor y = TENSOR("y", WK_I64, 1);
    check_job(*state, program, TENSORS(TENSOR("x", WK_I32, 4), y), NULL);
    wk_plan *plan;
    assert_int_equal(
        wk_plan_create(*state, program, TENSORS(STRIDED("x", WK_I32, LENGTHS(1000), 4), y), NULL, &plan),
        WK_ERROR_UNSUPPORTED);
    assert_non_null(strstr(wk_last_error(), "2^63 bytes"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reshapes_divide_only_where_they_must),
        cmocka_unit_test(a_reduction_goes_on_through_views),
        cmocka_unit_test(a_reduction_stores_slices),
        cmocka_unit_test(an_output_takes_a_reshape),
        cmocka_unit_test(other_views_of_a_result_wait_for_it),
        cmocka_unit_test(computed_indices_stay_in_registers),
        cmocka_unit_test(concats_are_cut_through_slices),
        cmocka_unit_test(a_load_gives_a_pads_filling),
        cmocka_unit_test(memory_is_read_as_the_new_type),
        cmocka_unit_test(a_long_chain_of_reshapes_stays_small),
        cmocka_unit_test(a_pad_too_long_to_address_is_refused),
    };
    return cmocka_run_group_tests(tests, open_context, close_context);
}
