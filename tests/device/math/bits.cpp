// Parts of a value's bits, taken apart and joined.
#include <kernels/math/bits.hpp>
#include <kernels/test.hpp>
#include <kernels/vec.hpp>

using namespace wk;

WK_TEST(the_low_part_is_first) {
    const u32 word = 0x87654321 + platform::block_id();
    for (i32 i = 0; i < 8; i++)
        WK_EXPECT_EQ(math::part<u4>(word, i).bits, i + 1);
    WK_EXPECT_EQ(math::part<i8>(word, 3), -121);
    WK_EXPECT_EQ(math::part<i4>(i8(-2), 1).bits, 15);
    WK_EXPECT_EQ(math::part<f16>(word, 1).bits, 0x8765);
    WK_EXPECT_EQ(math::part<u32>(-2.0, 1), 0xc0000000u);
    WK_EXPECT_EQ(math::part<f32>(0x3fc00000, 0), 1.5f);
    WK_EXPECT(math::part<bool>(0x200, 1) && !math::part<bool>(0x200, 0));
}

WK_TEST(a_part_is_replaced) {
    WK_EXPECT_EQ(math::with_part(0x87654321u, i4{0xa}, 2), 0x87654a21u);
    WK_EXPECT_EQ(math::with_part(0ll, i8(-1), 6), 0x00ff000000000000ll);
    WK_EXPECT_EQ(math::with_part(math::with_part(f16{}, u8(1), 0), u8(0x3c), 1).bits, 0x3c01);
    WK_EXPECT_EQ(math::with_part(7.0f, 0x3fc00000, 0), 1.5f);
}

// Every float in these bits is a signalling NaN or a denormal, which arithmetic could change.
WK_TEST_TYPES(parts_join_to_the_same_bits, Part, (u4, i4, f4e2m1, f8e8m0, i8, f16, bf16, i32, f32, f64)) {
    const u64 bits = 0x7ff000017f817c01 + platform::block_id();
    f64 joined = 0;
    for (i32 i = 0; i < 64 / bit_width<Part>; i++)
        joined = math::with_part(joined, math::part<Part>(bits, i), i);
    WK_EXPECT_EQ(bit_cast<u64>(joined), bits);
}

WK_TEST(a_vector_gives_each_small_value_a_byte) {
    const array<f32, 4> values{{-1, 0.5f, 3, 100}};
    WK_EXPECT_EQ((vec<i4, 4>::from(values).word[0]), 0x0703000fu);
    WK_EXPECT_EQ((vec<f4e2m1, 4>::from(values).word[0]), 0x0705010au);
    WK_EXPECT_EQ(convert<f32>(vec<f8e8m0, 4>::from(values)[3]), 128.0f);
}
