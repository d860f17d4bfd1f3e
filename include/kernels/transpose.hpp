// Pointwise work on operands that disagree about their fastest axis. A block takes a box that is long along
// each of those axes; every operand moves between memory and LDS in its own order:
//
//   input spans     LDS          LDS      output spans
//   a a a a  ->   a a a a  ->  a b c  ->   a b c
//   b b b b       b b b b      a b c       a b c  ...
#pragma once

#include <kernels/tile.hpp>

namespace wk {

// `tiles` counts the boxes along each axis.
template <class Tiling, class Lengths, class Tiles, class Inputs, class Outputs, class Body>
WK_DEVICE void tiled_pointwise(typename Lengths::index_type tile, const Lengths &lengths, const Tiles &tiles,
                               const Inputs &inputs, const Outputs &outputs, const Body &body) {
    using block = per_block<Tiling::block>;
    const auto origin = Tiling::origin(tiles.unravel(tile), {});
    const auto box = Tiling::box_at(lengths, origin);
    const auto runs =
        tabulate<Tiling::runs_per_lane>([&](int i) { return Tiling::run_at(i, lengths, origin, 0); });

    load_tiles<block>(inputs, box);
    await_tiles(inputs);
    map_runs<Tiling::runs_per_lane>(runs, tiled_inputs(inputs, box), tiled_outputs(outputs, box), body);
    flush_tiles<block>(outputs, box);
}

} // namespace wk
