/* The lexer and the parser: what is accepted, how it groups, and where errors point. */
#include <stdlib.h>

#include "base/numbers.h"
#include "fixture.h"

#define X_AND_Y TENSOR("x", WK_I32, 4), TENSOR("y", WK_I32, 4)

static void precedence_is_pythons(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"y = x - 1 - 2", "subtract(subtract(x, i32:1), i32:2)"},
        {"y = x + x * x", "add(x, multiply(x, x))"},
        {"y = x // 2 % 5", "mod(floor_divide(x, i32:2), i32:5)"},
        {"y = -x ** 4", "negative(power(x, i32:4))"},
        {"y = 2 ** -x", "power(i32:2, negative(x))"},
        {"y = 2 ** x ** 4", "power(i32:2, power(x, i32:4))"},
        {"y = 2 ** -x * x", "multiply(power(i32:2, negative(x)), x)"},
        {"y = ~x * +x", "multiply(invert(x), x)"},
        {"y = x | x ^ x & x << x + 1", "bit_or(x, bit_xor(x, bit_and(x, shift_left(x, add(x, i32:1)))))"},
        {"y = x & 1 == 0", "equal(bit_and(x, i32:1), i32:0)"},
        {"y = (x >= 1) != (x <= 2)", "not_equal(greater_equal(x, i32:1), less_equal(x, i32:2))"},
        {"y = x>>1>x", "greater(shift_right(x, i32:1), x)"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++)
        assert_builds(cases[i][0], cases[i][1], X_AND_Y);
}

static void layout_does_not_matter(void **state) {
    (void)state;
    static const char *const programs[] = {
        "t = x; y = maximum(t, 1)",
        "\xEF\xBB\xBFt = x\r\n\r\ny = maximum(t, 1)\r\n",
        "t = x\ry = maximum(t, 1)",
        "\tt\t=\tx;;\n    y = maximum(t, 1,);",
        "# caf\xC3\xA9\nt = x  # ; y = 2\ny = maximum(  # first\n  t,\n  1\n)#",
        "y = \\\n maximum((x), \\\r\n b=1)",
        "y = maximum(b=1, a=x)",
        "maximum = x; i8 = 1; nan = i8; y = maximum(maximum, nan)",
    };
    for (int i = 0; i < WK_COUNT(programs); i++)
        assert_builds(programs[i], "maximum(x, i32:1)", X_AND_Y);
}

static void numbers_are_pythons(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"y = .5", "f64:0.5"},
        {"y = 5.", "f64:5"},
        {"y = 25E-2", "f64:0.25"},
        {"y = 1.e+3", "f64:1000"},
        {"y = 1_0.2_5", "f64:10.25"},
        {"y = 1_000", "f64:1000"},
        {"y = 0xfE", "f64:254"},
        {"y = 0o17", "f64:15"},
        {"y = 0B101", "f64:5"},
        {"y = 00", "f64:0"},
        {"y = 01.5", "f64:1.5"},
        {"y = -1e999", "f64:-inf"},
        {"y = 18446744073709551615", "f64:1.8446744073709552e+19"},
        {"y = -9223372036854775808", "f64:-9.2233720368547758e+18"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++)
        assert_builds(cases[i][0], cases[i][1], SCALAR("y", WK_F64));
}

static void errors_say_where_and_why(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"out = softmx(x)", "line 1, column 7: unknown function 'softmx'; did you mean 'softmax'?"},
        {"t = 1\r\n\r\ny = ReLU(x)", "line 3, column 5: unknown function 'ReLU'; did you mean 'relu'?"},
        {"\xEF\xBB\xBFy = load(x)", "line 1, column 5: unknown function 'load'"},
        {"scale = 2\ny = x * scal", "line 2, column 9: unknown name 'scal'; did you mean 'scale'?"},
        {"y = cast(x, f24)", "column 13: unknown type 'f24'; the types are bool i8"},
        {"y = cast(x, 3)", "cast needs the name of a type"},
        {" # nothing\n;", "the program is empty"},
        {"y = x +", "column 8: expected a value, but the program ends"},
        {"y = x +\n1", "line 1, column 8: expected a value, but the line ends"},
        {"y = (x", "column 5: this '(' is never closed"},
        {"y = abs(x]", "expected ',' or ')', not ']'"},
        {"y = x)", "expected an operator or the end of the statement, not ')'"},
        {"x + 1", "expected '='"},
        {"1 = x", "expected a name"},
        {"y = x; } extern \"C\" {", "column 8: unexpected character '}'"},
        {"y = x \xE2\x88\x92 1", "column 7: unexpected byte 0xE2"},
        {"y = 1.0f * x", "'1.0f' is not a number"},
        {"y = 0x + x", "'0x' is not a number"},
        {"y = 1e + x", "'1e' is not a number"},
        {"y = 010 + x", "leading zero"},
        {"y = 18446744073709551616 + x", "does not fit in 64 bits"},
        {"y = 0 < x < 2", "column 11: comparisons do not chain"},
        {"y = maximum(x)", "maximum lacks its argument 'b'; the form is maximum(a, b)"},
        {"y = abs(x, x)", "too many arguments for abs; the form is abs(x)"},
        {"y = sum(x, dim=0)", "sum has no argument 'dim'; the form is sum(x, axis, length)"},
        {"y = sum(x, 0, axis=0)", "'axis' is given twice"},
        {"y = sum(axis=0, x)", "without a keyword follows"},
        {"y = [x]", "a list is not a value"},
        {"y = x; y = -x", "column 8: 'y' is assigned twice"},
        {"y = y + x", "'y' is read before it is assigned"},
        {"t = x", "never names tensor 'y'"},
        {"t = x + y", "no output: no tensor is named 't'"},
    };
    for (int i = 0; i < WK_COUNT(cases); i++)
        assert_bad_program(cases[i][0], cases[i][1], X_AND_Y);
}

/* "y = ", `before` many times, "x", and `after` as many. */
static wk_status build_repeated(const char *before, const char *after, size_t times) {
    char *const program = malloc(6 + times * (strlen(before) + strlen(after)));
    assert_non_null(program);
    char *end = stpcpy(program, "y = ");
    for (size_t i = 0; i < times; i++)
        end = stpcpy(end, before);
    end = stpcpy(end, "x");
    for (size_t i = 0; i < times; i++)
        end = stpcpy(end, after);
    const wk_status status = build(program, TENSORS(X_AND_Y));
    free(program);
    return status;
}

static void nesting_has_a_limit(void **state) {
    (void)state;
    static const char *const forms[][2] = {
        {"(", ")"}, {"abs(", ")"}, {"-", ""}, {"x**", ""}, {"x<x|x^x&x<<x+x*(", ")"}};
    for (int i = 0; i < WK_COUNT(forms); i++) {
        assert_ok(build_repeated(forms[i][0], forms[i][1], WK_MAX_NESTING));
        assert_refused(build_repeated(forms[i][0], forms[i][1], WK_MAX_NESTING + 1), WK_ERROR_PROGRAM, "256");
    }
    assert_refused(build_repeated("[", "]", 200000), WK_ERROR_PROGRAM, "nesting");
}

static void a_chain_may_fill_the_length_limit(void **state) {
    (void)state;
    const size_t spaces = WK_MAX_PROGRAM_BYTES - strlen("y = x"), terms = spaces / 2;
    assert_ok(build_repeated("", "+x", terms));
    assert_int_equal(graph.node_count, terms + 1);
    assert_ok(build_repeated("", " ", spaces));
    assert_refused(build_repeated("", " ", spaces + 1), WK_ERROR_PROGRAM, "longer than the limit");
}

static void assignments_are_found_without_tensors(void **state) {
    (void)state;
    const char *const program = "top = max(x, axis=0) # z = 1\ny = x == top";
    assert_true(wk_program_assigns(program, "top") && wk_program_assigns(program, "y"));
    static const char *const others[] = {"x", "axis", "z", "to", "tops", ""};
    for (int i = 0; i < WK_COUNT(others); i++)
        assert_false(wk_program_assigns(program, others[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(precedence_is_pythons),
        cmocka_unit_test(layout_does_not_matter),
        cmocka_unit_test(numbers_are_pythons),
        cmocka_unit_test(errors_say_where_and_why),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(a_chain_may_fill_the_length_limit),
        cmocka_unit_test(assignments_are_found_without_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, release_graphs);
}
