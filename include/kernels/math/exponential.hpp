// Roots, exponentials, logarithms and powers. In f32 each is a few instructions around a hardware estimate.
#pragma once

#include <kernels/math/arithmetic.hpp>
#include <kernels/math/division.hpp>

namespace wk::math {

inline constexpr f32 log2_e = 1.44269504f, ln_2 = 0.693147181f;

WK_DEVICE f32 sqrt(f32 x) { return platform::fast_sqrt(x); }
WK_DEVICE f32 rsqrt(f32 x) { return platform::fast_rsqrt(x); }
WK_DEVICE f32 exp2(f32 x) { return platform::fast_exp2(x); }
WK_DEVICE f32 exp(f32 x) { return exp2(x * log2_e); }

// Near zero the plain formula cancels, and the start of a Taylor series takes over.
WK_DEVICE f32 expm1(f32 x) {
    const f32 series = x * detail::polynomial(x, 1.0f, 1.0f / 2, 1.0f / 6, 1.0f / 24), plain = exp(x) - 1;
    return abs(x) < 0.125f ? series : plain;
}

namespace detail {
// The estimate's error near 1 is absolute, and would leave no digit of a small logarithm.
WK_DEVICE f32 logarithm(f32 x, f32 less_one) {
    const f32 series = less_one * polynomial(less_one, 1.0f, -1.0f / 2, 1.0f / 3, -1.0f / 4);
    const f32 plain = platform::fast_log2(x) * ln_2;
    return abs(less_one) < 0.0625f ? series : plain;
}
} // namespace detail

WK_DEVICE f32 log(f32 x) { return detail::logarithm(x, x - 1); }
WK_DEVICE f32 log1p(f32 x) { return detail::logarithm(1 + x, x); }

// The language's exp2 and log2 are exact at powers of two, denormal ones too, which the hardware flushes.
WK_DEVICE f32 exp2_with_denormals(f32 x) {
    const bool tiny = x < -126;
    return exp2(tiny ? x + 64 : x) * (tiny ? 0x1p-64f : 1.0f);
}

WK_DEVICE f32 log2(f32 x) {
    const bool tiny = abs(x) < 0x1p-126f;
    const f32 normal = tiny ? x * 0x1p64f : x, estimate = platform::fast_log2(normal) - (tiny ? 64 : 0);
    const bool is_power = bit_cast<u32>(normal) << 9 == 0;
    return abs(x - 1) < 0.0625f ? log1p(x - 1) * log2_e : is_power ? platform::round(estimate) : estimate;
}

WK_DEVICE f64 rsqrt(f64 x) { return 1 / platform::library::sqrt(x); }
WK_DEVICE f64 sqrt(f64 x) { return platform::library::sqrt(x); }
WK_DEVICE f64 exp2(f64 x) { return platform::library::exp2(x); }
WK_DEVICE f64 exp(f64 x) { return platform::library::exp(x); }
WK_DEVICE f64 log(f64 x) { return platform::library::log(x); }
WK_DEVICE f64 expm1(f64 x) { return platform::library::expm1(x); }
WK_DEVICE f64 log1p(f64 x) { return platform::library::log1p(x); }
WK_DEVICE f64 exp2_with_denormals(f64 x) { return exp2(x); }

WK_DEVICE f64 log2(f64 x) {
    const f64 normal = x < 1 ? x * 0x1p64 : x, estimate = log(x) * 1.4426950408889634;
    return bit_cast<u64>(normal) << 12 == 0 ? platform::round(estimate) : estimate;
}

using platform::library::acosh;
using platform::library::asinh;
using platform::library::atanh;
using platform::library::cosh;
using platform::library::sinh;

// With a constant operand the tests fold away: x ** 2 is one multiplication.
template <class T>
WK_DEVICE T power(T base, T exponent) {
    if (exponent == 2)
        return multiply(base, base);
    if (exponent == 3)
        return multiply(multiply(base, base), base);
    if constexpr (is_float<T>) {
        if (exponent == 1)
            return base;
        if (exponent == -1)
            return reciprocal(base);
        if (exponent == T(0.5))
            return sqrt(base);
        return base == 2 ? exp2(exponent) : platform::library::pow(base, exponent);
    } else {
        // A negative power is a fraction, which truncates to 0, unless the base is 1 or -1.
        if (is_negative(exponent))
            return abs(base) != 1 ? T(0) : exponent & 1 ? base : T(1);
        T result = 1;
        for (; exponent != 0; exponent >>= 1) {
            if (exponent & 1)
                result = multiply(result, base);
            base = multiply(base, base);
        }
        return result;
    }
}

} // namespace wk::math
