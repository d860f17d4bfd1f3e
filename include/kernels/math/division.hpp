// Quotients and remainders. An integer divisor of 0 gives 0.
#pragma once

#include <kernels/math/arithmetic.hpp>

namespace wk::math {

// Within one last place, and exact where the quotient is an f32 above 2^-125. It has no branch, unlike the
// compilers' own, and the work on the divisor leaves a loop that shares one: six instructions remain.
WK_DEVICE f32 divide(f32 a, f32 b) {
    // A signed power of two brings a small b up to [0.5, 1) and a huge one down. Its reciprocal is then
    // normal and positive, and no step overflows or underflows unless the quotient does.
    constexpr u32 exponent_bits = 0x7f800000, two_to_126 = 0x7e800000;
    const u32 exponent = bit_cast<u32>(platform::minimum_number(abs(b), 0.5f)) & exponent_bits;
    // Worked out ahead of the choice: NVRTC does not share what lies in an arm of one.
    const f32 up = bit_cast<f32>(two_to_126 - exponent);
    const f32 scale = platform::copysign(abs(b) > 0x1p125f ? 0.125f : up, b);
    const f32 divisor = b * scale, inverse = platform::fast_reciprocal(divisor);

    const f32 dividend = a * scale, estimate = dividend * inverse;
    const f32 refined = fma(fma(estimate, divisor, -dividend), -inverse, estimate);
    // With an infinity or a zero divisor the estimate is already right, and refining it makes NaN.
    return isnan(refined) ? estimate : refined;
}

WK_DEVICE f64 divide(f64 a, f64 b) { return a / b; }

template <class T>
WK_DEVICE T reciprocal(T x) {
    return divide(T(1), x);
}

// The remainder with the sign of the dividend.
template <class T>
WK_DEVICE T fmod(T a, T b) {
    if constexpr (is_float<T>)
        return platform::library::fmod(a, b);
    else
        return b == 0 || (is_signed<T> && b == T(-1)) ? T(0) : a % b;
}

namespace detail {

// Whether a truncated quotient, which left this remainder, lies above the true one.
template <class T>
WK_DEVICE bool truncation_went_up(T remainder, T divisor) {
    return remainder != 0 && is_negative(remainder) != is_negative(divisor);
}

} // namespace detail

// The remainder with the sign of the divisor.
template <class T>
WK_DEVICE T mod(T a, T b) {
    const T remainder = fmod(a, b);
    const T floored = detail::truncation_went_up(remainder, b) ? remainder + b : remainder;
    if constexpr (is_float<T>)
        return platform::copysign(floored, b);
    else
        return floored;
}

template <class T>
WK_DEVICE T floor_divide(T a, T b) {
    if constexpr (is_float<T>) {
        // floor(a / b) would be 1 too high where the division rounds up to a whole number.
        const T remainder = fmod(a, b), quotient = divide(a, b);
        const T whole = round(divide(a - remainder, b)) - T(detail::truncation_went_up(remainder, b));
        return b == 0 ? quotient : platform::copysign(whole, quotient);
    } else {
        if (b == 0)
            return 0;
        if (is_signed<T> && b == T(-1))
            return negative(a);
        return a / b - T(detail::truncation_went_up(a % b, b));
    }
}

} // namespace wk::math
