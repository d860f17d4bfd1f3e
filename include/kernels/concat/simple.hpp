// Concat straight from and to global memory. Blocks are dealt to the pieces by their size, in rounds:
//
//   blocks   a a a b c c | a a a b c c | ...
//
// A round takes the same share of every piece, so the parts of an output row are written at about the same
// time, and the cache joins them before they reach memory.
#pragma once

#include <kernels/concat/pieces.hpp>

namespace wk {

template <int Unroll, class Walk, class Inputs, class Outputs, class Body>
struct direct_piece {
    using Index = typename Walk::index_type;
    Index runs, runs_a_round;
    Walk walk;
    Inputs inputs;
    Outputs outputs;
    Body body;

    template <class Block>
    WK_DEVICE void run(Index round, Index block) const {
        const Index first = round * runs_a_round;
        pointwise<Block, Unroll>(first + block * Index(Unroll * Block::size()),
                                 lesser(Index(first + runs_a_round), runs), walk, inputs, outputs, body);
    }
};

template <int Unroll, class Walk, class Inputs, class Outputs, class Body>
WK_DEVICE auto piece(i64 runs, i64 runs_a_round, const Walk &walk, const Inputs &inputs,
                     const Outputs &outputs, const Body &body) {
    using Index = typename Walk::index_type;
    return direct_piece<Unroll, Walk, Inputs, Outputs, Body>{
        Index(runs), Index(runs_a_round), walk, inputs, outputs, body};
}

// `rounds` is {rounds, blocks a round}. A piece starts at its first block of the round.
template <int Block, class Rounds, class Kinds>
WK_DEVICE void concat_simple(typename Rounds::index_type block, const Rounds &rounds, i64 piece_count,
                             argument_view table, const Kinds &kinds) {
    const piece_table pieces{table};
    const auto place = rounds.unravel(block);
    const int found = pieces.find(u32(place[1]), int(piece_count));
    pieces.visit(found, kinds, [&](const auto &piece) {
        piece.template run<per_block<Block>>(place[0], place[1] - decltype(block)(pieces.start(found)));
    });
}

} // namespace wk
