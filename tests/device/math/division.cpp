// Quotients and remainders.
#include <kernels/math.hpp>
#include <kernels/test.hpp>

using namespace wk;

// Any f32 at all, spread evenly over the bit patterns.
WK_DEVICE f32 scrambled(u32 seed) {
    const u64 mixed = (seed + 1) * 0x9e3779b97f4a7c15ull;
    return bit_cast<f32>(u32((mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9ull >> 32));
}

WK_TEST(quotients_are_within_a_last_place, threads(256)) {
    for (u32 i = test.global_id(); i < 50000; i += test.global_size()) {
        const f32 a = scrambled(2 * i), b = scrambled(2 * i + 1);
        WK_NOTE(i);
        WK_EXPECT_NEAR(math::divide(a, b), f32(f64(a) / f64(b)), 0x1p-23, 0x1p-148);
        WK_EXPECT_NEAR(math::divide<true>(a, b), f32(f64(a) / f64(b)), 0x1p-23, 0x1p-148);
    }
}

WK_TEST(representable_quotients_are_exact, threads(256)) {
    const f32 scales[] = {1, 0x1p-149f, 0x1p110f};
    for (const f32 scale : scales) {
        for (int quotient = -100; quotient <= 255; quotient++) {
            const f32 b = f32(test.global_id() + 1) * scale;
            WK_EXPECT_EQ(math::divide(f32(quotient) * b, b), f32(quotient));
        }
    }
}

WK_TEST(extreme_operands_divide_as_in_ieee) {
    const f32 values[] = {0, 0x1p-149f, 0x1p-126f, 1, 0x1p127f, infinity<f32>(), quiet_nan<f32>()};
    for (u32 i = test.global_id(); i < 14 * 14; i += test.global_size()) {
        const f32 a = values[i % 7] * (i / 7 % 2 ? -1.0f : 1.0f),
                  b = values[i / 14 % 7] * (i / 98 ? -1.0f : 1.0f);
        WK_NOTE(i);
        WK_EXPECT_SAME(math::divide(a, b), f32(f64(a) / f64(b)));
        WK_EXPECT_SAME(math::divide<true>(a, b), f32(f64(a) / f64(b)));
        WK_EXPECT_SAME(math::reciprocal(b), f32(1 / f64(b)));
    }
}

WK_TEST_TYPES(quotients_floor, T, (i32, i64, f32, f64)) {
    for (int i = int(test.global_id()); i < 41 * 14; i += int(test.global_size())) {
        const i32 dividend = i % 41 - 20, divisor = (i / 82 + 1) * (i / 41 % 2 ? -1 : 1);
        const i32 truncated = dividend / divisor; // NOLINT(clang-analyzer-core.DivideZero): i is not negative
        const T a = T(dividend), b = T(divisor);
        const T quotient = T(math::floor(f64(a) / f64(b)));
        WK_NOTE(i);
        WK_EXPECT_EQ(math::floor_divide(a, b), quotient);
        WK_EXPECT_EQ(math::mod(a, b), a - quotient * b);
        WK_EXPECT_EQ(math::fmod(a, b), a - T(truncated) * b);
    }
}

WK_TEST_TYPES(integer_division_never_traps, T, (i32, i64, u64)) {
    const T zero = T(platform::block_id());
    WK_EXPECT_EQ(math::floor_divide(T(17), zero), zero);
    WK_EXPECT_EQ(math::mod(T(-17), zero), zero);
    WK_EXPECT_EQ(math::fmod(T(17), zero), zero);
    WK_EXPECT_EQ(math::floor_divide(lowest<T>(), T(zero - 1)), lowest<T>());
    WK_EXPECT_EQ(math::mod(lowest<T>(), T(zero - 1)), zero);
    WK_EXPECT_EQ(math::mod(T(5), T(zero - 1)), T(is_signed<T> ? 0 : 5));
}

WK_TEST_TYPES(float_remainders_follow_numpy, T, (f32, f64)) {
    const T zero = T(platform::block_id()), one = zero + 1, inf = infinity<T>(), nan = quiet_nan<T>();
    WK_EXPECT_SAME(math::floor_divide(one, T(0.1)), 9.0);
    WK_EXPECT_SAME(math::floor_divide(-one, zero), -inf);
    WK_EXPECT_SAME(math::floor_divide(-one, inf), -1.0);
    WK_EXPECT_SAME(math::floor_divide(-zero, one), -0.0);
    WK_EXPECT_SAME(math::floor_divide(inf, one), nan);
    WK_EXPECT_SAME(math::mod(one, zero), nan);
    WK_EXPECT_SAME(math::mod(-one, inf), inf);
    WK_EXPECT_SAME(math::mod(T(4), -one), -0.0);
    WK_EXPECT_SAME(math::fmod(T(-4), one), -0.0);
}
