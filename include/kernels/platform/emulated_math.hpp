// The emulator's stand-ins for the math instructions that platform.hpp lists.
//
// The fast ones flush denormals and are inexact, like a GPU's, so that a formula which needs more than
// the hardware gives fails here too.
#pragma once

#include <kernels/platform/builtin_math.hpp>
#include <kernels/platform/library.hpp>
#include <kernels/platform/scalars.hpp>

namespace wk::platform {
namespace detail {

WK_DEVICE f32 flushed(f32 x) { return abs(x) < 0x1p-126f ? copysign(0.0f, x) : x; }

// Cuts to f32's 24 bits where rounding would be closer. An exact result stays exact.
WK_DEVICE f32 approximated(f64 x) { return flushed(f32(bit_cast<f64>(bit_cast<u64>(x) >> 29 << 29))); }

} // namespace detail

WK_DEVICE f32 fast_exp2(f32 x) { return detail::approximated(__builtin_exp2(x)); }
WK_DEVICE f32 fast_log2(f32 x) { return f32(trunc(__builtin_log2(detail::flushed(x)) * 0x1p22) * 0x1p-22); }
WK_DEVICE f32 fast_reciprocal(f32 x) { return detail::approximated(1.0 / detail::flushed(x)); }
WK_DEVICE f32 fast_sqrt(f32 x) { return detail::approximated(__builtin_sqrt(detail::flushed(x))); }
WK_DEVICE f32 fast_rsqrt(f32 x) { return detail::approximated(1.0 / __builtin_sqrt(detail::flushed(x))); }

// As on the GPUs, -0 is below +0.
WK_DEVICE f32 maximum(f32 a, f32 b) { return a > b || a != a || (a == b && __builtin_signbit(b)) ? a : b; }
WK_DEVICE f32 minimum(f32 a, f32 b) { return a < b || a != a || (a == b && __builtin_signbit(a)) ? a : b; }
// Once a running maximum or minimum is NaN, its bits never change again.
constexpr bool extremes_keep_nan_bits = true;
constexpr bool extremes_are_dear = WK_WAVE_SIZE == 64; // so that code for either case gets run

WK_DEVICE f32 maximum_number(f32 a, f32 b) { return a != a ? b : b != b ? a : maximum(a, b); }
WK_DEVICE f32 minimum_number(f32 a, f32 b) { return a != a ? b : b != b ? a : minimum(a, b); }

WK_DEVICE i32 truncate_to_i32(f32 x) {
    if (abs(x) < 0x1p31f)
        return i32(x);
    return x > 0 ? 0x7fffffff : x < 0 ? -0x7fffffff - 1 : 0;
}

// Every narrow float takes the software path.
template <class T>
inline constexpr bool converts = false;
template <class T>
f32 widen(T x);
template <class T>
u32 narrow(f32 low, f32 high);

inline constexpr bool has_pair_math = false;
template <pair_op Op>
u32 pair_math(u32 a, u32 b);

namespace library {

#define WK_BIND_F64(name) \
    WK_DEVICE f64 name(f64 x) { return __builtin_##name(x); }
#define WK_BIND_UNARY(name) \
    WK_BIND_F64(name)       \
    WK_DEVICE f32 name(f32 x) { return __builtin_##name##f(x); }
#define WK_BIND_BINARY(name)                                            \
    WK_DEVICE f64 name(f64 a, f64 b) { return __builtin_##name(a, b); } \
    WK_DEVICE f32 name(f32 a, f32 b) { return __builtin_##name##f(a, b); }
WK_LIBRARY_F64(WK_BIND_F64)
WK_LIBRARY_UNARY(WK_BIND_UNARY)
WK_LIBRARY_BINARY(WK_BIND_BINARY)
#undef WK_BIND_F64
#undef WK_BIND_UNARY
#undef WK_BIND_BINARY

} // namespace library
} // namespace wk::platform
