// Powers: exact for integers, and for floats the same through the short cuts as through the library.
#include <kernels/math.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST_TYPES(integer_powers_wrap, T, (i32, i64, u64)) {
    const T base = T(test.global_id()) - T(9);
    T product = 1;
    for (T exponent = 0; exponent < 70; exponent++) {
        WK_EXPECT_EQ(math::power(base, exponent), product);
        product = math::multiply(product, base);
    }
}

WK_TEST_TYPES(negative_powers_truncate, T, (i32, i64)) {
    const T base = T(test.global_id()) - T(9);
    const bool is_unit = base == 1 || base == -1;
    WK_EXPECT_EQ(math::power(base, T(-3)), is_unit ? base : 0);
    WK_EXPECT_EQ(math::power(base, lowest<T>()), is_unit ? 1 : 0);
}

WK_TEST_TYPES(float_powers_match_the_library, T, (f32, f64)) {
    const T base = T(int(test.global_id()) - 12) / 4;
    for (int halves = -9; halves <= 9; halves++) {
        const f64 want = platform::library::pow(f64(base), halves / 2.0);
        WK_NOTE(halves);
        WK_EXPECT_NEAR(math::power(base, T(halves) / 2), want, sizeof(T) == 4 ? 2e-5 : 1e-12);
    }
}

WK_TEST_TYPES(float_powers_at_special_values, T, (f32, f64)) {
    const T zero = T(platform::block_id()), nan = quiet_nan<T>();
    WK_EXPECT_SAME(math::power(nan, zero), 1.0);
    WK_EXPECT_SAME(math::power(zero + 1, nan), 1.0);
    WK_EXPECT_SAME(math::power(zero - 8, T(0.25)), nan);
    WK_EXPECT_SAME(math::power(-zero, T(-1)), -infinity<T>());
    WK_EXPECT_NEAR(math::power(zero - 2, T(5)), -32, 1e-6);
    WK_EXPECT_NEAR(math::power(zero + 1 + T(0x1p-20), T(0x1p20)), 2.7182805, 2e-5);
}
