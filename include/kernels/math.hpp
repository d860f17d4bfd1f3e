// Every scalar function of the program language, in namespace wk::math.
//
// A function's arguments are all of one compute type: bool, i32, i64, u64, f32 or f64. Special values follow
// NumPy, and integers wrap. Results are within 2e-5 relative in f32 and 1e-12 in f64; gelu, sin and cos
// may be off by 1e-6 absolute instead, and f32 functions may flush denormals. All are pure, so the compiler
// hoists and shares them.
#pragma once

#include <kernels/math/activation.hpp>
#include <kernels/math/arithmetic.hpp>
#include <kernels/math/bits.hpp>
#include <kernels/math/division.hpp>
#include <kernels/math/exponential.hpp>
#include <kernels/math/random.hpp>
#include <kernels/math/trigonometric.hpp>
