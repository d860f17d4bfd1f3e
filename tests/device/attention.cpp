// The whole kernel beside plain loops. One block plays every block of the grid in turn.
#include <kernels/attention.hpp>
#include <kernels/test.hpp>

using namespace wk;
using namespace wk::attention;

constexpr int sequences = 3, positions = 80, depth = 24, channels = 20, waves_a_block = 2;
constexpr int lds_room = 24 << 10, cache_room = sequences * positions * depth, table_room = 20 << 10;
constexpr int scratch_room = 4 * (2 * cache_room + 2 * table_room);

// Thirds have no end in binary, so every piece of an f32 counts.
template <class T>
WK_DEVICE T made_up(int seed) {
    return convert<T>(f32(seed * 37 % 23 - 11) / 9);
}

struct unchanged {
    WK_DEVICE auto operator()(f32 x) const { return pack(x); }
};

struct problem {
    int queries, teams, slots_each, spread;

    // The queries of a sequence end `spread` apart.
    WK_DEVICE int length(int sequence, int query) const {
        return greater((sequence == 0 ? positions : sequence == 1 ? 0 : 35) - spread * query, 0);
    }
};

template <class T>
WK_DEVICE f64 expected(const problem &p, const T *keys, const T *values, int sequence, int query,
                       int channel) {
    f64 total = 0, sum = 0;
    for (int t = 0; t < p.length(sequence, query); t++) {
        f32 score = 0;
        for (int d = 0; d < depth; d++)
            score += convert<f32>(made_up<T>((sequence * 16 + query) * depth + d)) *
                     convert<f32>(keys[(sequence * positions + t) * depth + d]);
        const f64 weight = math::exp(score / 4);
        total += weight,
            sum += weight * convert<f32>(values[(sequence * positions + t) * channels + channel]);
    }
    return total > 0 ? sum / total : 0;
}

template <class T, class Scoring, class Weighing, int Queries, bool Ragged>
WK_DEVICE void expect_attention(testing::context &test, const problem &p) {
    using layout = tiling<waves_a_block, 1, Queries, 32, 4, 64, 4>;
    f32 *const tables = test.scratch<f32>(), *const result = tables + table_room;
    u32 *const counters = reinterpret_cast<u32 *>(result + table_room / 2);
    T *const keys = reinterpret_cast<T *>(result + table_room), *const values = keys + cache_room;
    // Nothing is valid past a length, and a ragged sequence's last value is a NaN for its first query alone.
    local_stride(cache_room, [&](int at) {
        const int row = at / depth, value_row = at / channels;
        const T nan = convert<T>(quiet_nan<f32>());
        keys[at] = row % positions < p.length(row / positions, 0) ? made_up<T>(at * 3 + row) : nan;
        values[at] = value_row % positions < p.length(value_row / positions, 0) - Ragged
                         ? made_up<T>(at + value_row)
                         : nan;
    });
    local_stride(64, [&](int at) { counters[at] = 0; });
    platform::barrier();

    const auto address = [](const void *pointer) { return reinterpret_cast<u64>(pointer); };
    const auto same = conditional_t<is_same<T, f32>, unchanged, as_stored>{};
    for (int team = 0; team < p.teams; team++) {
        attend<layout, Scoring, Weighing, lds_room>(
            team, lengths<i32, dynamic, 1, 1, 1>(p.teams),
            dealer<layout::block, 32>{sequences, p.teams, p.slots_each}, workspace<4>{tables, counters, 16},
            space_of(lengths<i32, sequences>(), lengths<i32, dynamic>(p.queries), lengths<i32, positions>(),
                     lengths<i32, depth>(), lengths<i32, channels>()),
            up_to<Ragged>(pack(counter<i32>(0, by_strides<i32, 16, 1>())),
                          [&](i32 at) { return pack(p.length(at / 16, at % 16)); }),
            term_of(pack(counter<i32>(0, by_strides<i32, 16 * depth, depth, 0, 1>())),
                    [](i32 at) { return pack(made_up<T>(at)); }),
            term_of(pack(input<T, access::aligned>(address(keys),
                                                   by_strides<i32, positions * depth, 0, depth, 1>())),
                    same),
            term_of(pack(), [](f32 sum) { return pack(sum / 4); }),
            term_of(pack(input<T, access::aligned>(
                        address(values), by_strides<i32, positions * channels, 0, channels, 0, 1>())),
                    same),
            term_of(pack(), [](f32, f32 total, f32 sum) { return pack(total == 0 ? 0 : sum / total); }),
            pack(output<f32, access::single>(address(result),
                                             by_strides<i32, 16 * channels, channels, 0, 0, 1>())),
            has_started{});
        platform::barrier();
    }

    local_stride(sequences * p.queries * channels, [&](int at) {
        const int sequence = at / channels / p.queries, query = at / channels % p.queries,
                  channel = at % channels;
        WK_NOTE(at);
        WK_EXPECT_NEAR(result[(sequence * 16 + query) * channels + channel],
                       expected(p, keys, values, sequence, query, channel), 2e-5, 1e-5);
    });
    local_stride(64, [&](int at) { WK_EXPECT_EQ(counters[at], 0u); });
    platform::barrier();
}

WK_TEST(any_cut_gives_the_same_sums, waves(waves_a_block), lds(lds_room), scratch(scratch_room)) {
    using scoring = pieced_product<f16, 1, 1, true>;
    using weighing = pieced_product<f16, 2, 1, true>;
    for (int round = 0; round < 4; round++)
        expect_attention<f16, scoring, weighing, 4, false>(test, {3, 1 + round % 3 * 3, round / 3 * 3, 0});
}

WK_TEST(f32_keeps_its_digits_and_each_query_its_length, waves(waves_a_block), lds(lds_room),
        scratch(scratch_room)) {
    using scoring = pieced_product<bf16, 3, 3, false>;
    using weighing = pieced_product<bf16, 2, 3, false>;
    expect_attention<f32, scoring, weighing, 16, true>(test, {11, 3, 0, 5});
}
