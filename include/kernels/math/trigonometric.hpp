// Trigonometric functions.
//
// sin, cos and tan have their own f32 forms: the hardware's are too coarse away from zero, and NVIDIA's
// library reduces large angles in an array, which puts scratch memory in the kernel.
#pragma once

#include <kernels/math/arithmetic.hpp>

namespace wk::math {
namespace detail {

// quarter_turns * pi / 2 + rest, with |rest| at most about pi / 4. Only the count's low two bits matter.
struct reduced_angle {
    u32 quarter_turns;
    f32 rest;
};

// 32 bits of 2 / pi * 2^224, counted from the low end.
WK_DEVICE u32 two_over_pi(u32 word) {
    const u64 pair = word < 2   ? 0x3c439041fe5163ab
                     : word < 4 ? 0xf534ddc0db629599
                     : word < 6 ? 0x4e441529fc2757d1
                                : 0xa2f9836e;
    return u32(pair >> (word % 2 * 32));
}

// Payne and Hanek's method: of 2 / pi, only 96 bits bear on the last turn of x, and its exponent says which.
WK_DEVICE reduced_angle reduce_large(f32 x) {
    const u32 bits = bit_cast<u32>(abs(x)), mantissa = (bits & 0x7fffff) | 0x800000;
    const u32 first_bit = 280 - (bits >> 23), word = first_bit / 32, shift = first_bit % 32;
    const u32 low = platform::funnel_shift(two_over_pi(word), two_over_pi(word + 1), shift);
    const u32 middle = platform::funnel_shift(two_over_pi(word + 1), two_over_pi(word + 2), shift);
    const u32 high = platform::funnel_shift(two_over_pi(word + 2), two_over_pi(word + 3), shift);

    // In quarter turns, with 62 bits after the point.
    const u64 magnitude = (u64(high) << 32 | middle) * mantissa + platform::mul_high(low, mantissa);
    const u64 angle = x < 0 ? 0 - magnitude : magnitude;
    return {u32((angle + (1ull << 61)) >> 62), f32(i64(angle << 2)) * 0x1.921fb6p-64f};
}

WK_DEVICE reduced_angle reduce(f32 x) {
    if (abs(x) >= 0x1p15f && isfinite(x))
        return reduce_large(x);
    // Adding this leaves the nearest whole number in the low bits.
    constexpr f32 rounder = 0x1.8p23f;
    const f32 shifted = fma(x, 0.636619772f, rounder), turns = shifted - rounder;
    // pi / 2 in three parts. Zero is set aside, since they would lose its sign.
    const f32 rest = fma(turns, 0x1.ee59dap-50f, fma(turns, 0x1.777a5cp-25f, fma(turns, -0x1.921fb6p0f, x)));
    return {bit_cast<u32>(shifted), x == 0 ? x : rest};
}

// Minimax fits on [-pi / 4, pi / 4].
WK_DEVICE f32 small_sin(f32 x) {
    return x * polynomial(x * x, 1.0f, -0.166666538f, 0.00833213329f, -0.000195114408f);
}

WK_DEVICE f32 small_cos(f32 x) {
    return polynomial(x * x, 1.0f, -0.499998808f, 0.0416555144f, -0.00135883014f);
}

WK_DEVICE f32 sine(u32 quarter_turns, f32 rest) {
    const f32 sin = small_sin(rest), cos = small_cos(rest), value = quarter_turns & 1 ? cos : sin;
    return quarter_turns & 2 ? -value : value;
}

} // namespace detail

WK_DEVICE f32 sin(f32 x) {
    const detail::reduced_angle angle = detail::reduce(x);
    return detail::sine(angle.quarter_turns, angle.rest);
}

WK_DEVICE f32 cos(f32 x) {
    const detail::reduced_angle angle = detail::reduce(x);
    return detail::sine(angle.quarter_turns + 1, angle.rest);
}

WK_DEVICE f32 tan(f32 x) {
    const detail::reduced_angle angle = detail::reduce(x);
    const f32 sin = detail::small_sin(angle.rest), cos = detail::small_cos(angle.rest);
    const bool turned = angle.quarter_turns & 1;
    return (turned ? -cos : sin) * platform::fast_reciprocal(turned ? sin : cos);
}

WK_DEVICE f64 sin(f64 x) { return platform::library::sin(x); }
WK_DEVICE f64 cos(f64 x) { return platform::library::cos(x); }
WK_DEVICE f64 tan(f64 x) { return platform::library::tan(x); }

using platform::library::acos;
using platform::library::asin;
using platform::library::atan;
using platform::library::atan2;

} // namespace wk::math
