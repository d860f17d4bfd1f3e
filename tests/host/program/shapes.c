/* Broadcasting, axes, outputs, and the operators with shape rules of their own. */
#include "base/numbers.h"
#include "fixture.h"

#define F32(name, ...) TENSOR(name, WK_F32, __VA_ARGS__)
#define assert_lengths(lengths, text) assert_string_equal(shape_text(lengths), text)

static const wk_node *argument(int i) { return &graph.nodes[result()->args[i]]; }

static void shapes_broadcast_at_one_rank(void **state) {
    (void)state;
    assert_ok(build("y = sum(a, axis=0) + b", TENSORS(F32("a", 5, 3), F32("b", 2, 4, 1), F32("y", 2, 4, 3))));
    assert_lengths(graph.tensors[0].shape, "(1, 5, 3)");
    assert_lengths(graph.tensors[0].strides, "(0, 3, 1)");
    assert_lengths(graph.tensors[1].strides, "(4, 1, 0)");
    assert_lengths(argument(0)->shape, "(1, 1, 3)");
    assert_int_equal(argument(0)->axes, 2);
    assert_ok(build("y = a + b", TENSORS(F32("a", 0), F32("b", 1), F32("y", 0))));
    assert_bad_program("y = a + b", "(4, 6) and (5,) of '+'", F32("a", 4, 6), F32("b", 5), F32("y", 4, 6));
    assert_bad_program("y = sum(a * b)", "2^62", F32("a", 1LL << 32, 1), F32("b", 1LL << 31), F32("y", 1));
}

static void axes_are_given_in_any_form(void **state) {
    (void)state;
    static const struct {
        const char *program;
        uint32_t axes;
    } cases[] = {{"y = sum(x)", 7},
                 {"y = sum(x, axis=None)", 7},
                 {"y = sum(x, -1)", 4},
                 {"y = sum(x, (0,))", 1},
                 {"y = sum(x, axis=[2, -3])", 5},
                 {"y = sum(x, ())", 0},
                 {"k = 3; y = sum(x, k - 2)", 2}};
    for (int i = 0; i < WK_COUNT(cases); i++) {
        assert_ok(build(cases[i].program, TENSORS(F32("x", 2, 3, 4), F32("y", 2, 3, 4))));
        assert_int_equal(result()->axes, cases[i].axes);
    }
    static const char *const wrong[][2] = {{"y = sum(x, 2)", "axis 2 is out of range"},
                                           {"y = sum(x, -3)", "axis -3 is out of range"},
                                           {"y = sum(x, (1, -1))", "axis 1 is given twice"},
                                           {"y = sum(x, 1.0)", "constant integer"},
                                           {"y = sum(x, x)", "constant integer"},
                                           {"y = argmax(x, 1)", "argmax has no answer over axis 1"}};
    for (int i = 0; i < WK_COUNT(wrong); i++)
        assert_bad_program(wrong[i][0], wrong[i][1], F32("x", 2, 0), F32("y", 2));
}

static void outputs_line_up_or_broadcast(void **state) {
    (void)state;
    assert_ok(build("y = sum(x, 1)",
                    TENSORS(F32("x", 4, 4, 3), STRIDED("y", WK_F32, LENGTHS(9, 1, -4, 7), 1, 4, 3, 1))));
    assert_lengths(graph.tensors[1].shape, "(4, 1, 3)");
    assert_lengths(graph.tensors[1].strides, "(1, 0, -4)");
    assert_ok(build("y = x", TENSORS(F32("x", 3), F32("y", 2, 3))));
    assert_lengths(graph.tensors[1].shape, "(2, 3)");
    assert_lengths(result()->shape, "(1, 3)");
    assert_bad_program("y = x", "'y' has shape (6, 4), which does not fit its value of shape (4, 6)",
                       F32("x", 4, 6), F32("y", 6, 4));
    assert_bad_program("y = x", "does not fit", F32("x", 4), F32("y", 1));
}

static void concat_joins_and_drops_empty_pieces(void **state) {
    (void)state;
    assert_builds("y = concat([e, a, e, b], axis=-2)", "concat(f64(a), f64(b))", TENSOR("e", WK_F64, 0, 2),
                  TENSOR("a", WK_I8, 1, 2), F32("b", 3, 2), F32("y", 5, 4, 2));
    assert_int_equal(result()->axis, 1);
    assert_lengths(result()->shape, "(1, 4, 2)");
    assert_builds("y = concat((e, a))", "a", F32("e", 0), F32("a", 2), F32("y", 2));
    assert_builds("y = concat([e, e], 0)", "e", F32("e", 0), F32("y", 0));
    static const char *const wrong[][2] = {{"y = concat([a, b], 0)", "(4, 6) and (4, 7)"},
                                           {"y = concat([a, 1], 0)", "(4, 6) and ()"},
                                           {"y = concat([], 0)", "concat needs a list"},
                                           {"y = concat(a, b)", "concat needs a list"},
                                           {"y = concat([a, b])", "exactly one axis"}};
    for (int i = 0; i < WK_COUNT(wrong); i++)
        assert_bad_program(wrong[i][0], wrong[i][1], F32("a", 4, 6), F32("b", 4, 7), F32("y", 8, 6));
}

static void pad_is_a_concat_with_constants(void **state) {
    (void)state;
    assert_builds("y = pad(x, 1, 1, 2, -inf)", "concat(f32:-inf, x, f32:-inf)", F32("x", 2, 3),
                  F32("y", 2, 6));
    assert_lengths(argument(0)->shape, "(2, 1)");
    assert_lengths(argument(2)->shape, "(2, 2)");
    assert_builds("y = pad(x, axis=0, before=0, after=2)", "concat(x, i32:0)", TENSOR("x", WK_U8, 3),
                  F32("y", 5));
    assert_builds("y = pad(x, before=1, after=0)", "concat(f32:0, x)", F32("x", 3), F32("y", 4));
    assert_bad_program("y = pad(x, before=1, after=0)", "exactly one axis", F32("x", 3, 3), F32("y", 3, 4));
    assert_bad_program("y = pad(x, 0, 1)", "lacks its argument 'after'", F32("x", 3), F32("y", 4));
    assert_bad_program("y = pad(x, 0, -1, 1)", "not negative", F32("x", 3), F32("y", 3));
    assert_bad_program("y = pad(x, 0, 1, 1, x)", "must be a constant", F32("x", 1), F32("y", 3));
    assert_bad_program("y = sum(pad(x, 0, 2 ** 62, 2 ** 62))", "2^62", F32("x", 1), F32("y", 1));
}

static void index_reads_nothing(void **state) {
    (void)state;
    assert_builds("y = index(x, 1)", "index", F32("x", 2, 1LL << 31), F32("y", 2, 1LL << 31));
    assert_true(graph.node_count == 1 && result()->axis == 1 && result()->type == WK_I32);
    assert_builds("y = index(y, axis=0)", "index", F32("y", (1LL << 31) + 1));
    assert_int_equal(result()->type, WK_I64);
    assert_builds("y = index(x + 1, 0) < index(x, 1)", "less(index, index)", F32("x", 3, 3), F32("y", 3, 3));
    assert_int_equal(graph.node_count, 3);
}

static void take_broadcasts_off_its_axis(void **state) {
    (void)state;
    assert_builds("y = take(x, i, 0)", "take(x, i)", F32("x", 100, 8), TENSOR("i", WK_U16, 2, 5, 1),
                  F32("y", 2, 5, 8));
    assert_int_equal(result()->axis, 1);
    assert_lengths(result()->shape, "(2, 5, 8)");
    assert_builds("y = take(x, 3, -1)", "take(x, i32:3)", F32("x", 2, 8), F32("y", 2));
    assert_bad_program("y = take(x, x, 0)", "must be integers", F32("x", 2), F32("y", 2));
    assert_bad_program("y = take(x, 0, 0)", "is empty", F32("x", 0), F32("y", 1));
    assert_bad_program("y = take(x, i, 0)", "do not broadcast", F32("x", 2, 3), TENSOR("i", WK_I32, 4),
                       F32("y", 4));
}

static void put_is_the_whole_value_of_an_output(void **state) {
    (void)state;
    assert_builds("y = put(v, host(i), axis=0)", "put(v, host:i)", F32("v", 1, 8), SCALAR("i", WK_I64),
                  F32("y", 3, 99, 8));
    assert_true(result()->axis == 1 && result()->tensor == 2);
    assert_lengths(result()->shape, "(3, 1, 8)");
    assert_lengths(graph.tensors[2].shape, "(3, 99, 8)");
    static const char *const wrong[][2] = {{"y = put(v, 0, 0) + 1", "whole value"},
                                           {"t = put(v, 0, 0); y = t", "whole value"},
                                           {"t = y; y = put(v, 0, 0)", "read before it is assigned"},
                                           {"y = put(v, 0, 1)", "does not fit"}};
    for (int i = 0; i < WK_COUNT(wrong); i++)
        assert_bad_program(wrong[i][0], wrong[i][1], F32("v", 2, 8), F32("y", 9, 8));
}

static void a_host_scalar_is_only_on_the_host(void **state) {
    (void)state;
    assert_builds("y = x / host(t)", "divide(x, host:t)", F32("x", 4), TENSOR("t", WK_F16, 1), F32("y", 4));
    assert_true(graph.tensors[1].on_host && !graph.tensors[0].on_host && argument(1)->stored == WK_F16);
    assert_bad_program("y = host(t) + t", "both with host() and without", F32("t", 1), F32("y", 1));
    assert_bad_program("y = t + host(t)", "both with host() and without", F32("t", 1), F32("y", 1));
    assert_bad_program("y = host(t)", "one element, but 't' has shape (2,)", F32("t", 2), F32("y", 2));
    assert_bad_program("y = host(-t)", "name of an input", F32("t", 1), F32("y", 1));
}

static void conv1x1_names_its_axes(void **state) {
    (void)state;
    assert_builds("y = conv1x1(x, w)", "conv1x1(f32(x), w)", TENSOR("x", WK_I8, 2, 3, 5, 5), F32("w", 7, 3),
                  F32("y", 2, 7, 5, 5));
    assert_true(result()->axis == 1 && result()->weight_axis == 2);
    assert_ok(build("y = conv1x1(x, w)", TENSORS(F32("x", 2, 3), F32("w", 7, 3, 1, 1), F32("y", 2, 7))));
    assert_true(result()->axis == 3 && result()->weight_axis == 0);
    assert_bad_program("y = conv1x1(x, w)", "(2, 3) and (7, 4)", F32("x", 2, 3), F32("w", 7, 4),
                       F32("y", 2, 7));
    assert_bad_program("y = conv1x1(x, w)", "(7, 3, 3, 3)", F32("x", 2, 3), F32("w", 7, 3, 3, 3),
                       F32("y", 2, 7));
    assert_bad_program("y = conv1x1(x, 1)", "(3,) and ()", F32("x", 3), F32("y", 3));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_broadcast_at_one_rank),
        cmocka_unit_test(axes_are_given_in_any_form),
        cmocka_unit_test(outputs_line_up_or_broadcast),
        cmocka_unit_test(concat_joins_and_drops_empty_pieces),
        cmocka_unit_test(pad_is_a_concat_with_constants),
        cmocka_unit_test(index_reads_nothing),
        cmocka_unit_test(take_broadcasts_off_its_axis),
        cmocka_unit_test(put_is_the_whole_value_of_an_output),
        cmocka_unit_test(a_host_scalar_is_only_on_the_host),
        cmocka_unit_test(conv1x1_names_its_axes),
    };
    return cmocka_run_group_tests(tests, NULL, release_graphs);
}
