// Activation functions.
//
// A 16-bit element has about 40 instructions to spend before a kernel stops being bound by memory, and an
// exp2, log2 or reciprocal costs as much as 8. So the f32 forms have no branch and at most two of those.
// Their coefficients are minimax fits, weighted by the error allowed in the result.
#pragma once

#include <kernels/math/arithmetic.hpp>
#include <kernels/math/exponential.hpp>

namespace wk::math {

template <class T>
WK_DEVICE T relu(T x) {
    if constexpr (is_signed<T>)
        return maximum(x, T(0));
    else
        return x;
}

template <class T>
WK_DEVICE T prelu(T x, T slope) {
    return is_negative(x) ? multiply(x, slope) : x;
}

template <class T>
WK_DEVICE T softplus(T x) {
    return relu(x) + log1p(exp(-abs(x)));
}

namespace detail {

// x / (1 + 2^(x * rate)). The fraction is formed 2^7 too large, because the estimates would flush it to 0
// while its product with x is still a normal number.
WK_DEVICE f32 gated(f32 x, f32 rate) {
    return x * (platform::fast_reciprocal(exp2(fma(x, rate, -7.0f)) + 0x1p-7f) * 0x1p-7f);
}

} // namespace detail

WK_DEVICE f32 sigmoid(f32 x) { return platform::fast_reciprocal(1 + exp(-x)); }

WK_DEVICE f32 silu(f32 x) { return detail::gated(x, -log2_e); }

// x * sigmoid(sqrt(8 / pi) * (x + 0.044715 x^3)), with -log2(e) multiplied in.
WK_DEVICE f32 gelu_tanh(f32 x) { return detail::gated(x, fma(x * x, -0.102943240f, -2.30220820f)); }

WK_DEVICE f32 tanh(f32 x) {
    const f32 near_zero = x * fma(x * x, -0.332232267f, 1.0f);
    const f32 magnitude = fma(platform::fast_reciprocal(1 + exp2(abs(x) * (2 * log2_e))), -2.0f, 1.0f);
    return abs(x) < 0.1f ? near_zero : platform::copysign(magnitude, x);
}

// The logarithm of a Gaussian tail is nearly a parabola, so a short polynomial fits it. Here and in gelu the
// polynomial keeps falling beyond the fitted range, and the tail goes to 0 with no clamp.
WK_DEVICE f32 erf(f32 x) {
    const f32 near_zero = x * fma(x * x, -0.375f, 1.1283778f);
    const f32 tail = exp2(abs(x) * detail::polynomial(abs(x), -1.62790799f, -0.918377638f, -0.148934767f,
                                                      0.0297956821f, -0.00299571594f));
    return abs(x) < 0.1f ? near_zero : platform::copysign(1 - tail, x);
}

WK_DEVICE f32 gelu(f32 x) {
    const f32 tail = exp2(detail::polynomial(abs(x), -1.0f, -1.15095794f, -0.459788471f, -0.0519094206f,
                                             0.007090664f, -0.000471820356f));
    return x * (x > 0 ? 1 - tail : tail);
}

// tanh(log(1 + e)) = n / (n + 2), where n = e (e + 2). Past 20 that is 1, and n would soon overflow.
WK_DEVICE f32 mish(f32 x) {
    // Squaring a root reaches the denormals that exp would flush.
    const f32 root = exp2(platform::minimum_number(x, 20.0f) * (log2_e / 2)), e = root * root;
    const f32 n = e * (e + 2);
    return x * (n * platform::fast_reciprocal(n + 2));
}

WK_DEVICE f64 sigmoid(f64 x) {
    const f64 e = exp(-abs(x));
    return (x < 0 ? e : 1) / (1 + e);
}

WK_DEVICE f64 silu(f64 x) { return x * sigmoid(x); }
WK_DEVICE f64 gelu_tanh(f64 x) { return x * sigmoid(1.5957691216057308 * (x + 0.044715 * x * x * x)); }
WK_DEVICE f64 tanh(f64 x) { return platform::library::tanh(x); }
WK_DEVICE f64 erf(f64 x) { return platform::library::erf(x); }
WK_DEVICE f64 gelu(f64 x) { return x / 2 * platform::library::erfc(x * -0.7071067811865476); }
WK_DEVICE f64 mish(f64 x) { return x * tanh(softplus(x)); }

} // namespace wk::math
