// The math and conversion instructions of NVIDIA GPUs, as platform.hpp lists them.
#pragma once

#include <kernels/platform/library.hpp>
#include <kernels/platform/scalars.hpp>
#include <kernels/traits.hpp>

// The compute capability whose instructions may be used, as in sm_90; 0 in nvcc's host pass. It is less than
// the GPU's if that is newer than NVRTC, but never across 80 or 90.
#ifdef __CUDA_ARCH__
#define WK_SM (__CUDA_ARCH__ / 10)
#else
#define WK_SM 0
#endif

namespace wk::platform {

#define WK_INSTRUCTION(name, instruction)      \
    WK_DEVICE f32 name(f32 x) {                \
        asm(instruction " %0, %0;" : "+f"(x)); \
        return x;                              \
    }
WK_INSTRUCTION(fast_exp2, "ex2.approx.ftz.f32")
WK_INSTRUCTION(fast_log2, "lg2.approx.ftz.f32")
WK_INSTRUCTION(fast_reciprocal, "rcp.approx.ftz.f32")
WK_INSTRUCTION(fast_sqrt, "sqrt.approx.ftz.f32")
WK_INSTRUCTION(fast_rsqrt, "rsqrt.approx.ftz.f32")
#undef WK_INSTRUCTION

WK_DEVICE f32 fma(f32 a, f32 b, f32 c) { return ::fmaf(a, b, c); }
WK_DEVICE f64 fma(f64 a, f64 b, f64 c) { return ::fma(a, b, c); }
WK_DEVICE f32 abs(f32 x) { return ::fabsf(x); }
WK_DEVICE f64 abs(f64 x) { return ::fabs(x); }
WK_DEVICE f32 copysign(f32 x, f32 sign) { return ::copysignf(x, sign); }
WK_DEVICE f64 copysign(f64 x, f64 sign) { return ::copysign(x, sign); }
WK_DEVICE f32 floor(f32 x) { return ::floorf(x); }
WK_DEVICE f64 floor(f64 x) { return ::floor(x); }
WK_DEVICE f32 ceil(f32 x) { return ::ceilf(x); }
WK_DEVICE f64 ceil(f64 x) { return ::ceil(x); }
WK_DEVICE f32 round(f32 x) { return ::rintf(x); }
WK_DEVICE f64 round(f64 x) { return ::rint(x); }
WK_DEVICE f32 trunc(f32 x) { return ::truncf(x); }
WK_DEVICE f64 trunc(f64 x) { return ::trunc(x); }

#if WK_SM >= 80
WK_DEVICE f32 maximum(f32 a, f32 b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

WK_DEVICE f32 minimum(f32 a, f32 b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#else
WK_DEVICE f32 maximum(f32 a, f32 b) { return a != a || b != b ? a + b : ::fmaxf(a, b); }
WK_DEVICE f32 minimum(f32 a, f32 b) { return a != a || b != b ? a + b : ::fminf(a, b); }
#endif

// Once a running maximum or minimum is NaN, its bits never change again.
constexpr bool extremes_keep_nan_bits = WK_SM >= 80;
constexpr bool extremes_are_dear = false;

WK_DEVICE f32 maximum_number(f32 a, f32 b) { return ::fmaxf(a, b); }
WK_DEVICE f32 minimum_number(f32 a, f32 b) { return ::fminf(a, b); }

// In C++ a value out of range is undefined, and the optimiser may act on that.
WK_DEVICE i32 truncate_to_i32(f32 x) {
    i32 whole;
    asm("cvt.rzi.s32.f32 %0, %1;" : "=r"(whole) : "f"(x));
    return whole;
}

template <class T>
inline constexpr bool converts = is_same<T, f16> || (is_same<T, bf16> && WK_SM >= 80) ||
                                 (is_one_of<T, f8e4m3, f8e5m2> && WK_SM >= 89);

template <class T>
WK_DEVICE f32 widen(T x) {
    if constexpr (is_same<T, f16>) {
        f32 wide;
        asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
        return wide;
    } else if constexpr (is_same<T, bf16>) {
        return bit_cast<f32>(u32(x.bits) << 16);
    } else if constexpr (is_same<T, f8e4m3>) {
        u32 pair;
        asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(u16(x.bits)));
        return widen(f16{u16(pair)});
    } else {
        return widen(f16{u16(x.bits << 8)});
    }
}

template <class T>
WK_DEVICE u32 narrow(f32 low, f32 high) {
    if constexpr (is_same<T, f16>) {
        u32 pair;
#if WK_SM >= 80
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
#else
        asm("{.reg .f16 h, l; cvt.rn.f16.f32 h, %1; cvt.rn.f16.f32 l, %2; mov.b32 %0, {l, h};}"
            : "=r"(pair)
            : "f"(high), "f"(low));
#endif
        return pair;
    } else if constexpr (is_same<T, bf16>) {
        u32 pair;
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
        return pair;
    } else if constexpr (is_same<T, f8e4m3>) {
        u16 pair;
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
        return pair;
    } else {
        u16 pair;
        asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
        // The instruction turns infinity into the largest finite code; infinity's own is the next.
        const f32 infinity = bit_cast<f32>(0x7f800000u);
        return pair + (abs(low) == infinity ? 0x1u : 0u) + (abs(high) == infinity ? 0x100u : 0u);
    }
}

inline constexpr bool has_pair_math = WK_SM >= 80;

// With its rounding stated, a product is never fused into a sum.
template <pair_op Op>
WK_DEVICE u32 pair_math(u32 a, u32 b) {
    if constexpr (Op == pair_op::add) {
        asm("add.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else if constexpr (Op == pair_op::multiply) {
        asm("mul.rn.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else if constexpr (Op == pair_op::maximum) {
        asm("max.NaN.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else if constexpr (Op == pair_op::minimum) {
        asm("min.NaN.f16x2 %0, %0, %1;" : "+r"(a) : "r"(b));
    } else {
        u32 negative;
        asm("set.lt.u32.f16x2 %0, %1, %2;" : "=r"(negative) : "r"(a), "r"(0));
        a = (pair_math<pair_op::multiply>(a, b) & negative) | (a & ~negative);
    }
    return a;
}

namespace library {

#define WK_BIND_F64(name) \
    WK_DEVICE f64 name(f64 x) { return ::name(x); }
#define WK_BIND_UNARY(name) \
    WK_BIND_F64(name)       \
    WK_DEVICE f32 name(f32 x) { return ::name##f(x); }
#define WK_BIND_BINARY(name)                                  \
    WK_DEVICE f64 name(f64 a, f64 b) { return ::name(a, b); } \
    WK_DEVICE f32 name(f32 a, f32 b) { return ::name##f(a, b); }
WK_LIBRARY_F64(WK_BIND_F64)
WK_LIBRARY_UNARY(WK_BIND_UNARY)
WK_LIBRARY_BINARY(WK_BIND_BINARY)
#undef WK_BIND_F64
#undef WK_BIND_UNARY
#undef WK_BIND_BINARY

} // namespace library
} // namespace wk::platform
