// The exact operations, at the values where C++ or a GPU's instruction differs from NumPy.
#include <kernels/math.hpp>
#include <kernels/test.hpp>

using namespace wk;

// The same value, unknown to the compiler, so that the device's own instructions work on it.
template <class T>
WK_DEVICE T hidden(T x) {
    auto bits = bit_cast<words<sizeof(T) / 4>>(x);
    platform::opaque(bits.word[sizeof(T) / 4 - 1]);
    return bit_cast<T>(bits);
}

WK_TEST_TYPES(integers_wrap, T, (i32, i64, u64)) {
    // Overflow in a constant expression is an error, so these also show that nothing is undefined.
    static_assert(math::add(highest<T>(), T(1)) == lowest<T>());
    static_assert(math::subtract(lowest<T>(), T(1)) == highest<T>());
    static_assert(math::multiply(highest<T>(), highest<T>()) == 1);
    static_assert(math::negative(lowest<T>()) == lowest<T>());
    WK_EXPECT_EQ(math::abs(hidden(lowest<T>())), lowest<T>());
    WK_EXPECT_EQ(math::fma(hidden(highest<T>()), T(2), T(5)), T(3));
    WK_EXPECT_EQ(math::sign(hidden(T(-5))), T(is_signed<T> ? -1 : 1));
    WK_EXPECT(math::isfinite(highest<T>()) && !math::isinf(highest<T>()) && !math::isnan(T(0)));
}

WK_TEST_TYPES(oversized_shifts_empty_the_value, T, (i32, i64, u64)) {
    constexpr T width = 8 * sizeof(T);
    WK_EXPECT_EQ(math::shift_left(T(-5), hidden(T(1))), T(-10));
    WK_EXPECT_EQ(math::shift_right(highest<T>(), hidden(T(width - 2))), T(is_signed<T> ? 1 : 3));
    const T counts[] = {width, width + 1, T(1) << (width - 2), T(-1)};
    for (const T count : counts) {
        WK_EXPECT_EQ(math::shift_left(T(5), hidden(count)), T(0));
        WK_EXPECT_EQ(math::shift_right(T(5), hidden(count)), T(0));
        WK_EXPECT_EQ(math::shift_right(T(-5), hidden(count)), T(is_signed<T> ? -1 : 0));
    }
}

WK_TEST(bits_are_logic_on_bool) {
    static_assert(!math::invert(true) && math::invert(false) && math::invert(5) == -6);
    static_assert(!math::bit_and(true, false) && math::bit_or(true, false) && !math::bit_xor(true, true));
    static_assert(math::bit_and(12, 10) == 8 && math::bit_or(12, 10) == 14 && math::bit_xor(12, 10) == 6);
    static_assert(math::shift_left(true, true) == 2 && math::shift_right(true, true) == 0);
    WK_EXPECT(math::maximum(false, true) && !math::minimum(false, true) && math::clip(false, true, true));
    WK_EXPECT(math::abs(true) && math::floor(true) && !math::isinf(true) && math::less(false, true));
}

WK_TEST_TYPES(nan_propagates, T, (f32, f64)) {
    const T nan = hidden(quiet_nan<T>()), one = hidden(T(1));
    WK_EXPECT_SAME(math::maximum(nan, one), nan);
    WK_EXPECT_SAME(math::maximum(one, nan), nan);
    WK_EXPECT_SAME(math::minimum(nan, one), nan);
    WK_EXPECT_SAME(math::minimum(one, nan), nan);
    WK_EXPECT_SAME(math::clip(nan, -one, one), nan);
    WK_EXPECT_SAME(math::relu(nan), nan);
    WK_EXPECT_SAME(math::prelu(nan, one), nan);
    WK_EXPECT_SAME(math::sign(nan), nan);
    WK_EXPECT(math::isnan(nan) && !math::isinf(nan) && !math::isfinite(nan) && math::not_equal(nan, nan));
    WK_EXPECT(!math::less_equal(nan, one) && !math::greater_equal(nan, one) && !math::equal(nan, nan));
}

WK_TEST_TYPES(selection_picks_an_operand, T, (i32, i64, f32, f64)) {
    const T low = hidden(T(-3)), high = hidden(T(4));
    WK_EXPECT_EQ(math::maximum(low, high), high);
    WK_EXPECT_EQ(math::minimum(low, high), low);
    WK_EXPECT_EQ(math::clip(lowest<T>(), low, high), low);
    WK_EXPECT_EQ(math::clip(T(0), high, low), low);
    WK_EXPECT_EQ(math::where(math::greater(low, high), low, high), high);
    WK_EXPECT_EQ(math::relu(low), 0);
    WK_EXPECT_EQ(math::prelu(low, T(2)), -6);
    WK_EXPECT_EQ(math::prelu(high, T(2)), 4);
}

WK_TEST_TYPES(rounding_keeps_signs_and_ties_go_to_even, T, (f32, f64)) {
    WK_EXPECT_SAME(math::round(hidden(T(2.5))), 2.0);
    WK_EXPECT_SAME(math::round(hidden(T(-3.5))), -4.0);
    WK_EXPECT_SAME(math::round(hidden(T(-0.49999997))), -0.0);
    WK_EXPECT_SAME(math::round(hidden(T(8388609))), 8388609.0);
    WK_EXPECT_SAME(math::floor(hidden(T(-0.5))), -1.0);
    WK_EXPECT_SAME(math::ceil(hidden(T(-0.5))), -0.0);
    WK_EXPECT_SAME(math::trunc(hidden(T(-1.9))), -1.0);
    WK_EXPECT_SAME(math::negative(hidden(T(0))), -0.0);
    WK_EXPECT_SAME(math::abs(hidden(T(-0.0))), 0.0);
    WK_EXPECT_SAME(math::sign(hidden(T(-0.0))), 0.0);
}

WK_TEST(only_fma_is_fused) {
    const f32 x = hidden(1 + 0x1p-12f), rounded_square = 1 + 0x1p-11f;
    WK_EXPECT_EQ(math::subtract(math::multiply(x, x), rounded_square), 0.0f);
    WK_EXPECT_EQ(math::fma(x, x, -rounded_square), 0x1p-24f);
}
