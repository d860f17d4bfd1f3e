// Stages a box of an operand in LDS, touching global memory only in aligned 16-byte chunks.
//
//   global   |. . a a a a a a|a a a . . . . .|  ...  |. . . . . b b b|b b b b b b . .|
//   LDS      |? ? a a a a a a|a a a ? ? ? ? ?|? ? ? ? ? b b b|b b b b b b ? ?|
//
// The box is a set of spans, each contiguous in memory. The LDS strides equal the operand's modulo 16
// bytes, so every span keeps its alignment: a chunk is aligned on both sides, and the tile is still a plain
// strided tensor. Whatever is awkward about a shape is then done by small LDS accesses.
#pragma once

#include <kernels/index.hpp>
#include <kernels/tiling.hpp>

namespace wk {

constexpr int chunk_bytes = widest_access;

// A chunk on both sides, and where it lies in its span.
struct tile_chunk {
    u8 *global, *lds;
    int into_span, span_bytes;
    bool exists;

    WK_DEVICE bool is_whole() const {
        return exists && into_span >= 0 && into_span + chunk_bytes <= span_bytes;
    }
};

// Copies the span's part of a chunk in the fewest aligned accesses: growing ones up to a boundary, then
// shrinking.
template <int Smallest>
WK_DEVICE void copy_part(u8 *to, const u8 *from, const tile_chunk &chunk) {
    int begin = greater(-chunk.into_span, 0);
    const int end = lesser(chunk.span_bytes - chunk.into_span, chunk_bytes);
    WK_UNROLL
    for (int step = 0; step < 8; step++) {
        const bool growing = step < 4;
        const int bytes = growing ? 1 << step : 128 >> step;
        if (bytes >= Smallest && (!growing || begin & bytes) && begin + bytes <= end) {
            if (bytes == 1)
                platform::store<1>(to + begin, platform::load<1>(from + begin));
            else if (bytes == 2)
                platform::store<2>(to + begin, platform::load<2>(from + begin));
            else if (bytes == 4)
                platform::store<4>(to + begin, platform::load<4>(from + begin));
            else
                platform::store<8>(to + begin, platform::load<8>(from + begin));
            begin += bytes;
        }
    }
}

// How far `to` lies from `from` in a tile.
template <class Strides, class Index, int Rank>
WK_DEVICE int offset_between(const Strides &strides, const array<Index, Rank> &from,
                             const array<Index, Rank> &to) {
    array<int, Rank> apart;
    WK_UNROLL
    for (int axis = 0; axis < Rank; axis++)
        apart.items[axis] = int(to.items[axis] - from.items[axis]);
    return strides.offset(apart);
}

template <class Index, int Rank, class Strides, bool ShortAddresses = false>
struct tile_locator {
    static constexpr bool ignores_rows = false;
    array<Index, Rank> begin;
    Strides strides;

    WK_DEVICE bool has(const spot<Index, Rank> &) const { return true; }
    WK_DEVICE int offset(const spot<Index, Rank> &element) const {
        return offset_between(strides, begin, element.at);
    }
};

template <class Index, int Rank, class Strides, bool Short>
constexpr bool is_in_tile<tile_locator<Index, Rank, Strides, Short>> = true;
template <class Index, int Rank, class Strides>
constexpr bool has_short_addresses<tile_locator<Index, Rank, Strides, true>> = true;

// SpanAxes, as bits, lie within a span. `grid` counts the spans along every other axis, and last the chunks
// that a span can touch. Aligned spans are whole chunks.
template <class Operand, u32 SpanAxes, bool Aligned, class TileStrides, class Grid>
struct staged_operand : Operand {
    using T = typename Operand::element_type;
    static constexpr int rank = TileStrides::rank, size = sizeof(T);
    TileStrides tile_strides;
    Grid grid;
    int lds_offset, buffer_bytes;

    // Where the element at `origin` is in LDS.
    template <class Box, class Origin>
    WK_DEVICE T *tile(const Box &box, const Origin &origin, int buffer) const {
        return tile(box, buffer) + offset_between(tile_strides, box.begin, origin);
    }

    // And where the box's first is.
    template <class Box>
    WK_DEVICE T *tile(const Box &box, int buffer) const {
        const u32 lead = Aligned ? 0 : misalignment(this->data + start(box), chunk_bytes);
        return reinterpret_cast<T *>(platform::lds() + lds_offset + buffer * buffer_bytes + lead);
    }

    // The chunks at a span's ends take in its neighbours, unless the box touches an end of the tensor.
    template <class Group, class Box>
    WK_DEVICE void load(const Box &box, int buffer) const {
        if (Aligned || has_margins(box)) {
            load_whole_chunks<Group>(box, buffer);
        } else if constexpr (!Aligned) {
            short_stride<Group>(grid.count(), [&](int number) {
                const tile_chunk next = chunk(box, buffer, number);
                if (next.is_whole())
                    platform::copy_to_lds(next.lds, next.global);
                else if (next.exists)
                    copy_part<size>(next.lds, next.global, next);
            });
        }
    }

    // The spans' ends have a pass of their own, so that every lane of a wave has one to store.
    template <class Group, class Box>
    WK_DEVICE void flush(const Box &box) const {
        each_round<Group, 1>([&](int first) {
            const tile_chunk next = chunk(box, 0, first + int(Group::id()));
            if (Aligned ? next.exists : next.is_whole())
                store_words<chunk_bytes, Operand::hint>(next.global, platform::load<chunk_bytes>(next.lds));
        });
        if constexpr (!Aligned) {
            const int per_span = grid[rank];
            WK_NO_UNROLL
            for (int end = int(Group::id()); end / 2 * per_span < grid.count(); end += int(Group::size())) {
                tile_chunk next = chunk(box, 0, end / 2 * per_span);
                const int to_last = (next.span_bytes - next.into_span - 1) & -chunk_bytes,
                          step = end % 2 * to_last;
                next.global += step, next.lds += step, next.into_span += step;
                if (next.exists && !next.is_whole() && (end % 2 == 0 || to_last))
                    copy_part<size>(next.global, next.lds, next);
            }
        }
    }

private:
    // f(first chunk). A tile takes only a few rounds, too few to unroll unless their count is a constant.
    template <class Group, int Batch, class F>
    WK_DEVICE void each_round(const F &f) const {
        if constexpr (Grid::fixed(rank) == dynamic && rank > 1 && SpanAxes + 1 == 1u << rank) {
            WK_NO_UNROLL
            for (int first = 0; first < grid.count(); first += Batch * int(Group::size()))
                f(first);
        } else {
            for (int first = 0; first < grid.count(); first += Batch * int(Group::size()))
                f(first);
        }
    }

    template <class Box>
    WK_DEVICE auto start(const Box &box) const {
        return this->locator.strides.offset(box.begin);
    }

    template <class Box>
    WK_DEVICE bool has_margins(const Box &box) const {
        auto low = start(box), high = low;
        WK_UNROLL
        for (int axis = 0; axis < rank; axis++) {
            const auto reach = (box.extent[axis] - 1) * this->locator.strides[axis];
            low += this->locator.strides[axis] < 0 ? reach : 0;
            high += this->locator.strides[axis] < 0 ? 0 : reach;
        }
        return this->bounds.hold(low - chunk_bytes / size, high + chunk_bytes / size);
    }

    template <class Group, class Box>
    WK_DEVICE void load_whole_chunks(const Box &box, int buffer) const {
        // Without asynchronous copies, a batch waits in registers so that its loads overlap.
        constexpr int batch = platform::has_async_copies ? 1 : 4;
        each_round<Group, batch>([&](int first) {
            tile_chunk chunks[batch];
            WK_UNROLL
            for (int i = 0; i < batch; i++)
                chunks[i] = chunk(box, buffer, first + int(i * Group::size() + Group::id()));
            if constexpr (platform::has_async_copies) {
                if (chunks[0].exists)
                    platform::copy_to_lds(chunks[0].lds, chunks[0].global);
            } else {
                words<4> held[batch] = {};
                WK_UNROLL
                for (int i = 0; i < batch; i++)
                    if (chunks[i].exists)
                        held[i] = load_words<chunk_bytes, Operand::hint>(chunks[i].global);
                WK_UNROLL
                for (int i = 0; i < batch; i++)
                    if (chunks[i].exists)
                        platform::store<chunk_bytes>(chunks[i].lds, held[i]);
            }
        });
    }

    template <class Box>
    WK_DEVICE tile_chunk chunk(const Box &box, int buffer, int number) const {
        const auto cell = grid.unravel(number);
        array<int, rank> span;
        tile_chunk found{nullptr, nullptr, 0, size, true};
        WK_UNROLL
        for (int axis = 0; axis < rank; axis++) {
            span[axis] = cell[axis];
            if (SpanAxes >> axis & 1)
                found.span_bytes += (box.extent[axis] - 1) * tile_strides[axis] * size;
            else if (Grid::fixed(axis) != 1)
                found.exists = found.exists && span[axis] < lesser(box.extent[axis], grid[axis]);
        }
        const auto offset = start(box) + this->locator.strides.offset(span);
        const u32 lead =
            Aligned ? 0 : (misalignment(this->data, chunk_bytes) + u32(offset) * size) % chunk_bytes;
        const int elements = cell.back() * (chunk_bytes / size) - int(lead / size);
        found.into_span = elements * size;
        found.global = const_cast<u8 *>(reinterpret_cast<const u8 *>(this->data + (offset + elements)));
        found.lds = reinterpret_cast<u8 *>(tile(box, buffer) + (tile_strides.offset(span) + elements));
        found.exists = found.exists && found.into_span < found.span_bytes;
        return found;
    }
};

template <u32 SpanAxes, bool Aligned, class Operand, class TileStrides, class Grid>
WK_DEVICE auto staged(const Operand &operand, const TileStrides &tile_strides, const Grid &grid,
                      i64 lds_offset, i64 buffer_bytes) {
    return staged_operand<Operand, SpanAxes, Aligned, TileStrides, Grid>{operand, tile_strides, grid,
                                                                         int(lds_offset), int(buffer_bytes)};
}

template <class Operand>
constexpr bool is_staged = false;
template <class Operand, u32 SpanAxes, bool Aligned, class TileStrides, class Grid>
constexpr bool is_staged<staged_operand<Operand, SpanAxes, Aligned, TileStrides, Grid>> = true;

template <class Operands>
constexpr bool any_staged = false;
template <class Indices, class... Operands>
constexpr bool any_staged<indexed_pack<Indices, Operands...>> = (... || is_staged<Operands>);

// A bit for each of the first 31.
template <class Operands>
constexpr u32 staged_bits = 0;
template <int... I, class... Operands>
constexpr u32 staged_bits<indexed_pack<sequence<I...>, Operands...>> =
    (0u | ... | (I < 31 && is_staged<Operands> ? 1u << I % 32 : 0u));

namespace detail {
template <class Group, class Input, class Box>
WK_DEVICE void load_tile(const Input &input, [[maybe_unused]] const Box &box, [[maybe_unused]] int buffer) {
    if constexpr (is_staged<Input>)
        input.template load<Group>(box, buffer);
}

template <class Group, class Output, class Box>
WK_DEVICE void flush_tile(const Output &output, [[maybe_unused]] const Box &box) {
    if constexpr (is_staged<Output>)
        output.template flush<Group>(box);
}

template <bool Short, class Input, class Index, int Rank>
WK_DEVICE auto tiled_input(const Input &input, [[maybe_unused]] const box<Index, Rank> &box,
                           [[maybe_unused]] const array<Index, Rank> &origin, [[maybe_unused]] int buffer) {
    if constexpr (is_staged<Input>) {
        using locator = tile_locator<Index, Rank, decltype(input.tile_strides), Short>;
        return input_operand<typename Input::T, Input::mode, locator, unbounded>{
            input.tile(box, origin, buffer), {origin, input.tile_strides}, {}};
    } else {
        return input;
    }
}

template <bool Short, class Output, class Index, int Rank>
WK_DEVICE auto tiled_output(const Output &output, [[maybe_unused]] const box<Index, Rank> &box,
                            [[maybe_unused]] const array<Index, Rank> &origin) {
    if constexpr (is_staged<Output>) {
        using locator = tile_locator<Index, Rank, decltype(output.tile_strides), Short>;
        return output_operand<typename Output::T, Output::mode, locator>{output.tile(box, origin, 0),
                                                                         {origin, output.tile_strides}};
    } else {
        return output;
    }
}
} // namespace detail

// The functions below take a pack in which any operands may be staged, and leave the others alone.

template <class Group, int... I, class... Inputs, class Box>
WK_DEVICE void load_tiles([[maybe_unused]] const indexed_pack<sequence<I...>, Inputs...> &inputs,
                          [[maybe_unused]] const Box &box, [[maybe_unused]] int buffer = 0) {
    if constexpr ((... || is_staged<Inputs>))
        (detail::load_tile<Group>(get<I>(inputs), box, buffer), ...);
}

template <class Inputs>
WK_DEVICE void await_tiles(const Inputs &) {
    if constexpr (any_staged<Inputs>) {
        platform::await_copies();
        platform::barrier();
    }
}

// Runs are found relative to `origin`. If they were made from it too, their addresses fold to constants.
template <bool ShortAddresses = false, int... I, class... Inputs, class Index, int Rank>
WK_DEVICE auto tiled_inputs(const indexed_pack<sequence<I...>, Inputs...> &inputs,
                            [[maybe_unused]] const box<Index, Rank> &box,
                            [[maybe_unused]] const array<Index, Rank> &origin,
                            [[maybe_unused]] int buffer = 0) {
    if constexpr ((... || is_staged<Inputs>))
        return pack(detail::tiled_input<ShortAddresses>(get<I>(inputs), box, origin, buffer)...);
    else
        return inputs;
}

template <bool ShortAddresses = false, int... I, class... Outputs, class Index, int Rank>
WK_DEVICE auto tiled_outputs(const indexed_pack<sequence<I...>, Outputs...> &outputs,
                             [[maybe_unused]] const box<Index, Rank> &box,
                             [[maybe_unused]] const array<Index, Rank> &origin) {
    if constexpr ((... || is_staged<Outputs>))
        return pack(detail::tiled_output<ShortAddresses>(get<I>(outputs), box, origin)...);
    else
        return outputs;
}

template <class Group, int... I, class... Outputs, class Box>
WK_DEVICE void flush_tiles([[maybe_unused]] const indexed_pack<sequence<I...>, Outputs...> &outputs,
                           [[maybe_unused]] const Box &box) {
    if constexpr ((... || is_staged<Outputs>)) {
        platform::barrier();
        (detail::flush_tile<Group>(get<I>(outputs), box), ...);
    }
}

} // namespace wk
