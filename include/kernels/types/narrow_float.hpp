// The formats of the narrow floats, and their conversions for targets with no instruction to do it.
#pragma once

#include <kernels/platform.hpp>
#include <kernels/traits.hpp>

namespace wk {

// A code is the bits below the sign. Those above `LargestCode` are infinity, if there is one, then NaNs.
template <int Bits, int MantissaBits, int Bias, u32 LargestCode, bool HasInfinity>
struct float_layout {
    static constexpr int mantissa_bits = MantissaBits;
    static constexpr int bias = Bias;
    static constexpr u32 sign_bit = 1u << (Bits - 1);
    static constexpr u32 largest_code = LargestCode;
    static constexpr bool has_infinity = HasInfinity;
    // The FNUZ formats spend every code on a number, and take the place of -0 for their one NaN.
    static constexpr bool has_negative_zero = LargestCode != sign_bit - 1;
    static constexpr u32 nan_bits = has_negative_zero ? sign_bit - 1 : sign_bit;
    static constexpr bool saturates = Bits == 8;

    // How a normal code lines up with the bits of an f32.
    static constexpr int shift = 23 - MantissaBits;
    static constexpr u32 rebias = u32(127 - Bias) << 23;
    static constexpr u32 least_normal = rebias + (1u << 23);
};

template <class T>
struct float_format;
template <>
struct float_format<f16> : float_layout<16, 10, 15, 0x7bff, true> {};
template <>
struct float_format<bf16> : float_layout<16, 7, 127, 0x7f7f, true> {};
template <>
struct float_format<f8e4m3> : float_layout<8, 3, 7, 0x7e, false> {};
template <>
struct float_format<f8e5m2> : float_layout<8, 2, 15, 0x7b, true> {};
template <>
struct float_format<f8e4m3fnuz> : float_layout<8, 3, 8, 0x7f, false> {};
template <>
struct float_format<f8e5m2fnuz> : float_layout<8, 2, 16, 0x7f, false> {};

namespace software {

inline constexpr u32 f32_sign = 0x80000000, f32_infinity = 0x7f800000, f32_nan = 0x7fc00000;

template <class T>
WK_DEVICE f32 widen(T x) {
    using format = float_format<T>;
    if constexpr (is_same<T, bf16>) {
        return bit_cast<f32>(u32(x.bits) << 16);
    } else {
        const u32 code = x.bits & (format::sign_bit - 1);
        u32 magnitude = (code << format::shift) + format::rebias;
        // A denormal has been given a leading 1 that it lacks, and half the scale that it has.
        if (magnitude < format::least_normal)
            magnitude = bit_cast<u32>(
                platform::fma(bit_cast<f32>(magnitude), 2.0f, -bit_cast<f32>(u32(format::least_normal))));
        if (format::has_negative_zero ? code > format::largest_code : x.bits == format::nan_bits)
            magnitude = format::has_infinity && code == format::largest_code + 1 ? f32_infinity : f32_nan;
        return bit_cast<f32>(magnitude | (x.bits & format::sign_bit ? f32_sign : 0));
    }
}

// Drops the low `Bits` bits, to nearest even. A carry out of the mantissa raises the exponent, as it should.
template <int Bits>
WK_DEVICE u32 round_off(u32 x) {
    return (x + ((1u << (Bits - 1)) - 1) + (x >> Bits & 1)) >> Bits;
}

// The bits of the nearest T.
template <class T>
WK_DEVICE u32 narrow(f32 x) {
    using format = float_format<T>;
    const u32 bits = bit_cast<u32>(x);
    if constexpr (is_same<T, bf16>) {
        return x != x ? format::nan_bits : round_off<16>(bits);
    } else {
        const u32 magnitude = bits & ~f32_sign;
        // The last place of this number is T's least denormal, so adding it does the rounding.
        constexpr u32 aligner = format::least_normal + (u32(format::shift) << 23);
        u32 code = magnitude < format::least_normal
                       ? bit_cast<u32>(platform::abs(x) + bit_cast<f32>(u32(aligner))) - aligner
                       : round_off<format::shift>(magnitude - format::rebias);
        const bool may_be_infinite =
            format::has_infinity && (!format::saturates || magnitude == f32_infinity);
        const u32 limit = format::largest_code + may_be_infinite;
        code = code < limit ? code : limit;
        const bool negative = bits != magnitude && (format::has_negative_zero || code != 0);
        return x != x ? format::nan_bits : code | (negative ? format::sign_bit : 0);
    }
}

// f4e2m1 has no infinity and no NaN: 0, 0.5, 1, 1.5, 2, 3, 4, 6 and their negatives.
template <>
WK_DEVICE u32 narrow<f4e2m1>(f32 x) {
    constexpr f32 aligner = 0x1p22f; // whose last place is 0.5
    const f32 magnitude = platform::minimum_number(platform::abs(x), 6.0f);
    const u32 code = magnitude < 1 ? bit_cast<u32>(magnitude + aligner) - bit_cast<u32>(f32(aligner))
                                   : round_off<22>(bit_cast<u32>(magnitude) - (126u << 23));
    return x != x ? 0 : code | (bit_cast<u32>(x) >> 28 & 8);
}

// f8e8m0 is f32's exponent alone. Its first code, 2^-127, is f32's next bit, and its last is NaN.
inline constexpr u32 f32_top_mantissa_bit = 1u << 22;

template <>
WK_DEVICE f32 widen(f8e8m0 x) {
    const f32 power = platform::maximum(bit_cast<f32>(u32(x.bits) << 23), 0x1p-127f);
    return platform::fma(power, 0.0f, power); // which turns an infinity into a NaN
}

// Rounds the magnitude up, so that what is divided by such a scale cannot overflow.
template <>
WK_DEVICE u32 narrow<f8e8m0>(f32 x) {
    const u32 magnitude = bit_cast<u32>(x) & ~f32_sign, code = (magnitude + ((1u << 23) - 1)) >> 23;
    return x != x ? 255 : magnitude <= f32_top_mantissa_bit ? 0 : code < 254 ? code : 254;
}

} // namespace software
} // namespace wk
