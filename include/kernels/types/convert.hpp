// Conversions between any two element types.
//
//   to a float           rounds once, to nearest even; fp8 saturates, but f8e5m2 keeps an infinity
//   to f4e2m1            the same, and saturates; NaN gives 0
//   to f8e8m0            rounds the magnitude up to a power of two, and saturates
//   float to integer     truncates and saturates; NaN gives 0
//   integer to integer   wraps
//   to bool              != 0
#pragma once

#include <kernels/platform.hpp>
#include <kernels/types/narrow_float.hpp>
#include <kernels/types/properties.hpp>

namespace wk {
namespace detail {

template <class T>
WK_DEVICE f32 widen(T x) {
    if constexpr (platform::converts<T>)
        return platform::widen(x);
    else if constexpr (is_same<T, f4e2m1>) // In an f16's bits, its denormal is a denormal too.
        return widen(f16{u16((x.bits & 7) << 9 | (x.bits & 8) << 12)}) * 0x1p14f;
    else
        return software::widen(x);
}

template <class To, class From>
WK_DEVICE To truncate_saturating(From x) {
    constexpr To low = lowest<To>(), high = highest<To>();
    if constexpr (is_same<From, f32> && is_same<compute_t<To>, i32>) {
        const i32 whole = platform::truncate_to_i32(x);
        const i32 capped = whole < high ? whole : high;
        return To(capped > low ? capped : low);
    } else {
        // From(high) may have rounded up to a power of two, which is then the first value out of range.
        return x >= From(high) ? high : x > From(low) ? To(x) : x == x ? low : To(0);
    }
}

// An f32 that rounds to the narrow float To as x itself would. Where x is cut short, the last bit is set
// ("round to odd"), so that the second rounding cannot take it for a tie.
template <class To, class From>
WK_DEVICE f32 before_narrowing(From x) {
    if constexpr (is_narrow_float<From>) {
        return widen(x);
    } else if constexpr (is_same<From, f64> ||
                         (is_one_of<To, bf16, f8e8m0> && !is_float<From> && sizeof(From) >= 4)) {
        const f32 nearest = f32(x);
        From back;
        if constexpr (is_float<From>)
            back = nearest;
        else
            back = truncate_saturating<From>(nearest);
        const bool overshot = nearest > 0 ? back > x : nearest < 0 && back < x;
        return bit_cast<f32>((bit_cast<u32>(nearest) - overshot) | (back != x));
    } else {
        // An integer that f32 cannot hold is far beyond the range of the others.
        return f32(x);
    }
}

} // namespace detail

template <class To, class From>
WK_DEVICE To convert(From x) {
    if constexpr (is_same<To, From>) {
        return x;
    } else if constexpr (is_narrow_float<From>) {
        return convert<To>(detail::widen(x));
    } else if constexpr (is_one_of<From, i4, u4>) {
        return convert<To>(is_signed<From> ? (x.bits ^ 8) - 8 : x.bits);
    } else if constexpr (is_one_of<To, i4, u4> && is_float<From>) {
        constexpr i32 low = is_signed<To> ? -8 : 0, high = low + 15;
        const i32 whole = detail::truncate_saturating<i32>(x);
        return convert<To>(whole < low ? low : whole < high ? whole : high);
    } else if constexpr (is_one_of<To, i4, u4>) {
        return To{u8(u8(x) & 15)};
    } else if constexpr (is_narrow_float<To>) {
        using bits = decltype(To::bits);
        if constexpr (platform::converts<To>)
            return To{bits(platform::narrow<To>(detail::before_narrowing<To>(x), 0.0f))};
        else
            return To{bits(software::narrow<To>(detail::before_narrowing<To>(x)))};
    } else if constexpr (is_float<From> && !is_float<To> && !is_same<To, bool>) {
        return detail::truncate_saturating<To>(x);
    } else {
        return static_cast<To>(x);
    }
}

// Both results side by side in the low bits, by one instruction where the target has one.
template <class To, class From>
WK_DEVICE u32 convert_pair(From low, From high) {
    static_assert(sizeof(To) <= 2, "a pair must fit in a word");
    if constexpr (platform::converts<To> && !is_same<To, From>) {
        return platform::narrow<To>(detail::before_narrowing<To>(low), detail::before_narrowing<To>(high));
    } else {
        using bits = conditional_t<sizeof(To) == 1, u8, u16>;
        return bit_cast<bits>(convert<To>(low)) | u32(bit_cast<bits>(convert<To>(high))) << 8 * sizeof(To);
    }
}

} // namespace wk
