// Philox against its published answer, and the block that a body remembers.
#include <kernels/math/random.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST(zeros_give_the_published_words) {
    const u32 published[] = {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}, i = test.global_id() % 4;
    WK_EXPECT_EQ(math::random(platform::block_id(), i), f32((f64(published[i] >> 9) + 0.5) * 0x1p-23));
}

WK_TEST(a_remembered_block_serves_only_its_own_seed_and_counters) {
    const math::last_block last;
    for (u64 i = 0; i < 12; i++) {
        const u64 seed = i / 5 << 32, counter = test.global_id() + i - 8;
        WK_EXPECT_EQ(math::random(seed, counter, last), math::random(seed, counter));
    }
}
