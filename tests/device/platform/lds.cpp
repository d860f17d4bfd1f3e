// The primitives of platform.hpp that share LDS: barriers, copies and clusters.
#include <kernels/test.hpp>

using namespace wk;
using namespace wk::platform;

WK_DEVICE u32 word_at(const u8 *base, u32 index) { return load<4>(base + 4 * index).word[0]; }
WK_DEVICE void set_word(u8 *base, u32 index, u32 value) { store<4>(base + 4 * index, {{value}}); }

WK_TEST(lds_is_aligned, lds(16)) { WK_EXPECT_EQ(reinterpret_cast<usize>(lds()) % 16, 0u); }

WK_TEST(a_barrier_publishes_lds, threads(1, 48, 256, 1024), blocks(1, 3), lds(4096)) {
    const u32 mirror = block_size() - 1 - thread_id();
    set_word(lds(), thread_id(), test.global_id());
    barrier();
    WK_EXPECT_EQ(word_at(lds(), mirror), block_id() * block_size() + mirror);
}

WK_TEST(a_barrier_publishes_global_memory, threads(48, 1024)) {
    u32 *const shared = test.scratch<u32>();
    shared[thread_id()] = thread_id() + 1;
    barrier();
    WK_EXPECT_EQ(shared[block_size() - 1 - thread_id()], block_size() - thread_id());
}

WK_TEST(barriers_in_a_loop_scan_a_block, threads(64, 200, 1024), blocks(2), lds(4096)) {
    u32 sum = thread_id();
    for (u32 step = 1; step < block_size(); step *= 2) {
        set_word(lds(), thread_id(), sum);
        barrier();
        sum += thread_id() >= step ? word_at(lds(), thread_id() - step) : 0;
        barrier();
    }
    WK_EXPECT_EQ(sum, thread_id() * (thread_id() + 1) / 2);
}

// The last two are past what NVIDIA gives a kernel that has not asked for more.
WK_TEST_VALUES(all_of_a_large_lds_is_usable, KiB, (48, 64, 200), threads(256), lds(KiB << 10)) {
    constexpr u32 count = KiB * 256;
    for (u32 i = thread_id(); i < count; i += block_size())
        set_word(lds(), i, i);
    barrier();
    for (u32 i = thread_id(); i < count; i += block_size())
        WK_EXPECT_EQ(word_at(lds(), count - 1 - i), count - 1 - i);
}

WK_TEST_VALUES(awaited_copies_have_landed, Copies, (1, 5), threads(32, 256), blocks(2), lds(Copies * 4096)) {
    const u32 count = Copies * block_size() * 4;
    u8 *const source = test.scratch<u8>() + block_id() * count * 4;
    for (u32 i = thread_id(); i < count; i += block_size())
        set_word(source, i, i + block_id());
    fence();
    barrier();
    for (u32 i = thread_id(); i < count / 4; i += block_size())
        copy_to_lds(lds() + 16 * i, source + 16 * i);
    await_copies();
    WK_EXPECT_EQ(word_at(lds(), 4 * thread_id() + 3), 4 * thread_id() + 3 + block_id());
    barrier();
    for (u32 i = thread_id(); i < count; i += block_size())
        WK_EXPECT_EQ(word_at(lds(), count - 1 - i), count - 1 - i + block_id());
}

WK_TEST_VALUES(blocks_read_their_clusters_lds, Size, (2, 4, 8), cluster(Size), blocks(1, 3), threads(32, 256),
               lds(1024)) {
    if constexpr (has_clusters) {
        const u32 first = block_id() / Size * Size, mirror = block_size() - 1 - thread_id();
        set_word(lds(), thread_id(), test.global_id());
        cluster_barrier();
        for (u32 rank = 0; rank < Size; rank++)
            WK_EXPECT_EQ(word_at(cluster_lds(lds(), rank), mirror), (first + rank) * block_size() + mirror);
        cluster_barrier();
    }
}

WK_TEST_VALUES(blocks_write_their_clusters_lds, Size, (2, 8, 16), cluster(Size), blocks(2), threads(64),
               lds(64)) {
    if constexpr (has_clusters) {
        const u32 rank = block_id() % Size;
        cluster_barrier();
        if (thread_id() < Size)
            set_word(cluster_lds(lds() + 4 * rank, thread_id()), 0, block_id());
        cluster_barrier();
        WK_EXPECT_EQ(word_at(lds(), thread_id() % Size), block_id() - rank + thread_id() % Size);
    }
}
