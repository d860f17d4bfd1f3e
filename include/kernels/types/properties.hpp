// The kind, the compute type and the limits of each element type.
#pragma once

#include <kernels/platform/scalars.hpp>
#include <kernels/traits.hpp>

namespace wk {

template <class T>
inline constexpr bool is_narrow_float =
    is_one_of<T, f16, bf16, f8e4m3, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, f8e8m0, f4e2m1>;

template <class T>
inline constexpr int bit_width = is_one_of<T, i4, u4, f4e2m1> ? 4 : 8 * int(sizeof(T));

template <class T>
inline constexpr bool is_float = is_one_of<T, f32, f64> || is_narrow_float<T>;

// True of floats too, but for f8e8m0, which has no sign.
template <class T>
inline constexpr bool is_signed = is_one_of<T, i4, i8, i16, i32, i64> || (is_float<T> && !is_same<T, f8e8m0>);

// What a load widens T to.
template <class T>
using compute_t = conditional_t<
    is_narrow_float<T>, f32,
    conditional_t<is_one_of<T, i4, u4, i8, u8, i16, u16>, i32, conditional_t<is_same<T, u32>, i64, T>>>;

template <class T>
WK_DEVICE constexpr T infinity() {
    static_assert(is_one_of<T, f32, f64>);
    if constexpr (is_same<T, f32>)
        return bit_cast<f32>(0x7f800000u);
    else
        return bit_cast<f64>(0x7ffull << 52);
}

template <class T>
WK_DEVICE constexpr T quiet_nan() {
    static_assert(is_one_of<T, f32, f64>);
    if constexpr (is_same<T, f32>)
        return bit_cast<f32>(0x7fc00000u);
    else
        return bit_cast<f64>(0xfffull << 51);
}

// The identities of minimum and of maximum, for any type but a narrow float or a 4-bit integer.
template <class T>
WK_DEVICE constexpr T highest() {
    if constexpr (is_float<T>)
        return infinity<T>();
    else
        return T(~0ull >> (64 - 8 * sizeof(T) + is_signed<T>));
}

template <class T>
WK_DEVICE constexpr T lowest() {
    if constexpr (is_float<T>)
        return -infinity<T>();
    else if constexpr (is_signed<T>)
        return T(-highest<T>() - 1);
    else
        return T(0);
}

} // namespace wk
