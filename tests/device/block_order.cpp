// Reordered blocks still do all the work once, and those that share an input run together.
#include <kernels/block_order.hpp>
#include <kernels/test.hpp>

using namespace wk;

// Two sets of three copies of four groups of two blocks, and three groups more.
constexpr i32 groups = 2 * 3 * 4 + 3;

template <bool Backwards>
WK_DEVICE i32 work_of(i32 block) {
    return reordered<Backwards>(block, groups, lengths<i32, dynamic, dynamic, dynamic, 2>(2, 4, 3));
}

WK_TEST(each_block_has_work_of_its_own) {
    u64 forwards = 0, backwards = 0;
    for (i32 block = 0; block < 2 * groups; block++) {
        forwards |= u64(1) << work_of<false>(block), backwards |= u64(1) << work_of<true>(block);
        WK_EXPECT_EQ(work_of<true>(block) % 2, block % 2);
    }
    WK_EXPECT_EQ(forwards, (u64(1) << 2 * groups) - 1);
    WK_EXPECT_EQ(backwards, forwards);
}

WK_TEST(copies_take_turns) {
    const i32 first_groups[] = {0, 4, 8, 1, 5, 9};
    WK_UNROLL
    for (i32 turn = 0; turn < 6; turn++) {
        WK_EXPECT_EQ(work_of<false>(2 * turn) / 2, first_groups[turn]);
        WK_EXPECT_EQ(work_of<true>(2 * turn) / 2, groups - 1 - first_groups[turn]);
    }
}
