// Arithmetic on two f16 at once, in the halves of one register.
//
// Each function gives the f32 function's result, rounded to f16. So a body may use them only where that
// rounding changes nothing that it stores: see lib/codegen/pairs.c.
#pragma once

#include <kernels/math/arithmetic.hpp>
#include <kernels/types/convert.hpp>

namespace wk {

struct f16x2 {
    u32 bits;

    WK_DEVICE static f16x2 of(f16 low, f16 high) { return {low.bits | u32(high.bits) << 16}; }
    // By the software conversion, which the compiler folds.
    WK_DEVICE static f16x2 both(f32 constant) { return {software::narrow<f16>(constant) * 0x10001}; }

    WK_DEVICE f16 operator[](int half) const { return {u16(bits >> 16 * half)}; }
};

namespace math {
namespace detail {

constexpr u32 pair_signs = 0x80008000;

template <platform::pair_op Op>
WK_DEVICE f16x2 on_pairs(f16x2 a, f16x2 b) {
    using platform::pair_op;
    if constexpr (platform::has_pair_math) {
        return {platform::pair_math<Op>(a.bits, b.bits)};
    } else {
        f32 results[2];
        WK_UNROLL
        for (int half = 0; half < 2; half++) {
            const f32 x = convert<f32>(a[half]), y = convert<f32>(b[half]);
            results[half] = Op == pair_op::add        ? x + y
                            : Op == pair_op::multiply ? x * y
                            : Op == pair_op::maximum  ? maximum(x, y)
                            : Op == pair_op::minimum  ? minimum(x, y)
                                                      : (x < 0 ? x * y : x);
        }
        return {convert_pair<f16>(results[0], results[1])};
    }
}

} // namespace detail

namespace pairs {

WK_DEVICE f16x2 negative(f16x2 x) { return {x.bits ^ detail::pair_signs}; }
WK_DEVICE f16x2 abs(f16x2 x) { return {x.bits & ~detail::pair_signs}; }

WK_DEVICE f16x2 add(f16x2 a, f16x2 b) { return detail::on_pairs<platform::pair_op::add>(a, b); }
WK_DEVICE f16x2 subtract(f16x2 a, f16x2 b) { return add(a, negative(b)); }
WK_DEVICE f16x2 multiply(f16x2 a, f16x2 b) { return detail::on_pairs<platform::pair_op::multiply>(a, b); }
WK_DEVICE f16x2 prelu(f16x2 x, f16x2 slope) { return detail::on_pairs<platform::pair_op::prelu>(x, slope); }

WK_DEVICE f16x2 maximum(f16x2 a, f16x2 b) { return detail::on_pairs<platform::pair_op::maximum>(a, b); }
WK_DEVICE f16x2 minimum(f16x2 a, f16x2 b) { return detail::on_pairs<platform::pair_op::minimum>(a, b); }
WK_DEVICE f16x2 relu(f16x2 x) { return maximum(x, {0}); }
WK_DEVICE f16x2 clip(f16x2 x, f16x2 low, f16x2 high) { return minimum(maximum(x, low), high); }

} // namespace pairs
} // namespace math
} // namespace wk
