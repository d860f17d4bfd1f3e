/* Promotion, folding, lowering, and the sharing and dropping of nodes. */
#include <math.h>
#include <stdio.h>

#include "base/numbers.h"
#include "fixture.h"
#include "program/scalar.h"

static void operators_promote(void **state) {
    (void)state;
    static const struct {
        const char *program, *text;
        wk_dtype x, result;
    } cases[] = {
        {"y = x + x", "add(i32(x), i32(x))", WK_BOOL, WK_I32},
        {"y = x & ~x", "bit_and(x, invert(x))", WK_BOOL, WK_BOOL},
        {"y = x << x", "shift_left(i32(x), i32(x))", WK_BOOL, WK_I32},
        {"y = x & (1 < 2)", "bit_and(x, bool:1)", WK_BOOL, WK_BOOL},
        {"y = x - 9", "subtract(x, i32:9)", WK_U8, WK_I32},
        {"y = x - 9", "subtract(x, i64:9)", WK_U32, WK_I64},
        {"y = x / 2", "divide(f32(x), f32:2)", WK_I64, WK_F32},
        {"y = x < 3000000000", "less(i64(x), i64:3000000000)", WK_I32, WK_BOOL},
        {"y = x + -2147483648", "add(x, i32:-2147483648)", WK_I32, WK_I32},
        {"y = x & 0xFFFFFFFFFFFFFFFF", "bit_and(x, u64:-1)", WK_U64, WK_U64},
        {"y = x * 0.1", "multiply(x, f32:0.10000000149011612)", WK_F16, WK_F32},
        {"y = x * 0.1", "multiply(x, f64:0.10000000000000001)", WK_F64, WK_F64},
        {"y = where(x, 1, 2)", "where(bool(x), i32:1, i32:2)", WK_F64, WK_I32},
        {"y = where(0.5, x, 2)", "where(bool:1, x, f32:2)", WK_BF16, WK_F32},
        {"y = isnan(x)", "isnan(x)", WK_I8, WK_BOOL},
        {"y = sum(x)", "sum(i64(x))", WK_I8, WK_I64},
        {"y = mean(x)", "mean(f32(x))", WK_U64, WK_F32},
        {"y = max(x)", "max(x)", WK_BOOL, WK_BOOL},
        {"y = argmin(x)", "argmin(x)", WK_F16, WK_I64},
        {"y = any(x)", "any(bool(x))", WK_F32, WK_BOOL},
        {"y = cast(cast(x, bf16), f32)", "f32(bf16(x))", WK_F32, WK_F32},
        {"y = cast(x, u32)", "u32(x)", WK_F32, WK_I64},
        {"y = x + cast(0.1, f16)", "add(x, f16(f64:0.10000000000000001))", WK_F32, WK_F32},
        {"y = x ** 2.0", "multiply(f32(x), f32(x))", WK_I32, WK_F32},
        {"y = x ** 3", "multiply(multiply(x, x), x)", WK_F32, WK_F32},
    };
    for (int i = 0; i < WK_COUNT(cases); i++) {
        assert_builds(cases[i].program, cases[i].text, TENSOR("x", cases[i].x, 4), TENSOR("y", WK_F32, 4));
        assert_int_equal(result()->type, cases[i].result);
    }
    assert_bad_program("y = x & 1", "column 7: '&' takes integers", SCALAR("x", WK_F16), SCALAR("y", WK_F32));
    assert_bad_program("y = 1.0 << 1", "'<<' takes integers", SCALAR("y", WK_F32));
}

static void literals_fold_in_64_bits(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"y = 1 / 3", "f64:0.33333333333333331"},
        {"y = 2 ** 40", "f64:1099511627776"},
        {"y = 2 ** 64", "f64:0"},
        {"y = 2 ** -1", "f64:0"},
        {"y = (-1) ** -3", "f64:-1"},
        {"y = 2.0 ** -1", "f64:0.5"},
        {"y = -11 // 4", "f64:-3"},
        {"y = 11 % -4", "f64:-1"},
        {"y = fmod(-11, 4)", "f64:-3"},
        {"y = 7 // 0 + 7 % 0", "f64:0"},
        {"y = (1 << 63) // -1 < 0", "f64:1"},
        {"y = 1 // 0.1", "f64:9"},
        {"y = -7.5 % 2", "f64:0.5"},
        {"y = 1 << 64", "f64:0"},
        {"y = -5 >> 70", "f64:-1"},
        {"y = round(2.5) + round(3.5)", "f64:6"},
        {"y = isnan(clip(nan, 0, 1))", "f64:1"},
        {"y = where(0, 1, 2.5)", "f64:2.5"},
        {"k = sqrt(16); y = k - 1", "f64:3"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++)
        assert_builds(cases[i][0], cases[i][1], SCALAR("y", WK_F64));
}

static void a_stored_literal_is_rounded_once(void **state) {
    (void)state;
    assert_builds("y = 0.5", "f32:0.5", SCALAR("y", WK_F16));
    assert_builds("y = 0.1", "f64:0.10000000000000001", SCALAR("y", WK_F16));
    assert_builds("y = 1e10", "i32:2147483647", SCALAR("y", WK_I32));
    assert_builds("y = nan", "i64:0", SCALAR("y", WK_I64));
    /* Through f64 this would be a tie, and round down to 2^60. */
    assert_builds("y = 2 ** 60 + 2 ** 36 + 1", "f32:1.1529216420458004e+18", SCALAR("y", WK_F32));
}

static void every_float_function_has_its_value(void **state) {
    (void)state;
    static const struct {
        wk_op op;
        double at_three_quarters;
    } cases[] = {
        {WK_OP_SQRT, 0.8660254037844},  {WK_OP_EXP, 2.1170000166127},       {WK_OP_EXPM1, 1.1170000166127},
        {WK_OP_LOG, -0.2876820724518},  {WK_OP_LOG1P, 0.5596157879354},     {WK_OP_SIN, 0.6816387600233},
        {WK_OP_COS, 0.7316888688738},   {WK_OP_TAN, 0.9315964599441},       {WK_OP_ASIN, 0.8480620789815},
        {WK_OP_ACOS, 0.7227342478134},  {WK_OP_ATAN, 0.6435011087933},      {WK_OP_SINH, 0.8223167319358},
        {WK_OP_COSH, 1.2946832846768},  {WK_OP_TANH, 0.6351489523873},      {WK_OP_ASINH, 0.6931471805599},
        {WK_OP_ATANH, 0.9729550745277}, {WK_OP_ERF, 0.7111556336535},       {WK_OP_RSQRT, 1.1547005383793},
        {WK_OP_ATAN2, 0.3587706702706}, {WK_OP_SIGMOID, 0.6791786991754},   {WK_OP_SILU, 0.5093840243815},
        {WK_OP_GELU, 0.5800294857173},  {WK_OP_GELU_TANH, 0.5799605551656}, {WK_OP_SOFTPLUS, 1.1368710061149},
        {WK_OP_MISH, 0.6100183352183},  {WK_OP_EXP2, 1.6817928305074},      {WK_OP_LOG2, -0.4150374992788},
    };
    const wk_constant args[] = {{.real = 0.75}, {.real = 2}};
    for (int i = 0; i < WK_COUNT(cases); i++)
        assert_true(fabs(wk_scalar_apply(cases[i].op, WK_F64, args).real - cases[i].at_three_quarters) <
                    1e-12);
    assert_true(fabs(wk_scalar_apply(WK_OP_ACOSH, WK_F64, &args[1]).real - log(2 + sqrt(3))) < 1e-12);
}

static void every_pointwise_operator_has_a_rule_on_the_host(void **state) {
    (void)state;
    for (wk_op op = 0; op < WK_OP_COUNT; op++) {
        const wk_typing typing = wk_operators[op].typing;
        if (wk_operators[op].kind != WK_KIND_POINTWISE || op == WK_OP_CAST)
            continue;
        if (typing != WK_TYPING_FLOAT)
            assert_ok(wk_scalar_check(op, WK_I32));
        if (typing != WK_TYPING_BITS && typing != WK_TYPING_SHIFT)
            assert_ok(wk_scalar_check(op, WK_F32));
    }
    assert_refused(wk_scalar_check(WK_OP_SQRT, WK_I32), WK_ERROR_UNSUPPORTED, "no rule for 'sqrt' in i32");
    assert_refused(wk_scalar_check(WK_OP_BIT_AND, WK_F32), WK_ERROR_UNSUPPORTED, "no rule for '&' in f32");
}

static void every_function_of_the_table_can_be_called(void **state) {
    (void)state;
    static const char *const arguments[] = {NULL, "x", "x, x", "x, x, x"};
    for (wk_op op = WK_OP_ABS; op <= WK_OP_LOGSUMEXP; op++) {
        char program[64];
        snprintf(program, sizeof program, "y = %s(%s)", wk_operators[op].name,
                 op == WK_OP_CAST     ? "x, f16"
                 : op == WK_OP_RANDOM ? "7, arange(4) + (x > 0)"
                                      : arguments[wk_operators[op].arity]);
        assert_ok(build(program, TENSORS(TENSOR("x", WK_F32, 4), TENSOR("y", WK_F32, 4))));
        assert_int_equal(result()->op, op);
        assert_int_equal(result()->arg_count, wk_operators[op].arity);
    }
}

static void softmax_is_the_written_out_form(void **state) {
    (void)state;
    assert_ok(
        build("y = softmax(x, -1); e = exp(x - max(x, 1)); z = e / sum(e, axis=[1])",
              TENSORS(TENSOR("x", WK_F16, 2, 3), TENSOR("y", WK_F16, 2, 3), TENSOR("z", WK_F16, 2, 3))));
    assert_int_equal(graph.tensors[1].value, graph.tensors[2].value);
    assert_int_equal(graph.node_count, 6);
    assert_builds("y = log_softmax(x)", "subtract(subtract(x, max(x)), log(sum(exp(subtract(x, max(x))))))",
                  TENSOR("x", WK_F32, 3), TENSOR("y", WK_F32, 3));
}

static void equal_nodes_are_one_and_dead_nodes_go(void **state) {
    (void)state;
    assert_builds("dead = exp(w); y = (x + 1) * (x + 1.0)", "multiply(add(x, f32:1), add(x, f32:1))",
                  SCALAR("w", WK_F32), SCALAR("x", WK_F32), SCALAR("y", WK_F32));
    assert_int_equal(graph.node_count, 4);
    assert_builds("y = x * 0.0 + x * -0.0", "add(multiply(x, f32:0), multiply(x, f32:-0))",
                  SCALAR("x", WK_F32), SCALAR("y", WK_F32));
}

static void an_output_stands_for_its_unrounded_value(void **state) {
    (void)state;
    assert_builds("h = -x; y = abs(h)", "abs(negative(x))", SCALAR("x", WK_F32), SCALAR("h", WK_F16),
                  SCALAR("y", WK_F32));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_promote),
        cmocka_unit_test(literals_fold_in_64_bits),
        cmocka_unit_test(a_stored_literal_is_rounded_once),
        cmocka_unit_test(every_float_function_has_its_value),
        cmocka_unit_test(every_pointwise_operator_has_a_rule_on_the_host),
        cmocka_unit_test(every_function_of_the_table_can_be_called),
        cmocka_unit_test(softmax_is_the_written_out_form),
        cmocka_unit_test(equal_nodes_are_one_and_dead_nodes_go),
        cmocka_unit_test(an_output_stands_for_its_unrounded_value),
    };
    return cmocka_run_group_tests(tests, NULL, release_graphs);
}
