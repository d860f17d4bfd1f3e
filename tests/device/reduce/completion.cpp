// The blocks that share a tile bring their states together: in a cluster, or through the workspace.
#include <kernels/index.hpp>
#include <kernels/reduce/completion.hpp>
#include <kernels/reduce/phase.hpp>
#include <kernels/reduce/source.hpp>
#include <kernels/test.hpp>

using namespace wk;

// Fewer lanes than the most parts below, so that a lane gathers several.
using layout = tiling<1, row_ends::whole, lanes_along::kept, reduced<4, 1>, kept<32, 2>>;
using sum = decltype(phase<op::sum<f32>>(0));
using states = array<sum::state, layout::slots>;

constexpr int tiles = 2, outputs = 64, lds_bytes = 8192;
constexpr int columns = tiles * outputs - 3; // so the last tile is not full

// Words of scratch.
constexpr int counters = 0, finishers = 16, merged = 64, partials = 1024;

WK_DEVICE auto place_of(i32 block, i32 parts) {
    return share_of(block, lengths<i32, 1000, columns>(), lengths<i32, 1, tiles>(), lengths<i32, 250, 1>(),
                    lengths<i32, 0, dynamic>(parts));
}
using place = decltype(place_of(0, 1));

WK_DEVICE place own_place() {
    return place_of(i32(platform::block_id()), i32(platform::block_count()) / tiles);
}

// Whole numbers, so that the sum is exact in any order.
WK_DEVICE f32 term(i32 tile, i32 part, int slot, int lane) {
    return f32((tile + 1) * (state_table<layout, 1>::output_of(slot) + 1) + part * part * 7 + lane);
}

WK_DEVICE states own_states(const place &at) {
    return tabulate<layout::slots>(
        [&](int slot) { return bit_cast<sum::state>(term(at.tile, at.part, slot, layout::reduced_lane())); });
}

WK_DEVICE void expect_totals(testing::context &test, const states &got, const place &at) {
    for (int slot = 0; slot < layout::slots; slot++) {
        if (at.tile * outputs + state_table<layout, 1>::output_of(slot) >= columns)
            continue;
        f32 total = 0;
        for (int i = 0; i < at.parts * layout::reduced_lanes; i++)
            total += term(at.tile, i / layout::reduced_lanes, slot, i % layout::reduced_lanes);
        WK_EXPECT_EQ(bit_cast<f32>(got[slot]), total);
    }
}

// A launch that is at phase Current completes phase 0 of 2.
template <split_step Step, int Current = 0>
WK_DEVICE bool take_step(testing::context &test, states &own, const place &at) {
    u32 *const workspace = test.scratch<u32>();
    const auto stored = [&](int first) {
        return states_at(u64(workspace + first), by_strides<i32, 0, 1>(), columns);
    };
    return split<Step, Current>(u64(workspace + counters), stored(partials), stored(merged), at.parts, 1000)
        .template complete<0, sum, layout, 1>(own, at, 2);
}

// Stands for the next launch.
WK_DEVICE void expect_kept_for_later(testing::context &test, const place &at) {
    states read{};
    WK_EXPECT(take_step<split_step::apply, 1>(test, read, at));
    expect_totals(test, read, at);
}

WK_TEST_VALUES(one_block_of_a_tile_finishes, Step,
               (split_step::deposit_and_collect, split_step::add_and_collect), threads(layout::block),
               blocks(tiles, 3 * tiles, 19 * tiles), lds(lds_bytes)) {
    u32 *const workspace = test.scratch<u32>();
    const place at = own_place();
    states own = own_states(at);
    if (take_step<Step>(test, own, at)) {
        expect_totals(test, own, at);
        platform::atomic_add(workspace + finishers + at.tile, 1u);
    }
    if (!test.is_last_block())
        return;
    platform::fence();
    for (i32 tile = 0; tile < tiles; tile++) {
        WK_EXPECT_EQ(workspace[finishers + tile], u32(layout::block));
        WK_EXPECT_EQ(workspace[counters + tile], 0u);
        expect_kept_for_later(test, place_of(tile * at.parts, at.parts));
    }
    if (Step == split_step::add_and_collect)
        local_stride(columns, [&](i32 i) { WK_EXPECT_EQ(workspace[partials + i], 0u); });
}

WK_TEST(a_later_launch_collects_the_deposits, threads(layout::block), blocks(tiles, 19 * tiles),
        lds(lds_bytes)) {
    states own = own_states(own_place());
    WK_EXPECT(!take_step<split_step::deposit>(test, own, own_place()));
    if (!test.is_last_block())
        return;
    platform::fence();
    for (i32 tile = 0; tile < tiles; tile++) {
        const place at = place_of(tile * own_place().parts, own_place().parts);
        WK_EXPECT(take_step<split_step::collect>(test, own, at));
        expect_totals(test, own, at);
        platform::barrier();
        expect_kept_for_later(test, at);
    }
}

WK_TEST(an_unsplit_block_has_the_whole_row, threads(layout::block), blocks(tiles), lds(lds_bytes)) {
    states own = own_states(own_place());
    WK_EXPECT(unsplit{}.complete<0, sum, layout, 1>(own, own_place(), 1));
    expect_totals(test, own, own_place());
}

// Three phases, each with other terms.
WK_TEST_VALUES(every_block_of_a_cluster_gets_the_total, Size, (2, 3, 8), cluster(Size), blocks(tiles),
               threads(layout::block), lds(lds_bytes)) {
    if constexpr (platform::has_clusters) {
        using merger = block_merger<layout, 1>;
        static_assert(merger::lds_bytes + clustered<Size>::lds_bytes(3, merger::table_bytes) <= lds_bytes);
        clustered<Size>::begin(3, merger::lds_bytes);
        repeat<3>([&](auto phase) {
            place at = own_place();
            at.tile = (at.tile + phase) % tiles;
            states own = own_states(at);
            WK_EXPECT(
                clustered<Size>{}.template complete<decltype(phase)::value, sum, layout, 1>(own, at, 3));
            expect_totals(test, own, at);
        });
    }
}
