/* index, take, put, pad and host, alone and fused, on the device of argv[1]. */
#include "trial.h"

#define VALUES(type, ...) ((type[]){__VA_ARGS__})

static void index_reads_no_memory(void **state) {
    TRIAL("y = index(y, 0) * 100 + index(y, -1)", TENSORS(STRIDED("y", WK_I16, LENGTHS(1, -5), 5, 37)),
          .entries = "wk_pointwise");
    TRIAL("y = softmax(where(index(s, -1) <= index(s, -2), s / host(t), -inf), axis=-1)",
          TENSORS(TENSOR("s", WK_F16, 2, 9, 9), TENSOR_AT("t", VALUES(float, 0.7f), WK_F32, 1),
                  TENSOR("y", WK_F16, 2, 9, 9)),
          BY_RULE);
    TRIAL("y = concat([index(a, 1), a, index(a, 0)], axis=1); s = sum(concat([a, index(a, 1)], axis=1), "
          "axis=1)",
          TENSORS(TENSOR("a", WK_I32, 3, 5), TENSOR("y", WK_I32, 3, 15), TENSOR("s", WK_I64, 3)), BY_RULE);
}

static void take_clamps(void **state) {
    TRIAL("y = take(x, i, 0)",
          TENSORS(TENSOR("x", WK_BF16, 5, 24),
                  TENSOR_AT("i", VALUES(int64_t, 4, 0, -1, 5, INT64_MIN, INT64_MAX, (int64_t)1 << 32), WK_I64,
                            7, 1),
                  TENSOR("y", WK_BF16, 7, 24)));
    TRIAL("y = take(x, i, 1)",
          TENSORS(STRIDED("x", WK_F32, LENGTHS(1, -2), 2, 5),
                  TENSOR_AT("i", VALUES(uint64_t, UINT64_MAX, 2, (uint64_t)1 << 63), WK_U64, 1, 3),
                  TENSOR("y", WK_F32, 2, 3)),
          BY_RULE);
    TRIAL(
        "a = take(x, i, 1); b = take(x, u, 1); c = take(x, 9, 1); d = take(x, host(h), 0); e = take(x, m, 1)",
        TENSORS(TENSOR("x", WK_U8, 6, 3), TENSOR("i", WK_I8, 6, 4), TENSOR("u", WK_U32, 6, 4),
                TENSOR("h", WK_I16, 1), TENSOR("m", WK_BOOL, 6, 4), TENSOR("a", WK_U8, 6, 4),
                TENSOR("b", WK_U8, 6, 4), TENSOR("c", WK_U8, 6), TENSOR("d", WK_U8, 3),
                TENSOR("e", WK_U8, 6, 4)),
        BY_RULE);
}

static void take_fuses(void **state) {
    TRIAL("e = take(x * s + b, i, 0) + take(p, host(at), 0); y = e * rsqrt(mean(e * e, axis=-1) + 1)",
          TENSORS(TENSOR("x", WK_F16, 4, 40), TENSOR("s", WK_F32, 4, 1), TENSOR("b", WK_F32, 40),
                  TENSOR("i", WK_I32, 6, 1), TENSOR("p", WK_F16, 3, 40),
                  TENSOR_AT("at", VALUES(int32_t, 2), WK_I32, 1), TENSOR("y", WK_F32, 6, 40)));
    TRIAL("y = concat([relu(take(x, i, 0)), take(x, index(i, 0), 0), take(x, i, 1)], axis=1)",
          TENSORS(TENSOR("x", WK_F32, 6, 8), TENSOR("i", WK_I32, 6, 1), TENSOR("y", WK_F32, 6, 17)));
    TRIAL("y = max(concat([take(x, i, 0), x], axis=0), axis=0); z = sum(concat([x, take(x, j, 1)], axis=1), "
          "axis=1)",
          TENSORS(TENSOR("x", WK_F32, 6, 8), TENSOR("i", WK_I32, 3, 1), TENSOR("j", WK_I32, 6, 2),
                  TENSOR("y", WK_F32, 8), TENSOR("z", WK_F32, 6)),
          BY_RULE);
    TRIAL("y = take(take(concat([x, -x], axis=1), i * 3, 1), argmax(x, axis=0), 0); z = take(sum(x, axis=1) "
          "+ index(x, 1), i, 0)",
          TENSORS(TENSOR("x", WK_F32, 6, 8), TENSOR("i", WK_I32, 1, 8), TENSOR("y", WK_F32, 8),
                  TENSOR("z", WK_F32, 8)),
          BY_RULE);
    TRIAL("y = take(x, argmax(x, axis=1), 1) - x",
          TENSORS(TENSOR("x", WK_F32, 6, 8), TENSOR("y", WK_F32, 6, 8)), BY_RULE, true);
    TRIAL("y = take(x, 69 - index(x, 1), 1)",
          TENSORS(TENSOR("x", WK_F32, 40, 70), TENSOR("y", WK_F32, 40, 70)), BY_RULE, true);
}

static void put_skips(void **state) {
    TRIAL(
        "y = put(relu(v), i, 1)",
        TENSORS(TENSOR("v", WK_F32, 2, 6, 8),
                TENSOR_AT("i", VALUES(int64_t, 3, -1, 5, 0, INT64_MIN, ((int64_t)1 << 32) + 1), WK_I64, 6, 1),
                TENSOR("y", WK_F16, 2, 5, 8)));
    TRIAL("a = put(1, i, 1); b = put(v, 7, 0); c = put(v, host(h), 0)",
          TENSORS(TENSOR("i", WK_I8, 9, 1), TENSOR("v", WK_F32, 1, 4),
                  TENSOR_AT("h", VALUES(uint64_t, UINT64_MAX), WK_U64, 1), TENSOR("a", WK_U8, 9, 3),
                  TENSOR("b", WK_F32, 7, 4), TENSOR("c", WK_F32, 7, 4)),
          BY_RULE);
    TRIAL("y = put(v, i, 0)",
          TENSORS(TENSOR("v", WK_F32, 3, 4), TENSOR("i", WK_I32, 3, 1), TENSOR("y", WK_F32, 0, 4)), BY_RULE);
    TRIAL("y = put(v, i, 0)",
          TENSORS(TENSOR("v", WK_F32, 3, 4), TENSOR_AT("i", VALUES(int32_t, 1, 0, -1), WK_I32, 3, 1),
                  TENSOR("y", WK_F32, 1, 4)),
          BY_RULE);
}

static void put_fuses(void **state) {
    TRIAL("n = k * rsqrt(mean(k * k, axis=-1) + 1); cache = put(n, host(at), 1)",
          TENSORS(TENSOR("k", WK_F32, 3, 1, 16), TENSOR_AT("at", VALUES(int32_t, 4), WK_I32, 1),
                  TENSOR("cache", WK_F16, 3, 6, 16)));
    TRIAL("y = put(concat([v, take(v, i, 0)], axis=1), index(i, 0) + host(at), 0); z = put(sum(v, axis=1), "
          "argmax(v, axis=1), 1)",
          TENSORS(TENSOR("v", WK_F32, 3, 4), TENSOR("i", WK_I32, 3, 1),
                  TENSOR_AT("at", VALUES(int32_t, 3), WK_I32, 1), TENSOR("y", WK_F32, 5, 8),
                  TENSOR("z", WK_F32, 3, 4)),
          BY_RULE);
    TRIAL("y = put(x, 69 - index(x, 1), 1)",
          TENSORS(TENSOR("x", WK_F32, 40, 70), TENSOR("y", WK_F32, 40, 70)), BY_RULE, true);
    TRIAL("y = put(v, i, 0)",
          TENSORS(STRIDED("v", WK_F32, LENGTHS(1, 40), 40, 40), TENSOR("i", WK_I32, 1, 40),
                  TENSOR("y", WK_F32, 4, 40)),
          BY_RULE);
}

static void of_equal_indices_one_value_is_kept_whole(void **state) {
    enum { COUNT = 3000 };
    static int64_t values[COUNT];
    int64_t kept[2] = {0};
    for (int64_t i = 0; i < COUNT; i++)
        values[i] = (i + 1) << 32 | (i + 1);
    void *v, *y;
    assert_ok(wk_alloc(*state, sizeof values, &v));
    assert_ok(wk_alloc(*state, sizeof kept, &y));
    assert_ok(wk_upload(*state, v, values, sizeof values));
    assert_ok(wk_upload(*state, y, kept, sizeof kept));
    assert_ok(wk_evaluate(*state, "y = put(v, 1, 0)",
                          TENSORS(TENSOR_AT("v", v, WK_I64, COUNT), TENSOR_AT("y", y, WK_I64, 2)), NULL,
                          NULL));
    assert_ok(wk_download(*state, kept, y, sizeof kept));
    assert_int_equal(kept[0], 0);
    assert_in_range(kept[1] >> 32, 1, COUNT);
    assert_int_equal(kept[1], values[(kept[1] >> 32) - 1]);
    wk_free(*state, v);
    wk_free(*state, y);
}

static void pad_is_a_concat(void **state) {
    TRIAL("y = pad(pad(x, 2, 1, 2, -inf), 1, 0, 3)",
          TENSORS(TENSOR("x", WK_F16, 2, 4, 7), TENSOR("y", WK_F16, 2, 7, 10)));
    TRIAL("y = take(pad(x, 0, 1, 0, 5), i, 0); m = mean(pad(x, 1, 2, 2, 1) * w, axis=1)",
          TENSORS(TENSOR("x", WK_I8, 3, 4), TENSOR("i", WK_I32, 5, 1), TENSOR("w", WK_F32, 8),
                  TENSOR("y", WK_I8, 5, 4), TENSOR("m", WK_F32, 3)),
          BY_RULE);
    TRIAL("y = pad(x, 0, 2, 0, 3)", TENSORS(TENSOR("x", WK_F32, 0, 3), TENSOR("y", WK_F32, 2, 3)), BY_RULE);
}

static void host_scalars_may_be_of_any_type(void **state) {
    TRIAL("y = x * host(a) + host(b) + host(c); z = where(host(d), host(e), 0)",
          TENSORS(TENSOR("x", WK_F32, 9), TENSOR("a", WK_BF16, 1), SCALAR("b", WK_I8), SCALAR("c", WK_F64),
                  SCALAR("d", WK_BOOL), SCALAR("e", WK_F8E4M3), TENSOR("y", WK_F64, 9), SCALAR("z", WK_F32)),
          BY_RULE);
}

static void a_look_up_moves_whole_vectors(void **state) {
    wk_plan *plan;
    assert_ok(wk_plan_create(*state, "y = take(x, i, 0)",
                             TENSORS(TENSOR("x", WK_BF16, 32000, 4096), TENSOR("i", WK_I32, 8192, 1),
                                     TENSOR("y", WK_BF16, 8192, 4096)),
                             NULL, &plan));
    const char *const description = wk_plan_describe(plan);
    assert_non_null(strstr(description, "\"config\": \"pointwise:"));
    assert_non_null(strstr(description, "input<bf16, access::aligned>"));
    assert_non_null(strstr(description, "output<bf16, access::aligned>"));
    wk_plan_destroy(plan);
}

int main(int argc, char **argv) {
    trial_device = argc > 1 ? argv[1] : "cpu";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(index_reads_no_memory),
        cmocka_unit_test(take_clamps),
        cmocka_unit_test(take_fuses),
        cmocka_unit_test(put_skips),
        cmocka_unit_test(put_fuses),
        cmocka_unit_test(of_equal_indices_one_value_is_kept_whole),
        cmocka_unit_test(pad_is_a_concat),
        cmocka_unit_test(host_scalars_may_be_of_any_type),
        cmocka_unit_test(a_look_up_moves_whole_vectors),
    };
    return cmocka_run_group_tests(tests, open_trial_context, close_trial_context);
}
