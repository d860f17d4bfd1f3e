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

// Bytes [from, to) of the chunk belong to the box.
struct tile_chunk {
    u8 *global, *lds;
    int from, to;
    bool inside_tensor;

    WK_DEVICE bool is_whole() const { return to - from == chunk_bytes; }
};

// Copies part of a chunk in the fewest aligned accesses: growing ones up to a boundary, then shrinking.
template <int Smallest>
WK_DEVICE void copy_part(u8 *to, const u8 *from, int begin, int end) {
    const auto step = [&](auto size, bool wanted) {
        constexpr int bytes = decltype(size)::value;
        if constexpr (bytes >= Smallest) {
            if (wanted && begin + bytes <= end) {
                platform::store<bytes>(to + begin, platform::load<bytes>(from + begin));
                begin += bytes;
            }
        }
    };
    repeat<4>([&](auto i) { step(constant<(1 << decltype(i)::value)>{}, begin >> i & 1); });
    repeat<4>([&](auto i) { step(constant<(8 >> decltype(i)::value)>{}, true); });
}

template <class Index, int Rank, class Strides>
struct tile_locator {
    static constexpr bool ignores_rows = false;
    array<Index, Rank> begin;
    Strides strides;

    WK_DEVICE bool has(const spot<Index, Rank> &) const { return true; }
    WK_DEVICE int offset(const spot<Index, Rank> &element) const {
        return strides.offset(tabulate<Rank>([&](int axis) { return int(element.at[axis] - begin[axis]); }));
    }
};

// SpanAxes, as bits, lie within a span. `grid` counts the spans along every other axis, and last the chunks
// that a span can touch. Aligned spans are whole chunks.
template <class Operand, u32 SpanAxes, bool Aligned, class TileStrides, class Grid>
struct staged_operand : Operand {
    using T = typename Operand::element_type;
    static constexpr int rank = TileStrides::rank, size = sizeof(T);
    TileStrides tile_strides;
    Grid grid;
    int lds_offset, buffer_bytes;

    // Where the box's first element is in LDS.
    template <class Box>
    WK_DEVICE T *tile(const Box &box, int buffer) const {
        const u32 lead = Aligned ? 0 : misalignment(this->data + start(box), chunk_bytes);
        return reinterpret_cast<T *>(platform::lds() + lds_offset + buffer * buffer_bytes + lead);
    }

    template <class Group, class Box>
    WK_DEVICE void load(const Box &box, int buffer) const {
        // Without asynchronous copies, a batch waits in registers so that its loads overlap.
        constexpr int batch = platform::has_async_copies ? 1 : 4;
        for (int first = 0; first < grid.count(); first += batch * int(Group::size())) {
            const auto chunks = tabulate<batch>([&](int i) {
                return chunk(box, buffer, first + int(i * Group::size() + Group::id()), this->bounds);
            });
            const auto held = tabulate<batch>([&](int i) {
                words<4> loaded{};
                if (chunks[i].from < chunks[i].to && chunks[i].inside_tensor) {
                    if constexpr (platform::has_async_copies)
                        platform::copy_to_lds(chunks[i].lds, chunks[i].global);
                    else
                        loaded = platform::load<chunk_bytes>(chunks[i].global);
                }
                return loaded;
            });
            WK_UNROLL
            for (int i = 0; i < batch; i++) {
                if (chunks[i].from >= chunks[i].to)
                    continue;
                if (!chunks[i].inside_tensor)
                    copy_part<size>(chunks[i].lds, chunks[i].global, chunks[i].from, chunks[i].to);
                else if constexpr (!platform::has_async_copies)
                    platform::store<chunk_bytes>(chunks[i].lds, held[i]);
            }
        }
    }

    template <class Group, class Box>
    WK_DEVICE void flush(const Box &box) const {
        for (int first = 0; first < grid.count(); first += int(Group::size())) {
            const tile_chunk next = chunk(box, 0, first + int(Group::id()), unbounded{});
            if (next.is_whole())
                platform::store<chunk_bytes>(next.global, platform::load<chunk_bytes>(next.lds));
            else if (!Aligned && next.from < next.to)
                copy_part<size>(next.global, next.lds, next.from, next.to);
        }
    }

private:
    template <class Box>
    WK_DEVICE auto start(const Box &box) const {
        return this->locator.strides.offset(box.begin);
    }

    template <class Box, class Bounds>
    WK_DEVICE tile_chunk chunk(const Box &box, int buffer, int number, const Bounds &bounds) const {
        const auto cell = grid.unravel(number);
        const auto span = tabulate<rank>([&](int axis) { return cell[axis]; });
        bool exists = number < grid.count();
        int span_bytes = size;
        WK_UNROLL
        for (int axis = 0; axis < rank; axis++) {
            if (SpanAxes >> axis & 1)
                span_bytes += (box.extent[axis] - 1) * tile_strides[axis] * size;
            exists = exists && span[axis] < box.extent[axis];
        }
        const auto offset = start(box) + this->locator.strides.offset(span);
        const int lead = Aligned ? 0 : int(misalignment(this->data + offset, chunk_bytes));
        const int into_span = cell.back() * chunk_bytes - lead;

        tile_chunk found;
        found.global = const_cast<u8 *>(reinterpret_cast<const u8 *>(this->data + offset)) + into_span;
        found.lds = reinterpret_cast<u8 *>(tile(box, buffer) + tile_strides.offset(span)) + into_span;
        found.from = Aligned ? 0 : greater(-into_span, 0);
        found.to = !exists || into_span >= span_bytes ? 0
                   : Aligned                          ? chunk_bytes
                                                      : lesser(span_bytes - into_span, chunk_bytes);
        const auto first = offset + into_span / size;
        found.inside_tensor = Aligned || bounds.hold(first, first + chunk_bytes / size);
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

// The functions below take a pack in which any operands may be staged, and leave the others alone.

template <class Group, class Inputs, class Box>
WK_DEVICE void load_tiles(const Inputs &inputs, const Box &box, int buffer = 0) {
    inputs.each([&](auto, const auto &input) {
        if constexpr (is_staged<remove_cvref_t<decltype(input)>>)
            input.template load<Group>(box, buffer);
    });
}

template <class Inputs>
WK_DEVICE void await_tiles(const Inputs &) {
    if constexpr (any_staged<Inputs>) {
        platform::await_copies();
        platform::barrier();
    }
}

template <class Inputs, class Index, int Rank>
WK_DEVICE auto tiled_inputs(const Inputs &inputs, const box<Index, Rank> &box, int buffer = 0) {
    return inputs.map([&](auto, const auto &input) {
        using Operand = remove_cvref_t<decltype(input)>;
        if constexpr (is_staged<Operand>) {
            using locator = tile_locator<Index, Rank, decltype(input.tile_strides)>;
            return input_operand<typename Operand::T, Operand::mode, locator, unbounded>{
                input.tile(box, buffer), {box.begin, input.tile_strides}, {}};
        } else {
            return input;
        }
    });
}

template <class Outputs, class Index, int Rank>
WK_DEVICE auto tiled_outputs(const Outputs &outputs, const box<Index, Rank> &box) {
    return outputs.map([&](auto, const auto &output) {
        using Operand = remove_cvref_t<decltype(output)>;
        if constexpr (is_staged<Operand>) {
            using locator = tile_locator<Index, Rank, decltype(output.tile_strides)>;
            return output_operand<typename Operand::T, Operand::mode, locator>{
                output.tile(box, 0), {box.begin, output.tile_strides}};
        } else {
            return output;
        }
    });
}

template <class Group, class Outputs, class Box>
WK_DEVICE void flush_tiles(const Outputs &outputs, const Box &box) {
    if constexpr (any_staged<Outputs>)
        platform::barrier();
    outputs.each([&](auto, const auto &output) {
        if constexpr (is_staged<remove_cvref_t<decltype(output)>>)
            output.template flush<Group>(box);
    });
}

} // namespace wk
