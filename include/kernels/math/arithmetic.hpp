// The exact operations: arithmetic short of division, comparison, bits, rounding and selection.
#pragma once

#include <kernels/platform.hpp>
#include <kernels/types/properties.hpp>

namespace wk::math {
namespace detail {

// The type in which T's arithmetic wraps, where signed overflow would be undefined.
template <class T>
using wrapping = conditional_t<is_same<T, i32>, u32, conditional_t<is_same<T, i64>, u64, T>>;

// c0 + c1 x + c2 x^2 + ...
template <class... Rest>
WK_DEVICE f32 polynomial([[maybe_unused]] f32 x, f32 c0, Rest... rest) {
    if constexpr (sizeof...(rest) == 0)
        return c0;
    else
        return platform::fma(polynomial(x, rest...), x, c0);
}

} // namespace detail

template <class T>
WK_DEVICE constexpr T add(T a, T b) {
    return T(detail::wrapping<T>(a) + detail::wrapping<T>(b));
}

template <class T>
WK_DEVICE constexpr T subtract(T a, T b) {
    return T(detail::wrapping<T>(a) - detail::wrapping<T>(b));
}

template <class T>
WK_DEVICE constexpr T multiply(T a, T b) {
    return T(detail::wrapping<T>(a) * detail::wrapping<T>(b));
}

template <class T>
WK_DEVICE constexpr T negative(T x) {
    return T(-detail::wrapping<T>(x));
}

// a * b + c, rounded once.
template <class T>
WK_DEVICE T fma(T a, T b, T c) {
    if constexpr (is_float<T>)
        return platform::fma(a, b, c);
    else
        return add(multiply(a, b), c);
}

template <class T>
WK_DEVICE constexpr bool less(T a, T b) {
    return a < b;
}

template <class T>
WK_DEVICE constexpr bool less_equal(T a, T b) {
    return a <= b;
}

template <class T>
WK_DEVICE constexpr bool greater(T a, T b) {
    return a > b;
}

template <class T>
WK_DEVICE constexpr bool greater_equal(T a, T b) {
    return a >= b;
}

template <class T>
WK_DEVICE constexpr bool equal(T a, T b) {
    return a == b;
}

template <class T>
WK_DEVICE constexpr bool not_equal(T a, T b) {
    return a != b;
}

template <class T>
WK_DEVICE constexpr T bit_and(T a, T b) {
    return T(a & b);
}

template <class T>
WK_DEVICE constexpr T bit_or(T a, T b) {
    return T(a | b);
}

template <class T>
WK_DEVICE constexpr T bit_xor(T a, T b) {
    return T(a ^ b);
}

template <class T>
WK_DEVICE constexpr T invert(T x) {
    if constexpr (is_same<T, bool>)
        return !x;
    else
        return ~x;
}

// A negative count is as oversized as one past the width. Shifting a bool gives an i32.
template <class T>
WK_DEVICE constexpr auto shift_left(T x, T count) {
    using result = decltype(+x);
    using bits = detail::wrapping<result>;
    return result(bits(count) < 8 * sizeof(bits) ? bits(x) << count : 0);
}

template <class T>
WK_DEVICE constexpr auto shift_right(T x, T count) {
    using bits = detail::wrapping<decltype(+x)>;
    constexpr bits last = 8 * sizeof(bits) - 1;
    if constexpr (is_signed<T>)
        return x >> (bits(count) < last ? bits(count) : last);
    else
        return bits(count) <= last ? x >> count : 0;
}

template <class T>
WK_DEVICE constexpr bool is_negative([[maybe_unused]] T x) {
    if constexpr (is_signed<T>)
        return x < 0;
    else
        return false;
}

template <class T>
WK_DEVICE T abs(T x) {
    if constexpr (is_float<T>)
        return platform::abs(x);
    else if constexpr (is_signed<T>)
        return x < 0 ? negative(x) : x;
    else
        return x;
}

template <class T>
WK_DEVICE constexpr bool isnan([[maybe_unused]] T x) {
    if constexpr (is_float<T>)
        return x != x;
    else
        return false;
}

template <class T>
WK_DEVICE bool isinf(T x) {
    return is_float<T> && abs(x) == highest<T>();
}

template <class T>
WK_DEVICE bool isfinite(T x) {
    return !is_float<T> || abs(x) < highest<T>();
}

template <class T>
WK_DEVICE constexpr T sign(T x) {
    return is_negative(x) ? T(-1) : isnan(x) ? x : T(x != T(0));
}

// An integer is its own rounding. `round` sends ties to even.
#define WK_ROUNDING(name)             \
    template <class T>                \
    WK_DEVICE T name(T x) {           \
        if constexpr (is_float<T>)    \
            return platform::name(x); \
        else                          \
            return x;                 \
    }
WK_ROUNDING(floor)
WK_ROUNDING(ceil)
WK_ROUNDING(round)
WK_ROUNDING(trunc)
#undef WK_ROUNDING

template <class T>
WK_DEVICE constexpr T where(bool condition, T a, T b) {
    return condition ? a : b;
}

template <class T>
WK_DEVICE T maximum(T a, T b) {
    if constexpr (is_same<T, f32>)
        return platform::maximum(a, b);
    else
        return a > b || isnan(a) ? a : b;
}

template <class T>
WK_DEVICE T minimum(T a, T b) {
    if constexpr (is_same<T, f32>)
        return platform::minimum(a, b);
    else
        return a < b || isnan(a) ? a : b;
}

template <class T>
WK_DEVICE T clip(T x, T low, T high) {
    return minimum(maximum(x, low), high);
}

} // namespace wk::math
