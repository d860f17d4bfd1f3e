// Fixed point loses no term that a float sum would keep, and passes on what is not finite.
#include <kernels/scatter.hpp>
#include <kernels/test.hpp>

using namespace wk;

template <class T>
WK_DEVICE T added(T a, T b, T c) {
    using format = fixed_point<T, sizeof(T) / 4, 43>;
    const u32 largest =
        greater(greater(format::magnitude_of(a), format::magnitude_of(b)), format::magnitude_of(c));
    return format::join(tabulate<format::limb_count>([&](int i) {
                            return format::split(a, largest)[i] + format::split(b, largest)[i] +
                                   format::split(c, largest)[i];
                        }),
                        largest);
}

WK_TEST_TYPES(sums_are_exact_at_any_scale, T, (f32, f64)) {
    const T scales[] = {1, T(sizeof(T) == 4 ? 0x1p100 : 0x1p1000), T(sizeof(T) == 4 ? 0x1p-125 : 0x1p-1060)};
    const T scale = scales[test.global_id() % 3], large = scale * 0x1p20f;
    WK_EXPECT_EQ(added(large, -3 * scale, -large), -3 * scale);
}

WK_TEST_TYPES(infinities_add_as_floats_do, T, (f32, f64)) {
    const T one = T(1 + platform::block_id()), infinite = infinity<T>();
    WK_EXPECT_SAME(added(one, -infinite, -infinite), -infinite);
    WK_EXPECT_SAME(added(infinite, one, -infinite), quiet_nan<T>());
    WK_EXPECT_SAME(added(quiet_nan<T>(), one, one), quiet_nan<T>());
}
