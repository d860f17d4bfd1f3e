// A block's merge, for each way that the lanes of an output can lie in its waves.
#include <kernels/reduce/merge.hpp>
#include <kernels/reduce/phase.hpp>
#include <kernels/test.hpp>
#include <kernels/tiling.hpp>

using namespace wk;

template <int Rows, int Lanes, int Repeats = 1>
using rows = tiling<1, row_ends::whole, lanes_along::reduced, kept<Rows, Repeats>, reduced<Lanes, 1>>;
template <int Columns, int Lanes, int Width = 1>
using columns = tiling<Width, row_ends::whole, lanes_along::kept, reduced<Lanes, 1>, kept<Columns, 1>>;

using wide_sum = decltype(phase<op::sum<i64>>(0));
using narrow_max = decltype(phase<op::max<i32>>(0));

struct lopsided : op::sum<f32> {
    static constexpr bool ordered = true;
    WK_DEVICE static f32 merge(f32 a, f32 b) { return a + b / 3; }
};
using variance = decltype(phase<op::moments<f32>>(0));
using ordered_phase = decltype(phase<lopsided>(0));

template <class Tiling>
using merger = block_merger<Tiling, variance::state_words>;

// No two sets of these have the same sum by accident.
WK_DEVICE i64 token(int output, int member) {
    const u64 mixed = u64(output * 2048 + member + 1) * 0x9e3779b97f4a7c15;
    return i64((mixed ^ mixed >> 29) >> 16);
}

template <class Phase, class Tiling, class Value>
WK_DEVICE auto states_of(const Value &value_of_output) {
    return tabulate<Tiling::slots>([&](int slot) {
        auto fed = pack(value_of_output(state_table<Tiling, 1>::output_of(slot)));
        return Phase::accumulate(Phase::init(), array<decltype(fed), 1>{{fed}}, array<bool, 1>{{true}}, true);
    });
}

template <class Tiling, class States>
WK_DEVICE void expect_all_tokens(testing::context &test, const States &states, int members) {
    for (int slot = 0; slot < Tiling::slots && Tiling::is_busy(); slot++) {
        i64 sum = 0;
        WK_NO_UNROLL
        for (int member = 0; member < members; member++)
            sum += token(state_table<Tiling, 1>::output_of(slot), member);
        WK_EXPECT_EQ(get<0>(wide_sum::finish(states[slot], 0)), sum);
    }
}

// Phases of unlike widths follow each other with no barrier between them.
template <class Tiling>
WK_DEVICE void expect_merged(testing::context &test) {
    const int member = Tiling::reduced_lane();
    const auto tops = merger<Tiling>::template merge<narrow_max>(
        states_of<narrow_max, Tiling>([&](int output) { return output + (member ^ 1); }));
    const auto sums = merger<Tiling>::template merge<wide_sum>(
        states_of<wide_sum, Tiling>([&](int output) { return token(output, member); }));
    expect_all_tokens<Tiling>(test, sums, Tiling::reduced_lanes);
    if (Tiling::is_busy())
        WK_EXPECT_EQ(i32(tops[0].word[0]), Tiling::kept_lane() + greater(Tiling::reduced_lanes - 1, 1));
}

WK_TEST_TYPES(the_lanes_of_a_row_merge, Tiling,
              (rows<64, 1>, rows<16, 4, 2>, rows<3, 16>, rows<2, 64>, rows<3, 128, 2>, rows<1, 1024>),
              threads(Tiling::block), lds(merger<Tiling>::lds_bytes)) {
    expect_merged<Tiling>(test);
}

WK_TEST_TYPES(the_lanes_of_a_column_merge, Tiling,
              (columns<4, 8>, columns<8, 32, 2>, columns<64, 2, 4>, columns<5, 16>, columns<96, 2>),
              threads(Tiling::block), lds(merger<Tiling>::lds_bytes)) {
    expect_merged<Tiling>(test);
}

WK_TEST_TYPES(states_from_elsewhere_are_gathered_once, Tiling, (rows<4, 16>, columns<32, 4, 2>),
              threads(Tiling::block), lds(merger<Tiling>::lds_bytes)) {
    WK_NO_UNROLL
    for (int count = 0; count < 9 * Tiling::reduced_lanes;
         count += count < 4 ? 1 : Tiling::reduced_lanes - 1) {
        const auto sums = merger<Tiling>::template gather<wide_sum>(count, [&](int part) {
            WK_EXPECT_LT(part, count);
            return states_of<wide_sum, Tiling>([&](int output) { return token(output, part); });
        });
        WK_NOTE(count);
        expect_all_tokens<Tiling>(test, sums, count);
    }
}

template <class Tiling, class Phase>
WK_DEVICE void expect_same_bits(testing::context &test) {
    const auto merged = merger<Tiling>::template merge<Phase>(
        states_of<Phase, Tiling>([](int) { return 1.0f / f32(Tiling::reduced_lane() + 3); }));
    const state_table<Tiling, Phase::state_words> leaders{test.scratch<u32>()};
    if (Tiling::is_leader())
        leaders.write_own(0, merged);
    platform::barrier();
    for (int i = 0; i < Phase::state_words; i++)
        WK_EXPECT_EQ(merged[0].word[i], leaders.read_own(0)[0].word[i]);
    platform::barrier();
}

WK_TEST_TYPES(every_lane_gets_the_same_bits, Tiling, (rows<1, 32>, rows<1, 256>), threads(Tiling::block),
              lds(merger<Tiling>::lds_bytes)) {
    expect_same_bits<Tiling, variance>(test);
    expect_same_bits<Tiling, ordered_phase>(test);
}
