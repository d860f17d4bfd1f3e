// The narrow floats over every bit pattern and every rounding boundary. Both the target's conversion and the
// software one are held to the format's definition, so they agree with each other.
#include <kernels/test.hpp>
#include <kernels/types.hpp>

using namespace wk;

struct definition {
    int mantissa_bits, bias;
    f64 largest;
    bool has_infinity, has_negative_zero;
};

WK_DEVICE definition defined(f16) { return {10, 15, 65504, true, true}; }
WK_DEVICE definition defined(bf16) { return {7, 127, 0x1.fep127, true, true}; }
WK_DEVICE definition defined(f8e4m3) { return {3, 7, 448, false, true}; }
WK_DEVICE definition defined(f8e5m2) { return {2, 15, 57344, true, true}; }
WK_DEVICE definition defined(f8e4m3fnuz) { return {3, 8, 240, false, false}; }
WK_DEVICE definition defined(f8e5m2fnuz) { return {2, 16, 57344, false, false}; }

template <class T>
constexpr u32 sign_bit = 1u << (8 * sizeof(T) - 1);

// The value of a code with no sign, as if the exponent went on for ever.
template <class T>
WK_DEVICE f64 unbounded_value(u32 code) {
    const definition format = defined(T{});
    const u32 one = 1u << format.mantissa_bits, exponent = code / one;
    const int power = int(exponent ? exponent : 1) - format.bias - format.mantissa_bits;
    return (code % one + (exponent ? one : 0)) * bit_cast<f64>(u64(1023 + power) << 52);
}

template <class T>
WK_DEVICE f64 value_of(u32 bits) {
    const definition format = defined(T{});
    const u32 code = bits % sign_bit<T>;
    f64 magnitude = unbounded_value<T>(code);
    if (magnitude > format.largest)
        magnitude = format.has_infinity && code % (1u << format.mantissa_bits) == 0 ? infinity<f64>()
                                                                                    : quiet_nan<f64>();
    if (bits == sign_bit<T> && !format.has_negative_zero)
        return quiet_nan<f64>();
    return bits == code ? magnitude : -magnitude;
}

// Every way to convert x and -x must give `code`, with the sign.
template <class T, class From>
WK_DEVICE void expect_code(testing::context &test, From x, u32 code) {
    const u32 negated = code != 0 || defined(T{}).has_negative_zero ? code | sign_bit<T> : 0;
    WK_NOTE(x);
    WK_EXPECT_EQ(u32(convert<T>(x).bits), code);
    WK_EXPECT_EQ(convert_pair<T>(x, -x), code | negated << 8 * sizeof(T));
    if constexpr (is_same<From, f32>)
        WK_EXPECT_EQ(software::narrow<T>(-x), negated);
}

// Each finite value, the tie above it, and the closest From on either side of that tie.
template <class T, class From>
WK_DEVICE void check_boundaries(testing::context &test) {
    using bits = conditional_t<sizeof(From) == 4, u32, u64>;
    const f64 largest = defined(T{}).largest;
    for (u32 code = test.global_id(); unbounded_value<T>(code) <= largest; code += test.global_size()) {
        const f64 value = unbounded_value<T>(code);
        const From tie = From((value + unbounded_value<T>(code + 1)) / 2);
        const u32 next = sizeof(T) == 1 && value == largest ? code : code + 1;
        expect_code<T>(test, From(value), code);
        expect_code<T>(test, bit_cast<From>(bit_cast<bits>(tie) - 1), code);
        expect_code<T>(test, tie, code % 2 ? next : code);
        expect_code<T>(test, bit_cast<From>(bit_cast<bits>(tie) + 1), next);
    }
}

WK_TEST_TYPES(every_pattern_widens, T, (f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz)) {
    for (u32 bits = test.global_id(); bits < 2 * sign_bit<T>; bits += test.global_size()) {
        const T x{decltype(T::bits)(bits)};
        WK_NOTE(bits);
        WK_EXPECT_SAME(convert<f32>(x), value_of<T>(bits));
        WK_EXPECT_SAME(software::widen(x), value_of<T>(bits));
        WK_EXPECT_EQ(convert_pair<T>(x, T{}), bits);
    }
}

WK_TEST_TYPES(f32_rounds_to_even, T, (f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz)) {
    check_boundaries<T, f32>(test);
}

WK_TEST_TYPES(f64_rounds_once, T, (f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz)) {
    check_boundaries<T, f64>(test);
}

WK_TEST_TYPES(values_out_of_range, T, (f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz)) {
    const definition format = defined(T{});
    const u32 largest = convert<T>(format.largest).bits;
    WK_EXPECT_EQ(value_of<T>(largest), format.largest);
    expect_code<T>(test, infinity<f32>(), largest + format.has_infinity);
    expect_code<T>(test, infinity<f64>(), largest + format.has_infinity);
    expect_code<T>(test, 0x1.fffffep127f, largest + (sizeof(T) == 2));
    expect_code<T>(test, 1e300, largest + (sizeof(T) == 2));
    expect_code<T>(test, 0x1p-149f, 0);
    expect_code<T>(test, 1e-300, 0);

    // Careless rounding turns these into infinity or zero.
    const u32 nans[] = {0x7fc00000, 0x7f800001, 0x7fffffff, 0xff800100, 0xffffffff};
    for (const u32 bits : nans) {
        const f32 nan = bit_cast<f32>(bits);
        WK_EXPECT_SAME(value_of<T>(convert<T>(nan).bits), nan);
        WK_EXPECT_SAME(value_of<T>(convert<T>(f64(nan)).bits), nan);
        WK_EXPECT_SAME(value_of<T>(software::narrow<T>(nan)), nan);
    }
}
