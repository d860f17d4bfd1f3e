// Reductions within reductions. A block loads a tile once, and a program reduces it along any of its axes in
// turn, with each result a value of what follows.
//
//   tiles   | 0 | 1 | 2 | 0 | 1 | 2 |     One more reduction may span the tiles, as the sums of columns do
//   blocks    0   1   2   0   1   2       when a tile is rows. Blocks then take the tiles in turn, and leave
//                                         their states for a launch of wk::reduce to collect.
#pragma once

#include <kernels/nest/reduce.hpp>
#include <kernels/reduce/completion.hpp>
#include <kernels/reduce/source.hpp>

namespace wk {

// The axes along which each input varies.
template <u32... Axes>
struct varying {};

// An input, for a use after its first. It waits in between as it was loaded, and not as what it was widened
// to.
template <class Layout, u32 Axes, class Runs>
WK_DEVICE held<Layout, Axes, Runs> again(const held<Layout, Axes, Runs> &input) {
    return {still_packed(input.runs)};
}

struct nothing_spans {};

// The reductions that span tiles: along Reduced, of the pack along Axes that the program returns.
// Adjacent: the states of a run lie side by side.
template <u32 Axes, u32 Reduced, bool Adjacent, class Phase, class Partials>
struct spanning_phase {
    Partials partials;
};

template <u32 Axes, u32 Reduced, bool Adjacent, class... Ops, class Partials>
WK_DEVICE spanning_phase<Axes, Reduced, Adjacent, decltype(phase<Ops...>(0)), Partials>
spanning(const Partials &partials) {
    return {partials};
}

namespace detail {
template <u32 Axes, class Tile, class Input>
WK_DEVICE auto fetch_along(const Tile &tile, const Input &input) {
    constexpr int count = Tile::layout::template runs<Axes>;
    array<decltype(input.fetch(tile.template run_at<Axes>(0))), count> fetched;
    WK_UNROLL
    for (int run = 0; run < count; run++)
        fetched.items[run] = input.fetch(tile.template run_at<Axes>(run));
    return fetched;
}

template <u32... Axes, class Tile, int... I, class... Inputs, class Program>
WK_DEVICE auto run_program(varying<Axes...>, const Tile &tile,
                           [[maybe_unused]] const indexed_pack<sequence<I...>, Inputs...> &inputs,
                           const Program &program) {
    [[maybe_unused]] const auto loaded = settle_inputs(fetch_along<Axes>(tile, get<I>(inputs))...);
    return program(
        tile, held<typename Tile::layout, Axes, remove_cvref_t<decltype(get<I>(loaded))>>{get<I>(loaded)}...);
}

// Runs the program on the tile at `place`, and then `use(tile, what the program returned)`.
template <class Tiling, class Varying, int TableBytes, class Lengths, class Inputs, class Outputs,
          class Program, class Use>
WK_DEVICE void visit_tile(const Lengths &lengths, const typename Lengths::coordinates &place,
                          const Inputs &inputs, const Outputs &outputs, const Program &program,
                          const Use &use) {
    const auto origin = Tiling::origin(place, {});
    const auto box = Tiling::box_at(lengths, origin);
    load_tiles<per_block<Tiling::block>>(inputs, box);
    await_tiles(inputs);
    const auto tiled = tiled_outputs(outputs, box, origin);
    const nest_tile<nest_layout<Tiling>, TableBytes, Lengths, decltype(tiled)> tile{lengths, origin, tiled};
    use(tile, run_program(Varying{}, tile, tiled_inputs(inputs, box, origin), program));
    flush_tiles<per_block<Tiling::block>>(outputs, box);
}
} // namespace detail

// `program(tile, inputs...)` is made of hold, reduce_along and store. The largest table of states that it
// merges between waves takes TableBytes.
template <class Tiling, class Varying, int TableBytes, class Share, class Inputs, class Outputs,
          class Program>
WK_DEVICE void nest(const Share &share, const Inputs &inputs, const Outputs &outputs, const Program &program,
                    nothing_spans) {
    detail::visit_tile<Tiling, Varying, TableBytes>(share.lengths, share.tile_at, inputs, outputs, program,
                                                    [](const auto &, nothing_spans) {});
}

template <class Tiling, class Varying, int TableBytes, class Share, class Inputs, class Outputs,
          class Program, u32 Axes, u32 Reduced, bool Adjacent, class Phase, class Partials>
WK_DEVICE void nest(const Share &share, const Inputs &inputs, const Outputs &outputs, const Program &program,
                    const spanning_phase<Axes, Reduced, Adjacent, Phase, Partials> &spanning) {
    using Layout = nest_layout<Tiling>;
    tile_states<Layout, Axes, Reduced, Phase> own;
    WK_NO_UNROLL
    for (auto chunk = share.part; chunk < share.chunks.count(); chunk += share.parts) {
        auto place = share.chunks.unravel(chunk);
        WK_UNROLL
        for (int axis = 0; axis < Layout::rank; axis++)
            place[axis] += share.tile_at[axis];
        detail::visit_tile<Tiling, Varying, TableBytes>(
            share.lengths, place, inputs, outputs, program, [&](const auto &tile, const auto &fed) {
                own.accumulate(
                    tile, false, [](const auto &values) { return values; }, fed);
            });
        if constexpr (any_staged<Inputs> || any_staged<Outputs>)
            platform::barrier();
    }
    own.template merge<TableBytes>();

    constexpr u32 kept = Axes & ~Reduced;
    const nest_tile<Layout, TableBytes, decltype(share.lengths), int> tile{
        share.lengths, Tiling::origin(share.tile_at, {}), 0};
    const Partials &to = spanning.partials;
    constexpr int together = Adjacent ? decltype(own)::width : 1, count = together * Phase::state_words;
    constexpr int piece = count % 4 ? 1 : 4;
    WK_UNROLL
    for (int slot = 0; slot < own.slots; slot += together) {
        const auto run = tile.template run_at<kept>(slot / own.width, tile.template is_owner<kept>());
        const i64 state = share.part * to.spacing + to.locator.offset(run.element(slot % own.width));
        WK_UNROLL
        for (int first = 0; first < count; first += piece) {
            words<piece> stored;
            WK_UNROLL
            for (int i = first; i < first + piece; i++)
                stored.word[i - first] =
                    own.states.items[slot + i / Phase::state_words].word[i % Phase::state_words];
            if (run.live)
                platform::store<4 * piece>(to.data + state * Phase::state_words + first, stored);
        }
    }
}

} // namespace wk
