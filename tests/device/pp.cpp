// The preprocessor helpers, checked by the values and the text that they expand to.
#include <kernels/pp.hpp>
#include <kernels/test.hpp>

using namespace wk;

// NOLINTBEGIN(bugprone-macro-parentheses): these are pieces of expressions
#define THREE 3
#define NOTHING 0
#define ADD_PRODUCT(i, a, b) +(i) * (a) * (b)
#define SCALED(i, by) (i) * (by)
#define DECLARE(i, name) const int name##i = 10 + (i);
// NOLINTEND(bugprone-macro-parentheses)

template <int A, int B>
WK_DEVICE bool same_text(const char (&a)[A], const char (&b)[B]) {
    bool same = A == B;
    for (int i = 0; same && i < A; i++)
        same = a[i] == b[i];
    return same;
}

WK_TEST(concat_expands_its_arguments) {
    const int x3 = 7;
    WK_EXPECT_EQ(WK_PP_CONCAT(x, THREE), x3);
    WK_EXPECT_EQ(WK_PP_CONCAT(THREE, WK_PP_CONCAT(1, 4)), 314);
}

WK_TEST(stringify_expands_its_arguments) {
    WK_EXPECT(same_text(WK_PP_STRINGIFY(THREE, b), "3, b"));
    WK_EXPECT(same_text(WK_PP_STRINGIFY_RAW(THREE), "THREE"));
    WK_EXPECT(same_text(WK_PP_STRINGIFY(WK_PP_EAT(a, b)), ""));
}

WK_TEST(arguments_are_counted) {
    WK_EXPECT_EQ(WK_PP_COUNT(a), 1);
    WK_EXPECT_EQ(WK_PP_COUNT(a, (b, c), d), 3);
    WK_EXPECT_EQ(WK_PP_COUNT(WK_PP_GENERATE(16, x)), 16);
    WK_EXPECT_EQ(WK_PP_FIRST(4), 4);
    WK_EXPECT_EQ(WK_PP_FIRST(5, 6, 7), 5);
}

WK_TEST(logic_follows_the_truth_tables) {
#define TABLE(op) (op(0, 0) * 1000 + op(NOTHING, 1) * 100 + op(THREE, 0) * 10 + op(name, 7))
    WK_EXPECT_EQ(TABLE(WK_PP_AND), 1);
    WK_EXPECT_EQ(TABLE(WK_PP_OR), 111);
    WK_EXPECT_EQ(TABLE(WK_PP_XOR), 110);
    WK_EXPECT_EQ(WK_PP_NOT(NOTHING), 1);
    WK_EXPECT_EQ(WK_PP_NOT(10), 0);
    WK_EXPECT_EQ(WK_PP_BOOL(THREE), 1);
    WK_EXPECT_EQ(WK_PP_IS_PARENTHESIZED((a, b)), 1);
    WK_EXPECT_EQ(WK_PP_IS_PARENTHESIZED(a), 0);
}

WK_TEST(if_drops_the_other_branch) {
    WK_EXPECT_EQ(WK_PP_IF(THREE)(1, undeclared), 1);
    WK_EXPECT_EQ(WK_PP_IF(NOTHING)(undeclared, 2), 2);
    const int kept[] = {WK_PP_WHEN(1)(4, 5, ) WK_PP_WHEN(0)(6, 7, ) 8};
    static_assert(sizeof(kept) == 3 * sizeof(int));
    WK_EXPECT_EQ(kept[2], 8);
}

WK_TEST(repeat_counts_from_zero) {
    WK_EXPECT_EQ(5 WK_PP_REPEAT(0, ADD_PRODUCT, 2, 3), 5);
    WK_EXPECT_EQ(0 WK_PP_REPEAT(16, ADD_PRODUCT, 2, 3), 120 * 6);
    WK_PP_REPEAT(THREE, DECLARE, v)
    WK_EXPECT_EQ(v0 * 10000 + v1 * 100 + v2, 101112);
}

WK_TEST(enumerate_and_generate_make_lists) {
    const int scaled[] = {WK_PP_ENUMERATE(16, SCALED, 3)}, plain[] = {WK_PP_GENERATE(16, )};
    for (int i = 0; i < 16; i++) {
        WK_EXPECT_EQ(scaled[i], 3 * i);
        WK_EXPECT_EQ(plain[i], i);
    }
    WK_EXPECT(same_text(WK_PP_STRINGIFY(WK_PP_GENERATE(1, x)), "x0"));
}

WK_TEST(a_deferred_call_waits_for_another_scan) {
#define SUM(n) n + WK_PP_DEFER(AGAIN)()(1) // NOLINT(bugprone-macro-parentheses)
#define AGAIN() SUM
    const auto AGAIN = [] { return [](int last) { return 100 * last; }; };
    // The call that is never scanned again is left to the compiler, which finds the lambda.
    const int once = SUM(5), twice = WK_PP_EXPAND(SUM(5));
    WK_EXPECT_EQ(once, 5 + 100);
    WK_EXPECT_EQ(twice, 5 + 1 + 100);
}
