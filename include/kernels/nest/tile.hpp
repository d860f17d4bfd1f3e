// A tile in the registers of a block, and values that vary along some of its axes.
//
// Sets of axes are bits. A value has one element for each place along its own axes, so with a tiling of
// kept<2, 2>, kept<2, 1> and a width of 2, lane 1 holds those that are marked:
//
//   along both    . . x x        along axis 1    . . x x        along axis 0    x
//                 . . . .                                                       .
//                 . . x x                                                       x
//                 . . . .                                                       .
//
// Lanes that differ only along other axes hold copies. Every count of lanes is a power of two, so an axis is
// some bits of a lane's number.
#pragma once

#include <kernels/tiling.hpp>

namespace wk {

template <class Tiling>
struct nest_layout;

template <int... Axis, int Width, class... Tiled>
struct nest_layout<indexed_tiling<sequence<Axis...>, Width, row_ends::whole, lanes_along::kept, Tiled...>> {
    using tiling = indexed_tiling<sequence<Axis...>, Width, row_ends::whole, lanes_along::kept, Tiled...>;
    static constexpr int rank = sizeof...(Axis), block = tiling::block;
    static_assert(tiling::kept_lanes == block && (block & (block - 1)) == 0, "kept axes, and a power of two");

    template <int A>
    static constexpr int lane_step = tiling::template lanes_of<false, A>;
    template <u32 Axes>
    static constexpr u32 lane_bits = (0 | ... |
                                      (Axes >> Axis & 1 ? (Tiled::lanes - 1) * lane_step<Axis> : 0));

    // What a lane holds of a value: runs of this width, which are numbered in row-major order.
    template <u32 Axes>
    static constexpr int width = Axes >> (rank - 1) & 1 ? Width : 1;
    template <u32 Axes, int After = -1>
    static constexpr int runs = (1 * ... * (Axes >> Axis & 1 && Axis > After ? Tiled::repeats : 1));
    template <u32 Axes>
    static constexpr int elements = runs<Axes> *width<Axes>;

    // The run of a value along To that lies where this one of a value along From does.
    template <u32 From, u32 To>
    WK_DEVICE static constexpr int project(int run) {
        if constexpr (From == To)
            return run;
        else
            return (0 + ... + (To >> Axis & 1 ? repeat_of<From, Axis, Tiled>(run) * runs<To, Axis> : 0));
    }

    template <u32 Axes, class Index>
    WK_DEVICE static array<Index, rank> start_of(int run, const array<Index, rank> &origin) {
        return {{Index(Axes >> Axis & 1 ? origin.items[Axis] + local<Axes, Axis, Tiled>(run) : 0)...}};
    }

    template <u32 Axes, class Lengths>
    WK_DEVICE static bool is_inside(const Lengths &lengths, const typename Lengths::coordinates &at) {
        return (... && (!(Axes >> Axis & 1) || tiling::template divides<Axis, Tiled, Lengths> ||
                        at.items[Axis] < lengths[Axis]));
    }

private:
    template <u32 Axes, int A, class Along>
    WK_DEVICE static constexpr int repeat_of(int run) {
        return Axes >> A & 1 ? run / runs<Axes, A> % Along::repeats : 0;
    }

    template <u32 Axes, int A, class Along>
    WK_DEVICE static int local(int run) {
        const int lane = int(platform::thread_id() / lane_step<A> % Along::lanes);
        return (repeat_of<Axes, A, Along>(run) * Along::lanes + lane) * (A == rank - 1 ? Width : 1);
    }
};

// A lane's part of a value. Each of its Runs can be indexed.
template <class Layout, u32 Axes, class Runs>
struct held {
    Runs runs;

    // The element that meets this one of a value along more axes.
    template <u32 Along>
    WK_DEVICE auto at(int run, int i) const {
        static_assert((Axes & ~Along) == 0, "a value is broadcast, and never narrowed");
        return runs
            .items[Layout::template project<Along, Axes>(run)][Layout::template width<Axes> > 1 ? i : 0];
    }
};

template <class Layout, u32 Axes, class T>
using held_array =
    held<Layout, Axes, array<array<T, Layout::template width<Axes>>, Layout::template runs<Axes>>>;

// Where a block's tile lies. Outputs are the stage's, as the tile sees them.
template <class Layout, int TableBytes, class Lengths, class Outputs>
struct nest_tile {
    using layout = Layout;
    using Index = typename Lengths::index_type;
    static constexpr int table_bytes = TableBytes;
    Lengths lengths;
    typename Lengths::coordinates origin;
    Outputs outputs;

    template <u32 Axes>
    WK_DEVICE auto run_at(int number, bool wanted = true) const {
        const auto start = Layout::template start_of<Axes>(number, origin);
        return row_run<Index, Layout::rank, Layout::template width<Axes>, false>{
            {start, 0}, wanted && Layout::template is_inside<Axes>(lengths, start)};
    }

    // Of the lanes that hold copies of a value, the one that stores it.
    template <u32 Axes>
    WK_DEVICE static bool is_owner() {
        return (platform::thread_id() & Layout::template lane_bits<~Axes>) == 0;
    }
};

// body(values...) at every place along Axes.
template <u32 Axes, class Tile, class Body, class... Values>
WK_DEVICE auto hold(const Tile &, const Body &body, const Values &...values) {
    using Layout = typename Tile::layout;
    constexpr int width = Layout::template width<Axes>;
    held_array<Layout, Axes, decltype(body(values.template at<Axes>(0, 0)...))> result;
    WK_UNROLL
    for (int i = 0; i < Layout::template elements<Axes>; i++)
        result.runs.items[i / width].items[i % width] =
            body(values.template at<Axes>(i / width, i % width)...);
    return result;
}

// Writes body(values...) to the output of that Number, which varies along Axes.
template <int Number, u32 Axes, class Tile, class Body, class... Values>
WK_DEVICE void store(const Tile &tile, const Body &body, const Values &...values) {
    using Layout = typename Tile::layout;
    constexpr int width = Layout::template width<Axes>;
    WK_UNROLL
    for (int run = 0; run < Layout::template runs<Axes>; run++) {
        array<decltype(body(values.template at<Axes>(0, 0)...)), width> results;
        WK_UNROLL
        for (int i = 0; i < width; i++)
            results.items[i] = body(values.template at<Axes>(run, i)...);
        get<Number>(tile.outputs)
            .store(tile.template run_at<Axes>(run, Tile::template is_owner<Axes>()), results);
    }
}

} // namespace wk
