// Pointwise work straight from and to global memory. A walk cuts the stage into numbered runs, and
// neighbouring lanes take neighbouring runs. With rows of 6 and runs of 4:
//
//   flat_walk     |0 0 0 0 1 1|1 1 2 2 2 2|      for a packed output: runs go on into the next row
//   peeled_walk   |0 1 1 1 1 2|3 3 3 4 4 4|      for any other: each row is aligned to the output's
//
// row_walk is for rows that are whole runs.
#pragma once

#include <kernels/body.hpp>
#include <kernels/index.hpp>

namespace wk {

// `runs` has the stage's lengths, the last one counted in runs.
template <int Width, class Lengths>
struct row_walker {
    using index_type = typename Lengths::index_type;
    Lengths runs;

    template <class Outputs>
    WK_DEVICE auto run(index_type number, bool live, const Outputs &) const {
        row_run<index_type, Lengths::rank, Width, false> found{{runs.unravel(number), number * Width}, live};
        found.start.at.back() *= Width;
        return found;
    }
};

template <int Width, class Lengths>
WK_DEVICE row_walker<Width, Lengths> row_walk(const Lengths &runs) {
    return {runs};
}

template <int Width, class Lengths>
struct peeled_walker {
    using index_type = typename Lengths::index_type;
    Lengths runs;
    index_type row_length;

    template <class Outputs>
    WK_DEVICE auto run(index_type number, bool live, const Outputs &outputs) const {
        row_run<index_type, Lengths::rank, Width, true> found{{runs.unravel(number), 0}, 0};
        index_type &column = found.start.at.back();
        column = column * Width - lead_of<Width>(get<0>(outputs), found.start);
        found.live = live ? live_elements<Width>(column, row_length) : 0;
        return found;
    }
};

template <int Width, class Lengths>
WK_DEVICE peeled_walker<Width, Lengths> peeled_walk(const Lengths &runs, i64 row_length) {
    return {runs, typename Lengths::index_type(row_length)};
}

// ShortRows are shorter than a run. Only a Ragged stage ends within one.
template <int Width, bool ShortRows, bool Ragged, class Lengths>
struct flat_walker {
    using index_type = typename Lengths::index_type;
    static constexpr int rank = Lengths::rank;
    Lengths lengths;

    template <class Outputs>
    WK_DEVICE auto run(index_type number, bool live, const Outputs &) const {
        const index_type position = number * Width;
        row_run<index_type, rank, Width, Ragged> first{{lengths.unravel(position), position}, live};
        if constexpr (Ragged)
            first.live =
                live ? live_elements<Width>(index_type(0), index_type(lengths.count() - position)) : 0;
        if constexpr (rank == 1) {
            return first;
        } else if constexpr (ShortRows) {
            return many_row_run<Lengths, Width, Ragged>{first, lengths};
        } else {
            const int in_first_row =
                int(lesser(index_type(lengths[rank - 1] - first.start.at.back()), index_type(Width)));
            spot<index_type, rank> next = first.start;
            next.at.back() = -in_first_row;
            bool carry = true;
            WK_UNROLL
            for (int axis = rank - 2; axis >= 0; axis--) {
                next.at[axis] += carry;
                carry = axis > 0 && next.at[axis] == lengths[axis];
                next.at[axis] = carry ? 0 : next.at[axis];
            }
            return two_row_run<index_type, rank, Width, Ragged>{first, next, in_first_row};
        }
    }
};

template <int Width, bool ShortRows, bool Ragged, class Lengths>
WK_DEVICE flat_walker<Width, ShortRows, Ragged, Lengths> flat_walk(const Lengths &lengths) {
    return {lengths};
}

struct already_begun {
    WK_DEVICE void begin() const {}
};

// The group handles up to Unroll runs a lane, from run `first` on and before run `end`. It finds them before
// `kernel.begin()`, and so while the kernel before it still runs.
template <class Group, int Unroll, class Walk, class Inputs, class Outputs, class Body,
          class Kernel = already_begun>
WK_DEVICE void pointwise(typename Walk::index_type first, typename Walk::index_type end, const Walk &walk,
                         const Inputs &inputs, const Outputs &outputs, const Body &body,
                         const Kernel &kernel = {}) {
    using Index = typename Walk::index_type;
    array<decltype(walk.run(first, true, outputs)), Unroll> runs;
    WK_UNROLL
    for (int i = 0; i < Unroll; i++) {
        const Index number = first + Index(i * Group::size() + Group::id());
        runs.items[i] = walk.run(number, number < end, outputs);
    }
    kernel.begin();
    map_runs<Unroll>(runs, inputs, outputs, body);
}

} // namespace wk
