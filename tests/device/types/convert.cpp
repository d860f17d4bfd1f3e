// Conversions that involve an integer or a bool, and between narrow floats.
#include <kernels/test.hpp>
#include <kernels/types.hpp>

using namespace wk;

// The same value, unknown to the compiler, so that the device's own instructions convert it.
WK_DEVICE f32 hidden(f32 x) {
    u32 bits = bit_cast<u32>(x);
    platform::opaque(bits);
    return bit_cast<f32>(bits);
}

template <class To, class From>
WK_DEVICE void check_truncation(testing::context &test) {
    const auto converted = [](f32 x) { return convert<To>(From(hidden(x))); };
    const f32 end = f32((highest<To>() >> 1) + 1) * 2, inside = end * 0.75f;
    WK_EXPECT_EQ(converted(2.9f), To(2));
    WK_EXPECT_EQ(converted(-0.9f), To(0));
    WK_EXPECT_EQ(converted(-2.9f), To(is_signed<To> ? -2 : 0));
    WK_EXPECT_EQ(converted(inside), To((highest<To>() / 4 + 1) * 3));
    WK_EXPECT_EQ(converted(end), highest<To>());
    WK_EXPECT_EQ(converted(-end), lowest<To>());
    WK_EXPECT_EQ(converted(infinity<f32>()), highest<To>());
    WK_EXPECT_EQ(converted(-infinity<f32>()), lowest<To>());
    WK_EXPECT_EQ(converted(quiet_nan<f32>()), To(0));
}

WK_TEST_TYPES(floats_truncate_and_saturate, To, (i8, u8, i16, u16, i32, u32, i64, u64)) {
    check_truncation<To, f32>(test);
    check_truncation<To, f64>(test);
}

WK_TEST(integers_wrap) {
    WK_EXPECT_EQ(convert<u8>(-1), 255);
    WK_EXPECT_EQ(convert<i8>(0x1234567890ll), -112);
    WK_EXPECT_EQ(convert<u64>(i8(-2)), ~1ull);
    WK_EXPECT_EQ(convert<i64>(~0u), 0xffffffffll);
    WK_EXPECT_EQ(convert_pair<i8>(-1, 258), 0x02ffu);
    WK_EXPECT_EQ(convert_pair<i16>(hidden(-1e9f), hidden(3.5f)), 0x00038000u);
}

WK_TEST(bool_is_any_nonzero) {
    WK_EXPECT(convert<bool>(256) && convert<bool>(1ull << 40) && convert<bool>(1e-300));
    WK_EXPECT(convert<bool>(hidden(quiet_nan<f32>())) && convert<bool>(f8e4m3fnuz{0x80}));
    WK_EXPECT(!convert<bool>(hidden(-0.0f)) && !convert<bool>(f16{0x8000}));
    WK_EXPECT_EQ(convert_pair<bool>(0, 7), 0x100u);
    WK_EXPECT_EQ(convert<f16>(true).bits, 0x3c00);
}

// Through f32 or f64, the 1 beside the tie would be lost, and the tie would then go to even.
WK_TEST_TYPES(wide_integers_round_once, T, (i32, u32, i64, u64)) {
    const T base = T(1) << (8 * sizeof(T) - 2), step = base >> 7;
    const auto rounded = [](T x) { return convert<T>(convert<bf16>(x)); };
    WK_EXPECT_EQ(rounded(base + step / 2), base);
    WK_EXPECT_EQ(rounded(base + step / 2 + 1), base + step);
    WK_EXPECT_EQ(rounded(base + step + step / 2 - 1), base + step);
    WK_EXPECT_EQ(rounded(highest<T>()), highest<T>());
    WK_EXPECT_EQ(rounded(lowest<T>()), lowest<T>());
    if constexpr (is_signed<T>)
        WK_EXPECT_EQ(rounded(-base - step / 2 - 1), -base - step);
}

WK_TEST(narrow_floats_convert_to_each_other) {
    WK_EXPECT_EQ(convert<bf16>(f16{0x3c04}).bits, 0x3f80);
    WK_EXPECT_EQ(convert<bf16>(f16{0x3c05}).bits, 0x3f81);
    WK_EXPECT_EQ(convert<f8e4m3fnuz>(f8e4m3{0x38}).bits, 0x40);
    WK_EXPECT_EQ(convert<f8e4m3>(f8e5m2{0xfc}).bits, 0xfe);
}

WK_TEST(a_product_keeps_its_negative_zero) {
    WK_EXPECT_EQ(convert_pair<f16>(hidden(-1) * hidden(0), hidden(0) * hidden(-2)), 0x80008000u);
}

template <class From, class... To>
WK_DEVICE bool six_survives() {
    return (
        (convert<f64>(convert<To>(convert<From>(6))) == (is_same<From, bool> || is_same<To, bool> ? 1 : 6)) &&
        ...);
}

template <class... T>
WK_DEVICE bool six_survives_every_pair() {
    return (six_survives<T, T...>() && ...);
}

WK_TEST(four_bit_integers_wrap_and_saturate) {
    WK_EXPECT_EQ(convert<i4>(-1).bits, 15);
    WK_EXPECT_EQ(convert<u4>(0x123456789ll).bits, 9);
    WK_EXPECT_EQ(convert<i32>(i4{8}), -8);
    WK_EXPECT_EQ(convert<f32>(i4{7}), 7.0f);
    WK_EXPECT_EQ(convert<u64>(u4{15}), 15ull);
    WK_EXPECT_EQ(convert<i4>(hidden(-2.9f)).bits, 14);
    WK_EXPECT_EQ(convert<i4>(hidden(-1e30f)).bits, 8);
    WK_EXPECT_EQ(convert<i4>(f64(hidden(8))).bits, 7);
    WK_EXPECT_EQ(convert<u4>(hidden(-3)).bits, 0);
    WK_EXPECT_EQ(convert<u4>(hidden(infinity<f32>())).bits, 15);
    WK_EXPECT_EQ(convert<i4>(hidden(quiet_nan<f32>())).bits, 0);
    WK_EXPECT_EQ(convert_pair<i4>(-2, 19), 0x030eu);
}

WK_TEST(f4e2m1_rounds_to_even_and_saturates) {
    const f32 values[] = {0, 0.5f, 1, 1.5f, 2, 3, 4, 6};
    for (u8 code = 0; code < 8; code++) {
        const f32 value = hidden(values[code]), middle = (value + values[code + (code < 7)]) / 2;
        WK_NOTE(value);
        WK_EXPECT_SAME(convert<f32>(f4e2m1{code}), value);
        WK_EXPECT_SAME(convert<f32>(f4e2m1{u8(code | 8)}), -value);
        WK_EXPECT_EQ(convert<f4e2m1>(-value).bits, code | 8);
        WK_EXPECT_EQ(convert<f4e2m1>(middle).bits, code + (code % 2 && code < 7));
        WK_EXPECT_EQ(convert<f4e2m1>(middle - 1e-12).bits, code);
        WK_EXPECT_EQ(convert<f4e2m1>(middle + 1e-12).bits, code + (code < 7));
    }
    WK_EXPECT_EQ(convert<f4e2m1>(hidden(-infinity<f32>())).bits, 15);
    WK_EXPECT_EQ(convert<f4e2m1>(hidden(quiet_nan<f32>())).bits, 0);
}

WK_TEST(f8e8m0_rounds_up_and_saturates) {
    for (u8 code = 0; code < 255; code++) {
        const f64 power = hidden(1) * bit_cast<f64>(u64(1023 - 127 + code) << 52);
        WK_NOTE(power);
        WK_EXPECT_EQ(convert<f64>(f8e8m0{code}), power);
        WK_EXPECT_EQ(convert<f8e8m0>(f32(-power)).bits, code);
        WK_EXPECT_EQ(convert<f8e8m0>(power * (1 - 1e-12)).bits, code);
        WK_EXPECT_EQ(convert<f8e8m0>(power * (1 + 1e-12)).bits, code + (code < 254));
    }
    WK_EXPECT_EQ(convert<f8e8m0>(hidden(0)).bits, 0);
    WK_EXPECT_EQ(convert<f8e8m0>((1 << 24) + 1).bits, 127 + 25);
    WK_EXPECT_EQ(convert<f8e8m0>(hidden(infinity<f32>())).bits, 254);
    WK_EXPECT_EQ(convert<f8e8m0>(hidden(quiet_nan<f32>())).bits, 255);
    WK_EXPECT_SAME(convert<f32>(f8e8m0{255}), quiet_nan<f32>());
}

WK_TEST(every_pair_converts) {
    WK_EXPECT(six_survives_every_pair<bool, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64, f8e4m3,
                                      f8e5m2, f8e4m3fnuz, f8e5m2fnuz, i4, u4, f4e2m1>());
}
