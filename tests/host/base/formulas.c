/* However a formula is simplified, it has the value of the plain arithmetic, in every run. */
#include "base/formulas.h"

#include <stdlib.h>

#include "testing.h"

enum { GIVEN = 3, MADE = 40, RUNS = 8 };

static int64_t evaluate(wk_extent extent, const int64_t *given) {
    const wk_formula *const f = extent.formula;
    if (!f || f->op < WK_FORMULA_PLUS)
        return f ? given[f->a.value] : extent.value;
    const int64_t value = wk_apply_formula(f->op, evaluate(f->a, given), evaluate(f->b, given));
    assert_true(value >= f->low && value <= f->high);
    return value;
}

static void check_random_formulas(unsigned short *seed) {
    static const int64_t planned[GIVEN] = {6, 16, -8};
    wk_arena arena = {0};
    wk_formulas table = {&arena};
    wk_extent made[MADE];
    int64_t values[RUNS][MADE];
    for (int i = 0; i < MADE; i++) {
        const wk_formula_op op = WK_FORMULA_PLUS + nrand48(seed) % (WK_FORMULA_DIVISOR - WK_FORMULA_PLUS);
        const int a = i ? (int)(nrand48(seed) % i) : 0, b = i ? (int)(nrand48(seed) % i) : 0;
        const int64_t constant = op == WK_FORMULA_AND           ? (1 << nrand48(seed) % 4) - 1
                                 : op == WK_FORMULA_CEIL_DIVIDE ? 1 + nrand48(seed) % 4
                                                                : nrand48(seed) % 9 - 4;
        const bool by_constant = op == WK_FORMULA_AND || op == WK_FORMULA_CEIL_DIVIDE || nrand48(seed) % 2;
        made[i] = i < GIVEN ? wk_given(&table, WK_FORMULA_STRIDE, i, 0, planned[i])
                            : wk_combine(op, made[a], by_constant ? wk_fixed(constant) : made[b]);
        for (int run = 0; run < RUNS; run++) {
            values[run][i] =
                i >= GIVEN ? wk_apply_formula(op, values[run][a], by_constant ? constant : values[run][b])
                : run ? planned[i] * (nrand48(seed) % 17) / 16
                           : planned[i];
            assert_int_equal(evaluate(made[i], values[run]), values[run][i]);
        }
        assert_int_equal(made[i].value, values[0][i]);
    }
    wk_arena_release(&arena);
}

static void simplifying_keeps_values(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < 2000; i++)
        check_random_formulas(seed);
}

static void equal_formulas_are_one(void **state) {
    (void)state;
    wk_arena arena = {0};
    wk_formulas table = {&arena};
    const wk_extent a = wk_given(&table, WK_FORMULA_LENGTH, 0, 0, 8),
                    b = wk_given(&table, WK_FORMULA_LENGTH, 1, 0, 8);
    assert_false(wk_same(a, b));
    assert_true(wk_same(wk_times(wk_scaled(a, 2), b), wk_times(wk_scaled(b, 2), a)));
    assert_true(wk_same(wk_minus(wk_shifted(wk_plus(a, b), 3), wk_shifted(a, 3)), b));
    assert_true(wk_same(wk_covered(wk_scaled(a, 64), 16), wk_scaled(a, 4)));
    assert_true(wk_same(wk_least(a, wk_fixed(8)), a));
    assert_true(wk_is(wk_low_bits(wk_scaled(a, 24), 8), 0));

    const wk_extent area = wk_times(a, b);
    wk_tie(a, b, NULL);
    assert_true(wk_same(wk_settled(area), wk_times(a, a)));
    assert_int_equal(table.requirement_count, 1);
    wk_arena_release(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(simplifying_keeps_values),
                                       cmocka_unit_test(equal_formulas_are_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
