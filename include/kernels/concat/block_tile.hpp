// Concat of narrow pieces. A block takes some rows of a group of neighbouring pieces, which are contiguous
// in each input and in the output, and joins them in LDS:
//
//   inputs        a a a a a a    b b b          staged as they lie
//   joined tile   a a b a a b a a b             stored as it lies
#pragma once

#include <kernels/concat/pieces.hpp>
#include <kernels/tile.hpp>

namespace wk {

// Finds an element by its row-major position in the piece, in a tile that starts at position `first`.
template <class Index>
struct position_locator {
    static constexpr bool ignores_rows = true;
    Index first;

    template <class Spot>
    WK_DEVICE bool has(const Spot &) const {
        return true;
    }
    template <class Spot>
    WK_DEVICE int offset(const Spot &element) const {
        return int(element.position - first);
    }
};

// As that, with the piece's rows `pitch` apart.
template <class Index, class Rows>
struct joined_locator : position_locator<Index> {
    Rows rows;
    int pitch;

    template <class Spot>
    WK_DEVICE int offset(const Spot &element) const {
        const auto at = rows.unravel(position_locator<Index>::offset(element));
        return at[0] * pitch + at[1];
    }
};

// `rows` is {1, the piece's width}, in 32 bits. Its packed inputs are staged, as tensors of one axis.
template <int Width, class Rows, class Walk, class Inputs, class Body>
struct tiled_piece {
    using Index = typename Walk::index_type;
    Rows rows;
    Walk walk;
    Inputs inputs;
    Body body;

    WK_DEVICE box<Index, 1> elements(Index first_row, int row_count) const {
        return {{{Index(first_row * rows[1])}}, {{row_count * rows[1]}}};
    }

    template <class Group, class T>
    WK_DEVICE void join_into(T *joined, int pitch, const box<Index, 1> &span) const {
        constexpr int unroll = 4;
        const Index begin = span.begin[0];
        const auto tiled = inputs.map([&](auto, const auto &input) {
            using Operand = remove_cvref_t<decltype(input)>;
            if constexpr (is_staged<Operand>)
                return input_operand<typename Operand::T, Operand::mode, position_locator<Index>, unbounded>{
                    input.tile(span, 0), {begin}, {}};
            else
                return input;
        });
        const output_operand<T, access::aligned, joined_locator<Index, Rows>> output{joined,
                                                                                     {{begin}, rows, pitch}};
        const Index end = (begin + span.extent[0]) / Width;
        constexpr Index step = Group::size();
        Index first = begin / Width;
        WK_NO_UNROLL
        for (; first + unroll * step <= end; first += unroll * step) {
            const auto runs = tabulate<unroll>(
                [&](int i) { return walk.run(first + i * step + Index(Group::id()), true, 0); });
            map_runs<unroll>(runs, tiled, pack(output), body);
        }
        WK_NO_UNROLL
        for (; first < end; first += step)
            pointwise<Group, 1>(first, end, walk, tiled, pack(output), body);
    }
};

template <int Width, class Rows, class Walk, class Inputs, class Body>
WK_DEVICE tiled_piece<Width, Rows, Walk, Inputs, Body> narrow_piece(const Rows &rows, const Walk &walk,
                                                                    const Inputs &inputs, const Body &body) {
    return {rows, walk, inputs, body};
}

// `tiles` is {row tiles, groups}, and `output` is staged, as {rows, columns}. A piece starts at its first
// column, and the table ends with one more word that starts past the last. `groups` has each group's first
// piece, and likewise one more. Teams of Team lanes take the pieces in turn.
template <int Block, int Team, class Tiles, class Output, class Kinds>
WK_DEVICE void concat_tile(typename Tiles::index_type block, const Tiles &tiles, i64 rows, i64 rows_a_tile,
                           const Output &output, argument_view groups, argument_view table,
                           const Kinds &kinds) {
    using Index = typename Tiles::index_type;
    using Group = per_lanes<Team>;
    const piece_table pieces{table};
    const auto place = tiles.unravel(block);
    const int first = int(groups[int(place[1])]), end = int(groups[int(place[1]) + 1]);
    const Index first_row = place[0] * Index(rows_a_tile), first_column = Index(pieces.start(first));
    const box<Index, 2> joined{{{first_row, first_column}},
                               {{int(lesser(Index(rows_a_tile), Index(Index(rows) - first_row))),
                                 int(pieces.start(end) - pieces.start(first))}}};

    // A team of whole waves reads its pieces' words with scalar loads.
    u32 team = Team < Block ? platform::thread_id() / Team : 0;
    if constexpr (Team < Block && Team % platform::wave_size == 0)
        team = platform::uniform(team);
    const auto each_piece = [&](const auto &f) {
        WK_NO_UNROLL
        for (int i = first + int(team); i < end; i += Block / Team)
            pieces.visit(i, kinds, [&](const auto &piece) {
                f(i, piece, piece.elements(first_row, joined.extent[0]));
            });
    };

    each_piece([&](int, const auto &piece, const auto &span) { load_tiles<Group>(piece.inputs, span); });
    platform::await_copies();
    platform::barrier();
    each_piece([&](int i, const auto &piece, const auto &span) {
        piece.template join_into<Group>(output.tile(joined, 0) + (pieces.start(i) - pieces.start(first)),
                                        output.tile_strides[0], span);
    });
    flush_tiles<per_block<Block>>(pack(output), joined);
}

} // namespace wk
