// The float functions against their stated accuracy. f32 is swept against f64, and f64 is pinned to values
// worked out elsewhere.
#include <kernels/math.hpp>
#include <kernels/test.hpp>

using namespace wk;

template <class Function>
WK_DEVICE void check_at(testing::context &test, f32 x, Function function, f64 absolute) {
    const f32 want = f32(function(f64(x)));
    WK_NOTE(x);
    if (x == 0 && want == 0)
        WK_EXPECT_SAME(function(x), want);
    else
        WK_EXPECT_NEAR(function(x), want, 2e-5, math::abs(want) < 0x1p-126f ? absolute + 0x1p-126 : absolute);
}

// Both signs of: every binade, more densely from 2^-7 to 2^7 where the forms switch and the tails lie, and
// the special values.
template <class Function>
WK_DEVICE void sweep(testing::context &test, Function function, f64 absolute) {
    constexpr u32 sparse = 2000, dense = 8000, special = 4;
    for (u32 i = test.global_id(); i < 2 * (sparse + dense + special); i += test.global_size()) {
        const u32 n = i / 2, last = n - sparse - dense;
        const f32 x = n < sparse           ? bit_cast<f32>(0x00800000 + n * (0x7f000000 / sparse))
                      : n < sparse + dense ? bit_cast<f32>(0x3c000000 + (n - sparse) * (0x07000000 / dense))
                      : last < 2           ? f32(last)
                      : last == 2          ? infinity<f32>()
                                           : quiet_nan<f32>();
        check_at(test, i % 2 ? -x : x, function, absolute);
    }
}

#define ACCURACY(name, absolute, at, value)                        \
    WK_TEST(name##_is_accurate, threads(64)) {                     \
        sweep(                                                     \
            test, [](auto x) { return math::name(x); }, absolute); \
        WK_EXPECT_NEAR(math::name(at), value, 1e-12);              \
    }

ACCURACY(sqrt, 0, 0.7, 0.8366600265340756)
ACCURACY(rsqrt, 0, 0.7, 1.1952286093343938)
ACCURACY(exp, 0, 0.7, 2.0137527074704766)
ACCURACY(exp2, 0, 0.7, 1.624504792712471)
ACCURACY(exp2_with_denormals, 0, 0.7, 1.624504792712471)
ACCURACY(expm1, 0, 1e-09, 1.0000000005000001e-09)
ACCURACY(log, 0, 0.7, -0.35667494393873245)
ACCURACY(log2, 0, 0.7, -0.5145731728297583)
ACCURACY(log1p, 0, 1e-09, 9.999999995e-10)
ACCURACY(sin, 1e-6, 0.7, 0.644217687237691)
ACCURACY(cos, 1e-6, 0.7, 0.7648421872844885)
ACCURACY(tan, 0, 0.7, 0.8422883804630794)
ACCURACY(asin, 0, 0.7, 0.775397496610753)
ACCURACY(acos, 0, 0.7, 0.7953988301841436)
ACCURACY(atan, 0, 0.7, 0.6107259643892086)
ACCURACY(sinh, 0, 0.7, 0.7585837018395334)
ACCURACY(cosh, 0, 0.7, 1.255169005630943)
ACCURACY(tanh, 0, 0.7, 0.6043677771171636)
ACCURACY(asinh, 0, 0.7, 0.6526665660823557)
ACCURACY(acosh, 0, 1.7, 1.123230982587296)
ACCURACY(atanh, 0, 0.7, 0.8673005276940531)
ACCURACY(erf, 0, 0.7, 0.6778011938374184)
ACCURACY(sigmoid, 0, -9.5, 7.484622751061123e-05)
ACCURACY(silu, 0, -9.5, -0.0007110391613508066)
ACCURACY(gelu, 1e-6, -9.5, -9.969789321594591e-21)
ACCURACY(gelu_tanh, 0, -9.5, -6.678928766783929e-33)
ACCURACY(softplus, 0, -9.5, 7.484902862926717e-05)
ACCURACY(mish, 0, -9.5, -0.0007110657706501519)

// Each lies very close to a multiple of pi / 2, where a short reduction leaves no correct digit.
WK_TEST(tan_is_accurate_at_its_poles_and_zeros) {
    const f32 angles[] = {0x1.921fb6p0f, 0x1.921fb6p1f, 0x1.f9cbe2p7f, 0x1.47d0fep34f, 0x1.f37c8ap95f};
    check_at(
        test, angles[test.global_id() % 5], [](auto x) { return math::tan(x); }, 0);
}

// Gumbel noise is -log(-log(u)), and would be infinite if the inner one were 0.
WK_TEST(log_keeps_its_digits_near_one) {
    const f32 steps[] = {0x1p-24f, -0x1p-23f};
    for (const f32 away : steps)
        check_at(
            test, 1 - away * f32(1u << test.global_id() % 23), [](auto x) { return math::log(x); }, 0);
}

WK_TEST(landmarks_are_exact) {
    const f32 zero = f32(platform::block_id());
    WK_EXPECT_EQ(math::exp(zero), 1.0f);
    WK_EXPECT_EQ(math::log(zero + 1), 0.0f);
    WK_EXPECT_EQ(math::cos(zero), 1.0f);
    WK_EXPECT_EQ(math::sigmoid(zero), 0.5f);
    WK_EXPECT_EQ(math::tanh(zero - 45), -1.0f);
    WK_EXPECT_EQ(math::erf(zero + 5), 1.0f);
    WK_EXPECT_EQ(math::gelu(zero + 10), 10.0f);
}

WK_TEST_TYPES(exp2_and_log2_are_exact_at_powers_of_two, T, (f32, f64)) {
    using bits = conditional_t<sizeof(T) == 4, u32, u64>;
    constexpr i32 mantissa = sizeof(T) == 4 ? 23 : 52, bias = sizeof(T) == 4 ? 127 : 1023;
    for (i32 n = 1 - bias - mantissa + i32(test.global_id()); n <= bias; n += i32(test.global_size())) {
        const T power =
            bit_cast<T>(n > -bias ? bits(n + bias) << mantissa : bits(1) << (n + bias + mantissa - 1));
        WK_NOTE(n);
        WK_EXPECT_EQ(math::exp2_with_denormals(T(n)), power);
        WK_EXPECT_EQ(math::log2(power), T(n));
    }
}

WK_TEST_TYPES(atan2_finds_the_quadrant, T, (f32, f64)) {
    const T zero = T(platform::block_id());
    const f64 pi = 3.141592653589793, tolerance = sizeof(T) == 4 ? 2e-5 : 1e-12;
    WK_EXPECT_NEAR(math::atan2(zero + 1, T(-1)), 0.75 * pi, tolerance);
    WK_EXPECT_NEAR(math::atan2(-zero, T(-1)), -pi, tolerance);
    WK_EXPECT_SAME(math::atan2(-zero, T(1)), -0.0);
}
