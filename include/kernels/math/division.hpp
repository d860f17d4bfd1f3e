// Quotients and remainders. An integer divisor of 0 gives 0.
#pragma once

#include <kernels/math/arithmetic.hpp>

namespace wk::math {

// Within one last place, and exact where the quotient is an f32 above 2^-125. It multiplies by a reciprocal
// that has two parts. There is no branch, unlike in the compilers' own, and the work on the divisor leaves a
// loop that shares one: three instructions remain. For a Literal divisor the compiler does that work, and two
// remain.
template <bool Literal = false>
WK_DEVICE f32 divide(f32 a, f32 b) {
    // Both parts are then normal, and no step overflows or underflows unless the quotient does.
    const f32 scale = abs(b) < 0x1p-32f ? 0x1p32f : abs(b) > 0x1p32f ? 0x1p-32f : 1, divisor = b * scale;
    // The first falls short, so the second has its sign, and an infinity times both is not NaN.
    const f32 high = (Literal ? 1 / divisor : platform::fast_reciprocal(divisor)) * (1 - 0x1p-21f);
    // A divisor of 0 or infinity leaves NaN here, though `high` is right.
    const f32 left = fma(-divisor, high, 1.0f), most = 0x1p-20f;
    const f32 shortfall = Literal ? (left < most ? left : most) : platform::minimum_number(left, most);
    const f32 low = fma(shortfall, shortfall, shortfall) * high, dividend = a * scale;
    return fma(dividend, high, dividend * low);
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
