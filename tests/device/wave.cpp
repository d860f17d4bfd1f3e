// Shuffles of any type, and reductions over all or part of a wave.
#include <kernels/test.hpp>
#include <kernels/wave.hpp>

using namespace wk;
using platform::thread_id;
using platform::wave_size;

WK_TEST_TYPES(a_shuffle_moves_every_word, T, (f32, i64, f64), waves(1, 2)) {
    const auto of = [](u32 lane) { return T(-0x123456789ll * (lane + 1)); };
    WK_EXPECT_EQ(shuffle_xor<4>(of(thread_id())), of(thread_id() ^ 4));
}

WK_TEST(a_shuffle_moves_a_struct) {
    struct candidate {
        f32 value;
        u32 index, count;
    };
    const u32 other = thread_id() ^ wave_size / 2;
    const candidate got =
        shuffle_xor<wave_size / 2>(candidate{f32(thread_id()), ~thread_id(), 7 * thread_id()});
    WK_EXPECT(got.value == f32(other) && got.index == ~other && got.count == 7 * other);
}

// Each lane brings its own bit, so the sum says exactly which lanes were merged, and how often.
WK_DEVICE u64 lane_bit(u32 thread) { return u64(1) << thread % wave_size; }

template <int Lanes, int Step>
WK_DEVICE void expect_group(testing::context &test) {
    const u32 first = thread_id() - thread_id() / Step % Lanes * Step;
    u64 group = 0;
    for (u32 i = 0; i < Lanes; i++)
        group |= lane_bit(first + i * Step);
    WK_EXPECT_EQ(wave_reduce<Lanes, Step>(lane_bit(thread_id()), [](u64 a, u64 b) { return a + b; }), group);
}

WK_TEST_VALUES(neighbouring_lanes_reduce, Lanes, (1, 2, 4, 8, 16, wave_size), waves(1, 3)) {
    expect_group<Lanes, 1>(test);
}

WK_TEST_VALUES(interleaved_lanes_reduce, Step, (2, 8, 16), waves(1, 3)) {
    expect_group<2, Step>(test);
    expect_group<wave_size / Step, Step>(test);
}

WK_TEST_VALUES(an_ordered_merge_gets_the_lower_lanes_first, Step, (1, 2), waves(2)) {
    struct range {
        u32 first, last;
    };
    const range all =
        wave_reduce<wave_size / Step, Step, true>(range{thread_id(), thread_id()}, [&](range a, range b) {
            WK_EXPECT_EQ(a.last + Step, b.first);
            return range{a.first, b.last};
        });
    WK_EXPECT_EQ(all.first, thread_id() / wave_size * wave_size + thread_id() % Step);
    WK_EXPECT_EQ(all.last, all.first + wave_size - Step);
}

WK_TEST(every_lane_gets_the_same_bits) {
    const f32 sum = wave_reduce<wave_size>(1.0f / f32(thread_id() + 3), [](f32 a, f32 b) { return a + b; });
    WK_EXPECT_EQ(platform::shuffle(bit_cast<u32>(sum), 0), bit_cast<u32>(sum));
}
