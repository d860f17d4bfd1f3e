// A reduction over windows that overlap: pooling, or a depthwise convolution. A lane computes a tile of
// outputs from one patch of the input, which it holds in registers. With windows of 3 x 3 and tiles of 2 x 2:
//
//   . . . . . .      patch of lane 0: the first four columns, and of lane 1: the last four
//   . 0 0 1 1 .
//   . 0 0 1 1 .      If channels lie last in memory, each dot is a vector of them, and neighbouring lanes
//   . . . . . .      take neighbouring channels first. Otherwise vectors lie along the patch's rows.
//
// Taps along any further axis are a loop, with a patch for each step. The last tile along an axis is moved
// back to lie wholly inside, so no load needs a test for the end of the stage.
#pragma once

#include <kernels/reduce/phase.hpp>
#include <kernels/windows/inputs.hpp>

namespace wk {

// In place of a phase of one sum, where `feed` gives the two factors of each term.
template <class T, class Feed>
struct product_phase {
    Feed feed;

    WK_DEVICE static T init() { return 0; }

    template <class Factors, int N>
    WK_DEVICE static T accumulate(T total, const array<Factors, N> &terms, const array<bool, N> &, bool) {
        WK_UNROLL
        for (const Factors &term : terms.items)
            total = math::fma(get<0>(term), get<1>(term), total);
        return total;
    }

    WK_DEVICE static auto finish(T total, i64) { return pack(total); }
};

template <class T, class Feed>
WK_DEVICE product_phase<T, Feed> sum_of_products(const Feed &feed) {
    return {feed};
}

// Lanes side by side take Width channels each, and a lane takes Turns tiles, one after another.
template <int Block, class Down, class Across, int ChannelAxis, int Lanes, int Width, int Turns>
struct window_layout {
    using down = Down;
    using across = Across;
    static constexpr int block = Block, lanes = Lanes, width = Width;
    static constexpr int tiles_a_turn = Block / Lanes, turns = Turns;
    static constexpr int channel_axis = ChannelAxis, channels = ChannelAxis < 0 ? 1 : Width;
    static constexpr int run_axis = ChannelAxis < 0 ? Across::axis : ChannelAxis;
    static constexpr int row_outputs = Across::outputs * channels;

    template <class Spot>
    using tile = window_tile<Down, Across, ChannelAxis, channels, Spot>;
};

namespace detail {

// `wanted` is where the tile would start if it were not moved back.
template <class Spot>
struct placed_tile {
    Spot wanted, origin;
    bool live;
};

template <int Axis, int Size, class Lengths, class Spot>
WK_DEVICE void place_along([[maybe_unused]] const Lengths &lengths,
                           [[maybe_unused]] placed_tile<Spot> &tile) {
    if constexpr (Axis >= 0) {
        tile.wanted.at[Axis] *= Size;
        tile.origin.at[Axis] =
            lesser(tile.wanted.at[Axis], typename Lengths::index_type(lengths[Axis] - Size));
    }
}

// A lane with no tile repeats another's.
template <class Layout, class Index, class Lengths, class Tiles>
WK_DEVICE auto place_tile(Index turn, Index channel_group, const Lengths &lengths, const Tiles &tiles) {
    const u32 own = platform::thread_id() / Layout::lanes;
    const Index number = turn * Layout::tiles_a_turn + Index(own);
    const spot<Index, Lengths::rank> first{tiles.unravel(lesser(number, Index(tiles.count() - 1))), 0};
    placed_tile<spot<Index, Lengths::rank>> tile{
        moved<Layout::channel_axis>(first,
                                    channel_group * Layout::lanes + Index(per_lanes<Layout::lanes>::id())),
        first, own < Layout::tiles_a_turn && number < tiles.count()};
    place_along<Layout::channel_axis, Layout::width>(lengths, tile);
    place_along<Layout::down::axis, Layout::down::outputs>(lengths, tile);
    place_along<Layout::across::axis, Layout::across::outputs>(lengths, tile);
    return tile;
}

template <class Layout, class Lengths, class Inputs>
WK_DEVICE void fill_tables([[maybe_unused]] typename Lengths::index_type group,
                           [[maybe_unused]] const Lengths &lengths, const Inputs &inputs) {
    bool any = false;
    inputs.each([&](auto, [[maybe_unused]] const auto &input) {
        if constexpr (is_tabulated<remove_cvref_t<decltype(input)>>) {
            input.template fill<Layout::block, Layout::channel_axis>(
                typename Lengths::index_type(group * Layout::lanes * Layout::width),
                lengths[Layout::channel_axis]);
            any = true;
        }
    });
    if (any)
        platform::barrier();
}

template <class Layout, class Inputs, class Spot, class Taps>
WK_DEVICE auto fetch_step(const Inputs &inputs, const Spot &origin, const Taps &first_taps) {
    typename Layout::template tile<Spot> tile{origin};
    WK_UNROLL
    for (int axis = 0; axis < Taps::size; axis++)
        tile.origin.at[axis] += first_taps[axis];
    return inputs.map([&](auto, const auto &input) { return input.fetch(tile); });
}

// Row by row of the patch, so that only one row at a time takes registers as wide values.
template <class Layout, class States, class Phase, int... I, class... Fetched>
WK_DEVICE void accumulate_patch(States &states, const Phase &phase,
                                const indexed_pack<sequence<I...>, Fetched...> &fetched) {
    constexpr int taps = Layout::across::taps;
    WK_UNROLL
    for (int slot = 0; slot < Layout::down::slots; slot++) {
        WK_UNROLL
        for (int row = 0; row < Layout::down::outputs; row++) {
            const int tap_row = Layout::down::tap_at(row, slot);
            if (tap_row < 0)
                continue;
            WK_UNROLL
            for (int i = 0; i < Layout::row_outputs; i++) {
                const tile_place output{row, i / Layout::channels, i % Layout::channels};
                const auto fed = tabulate<taps>([&](int tap) {
                    return phase.feed(get<I>(fetched).at({tap_row, tap, 0}, output)...);
                });
                states[row][i] = Phase::accumulate(states[row][i], fed, filled<taps>(true), false);
            }
        }
    }
}

template <class Layout, class Phase, class Spot, class States, class Inputs, class Outputs, class Body>
WK_DEVICE void write_tile(const placed_tile<Spot> &placed, const States &states, i64 taps,
                          const Inputs &inputs, const Outputs &outputs, const Body &body) {
    constexpr int runs_a_row = Layout::row_outputs / Layout::width,
                  count = Layout::down::outputs * runs_a_row;
    const typename Layout::template tile<Spot> tile{placed.origin};
    const auto runs = tabulate<count>([&](int run) {
        const Spot start =
            tile.at({}, {run / runs_a_row, run % runs_a_row * Layout::width / Layout::channels, 0});
        bool live = placed.live;
        WK_UNROLL
        for (int axis = 0; axis < start.at.size; axis++)
            live = live && start.at[axis] >= placed.wanted.at[axis];
        return axis_run<Spot, Layout::run_axis, Layout::width>{start, live};
    });
    const auto values = load_runs<count>(inputs, runs);
    WK_UNROLL
    for (int run = 0; run < count; run++)
        store_run(outputs, runs.items[run], [&](int i) {
            return evaluate(
                body, values, run, i,
                Phase::finish(states[run / runs_a_row][run % runs_a_row * Layout::width + i], taps));
        });
}

} // namespace detail

// `tiles` counts them along the kept axes but the channels, and `steps` has the lengths of the reduced axes
// that are a loop; both are 1 along the others. `groups` counts the blocks' shares of {the tiles, the
// channels}. `body(row inputs..., results...)` gives the outputs.
template <class Layout, class Lengths, class Tiles, class Groups, class Steps, class Inputs, class Phase,
          class RowInputs, class Outputs, class Body>
WK_DEVICE void windows(typename Lengths::index_type block, const Lengths &lengths, const Tiles &tiles,
                       const Groups &groups, const Steps &steps, const Inputs &inputs, const Phase &phase,
                       const RowInputs &row_inputs, const Outputs &outputs, const Body &body) {
    using Index = typename Lengths::index_type;
    const auto group = groups.unravel(block);
    const i64 taps = steps.count() * Layout::down::taps * Layout::across::taps;
    WK_NO_UNROLL
    for (int turn = 0; turn < Layout::turns; turn++) {
        const auto placed =
            detail::place_tile<Layout>(Index(group[0] * Layout::turns + turn), group[1], lengths, tiles);
        auto fetched = detail::fetch_step<Layout>(inputs, placed.origin, steps.unravel(0));
        if (turn == 0)
            detail::fill_tables<Layout>(group[1], lengths, inputs);
        auto states = filled<Layout::down::outputs>(filled<Layout::row_outputs>(Phase::init()));
        WK_NO_UNROLL
        for (int step = 1;; step++) {
            platform::end_loads();
            detail::accumulate_patch<Layout>(states, phase, fetched);
            if (step == steps.count())
                break;
            fetched = detail::fetch_step<Layout>(inputs, placed.origin, steps.unravel(step));
        }
        detail::write_tile<Layout, Phase>(placed, states, taps, row_inputs, outputs, body);
    }
}

} // namespace wk
