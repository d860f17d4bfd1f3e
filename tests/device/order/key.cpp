// Keys keep the order of their values, and give them back.
#include <kernels/order/key.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST_TYPES(floats_rise_to_nan, T, (f32, f64, f16, bf16, f8e5m2)) {
    using up = ordering<T, false>;
    using down = ordering<T, true>;
    const f32 rising[] = {-infinity<f32>(), -3,   -0x1p-16f,       0,
                          0x1p-16f,         0.5f, infinity<f32>(), quiet_nan<f32>()};
    const u32 i = test.global_id() % 7;
    const T low = convert<T>(rising[i]), high = convert<T>(rising[i + 1]);
    WK_EXPECT_LT(up::key_of(low), up::key_of(high));
    WK_EXPECT_LT(down::key_of(high), down::key_of(low));
    WK_EXPECT_SAME(convert<f32>(down::value_of(down::key_of(high))), rising[i + 1]);
    WK_EXPECT_EQ(up::key_of(convert<T>(-rising[i + 1])) == up::key_of(high), up::is_shared(up::key_of(high)));
}

WK_TEST_TYPES(integers_rise_from_their_lowest, T, (i8, u16, i32, u32, i64, u64)) {
    using up = ordering<T, false>;
    const T value = T(lowest<T>() + T(test.global_id()));
    WK_EXPECT_EQ(up::key_of(value), test.global_id());
    WK_EXPECT_EQ(up::key_of(highest<T>()), up::all);
    WK_EXPECT_EQ(up::value_of(up::key_of(value)), value);
}
