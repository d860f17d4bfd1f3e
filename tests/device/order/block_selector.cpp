// Every way through a block's selection gives the first K entries their ranks.
#include <kernels/order/block_selector.hpp>
#include <kernels/test.hpp>

using namespace wk;

constexpr int block = 256, each = 8;

// Spread out; all equal; a few values; and two crowds that lie far apart.
WK_DEVICE u32 key_at(u32 position) {
    const u32 mixed = position * 2654435761u, kind = platform::block_id();
    return kind == 0   ? mixed
           : kind == 1 ? 7
           : kind == 2 ? mixed >> 30
                       : (mixed & 1 << 29) + (mixed >> 24) + (position > 9 ? 1 << 30 : 0);
}

WK_TEST_VALUES(ranks_count_the_entries_before, K, (10, 300), threads(block), blocks(4), lds(20000)) {
    const auto position = [](int i) { return u32(i * block) + platform::thread_id(); };
    u32 emitted = 0;
    block_selector<u32, block, K, (K < 64 ? 128 : 1024)>::select(
        tabulate<each>([&](int i) { return key_at(position(i)); }), position,
        [&](u32 rank, const entry<u32> &found) {
            u32 before = 0;
            for (u32 other = 0; other < block * each; other++)
                before += entry<u32>{other, key_at(other)} < found;
            WK_EXPECT_EQ(rank, before);
            WK_EXPECT_EQ(found.key, key_at(found.position));
            emitted++;
        });
    platform::barrier();
    WK_EXPECT_EQ(count_lanes<block>(emitted, lds_at<u32>(0)).total, u32(K));
}
