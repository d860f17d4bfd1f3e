// Kinds, compute types and limits.
#include <kernels/test.hpp>
#include <kernels/types.hpp>

using namespace wk;

WK_TEST(loads_widen_to_the_compute_types) {
    static_assert(is_same<compute_t<bool>, bool> && is_same<compute_t<u8>, i32> &&
                  is_same<compute_t<i16>, i32>);
    static_assert(is_same<compute_t<u32>, i64> && is_same<compute_t<u64>, u64>);
    static_assert(is_same<compute_t<bf16>, f32> && is_same<compute_t<f8e5m2fnuz>, f32>);
    static_assert(is_same<compute_t<f64>, f64>);
}

WK_TEST(kinds_are_told_apart) {
    static_assert(is_float<f16> && is_float<f64> && !is_float<u16> && !is_narrow_float<f32>);
    static_assert(is_signed<i8> && is_signed<f8e4m3> && !is_signed<u64> && !is_signed<bool>);
}

WK_TEST(integer_limits) {
    static_assert(!lowest<bool>() && highest<bool>());
    static_assert(lowest<i8>() == -128 && highest<i8>() == 127 && highest<u16>() == 65535);
    static_assert(lowest<i32>() == -2147483647 - 1 && highest<i32>() == 2147483647);
    static_assert(lowest<i64>() == -0x7fffffffffffffff - 1 && highest<i64>() == 0x7fffffffffffffff);
    static_assert(lowest<u64>() == 0 && highest<u64>() == ~0ull);
}

WK_TEST_TYPES(float_limits_are_infinite, T, (f32, f64)) {
    WK_EXPECT_SAME(1 / highest<T>(), 0.0);
    WK_EXPECT_SAME(1 / lowest<T>(), -0.0);
    WK_EXPECT_NE(quiet_nan<T>(), quiet_nan<T>());
}
