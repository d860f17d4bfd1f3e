// Where a block's passes over its rows get their elements. The blocks that share a tile take its chunks in
// turn; with three of them, block 1 has
//
//   chunks   . 1 . . 1 . . 1
//
// It reads those from memory in every pass (streamed), or once, into LDS or registers (resident).
#pragma once

#include <kernels/tile.hpp>

namespace wk {

struct streamed {
    static constexpr int chunks = 0;
    static constexpr u32 in_registers = 0;
};

// A block has at most Chunks. Staged inputs get a buffer for each. With one chunk, the inputs whose bits are
// set in InRegisters are loaded at the start and held; any other is read again by each pass that uses it.
template <int Chunks, u32 InRegisters = 0>
struct resident {
    static_assert(Chunks == 1 || InRegisters == 0, "registers hold one chunk");
    static constexpr int chunks = Chunks;
    static constexpr u32 in_registers = InRegisters;
};

// One block's share of a stage.
template <class Lengths, class Chunks>
struct row_share {
    using index_type = typename Lengths::index_type;
    Lengths lengths;
    Chunks chunks;
    typename Lengths::coordinates tile_at;
    index_type tile, part, parts;
};

// `tiles` and `chunks` count boxes along the kept and the reduced axes, and are 1 along the others.
// `split` is {tiles, blocks a tile}.
template <class Lengths, class Tiles, class Chunks, class Split>
WK_DEVICE row_share<Lengths, Chunks> share_of(typename Lengths::index_type block, const Lengths &lengths,
                                              const Tiles &tiles, const Chunks &chunks, const Split &split) {
    const auto place = split.unravel(block);
    return {lengths, chunks, tiles.unravel(place[0]), place[0], place[1], split[1]};
}

// Without this, the compiler would hold a row as the wide values that the last pass converted it to.
template <class Values>
WK_DEVICE Values still_packed(const Values &values) {
    return values;
}

template <class T, int N>
WK_DEVICE vec<T, N> still_packed(vec<T, N> values) {
    if constexpr (sizeof(T) < 4 && N > 1) {
        WK_UNROLL
        for (int i = 0; i < values.word_count; i++)
            platform::opaque(values.word[i]);
    }
    return values;
}

// Calls use(sweep), where sweep(constant<pass>, f) calls f(runs, values, box, is_first) for each chunk.
template <class Tiling, class Residency, class Share, class Inputs, class Anchor, class Use>
WK_DEVICE void with_source(const Share &share, const Inputs &inputs, const Anchor &anchor, const Use &use) {
    using Index = typename Share::index_type;
    using block = per_block<Tiling::block>;
    constexpr int count = Tiling::runs_per_lane;
    const Index end = share.chunks.count();

    const auto origin_of = [&](Index chunk) {
        return Tiling::origin(share.tile_at, share.chunks.unravel(chunk));
    };
    const auto runs_at = [&](const auto &origin) {
        return tabulate<count>([&](int i) { return Tiling::run_at(i, share.lengths, origin, anchor); });
    };

    if constexpr (Residency::chunks == 1) {
        const auto origin = origin_of(share.part);
        const auto box = Tiling::box_at(share.lengths, origin);
        const auto runs = runs_at(origin);
        load_tiles<block>(inputs, box);
        await_tiles(inputs);
        const auto tiled = tiled_inputs(inputs, box);
        const auto load_those = [&](auto held) {
            return load_runs<count>(tiled.map([](auto which, const auto &input) {
                if constexpr ((Residency::in_registers >> decltype(which)::value & 1) ==
                              decltype(held)::value)
                    return input;
                else
                    return scalar_operand<u32>{};
            }),
                                    runs);
        };
        const auto held = load_those(constant<1>{});
        use([&](auto pass, const auto &f) {
            const auto values = load_those(constant<0>{}).map([&](auto which, const auto &fresh) {
                constexpr int input = decltype(which)::value;
                if constexpr (!(Residency::in_registers >> input & 1))
                    return fresh;
                else if constexpr (decltype(pass)::value == 0)
                    return get<input>(held);
                else
                    return tabulate<count>([&](int i) { return still_packed(get<input>(held)[i]); });
            });
            f(runs, values, box, true);
        });
    } else {
        constexpr bool is_resident = Residency::chunks > 0;
        if constexpr (is_resident) {
            WK_NO_UNROLL
            for (Index chunk = share.part, buffer = 0; chunk < end; chunk += share.parts, buffer++)
                load_tiles<block>(inputs, Tiling::box_at(share.lengths, origin_of(chunk)), int(buffer));
            await_tiles(inputs);
        }
        use([&](auto, const auto &f) {
            WK_NO_UNROLL
            for (Index chunk = share.part, buffer = 0; chunk < end;
                 chunk += share.parts, buffer += is_resident) {
                const auto origin = origin_of(chunk);
                const auto box = Tiling::box_at(share.lengths, origin);
                const auto runs = runs_at(origin);
                if constexpr (!is_resident) {
                    load_tiles<block>(inputs, box);
                    await_tiles(inputs);
                }
                f(runs, load_runs<count>(tiled_inputs(inputs, box, int(buffer)), runs), box, false);
                if constexpr (!is_resident && any_staged<Inputs>)
                    platform::barrier();
            }
        });
    }
}

} // namespace wk
