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
    static constexpr int sure_runs = 0;
};

// For a stage that follows one that finished at the end of the same memory.
struct streamed_from_end : streamed {};

// A block has at most Chunks. Staged inputs get a buffer for each. With one chunk, the inputs whose bits are
// set in InRegisters are loaded at the start and held; any other is read again by each pass that uses it.
// They are held as they were loaded, unless KeepsWork lets the compiler hold what a pass computed from them.
// A lane's first SureRuns of a row are known to end within it.
template <int Chunks, u32 InRegisters = 0, int SureRuns = 0, bool KeepsWork = false>
struct resident {
    static_assert(Chunks == 1 || InRegisters == 0, "registers hold one chunk");
    static_assert(InRegisters >> 31 == 0, "the top bit stands for all later inputs");
    static constexpr int chunks = Chunks;
    static constexpr u32 in_registers = InRegisters;
    static constexpr int sure_runs = SureRuns;
    static constexpr bool keeps_work = KeepsWork;
};

// One block's share of a stage.
template <class Lengths, class Chunks>
struct row_share {
    using index_type = typename Lengths::index_type;
    Lengths lengths;
    Chunks chunks;
    typename Lengths::coordinates tile_at;
    index_type tile, part, parts;

    // Every element counts. reduce/length.hpp has a share with other answers.
    WK_DEVICE static i64 count(int /*slot*/, i64 all) { return all; }
    WK_DEVICE static bool is_past(const typename Lengths::coordinates & /*origin*/) { return false; }
    template <class Runs>
    WK_DEVICE static const Runs &clip(const Runs &runs) {
        return runs;
    }
};

// `tiles` and `chunks` count boxes along the kept and the reduced axes, and are 1 along the others.
// `split` is {tiles, blocks a tile}.
template <class Lengths, class Tiles, class Chunks, class Split>
WK_DEVICE row_share<Lengths, Chunks> share_of(typename Lengths::index_type block, const Lengths &lengths,
                                              const Tiles &tiles, const Chunks &chunks, const Split &split) {
    const auto place = split.unravel(block);
    return {lengths, chunks, tiles.unravel(place[0]), place[0], place[1], split[1]};
}

// Some of a tile's chunks, which lie side by side.
template <class Chunks>
struct chunk_stretch {
    using Index = typename Chunks::index_type;
    Chunks all;
    Index first, taken;

    WK_DEVICE Index count() const { return taken; }
    WK_DEVICE auto unravel(Index chunk) const { return all.unravel(first + chunk); }
};

// For a pass that merges nothing, and so can have many short blocks. Each takes up to Stretch chunks. `split`
// is {stretches, tiles}.
template <int Stretch, class Lengths, class Tiles, class Chunks, class Split>
WK_DEVICE row_share<Lengths, chunk_stretch<Chunks>> stretch_of(typename Lengths::index_type block,
                                                               const Lengths &lengths, const Tiles &tiles,
                                                               const Chunks &chunks, const Split &split) {
    using Index = typename Lengths::index_type;
    const auto place = split.unravel(block);
    const Index tile = place[1], first = place[0] * Stretch;
    return {lengths,
            {chunks, first, lesser(Index(chunks.count() - first), Index(Stretch))},
            tiles.unravel(tile),
            tile,
            0,
            1};
}

// Without this, the compiler would hold a row as the wide values that the last pass converted it to.
template <class Values>
WK_DEVICE Values still_packed(const Values &values) {
    return values;
}

template <class T, int N, int Count>
WK_DEVICE array<vec<T, N>, Count> still_packed(array<vec<T, N>, Count> runs) {
    if constexpr (sizeof(T) < 4 && N > 1) {
        constexpr int word_count = vec<T, N>::word_count;
        WK_UNROLL
        for (int i = 0; i < Count * word_count; i++)
            platform::opaque(runs.items[i / word_count].word[i % word_count]);
    }
    return runs;
}

// A source's sweep<Pass>(f) calls f(runs, values, box, is_only_chunk) for each of the block's chunks.
// One that Reduces leaves out those in which nothing counts.

template <u32 InRegisters, bool KeepsWork, bool ShortAddresses, class Box, class Runs, class Inputs,
          class Held>
struct one_chunk_source {
    static constexpr bool has_short_addresses = ShortAddresses;
    Box box;
    Runs runs;
    Inputs inputs;
    Held held;

    template <int Pass, bool Reduces = true, class F>
    WK_DEVICE void sweep(const F &f) const {
        if constexpr (InRegisters == 0)
            f(runs, load_runs<Runs::size>(inputs, runs), box, true);
        else
            f(runs, with_held<Pass>(load_runs<Runs::size, ~InRegisters>(inputs, runs)), box, true);
    }

private:
    template <int Pass, int... I, class... Fresh>
    WK_DEVICE auto with_held(const indexed_pack<sequence<I...>, Fresh...> &fresh) const {
        return pack(either<Pass>(get<I>(fresh), get<I>(held))...);
    }

    template <int Pass, class Fresh, class Kept>
    WK_DEVICE static auto either([[maybe_unused]] const Fresh &fresh, [[maybe_unused]] const Kept &kept) {
        if constexpr (is_same<Kept, not_loaded>)
            return fresh;
        else if constexpr (Pass == 0 || KeepsWork)
            return kept;
        else
            return still_packed(kept);
    }
};

template <class Tiling, int Buffers, class Share, class Inputs, class Anchor, bool FromEnd = false>
struct chunk_source {
    using Index = typename Share::index_type;
    using block = per_block<Tiling::block>;
    static constexpr int count = Tiling::runs_per_lane;
    static constexpr bool is_resident = Buffers > 0, has_short_addresses = false;
    Share share;
    Inputs inputs;
    Anchor anchor;

    WK_DEVICE auto origin_of(Index chunk) const {
        return Tiling::origin(share.tile_at, share.chunks.unravel(chunk));
    }

    // A group of copies for each buffer, so that the first pass can start on the first to land.
    WK_DEVICE void load_resident() const {
        WK_NO_UNROLL
        for (int buffer = 0; buffer < Buffers; buffer++) {
            const Index chunk = share.part + buffer * share.parts;
            if (chunk < share.chunks.count())
                load_tiles<block>(inputs, Tiling::box_at(share.lengths, origin_of(chunk)), buffer);
            platform::close_copy_group();
        }
    }

    template <int Pass, bool Reduces = true, class F>
    WK_DEVICE void sweep(const F &f) const {
        // Every other pass runs backwards, and so starts with what the cache still has.
        constexpr bool backwards = !is_resident && Pass % 2 != FromEnd;
        const Index end = share.chunks.count();
        WK_NO_UNROLL
        for (Index chunk = share.part, buffer = 0; chunk < end; chunk += share.parts, buffer += is_resident) {
            const auto origin = origin_of(backwards ? end - 1 - chunk : chunk);
            const auto box = Tiling::box_at(share.lengths, origin);
            if constexpr (!is_resident) {
                load_tiles<block>(inputs, box);
                await_tiles(inputs);
            } else if constexpr (Pass == 0) {
                platform::await_copy_groups<Buffers - 1>();
                platform::close_copy_group();
                platform::barrier();
            }
            if (Reduces && share.is_past(origin))
                continue;
            const auto tiled = tiled_inputs(inputs, box, origin, int(buffer));
            const auto visit = [&](const auto &runs) { f(runs, load_runs<count>(tiled, runs), box, false); };
            constexpr bool has_interior = Tiling::template has_interior<decltype(share.lengths)>;
            if (!has_interior || !Tiling::is_interior(share.lengths, origin))
                visit(share.clip(Tiling::template runs_at<count>(0, share.lengths, origin, anchor)));
            else if constexpr (has_interior)
                visit(share.clip(Tiling::interior_runs_at(share.lengths, origin, anchor)));
            if constexpr (!is_resident && any_staged<Inputs>)
                platform::barrier();
        }
    }
};

namespace detail {
template <class Tiling, int SureRuns, class Lengths, class Origin, class Anchor>
WK_DEVICE auto runs_of_chunk(const Lengths &lengths, const Origin &origin, const Anchor &anchor) {
    auto runs = Tiling::template runs_at<Tiling::runs_per_lane>(0, lengths, origin, anchor);
    if constexpr (SureRuns > 0) {
        Lengths full = lengths;
        full.value[Tiling::rank - 1].value = Tiling::extent_along(Tiling::rank - 1);
        WK_UNROLL
        for (int i = 0; i < Tiling::runs_per_lane; i++)
            if (i % Tiling::reduced_repeats < SureRuns)
                runs.items[i] = Tiling::run_at(i, full, origin, anchor);
    }
    return runs;
}
} // namespace detail

// Loads what is resident.
template <class Tiling, class Residency, class Share, class Inputs, class Anchor>
WK_DEVICE auto open_source(const Share &share, const Inputs &inputs, const Anchor &anchor) {
    const chunk_source<Tiling, Residency::chunks, Share, Inputs, Anchor,
                       is_same<Residency, streamed_from_end>>
        chunks{share, inputs, anchor};
    if constexpr (Residency::chunks == 1) {
        auto origin = chunks.origin_of(share.part);
        auto box = Tiling::box_at(share.lengths, origin);
        auto runs =
            share.clip(detail::runs_of_chunk<Tiling, Residency::sure_runs>(share.lengths, origin, anchor));
        load_tiles<per_block<Tiling::block>>(inputs, box);
        await_tiles(inputs);
        // Beside what is held, NVRTC would keep an address for each element of a tile from pass to pass.
        // Short addresses spare those registers, but cost other kernels time. Measured.
        constexpr bool is_short = Residency::in_registers && staged_bits<Inputs> & ~Residency::in_registers;
        auto tiled = tiled_inputs<is_short>(inputs, box, origin);
        auto held = load_runs<Tiling::runs_per_lane, Residency::in_registers>(tiled, runs);
        return one_chunk_source<Residency::in_registers, Residency::keeps_work, is_short, decltype(box),
                                decltype(runs), decltype(tiled), decltype(held)>{box, runs, tiled, held};
    } else {
        if constexpr (Residency::chunks > 1)
            chunks.load_resident();
        return chunks;
    }
}

} // namespace wk
