// Packed f16 arithmetic gives the f32 result, rounded: for every f16, against values at the edges.
#include <kernels/math.hpp>
#include <kernels/math/pairs.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_DEVICE f32 rounded(f32 x) { return convert<f32>(convert<f16>(x)); }

// The halves have different values, so that a swap or a carry between them shows.
template <class Packed, class Plain>
WK_DEVICE void expect_alike(testing::context &test, const Packed &packed, const Plain &plain) {
    // 0, -0, the least denormal, -1/3, 1 + 2^-10, the largest, -inf and NaN.
    constexpr u64 edges[] = {0xb555'0001'8000'0000, 0x7e00'fc00'7bff'3c01};
    for (u32 code = test.global_id(); code < 0x8000; code += test.global_size()) {
        const f16x2 a = {code % 2 ? code | ~code << 16 : code << 16 | u16(~code)};
        WK_NO_UNROLL
        for (int edge = 0; edge < 8; edge++) {
            const u64 four = edge < 4 ? edges[0] : edges[1];
            const f16x2 b = f16x2::of({u16(four >> 16 * (edge % 4))}, {u16(four >> 16 * (3 - edge % 4))});
            const f16x2 got = packed(a, b);
            WK_NOTE(a.bits);
            for (int half = 0; half < 2; half++)
                WK_EXPECT_SAME(convert<f32>(got[half]),
                               rounded(plain(convert<f32>(a[half]), convert<f32>(b[half]))));
        }
    }
}

#define EXPECT_ALIKE(...)                       \
    expect_alike(                               \
        test,                                   \
        [](f16x2 a, [[maybe_unused]] f16x2 b) { \
            using namespace math::pairs;        \
            return __VA_ARGS__;                 \
        },                                      \
        [](f32 a, [[maybe_unused]] f32 b) {     \
            using namespace math;               \
            using math::abs;                    \
            return __VA_ARGS__;                 \
        })

WK_TEST(arithmetic_rounds_once, waves(4)) {
    EXPECT_ALIKE(add(a, b));
    EXPECT_ALIKE(subtract(a, b));
    EXPECT_ALIKE(multiply(a, b));
    EXPECT_ALIKE(prelu(a, b));
}

WK_TEST(order_and_sign_survive_rounding, waves(4)) {
    EXPECT_ALIKE(relu(multiply(a, b)));
    EXPECT_ALIKE(maximum(a, b));
    EXPECT_ALIKE(minimum(multiply(a, b), b));
    EXPECT_ALIKE(clip(add(a, b), negative(abs(b)), abs(b)));
}

WK_TEST(a_constant_fills_both_halves) { WK_EXPECT_EQ(f16x2::both(-1.5f).bits, 0xbe00be00u); }
