/* Views, bits and products in the checker: their shapes and types, their canonical nodes, and refusals. */
#include <stdio.h>

#include "base/numbers.h"
#include "fixture.h"
#include "program/diagnostics.h"

#define INPUTS \
    TENSOR("x", WK_F16, 4, 6), TENSOR("i", WK_I32, 2, 3), TENSOR("u", WK_U8, 6), TENSOR("e", WK_F32, 0, 6)

/* Every program may use any of the inputs. */
static const char *with_inputs(const char *program) {
    static char text[256];
    snprintf(text, sizeof text, "%s\nall = size(x) + size(i) + size(u) + size(e)", program);
    return text;
}

static wk_status infer(const char *program, wk_inferred *y) {
    *y = (wk_inferred){"y"};
    return wk_infer(with_inputs(program), TENSORS(INPUTS), y, 1);
}

static void shapes_and_types_are_inferred(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"y = x[1:, ::2]", "f16 (3, 3)"},
        {"y = x[-1]", "f16 (6,)"},
        {"y = x[1, 2]", "f16 ()"},
        {"y = x[None, ..., None, 0]", "f16 (1, 4, 1)"},
        {"y = x[None:3:None,]", "f16 (3, 6)"},
        {"y = x[3:1]", "f16 (0, 6)"},
        {"y = x[-99:99, 18446744073709551615::-9223372036854775808]", "f16 (4, 1)"},
        {"y = x[i]", "f16 (2, 3, 6)"},
        {"y = x[1:, None, i]", "f16 (3, 1, 2, 3)"},
        {"y = x[i[0, 0]]", "f16 (6,)"},
        {"y = x[None].T", "f16 (6, 4, 1)"},
        {"y = x[None].mT", "f16 (1, 6, 4)"},
        {"y = transpose(x[None], axes=(-1, 0, 1))", "f16 (6, 1, 4)"},
        {"y = transpose(x)", "f16 (6, 4)"},
        {"y = reshape(u, (-1, 1, 2))", "u8 (3, 1, 2)"},
        {"y = reshape(x, -1)", "f16 (24,)"},
        {"y = reshape(e, (-1, 3))", "f32 (0, 3)"},
        {"y = reshape(x[:1, :1], ())", "f16 ()"},
        {"d = size(x, -1) // 2; s = (size(x, 0), 2, d); y = reshape(x, shape=s)", "f16 (4, 2, 3)"},
        {"both = (0, 1); y = sum(x, both)", "f16 (1, 1)"},
        {"y = broadcast_to(u, (2, 6))", "u8 (2, 6)"},
        {"y = broadcast_to(0.5, 3)", "f32 (3,)"},
        {"y = window(x, 0, 2)", "f16 (3, 6, 2)"},
        {"y = window(u, width=2, step=2, dilation=3)", "u8 (2, 2)"},
        {"y = window(u, 0, 1, 1 << 62, 1 << 62)", "u8 (1, 1)"},
        {"y = arange(size(x))", "i32 (24,)"},
        {"y = arange(1 << 32)", "i64 (4294967296,)"},
        {"y = bitcast(x, u32)", "u32 (4, 3)"},
        {"y = bitcast(x.T, u4)", "i32 (6, 16)"},
        {"y = bitcast(i[0, 0], u8)", "u8 (4,)"},
        {"y = bitcast(cast(x, f4e2m1), u8)", "u8 (4, 3)"},
        {"y = bitcast(concat([u[i], u[None, :3]], 0), f8e8m0)", "f32 (3, 3)"},
        {"y = bitcast(e, f64)", "f64 (0, 3)"},
        {"y = x @ x.T", "f16 (4, 4)"},
        {"y = x @ u", "f32 (4,)"},
        {"y = u @ x[None].mT", "f32 (1, 4)"},
        {"y = matmul(a=u, b=u)", "i64 ()"},
        {"y = i[:, None, None] @ reshape(x, (4, 3, 2))", "f32 (2, 4, 1, 2)"},
        {"size = x; T = size.T; u4 = T; y = reshape(u4, size(size))", "f16 (24,)"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        wk_inferred y;
        char text[64];
        assert_ok(infer(cases[i][0], &y));
        snprintf(text, sizeof text, "%s %.50s", wk_dtype_name(y.dtype),
                 wk_format_shape(y.shape, y.rank).text);
        if (strcmp(text, cases[i][1]) != 0)
            fail_msg("%s gives %s, not %s", cases[i][0], text, cases[i][1]);
    }
}

static void build_y(const char *program) {
    static wk_inferred y;
    assert_ok(infer(program, &y));
    assert_ok(build(with_inputs(program), TENSORS(INPUTS, {"y", NULL, WK_F32, y.rank, y.shape})));
}

static void nodes_are_canonical(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"y = x.T[1:][::-1].T", "[](x)"},
        {"y = x[::-1].T.mT[::-1][None]", "x"},
        {"y = reshape(x, (4, 1, 6))", "[](x)"},
        {"y = -reshape(reshape(x[:, None], (2, 12))[:, None], (8, 3))", "negative(reshape(x))"},
        {"y = reshape(reshape(x, -1), (4, 6))", "x"},
        {"y = reshape(x.T, -1)", "[](x)"},
        {"y = reshape(broadcast_to(2, (4, 6)).T, -1)", "i32:2"},
        {"y = (x + 1)[:0]", "f32:0"},
        {"y = bitcast(bitcast(x, u4), u32)", "bitcast(x)"},
        {"y = bitcast(bitcast(x, u8), f16)", "x"},
        {"y = u[i]", "take(u, where(less(i, i32:0), add(i, i32:6), i))"},
        {"y = x[u]", "take(x, [](u))"},
        {"y = x[:, :4] @ x", "[](sum(multiply([](x), x)))"},
        {"y = -u @ u * 2", "multiply(sum(multiply(i64([](negative(u))), i64([](u)))), i64:2)"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        build_y(cases[i][0]);
        assert_string_equal(result_text(), cases[i][1]);
    }
}

static void a_view_is_told_by_its_map(void **state) {
    (void)state;
    build_y("y = x[1:3] + x[1:][:2]");
    assert_int_equal(result()->args[0], result()->args[1]);
    build_y("y = x[1:3] + x[:2]");
    assert_int_not_equal(result()->args[0], result()->args[1]);

    build_y("y = window(x[1:, ::-1], 1, 2, 2, 3)[1:]");
    const wk_view *const view = result()->view;
    assert_string_equal(shape_text(result()->shape), "(2, 2, 2)");
    assert_true(wk_is(view->first[0], 0) && wk_is(view->first[1], 2) && wk_is(view->first[2], 5));
    assert_memory_equal(view->source, ((int[]){1, 2, 2}), 3 * sizeof(int));
    assert_memory_equal(view->step, LENGTHS(1, -2, -3), 3 * sizeof(int64_t));
}

static void only_an_index_that_may_be_negative_is_wrapped(void **state) {
    (void)state;
    static const struct {
        const char *program;
        bool wraps;
    } cases[] = {
        {"y = u[arange(9) * 5 % 6]", false},
        {"y = u[arange(9) // 2 ^ 1]", false},
        {"y = u[bitcast(i, u4).T]", false},
        {"y = u[cast(i, u64)]", false},
        {"y = u[i & 3]", false},
        {"y = u[clip(i, 0, 5)]", false},
        {"y = u[cast(maximum(arange(12) / 2 - 0.25, 0), i32) + 1]", false},
        {"y = u[arange(6) - 1]", true},
        {"y = u[u << 24]", true},
        {"y = u[u * 16777216]", true},
        {"y = u[cast(u, i8)]", true},
        {"y = u[maximum(i, 0) + 1]", true},
        {"y = u[cast(x, i32)]", true},
        {"y = u[arange(6) % -2]", true},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        build_y(cases[i].program);
        if (!strstr(result_text(), "where") == cases[i].wraps)
            fail_msg("%s gives %s", cases[i].program, result_text());
    }
}

static void indices_are_traced_to_their_tensor(void **state) {
    (void)state;
    int64_t length = 0;
    build_y("y = x[:, :5][i.T]");
    const wk_node *const indices = wk_graph_indices(&graph, result(), &length);
    assert_non_null(indices);
    assert_string_equal(graph.tensors[indices->tensor].name, "i");
    assert_int_equal(length, 4);
    build_y("y = x[u // 2]");
    assert_null(wk_graph_indices(&graph, result(), &length));
}

static void errors_say_where_and_why(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"y = x[4]", "column 7: index 4 is out of range for axis 0, of length 4"},
        {"y = x[0, 0, 0]", "column 13: too many subscripts for a value of shape (4, 6)"},
        {"y = x[..., ...]", "only one subscript may be '...'"},
        {"y = x[::0]", "column 9: a slice's step cannot be 0"},
        {"y = x[:size(x, 0) / 2]", "not a float; // divides integers"},
        {"y = x[u:]", "a slice's bound must be a constant integer"},
        {"y = x[x]", "must be an integer, not a float"},
        {"y = x[u > 0]", "not a bool"},
        {"y = x[[0, 1]]", "a list is not a value"},
        {"y = x[u, u]", "column 10: only one subscript may be a value"},
        {"y = x[0, u]", "beside an integer constant"},
        {"y = e[u]", "empty"},
        {"y = x[]", "expected a value, not ']'"},
        {"y = x[1:2:3:4]", "expected ',' or ']', not ':'"},
        {"y[0] = 1", "write y = put(v, i, axis)"},
        {"y = u.mT", "mT swaps the last two axes, but the value has shape (6,)"},
        {"y = x.(T)", "expected T or mT"},
        {"y = x.reshape(6, 4)", "column 7: there is no '.reshape', as only .T and .mT follow a dot; write "
                                "reshape(x, shape)"},
        {"y = x.shape[0]", "write size(x, axis)"},
        {"y = x.float()", "write cast(x, dtype)"},
        {"y = np.exp(x)", "write exp(x)"},
        {"y = log10(x)", "unknown function 'log10'; write log(x) / log(10)"},
        {"y = sotfmax(x)", "did you mean 'softmax'?"},
        {"y = transpose(x, (0, -2))", "axis 0 is given twice"},
        {"y = transpose(x, 1)", "transpose needs all 2 axes"},
        {"y = reshape(x, (5, -1))", "the shape (5, -1) of the 24 elements of (4, 6)"},
        {"y = reshape(x, (-1, -1))", "only one length of -1"},
        {"y = reshape(x, (-2, 12))", "a length must be at least -1, not -2"},
        {"y = reshape(e, (0, -1))", "beside one of 0"},
        {"y = reshape(x, (1 << 32, 1 << 32, 24))", "24 elements"},
        {"y = reshape(e, (1 << 32, 1 << 32, 0))", "2^62"},
        {"y = broadcast_to(x, 6)", "(4, 6) does not broadcast to (6,)"},
        {"y = broadcast_to(x, (1 << 40, 1 << 40, 4, 6))", "2^62"},
        {"y = window(x, 1, 7)", "width 7 and dilation 1 does not fit axis 1, of length 6"},
        {"y = window(x, 1, 5, 1, 1 << 62)", "does not fit"},
        {"y = window(x, 1, 2, 0)", "a window's step must be at least 1, not 0"},
        {"y = arange(-1)", "at least 0"},
        {"y = bitcast(arange(1 << 62), u8)", "bitcast(cast(x, i64), u8)"},
        {"y = bitcast(cast(arange(1 << 62), i64), u4)", "2^62"},
        {"y = bitcast(concat([x, e], 0), u8)", "bitcast needs stored bits"},
        {"y = bitcast(pad(u, 0, 0, 0), i8)", "bitcast needs stored bits"},
        {"y = bitcast(u, f32)", "one f32 of every 4 u8, but the last axis has length 6"},
        {"y = x @ x", "column 7: the inner lengths of '@' differ: 6 in (4, 6), and 4 in (4, 6)"},
        {"y = x[:, :1] @ x", "inner lengths"},
        {"y = matmul(x, 2)", "takes no scalar"},
        {"y = x[:, None] @ x[:2, :, None]", "batch axes"},
        {"s = (1, x); y = x", "a list is not a value"},
        {"s = (1, 2); y = x + s", "column 21: a list is not a value"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++)
        assert_refused(infer(cases[i][0], &(wk_inferred){0}), WK_ERROR_PROGRAM, cases[i][1]);
}

static void another_word_is_no_misspelling(void **state) {
    (void)state;
    static const char *const programs[] = {"y = sart(x)", "y = median(x)", "y = z"};
    for (int i = 0; i < WK_COUNT(programs); i++) {
        assert_refused(infer(programs[i], &(wk_inferred){0}), WK_ERROR_PROGRAM, "unknown");
        assert_null(strstr(wk_last_error(), "did you mean"));
    }
}

static void rank_has_a_limit(void **state) {
    (void)state;
#define AT_THE_LIMIT "t = reshape(x, (1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 4, 6)); "
    static const char *const past[] = {AT_THE_LIMIT "y = t[None]", AT_THE_LIMIT "y = t[..., i]",
                                       AT_THE_LIMIT "y = window(t, -1, 2)", AT_THE_LIMIT "y = t @ u"};
    build_y(AT_THE_LIMIT "y = t[None, ..., 0]");
    assert_int_equal(graph.rank, WK_MAX_RANK);
    for (int i = 0; i < WK_COUNT(past); i++)
        assert_refused(infer(past[i], &(wk_inferred){0}), WK_ERROR_PROGRAM, "rank 17");
}

static void size_reads_nothing(void **state) {
    (void)state;
    assert_builds("y = arange(size(y, 0)) + size(x, 1)", "add(index, i32:7)", TENSOR("x", WK_F32, 2, 7, 3),
                  TENSOR("y", WK_I32, 5));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_and_types_are_inferred),
        cmocka_unit_test(nodes_are_canonical),
        cmocka_unit_test(a_view_is_told_by_its_map),
        cmocka_unit_test(only_an_index_that_may_be_negative_is_wrapped),
        cmocka_unit_test(indices_are_traced_to_their_tensor),
        cmocka_unit_test(errors_say_where_and_why),
        cmocka_unit_test(another_word_is_no_misspelling),
        cmocka_unit_test(rank_has_a_limit),
        cmocka_unit_test(size_reads_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, release_graphs);
}
