// Pointwise work on operands that disagree about their fastest axis. A block takes a box that is long along
// each of those axes; every operand moves between memory and LDS in its own order:
//
//   input spans     LDS          LDS      output spans
//   a a a a  ->   a a a a  ->  a b c  ->   a b c
//   b b b b       b b b b      a b c       a b c  ...
#pragma once

#include <kernels/tile.hpp>

namespace wk {

// `tiles` counts the boxes along each axis. A box is Steps of the tiling, one after another along StepAxis,
// so that it can be large while a lane's registers are few.
template <class Tiling, int StepAxis, int Steps, class Lengths, class Tiles, class Inputs, class Outputs,
          class Body>
WK_DEVICE void tiled_pointwise(typename Lengths::index_type tile, const Lengths &lengths, const Tiles &tiles,
                               const Inputs &inputs, const Outputs &outputs, const Body &body) {
    using Index = typename Lengths::index_type;
    using block = per_block<Tiling::block>;
    constexpr int count = Tiling::runs_per_lane;
    auto place = tiles.unravel(tile);
    place[StepAxis] *= Steps;
    auto origin = Tiling::origin(place, {});
    auto box = Tiling::box_at(lengths, origin);
    constexpr int step = Tiling::extent_along(StepAxis);
    box.extent[StepAxis] = int(lesser(Index(step * Steps), Index(lengths[StepAxis] - origin[StepAxis])));

    load_tiles<block>(inputs, box);
    await_tiles(inputs);

    WK_NO_UNROLL
    for (int done = 0; done < (Steps == 1 ? 1 : box.extent[StepAxis]);
         done += step, origin[StepAxis] += step) {
        const auto tiled_in = tiled_inputs(inputs, box, origin);
        const auto tiled_out = tiled_outputs(outputs, box, origin);
        if (Tiling::is_interior(lengths, origin)) {
            map_runs<count>(Tiling::interior_runs_at(lengths, origin, 0), tiled_in, tiled_out, body);
            continue;
        }
        // Edges are few, and their masks would take more registers than all the rest.
        constexpr int batch = count % 4 ? 1 : 4;
        WK_NO_UNROLL
        for (int first = 0; first < count; first += batch)
            map_runs<batch>(Tiling::template runs_at<batch>(first, lengths, origin, 0), tiled_in, tiled_out,
                            body);
    }
    flush_tiles<block>(outputs, box);
}

} // namespace wk
