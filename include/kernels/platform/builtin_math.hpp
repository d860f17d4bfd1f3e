// The exact float operations that GCC and clang have built in, shared by AMD and the emulator.
#pragma once

#include <kernels/platform/scalars.hpp>

namespace wk::platform {

WK_DEVICE f32 fma(f32 a, f32 b, f32 c) { return __builtin_fmaf(a, b, c); }
WK_DEVICE f64 fma(f64 a, f64 b, f64 c) { return __builtin_fma(a, b, c); }
WK_DEVICE f32 abs(f32 x) { return __builtin_fabsf(x); }
WK_DEVICE f64 abs(f64 x) { return __builtin_fabs(x); }
WK_DEVICE f32 copysign(f32 x, f32 sign) { return __builtin_copysignf(x, sign); }
WK_DEVICE f64 copysign(f64 x, f64 sign) { return __builtin_copysign(x, sign); }
WK_DEVICE f32 floor(f32 x) { return __builtin_floorf(x); }
WK_DEVICE f64 floor(f64 x) { return __builtin_floor(x); }
WK_DEVICE f32 ceil(f32 x) { return __builtin_ceilf(x); }
WK_DEVICE f64 ceil(f64 x) { return __builtin_ceil(x); }
WK_DEVICE f32 round(f32 x) { return __builtin_rintf(x); }
WK_DEVICE f64 round(f64 x) { return __builtin_rint(x); }
WK_DEVICE f32 trunc(f32 x) { return __builtin_truncf(x); }
WK_DEVICE f64 trunc(f64 x) { return __builtin_trunc(x); }

} // namespace wk::platform
