// The stride loops: each visits every index exactly once, for lengths below, at and above a tile.
#include <kernels/index.hpp>
#include <kernels/test.hpp>

using namespace wk;

constexpr u32 length_count = 7;
constexpr u32 room = 8192; // counters for one length; more than the longest

WK_DEVICE u32 length_around(u32 tile, u32 which) {
    const u32 lengths[length_count] = {0, 1, tile / 2, tile - 1, tile, tile + 1, 2 * tile + tile / 2 + 3};
    return lengths[which];
}

// Runs loop(length, visit) for each length. Every index must be visited `times` times over the grid.
template <class Index, class Loop>
WK_DEVICE void expect_visits(testing::context &test, u32 tile, u32 times, const Loop &loop) {
    u32 *const visits = test.scratch<u32>();
    for (u32 which = 0; which < length_count; which++)
        loop(Index(length_around(tile, which)), [&](auto i) {
            static_assert(is_same<decltype(i), Index>);
            WK_EXPECT_LT(u64(i), length_around(tile, which));
            platform::atomic_add(visits + which * room + u32(i) % room, 1u);
        });
    if (!test.is_last_block())
        return;
    for (u32 which = 0; which < length_count; which++) {
        const u32 length = length_around(tile, which);
        WK_NOTE(length);
        for (u32 i = platform::thread_id(); i < length; i += platform::block_size())
            WK_EXPECT_EQ(visits[which * room + i], times);
    }
}

#define COUNTERS scratch(length_count *room * 4)

WK_TEST_TYPES(global_stride_covers, Index, (i32, u32, i64, u64), threads(1, 64, 200), blocks(1, 3),
              COUNTERS) {
    expect_visits<Index>(test, test.global_size(), 1, [](Index n, auto visit) { global_stride(n, visit); });
}

WK_TEST_TYPES(local_stride_covers, Index, (i32, u32, i64), threads(1, 64, 200, 1024), blocks(1, 2),
              COUNTERS) {
    expect_visits<Index>(test, platform::block_size(), platform::block_count(),
                         [](Index n, auto visit) { local_stride(n, visit); });
}

WK_TEST_VALUES(a_constant_block_covers, Size, (64, 192), threads(Size), COUNTERS) {
    expect_visits<i32>(test, Size, 1, [](i32 n, auto visit) { stride<per_block<Size>>(n, visit); });
}

WK_TEST_TYPES(wave_stride_covers, Index, (i32, i64), waves(1, 3), COUNTERS) {
    expect_visits<Index>(test, platform::wave_size, platform::block_size() / platform::wave_size,
                         [](Index n, auto visit) { wave_stride(n, visit); });
}

// The longest has more groups than there are blocks.
WK_TEST_TYPES(group_stride_covers, Index, (i32, i64), threads(1, 64), blocks(1, 2, 7), COUNTERS) {
    expect_visits<Index>(test, platform::block_count(), platform::block_size(),
                         [](Index n, auto visit) { group_stride(n, visit); });
}

WK_TEST_VALUES(block_stride_covers_a_wave, Block, (1, 3, 8), COUNTERS) {
    expect_visits<i32>(test, platform::wave_size * Block, 1,
                       [](i32 n, auto visit) { block_stride<per_wave, Block>(n, visit); });
}

// With 3 threads the tail is longer than the block.
WK_TEST_VALUES(block_stride_covers_a_block, Block, (2, 8), threads(3, 64, 200), COUNTERS) {
    expect_visits<u32>(test, platform::block_size() * Block, 1,
                       [](u32 n, auto visit) { block_stride<per_block<>, Block>(n, visit); });
}

WK_TEST_VALUES(block_stride_covers_a_grid, Block, (2, 4), threads(64, 200), blocks(1, 3), COUNTERS) {
    expect_visits<i64>(test, test.global_size() * Block, 1,
                       [](i64 n, auto visit) { block_stride<per_grid, Block>(n, visit); });
}

WK_TEST(block_stride_gives_neighbours_then_shares_the_tail, threads(64)) {
    const i32 id = i32(platform::thread_id());
    i32 calls = 0;
    block_stride<per_block<>, 4>(64 * 4 + 3, [&](i32 i) {
        WK_EXPECT_EQ(i, calls < 4 ? 4 * id + calls : 64 * 4 + id);
        calls++;
    });
    WK_EXPECT_EQ(calls, id < 3 ? 5 : 4);
}

struct huge_group {
    WK_DEVICE static u32 id() { return platform::thread_id(); }
    WK_DEVICE static u32 size() { return 1u << 30; }
};

WK_TEST_TYPES(the_step_past_the_largest_count_does_not_wrap, Index, (i32, u32)) {
    const Index largest = Index(is_same<Index, i32> ? 0x7fffffffu : 0xffffffffu);
    u32 calls = 0;
    stride<huge_group>(largest, [&](Index) { calls++; });
    WK_EXPECT_EQ(calls, is_same<Index, i32> ? 2u : 4u);
}

WK_TEST(waves_tile_a_block, waves(1, 5)) {
    WK_EXPECT_LT(per_wave::id(), per_wave::size());
    WK_EXPECT_EQ(wave_id() * per_wave::size() + per_wave::id(), platform::thread_id());
}

WK_TEST(group_counts_round_up) {
    static_assert(group_count(0, 4) == 0 && group_count(1, 4) == 1);
    static_assert(group_count(8, 4) == 2 && group_count(9, 4) == 3);
    static_assert(group_count(0x7fffffff, 2) == 0x40000000);
}

WK_TEST(a_short_stride_deals_as_a_stride_does, waves(2)) {
    for (int count = 0; count < 300; count += 37) {
        int sum = 0;
        stride<per_block<>>(count, [&](int i) { sum += i + 1; });
        short_stride<per_block<>>(count, [&](int i) { sum -= i + 1; });
        WK_EXPECT_EQ(sum, 0);
    }
}
