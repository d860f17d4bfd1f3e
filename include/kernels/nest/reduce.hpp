// Reduces a tile's values along any of its axes: within each lane, then by shuffles, then through LDS.
#pragma once

#include <kernels/nest/tile.hpp>
#include <kernels/reduce/merge.hpp>
#include <kernels/reduce/phase.hpp>

namespace wk {

// The lanes whose numbers differ only in Bits share Slots outputs. To a block_merger it serves as a tiling.
template <int Block, u32 Bits, int Slots>
struct lane_group {
    WK_DEVICE static constexpr int count_of(u32 bits) { return bits ? 2 * count_of(bits & (bits - 1)) : 1; }

    static constexpr u32 wave_bits = Bits % platform::wave_size;
    static constexpr int block = Block, slots = Slots;
    static constexpr int reduced_lanes = count_of(Bits), kept_lanes = Block / reduced_lanes;
    static constexpr int waves = count_of(Bits - wave_bits);
    static constexpr bool kept_lanes_adjoin = false;

    WK_DEVICE static int kept_lane() { return lane_among<(Block - 1) & ~Bits>(); }

    // LDS has the merged states, of up to TableBytes, and then each wave's.
    template <class Phase, int TableBytes>
    WK_DEVICE static auto merge(array<typename Phase::state, Slots> states) {
        WK_UNROLL
        for (auto &state : states.items)
            state = merge_in_wave<Phase, wave_bits>(state);
        if constexpr (waves == 1) {
            return states;
        } else {
            using merger = block_merger<lane_group, Phase::state_words>;
            static_assert(merger::table_bytes <= TableBytes, "too little LDS");
            const auto partial = merger::template table_at<Phase, waves>(TableBytes);
            if ((platform::thread_id() & wave_bits) == 0)
                partial.write_own(lane_among<Bits - wave_bits>(), states);
            platform::barrier();
            return merger::template merge_parts<Phase, waves>(partial, merger::template table_at<Phase>(0));
        }
    }

private:
    // The lowest stretch of set bits is one axis's, or those of neighbours.
    template <u32 Chosen>
    static constexpr u32 step = Chosen &(0 - Chosen);
    template <u32 Chosen>
    static constexpr u32 stretch = Chosen & ~(Chosen + step<Chosen>);

    template <u32 Chosen>
    WK_DEVICE static int lane_among() {
        if constexpr (Chosen == 0)
            return 0;
        else
            return int((platform::thread_id() & stretch<Chosen>) / step<Chosen>) +
                   count_of(stretch<Chosen>) * lane_among<Chosen - stretch<Chosen>>();
    }

    template <class Phase, u32 Chosen>
    WK_DEVICE static typename Phase::state merge_in_wave(const typename Phase::state &state) {
        if constexpr (Chosen == 0)
            return state;
        else
            return merge_in_wave<Phase, Chosen - stretch<Chosen>>(
                wave_reduce<count_of(stretch<Chosen>), step<Chosen>, Phase::ordered>(state,
                                                                                     op::merging<Phase>{}));
    }
};

// A lane's states of a reduction along Reduced of values along Axes.
template <class Layout, u32 Axes, u32 Reduced, class Phase>
struct tile_states {
    static constexpr u32 kept = Axes & ~Reduced;
    static constexpr int slots = Layout::template elements<kept>, width = Layout::template width<kept>;
    array<typename Phase::state, slots> states = filled<slots>(Phase::init());

    template <class Tile, class Feed, class... Values>
    WK_DEVICE void accumulate(const Tile &tile, bool is_first, const Feed &feed, const Values &...values) {
        constexpr int count = Layout::template elements<Reduced>, across = Layout::template width<Reduced>;
        array<bool, count> counted;
        WK_UNROLL
        for (int i = 0; i < count; i++)
            counted.items[i] = tile.template run_at<Reduced>(i / across).live;
        WK_UNROLL
        for (int slot = 0; slot < slots; slot++) {
            array<decltype(feed(values.template at<Axes>(0, 0)...)), count> fed;
            WK_UNROLL
            for (int i = 0; i < count; i++) {
                const int run = Layout::template project<kept, Axes>(slot / width) +
                                Layout::template project<Reduced, Axes>(i / across);
                fed.items[i] = feed(values.template at<Axes>(run, slot % width + i % across)...);
            }
            states.items[slot] = Phase::accumulate(states.items[slot], fed, counted, is_first);
        }
    }

    template <int TableBytes>
    WK_DEVICE void merge() {
        using group = lane_group<Layout::block, Layout::template lane_bits<Reduced>, slots>;
        states = group::template merge<Phase, TableBytes>(states);
    }
};

// A pack of the phase's results, for each place along the other Axes. The tile has all of Reduced.
template <u32 Axes, u32 Reduced, class Tile, class Phase, class... Values>
WK_DEVICE auto reduce_along(const Tile &tile, const Phase &phase, const Values &...values) {
    using Layout = typename Tile::layout;
    tile_states<Layout, Axes, Reduced, Phase> own;
    own.accumulate(tile, true, phase.feed, values...);
    own.template merge<Tile::table_bytes>();

    typename Tile::Index count = 1;
    WK_UNROLL
    for (int axis = 0; axis < Layout::rank; axis++)
        count *= Reduced >> axis & 1 ? tile.lengths[axis] : 1;
    held_array<Layout, Axes & ~Reduced, decltype(Phase::finish(Phase::init(), count))> results;
    WK_UNROLL
    for (int slot = 0; slot < own.slots; slot++)
        results.runs.items[slot / own.width].items[slot % own.width] =
            Phase::finish(own.states.items[slot], count);
    return results;
}

// One reduction's results, of those of its phase.
template <int Which, class Layout, u32 Axes, class Runs>
WK_DEVICE auto result(const held<Layout, Axes, Runs> &packs) {
    held<Layout, Axes, array<decltype(column<Which>(packs.runs.items[0])), Runs::size>> own;
    WK_UNROLL
    for (int run = 0; run < Runs::size; run++)
        own.runs.items[run] = column<Which>(packs.runs.items[run]);
    return own;
}

} // namespace wk
