// Cases that fail on purpose, for the runner's own test. The suffix keeps them out of the suite.
#include <kernels/test.hpp>

using namespace wk;

WK_TEST(passes_first) { WK_EXPECT_EQ(1 + 1, 2); }

WK_TEST(one_lane_is_wrong, threads(32, 128), blocks(1, 3)) {
    const i32 id = i32(test.global_id());
    WK_NOTE(id);
    WK_EXPECT_EQ(id == 2 * 128 + 77 ? -5 : 7, 7);
    platform::barrier();
}

WK_TEST_TYPES(one_type_is_wrong, T, (f32, words<2>, u16)) { WK_EXPECT_LE(4u, sizeof(T)); }

WK_TEST_VALUES(one_value_is_wrong, N, (1, 1 << 4, 3)) { WK_EXPECT(N < 10); }

WK_TEST(nan_is_not_near) { WK_EXPECT_NEAR(bit_cast<f32>(0x7fc00000), 1.5f, 1e-3); }

WK_TEST(finite_is_not_near_infinity) { WK_EXPECT_NEAR(1.0f, bit_cast<f32>(0x7f800000), 1e-3); }

WK_TEST(zeros_differ) { WK_EXPECT_SAME(0.0f, -0.0f); }

WK_TEST(traps) { platform::fail(__FILE__, __LINE__, "planted"); }

WK_TEST(crashes) { *test.scratch<volatile u8 *>()[0] = 1; }

WK_TEST(faults_as_stated, faults_at(__LINE__)) { platform::load<4>(test.scratch<u8>() + 1); }

WK_TEST(does_not_fault, faults_at(__LINE__)) { platform::load<4>(test.scratch<u8>()); }

WK_TEST(needs_too_much, lds(1 << 20)) { WK_EXPECT(false); }

WK_TEST(passes_last) { WK_EXPECT_NEAR(1.0001f, 1.0, 1e-3); }
