// Cuts a stage into boxes, and deals each box to the lanes of a block.
//
// Along every axis lie some lanes side by side, and that pattern repeats; along the last, a lane takes a
// run of Width elements. With kept<2, 1>, reduced<2, 2> and a width of 2, a box is
//
//   0 0 1 1 0 0 1 1        Boxes along the kept axes are tiles, and go to different blocks.
//   2 2 3 3 2 2 3 3        Boxes along the reduced axes are the chunks of a tile.
//
// A wave a row, a block a row, a lane a column and a transposed tile are all choices of these numbers.
#pragma once

#include <kernels/body.hpp>

namespace wk {

template <bool Reduced, int Lanes, int Repeats>
struct tiled_axis {
    static constexpr bool is_reduced = Reduced;
    static constexpr int lanes = Lanes, repeats = Repeats;
};

template <int Lanes, int Repeats>
using kept = tiled_axis<false, Lanes, Repeats>;
template <int Lanes, int Repeats>
using reduced = tiled_axis<true, Lanes, Repeats>;

enum class row_ends {
    whole,  // rows are whole runs
    ragged, // a row's last run may overhang
    peeled, // runs are aligned to one operand's memory, so a row's first run may overhang too
    folded, // rows are whole runs, but the last row is shorter: see reduce/fold.hpp

};

// Which axes neighbouring lanes lie along.
enum class lanes_along { reduced, kept };

template <class Index, int Rank>
struct box {
    array<Index, Rank> begin;
    array<int, Rank> extent;
};

template <class Indices, int Width, row_ends Ends, lanes_along Along, class... Axes>
struct indexed_tiling;

template <int Width, row_ends Ends, lanes_along Along, class... Axes>
using tiling = indexed_tiling<make_sequence<sizeof...(Axes)>, Width, Ends, Along, Axes...>;

template <int... Axis, int Width, row_ends Ends, lanes_along Along, class... Axes>
struct indexed_tiling<sequence<Axis...>, Width, Ends, Along, Axes...> {
    static constexpr int rank = sizeof...(Axes), width = Width;
    static constexpr bool peeled = Ends == row_ends::peeled;
    static constexpr bool runs_are_reduced = (... || (Axis == rank - 1 && Axes::is_reduced));
    static constexpr bool kept_lanes_adjoin = Along == lanes_along::kept;

    template <bool Reduced, int After = -1>
    static constexpr int lanes_of = (1 * ... *
                                     (Axes::is_reduced == Reduced && Axis > After ? Axes::lanes : 1));
    template <bool Reduced, int After = -1>
    static constexpr int repeats_of = (1 * ... *
                                       (Axes::is_reduced == Reduced && Axis > After ? Axes::repeats : 1));

    template <int Repeats>
    using with_last_repeats = indexed_tiling<
        sequence<Axis...>, Width, Ends, Along,
        tiled_axis<Axes::is_reduced, Axes::lanes, Axis == rank - 1 ? Repeats : Axes::repeats>...>;

    template <int A, class Tiled>
    static constexpr int extent = (A == rank - 1 ? Width : 1) * Tiled::lanes *Tiled::repeats;
    template <int A, class Tiled, class Lengths>
    static constexpr bool divides = Lengths::fixed(A) > 0 && Lengths::fixed(A) % extent<A, Tiled> == 0;

    // The axes before this one end with a whole run, and a whole row.
    static constexpr int first_uneven_axis = rank - (Ends == row_ends::folded ? 2 : Ends != row_ends::whole);

    // One box covers the axis with lanes to spare, and they are the same lanes in every box.
    template <int A, class Tiled, class Lengths>
    static constexpr bool
        overhangs = (A < first_uneven_axis) && Lengths::fixed(A) > 0 && Lengths::fixed(A) < extent<A, Tiled>;

    static constexpr int kept_lanes = lanes_of<false>, reduced_lanes = lanes_of<true>;
    static constexpr int kept_repeats = repeats_of<false>, reduced_repeats = repeats_of<true>;
    static constexpr int runs_per_lane = kept_repeats * reduced_repeats;
    static constexpr int busy_lanes = kept_lanes * reduced_lanes;
    static constexpr int block =
        (busy_lanes + platform::wave_size - 1) / platform::wave_size * platform::wave_size;

    // A lane works on this many outputs, and meets this many elements of each in a chunk.
    static constexpr int slots = kept_repeats * (runs_are_reduced ? 1 : Width);
    static constexpr int per_slot = reduced_repeats * (runs_are_reduced ? Width : 1);

    // Where the i-th element of a slot is: in which of the lane's runs, and where in that run.
    WK_DEVICE static constexpr int run_of(int slot, int i) {
        return runs_are_reduced ? slot * reduced_repeats + i / Width : slot / Width * reduced_repeats + i;
    }
    WK_DEVICE static constexpr int element_of(int slot, int i) {
        return (runs_are_reduced ? i : slot) % Width;
    }

    WK_DEVICE static constexpr int slot_of(int run, int element) {
        return runs_are_reduced ? run / reduced_repeats : run / reduced_repeats * Width + element;
    }

    WK_DEVICE static constexpr int extent_along(int axis) {
        return (0 + ... + (Axis == axis ? extent<Axis, Axes> : 0));
    }

    WK_DEVICE static bool is_busy() { return busy_lanes == block || platform::thread_id() < busy_lanes; }
    WK_DEVICE static int kept_lane() {
        return int((kept_lanes_adjoin ? platform::thread_id() : platform::thread_id() / reduced_lanes) %
                   kept_lanes);
    }
    WK_DEVICE static int reduced_lane() {
        return int((kept_lanes_adjoin ? platform::thread_id() / kept_lanes : platform::thread_id()) %
                   reduced_lanes);
    }
    // One lane for each of the block's outputs.
    WK_DEVICE static bool is_leader() { return is_busy() && reduced_lane() == 0; }

    template <class Index>
    WK_DEVICE static array<Index, rank> origin(const array<Index, rank> &tile,
                                               const array<Index, rank> &chunk) {
        return {{((Axes::is_reduced ? chunk.items[Axis] : tile.items[Axis]) * extent<Axis, Axes>)...}};
    }

    // The part of the stage that a box's runs can touch. Peeling moves them back by less than a run.
    template <class Lengths>
    WK_DEVICE static auto box_at(const Lengths &lengths, const typename Lengths::coordinates &origin) {
        using Index = typename Lengths::index_type;
        box<Index, rank> found{origin, {}};
        if constexpr (peeled)
            found.begin.back() = greater(Index(origin.back() - Width), Index(0));
        found.extent = {{int(lesser(Index(origin.items[Axis] + extent<Axis, Axes>), lengths[Axis]) -
                             found.begin.items[Axis])...}};
        return found;
    }

    // `counted` is `live` but for the kept axes: a row past the end is never stored, so it needs no mask.
    static constexpr bool ends_are_counted = runs_are_reduced || Ends == row_ends::folded;
    template <class Index, bool Ragged>
    struct run : row_run<Index, rank, Width, Ragged> {
        u32 counted;
        WK_DEVICE bool is_counted(int i) const {
            return Ragged && ends_are_counted ? counted >> i & 1 : counted != 0;
        }
    };

    template <class Lengths, class Anchor>
    WK_DEVICE static auto run_at(int number, const Lengths &lengths,
                                 const typename Lengths::coordinates &origin, const Anchor &anchor) {
        using Index = typename Lengths::index_type;
        run<Index, Ends != row_ends::whole> found{};
        found.start = start_of(number, origin, anchor);
        const auto &at = found.start.at;
        const bool in_reduced = (... && (!Axes::is_reduced || inside<Axis, Axes>(lengths, at.items[Axis])));
        const bool in_kept = (... && (Axes::is_reduced || inside<Axis, Axes>(lengths, at.items[Axis])));
        u32 in_row = found.all;
        if constexpr (Ends == row_ends::folded)
            in_row = live_elements<Width>(
                at.back(), at[rank - 2] + 1 == lengths[rank - 2] ? lengths.last_row : lengths[rank - 1]);
        else if constexpr (Ends != row_ends::whole)
            in_row = live_elements<Width>(at.back(), lengths[rank - 1]);
        found.counted = in_reduced ? (ends_are_counted ? in_row : found.all) : 0;
        found.live = in_reduced && in_kept && is_busy() ? in_row : 0;
        return found;
    }

    // Whether the box is clear of every end. All but the last boxes of a long axis are, and need no masks.
    template <class Lengths>
    WK_DEVICE static bool is_interior(const Lengths &lengths, const typename Lengths::coordinates &origin) {
        return (!peeled || origin.back() > 0) &&
               (... &&
                (overhangs<Axis, Axes, Lengths> ||
                 origin.items[Axis] + extent<Axis, Axes> + (Ends == row_ends::folded && Axis == rank - 2) <=
                     lengths[Axis]));
    }

    // Whether interior boxes are worth code of their own: some boxes need masks, and not all.
    template <class Lengths>
    static constexpr bool has_interior =
        (Ends != row_ends::whole ||
         (... || (Axes::is_reduced && !divides<Axis, Axes, Lengths> && !overhangs<Axis, Axes, Lengths>))) &&
        (... && (Lengths::fixed(Axis) == dynamic || Lengths::fixed(Axis) >= extent<Axis, Axes> ||
                 overhangs<Axis, Axes, Lengths>));

    template <class Lengths, class Anchor>
    WK_DEVICE static auto interior_run_at(int number, const Lengths &lengths,
                                          const typename Lengths::coordinates &origin, const Anchor &anchor) {
        const auto start = start_of(number, origin, anchor);
        const bool in_reduced = (... && (!Axes::is_reduced || !overhangs<Axis, Axes, Lengths> ||
                                         local<Axis, Axes>(number) < lengths[Axis]));
        const bool in_kept = (... && (Axes::is_reduced || !overhangs<Axis, Axes, Lengths> ||
                                      local<Axis, Axes>(number) < lengths[Axis]));
        return run<typename Lengths::index_type, false>{{start, in_reduced && in_kept && is_busy()},
                                                        in_reduced};
    }

    // Count of the lane's runs, from number `first` on.
    template <int Count, class Lengths, class Anchor>
    WK_DEVICE static auto runs_at(int first, const Lengths &lengths,
                                  const typename Lengths::coordinates &origin, const Anchor &anchor) {
        array<decltype(run_at(0, lengths, origin, anchor)), Count> runs;
        WK_UNROLL
        for (int i = 0; i < Count; i++)
            runs.items[i] = run_at(first + i, lengths, origin, anchor);
        return runs;
    }

    template <class Lengths, class Anchor>
    WK_DEVICE static auto interior_runs_at(const Lengths &lengths,
                                           const typename Lengths::coordinates &origin,
                                           const Anchor &anchor) {
        array<run<typename Lengths::index_type, false>, runs_per_lane> runs;
        WK_UNROLL
        for (int i = 0; i < runs_per_lane; i++)
            runs.items[i] = interior_run_at(i, lengths, origin, anchor);
        return runs;
    }

    // The outputs of one kept repeat, as a run at reduced coordinates 0.
    template <class Lengths>
    WK_DEVICE static auto output_run(int repeat, const Lengths &lengths,
                                     const typename Lengths::coordinates &origin, bool wanted) {
        using Index = typename Lengths::index_type;
        constexpr bool ragged = !runs_are_reduced && Ends != row_ends::whole;
        row_run<Index, rank, runs_are_reduced ? 1 : Width, ragged> found{};
        auto &at = found.start.at;
        at = {{Index(
            Axes::is_reduced ? 0 : origin.items[Axis] + local<Axis, Axes>(repeat * reduced_repeats))...}};
        const bool in_kept = (... && (Axes::is_reduced || inside<Axis, Axes>(lengths, at.items[Axis])));
        found.live = in_kept && wanted ? found.all : 0;
        if constexpr (ragged)
            found.live &= live_elements<Width>(at.back(), lengths[rank - 1]);
        return found;
    }

    template <class Lengths>
    WK_DEVICE static auto reduced_count(const Lengths &lengths) {
        return (typename Lengths::index_type(1) * ... * (Axes::is_reduced ? lengths[Axis] : 1));
    }

private:
    template <class Index, class Anchor>
    WK_DEVICE static spot<Index, rank> start_of(int number, const array<Index, rank> &origin,
                                                [[maybe_unused]] const Anchor &anchor) {
        spot<Index, rank> start{{{Index(origin.items[Axis] + local<Axis, Axes>(number))...}}, 0};
        if constexpr (peeled)
            start.at.back() -= lead_of<Width>(anchor, start);
        return start;
    }

    template <int A, class Tiled>
    WK_DEVICE static int local(int number) {
        constexpr bool group = Tiled::is_reduced;
        const u32 lane = u32(group ? reduced_lane() : kept_lane()) / lanes_of<group, A> % Tiled::lanes;
        const int repeat = (group ? number % reduced_repeats : number / reduced_repeats) /
                           repeats_of<group, A> % Tiled::repeats;
        return (repeat * Tiled::lanes + int(lane)) * (A == rank - 1 ? Width : 1);
    }

    // Free where the boxes are known to end with the axis. A ragged last axis has its own mask.
    template <int A, class Tiled, class Lengths>
    WK_DEVICE static bool inside(const Lengths &lengths, typename Lengths::index_type at) {
        constexpr bool single = extent<A, Tiled> == 1 && !Tiled::is_reduced;
        return divides<A, Tiled, Lengths> || single || (A == rank - 1 && Ends != row_ends::whole) ||
               at < lengths[A];
    }
};

} // namespace wk
