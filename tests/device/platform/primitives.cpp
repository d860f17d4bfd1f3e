// The primitives of platform.hpp that need no LDS: ids, accesses, shuffles, atomics and integer helpers.
#include <kernels/test.hpp>

using namespace wk;
using namespace wk::platform;

WK_TEST(every_thread_has_its_own_id, threads(1, 33, 256, 1024), blocks(1, 5)) {
    begin_kernel();
    u32 *const seen = test.scratch<u32>();
    WK_EXPECT_LT(thread_id(), block_size());
    WK_EXPECT_LT(block_id(), block_count());
    WK_EXPECT_EQ(atomic_add(seen + test.global_id(), 1u), 0u);
}

WK_TEST_VALUES(loads_zero_extend, Bytes, (1, 2, 4, 8, 16), waves(2)) {
    u8 *const own = test.scratch<u8>() + thread_id() * 48;
    for (int i = 0; i < 48; i++)
        own[i] = u8(0x80 + i);
    barrier();
    const auto loaded = load<Bytes>(own + Bytes);
    for (int i = 0; i < int(sizeof loaded); i++)
        WK_EXPECT_EQ(loaded.word[i / 4] >> i % 4 * 8 & 0xff, i < Bytes ? u32(0x80 + Bytes + i) : 0u);
}

WK_TEST_VALUES(stores_touch_only_their_bytes, Bytes, (1, 2, 4, 8, 16), waves(2)) {
    u8 *const own = test.scratch<u8>() + thread_id() * 48;
    words<(Bytes + 3) / 4> value;
    for (int i = 0; i < (Bytes + 3) / 4; i++)
        value.word[i] = 0x04030201u + 0x04040404u * i;
    store<Bytes>(own + Bytes, value);
    barrier();
    for (int i = 0; i < 48; i++)
        WK_EXPECT_EQ(own[i], i / Bytes == 1 ? i - Bytes + 1 : 0);
}

WK_TEST_VALUES(shuffle_xor_swaps_lanes, Mask, (1, 2, 4, 8, 16, wave_size / 2), waves(1, 3), blocks(2)) {
    WK_EXPECT_EQ(shuffle_xor<Mask>(~test.global_id()), ~(test.global_id() ^ Mask));
}

WK_TEST(shuffle_reads_any_lane, waves(1, 4)) {
    const u32 lane = thread_id() % wave_size, first = thread_id() - lane;
    for (u32 from = 0; from < wave_size; from++)
        WK_EXPECT_EQ(shuffle(thread_id(), from), first + from);
    WK_EXPECT_EQ(shuffle(thread_id(), (5 * lane + 3) % wave_size), first + (5 * lane + 3) % wave_size);
}

WK_TEST(waves_shuffle_independently, waves(4)) {
    const u32 rounds = thread_id() / wave_size;
    u32 value = thread_id();
    for (u32 i = 0; i < rounds; i++)
        value = shuffle_xor<1>(value);
    WK_EXPECT_EQ(value, thread_id() ^ rounds % 2);
}

WK_TEST(integer_atomics_hand_out_each_ticket_once, threads(64, 200), blocks(1, 9)) {
    u32 *const counter = test.scratch<u32>(), *const taken = counter + 1;
    const u32 ticket = atomic_add(counter, 1u);
    WK_EXPECT_LT(ticket, test.global_size());
    WK_EXPECT_EQ(atomic_add(taken + ticket, 1u), 0u);
}

WK_TEST(float_atomics_lose_nothing, threads(64, 200), blocks(1, 9)) {
    atomic_add(test.scratch<f32>(), 0.25f);
    if (test.is_last_block())
        WK_EXPECT_EQ(*test.scratch<f32>(), 0.25f * f32(test.global_size()));
}

WK_TEST(exactly_one_block_is_last, waves(1, 4), blocks(1, 2, 40)) {
    u32 *const lasts = test.scratch<u32>();
    if (test.is_last_block())
        WK_EXPECT_LT(atomic_add(lasts, 1u), block_size());
}

// As a split reduction ends: each block publishes, fences and takes a ticket, and the last reads it all.
WK_TEST(the_last_ticket_sees_every_block, waves(1, 4), blocks(1, 2, 300), lds(4), scratch(1 << 20)) {
    u32 *const tickets = test.scratch<u32>(), *const published = tickets + 1;
    store<4>(published + test.global_id(), {{test.global_id() + 1}});
    barrier();
    if (thread_id() == 0) {
        fence();
        store<4>(lds(), {{atomic_add(tickets, 1u)}});
        fence();
    }
    barrier();
    if (load<4>(lds()).word[0] == block_count() - 1)
        for (u32 i = thread_id(); i < test.global_size(); i += block_size())
            WK_EXPECT_EQ(load<4>(published + i).word[0], i + 1);
}

WK_TEST(funnel_shift_joins_two_words, threads(32)) {
    WK_EXPECT_EQ(funnel_shift(0x89abcdefu, 0xf1234567u, thread_id()),
                 u32(0xf123456789abcdefull >> thread_id()));
}

WK_TEST(mul_high_is_unsigned, threads(32)) {
    WK_EXPECT_EQ(mul_high(~0u, ~0u - thread_id()), ~0u - thread_id() - 1);
    WK_EXPECT_EQ(mul_high(1u << thread_id(), 0x80000000u), (1u << thread_id()) / 2);
}

WK_TEST(leading_zeros_counts_up_to_32, threads(33)) {
    WK_EXPECT_EQ(leading_zeros(u32(0xffffffffull >> thread_id())), int(thread_id()));
}

WK_TEST(opaque_keeps_the_value) {
    u32 value = thread_id() * 3;
    opaque(value);
    WK_EXPECT_EQ(value, thread_id() * 3);
}
