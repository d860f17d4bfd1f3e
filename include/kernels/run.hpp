// A run: the neighbouring elements of a stage that one lane handles at once, along the last axis.
#pragma once

#include <kernels/shape.hpp>

namespace wk {

// One element of a stage. Only pointwise walks know its row-major position.
template <class Index, int Rank>
struct spot {
    array<Index, Rank> at;
    Index position;

    WK_DEVICE spot advanced(Index steps) const {
        spot moved = *this;
        moved.at.back() += steps;
        moved.position += steps;
        return moved;
    }
};

// The element so many steps further along an axis. The axis -1 is none.
template <int Axis, class Spot, class Steps>
WK_DEVICE Spot moved(Spot element, [[maybe_unused]] Steps steps) {
    if constexpr (Axis >= 0)
        element.at[Axis] += steps;
    return element;
}

// Bit i is set where element `first + i` lies in [0, length).
template <int Width, class Index>
WK_DEVICE u32 live_elements(Index first, Index length) {
    const u32 before = u32(lesser(greater(Index(-first), Index(0)), Index(Width)));
    const u32 within = u32(lesser(greater(Index(length - first), Index(0)), Index(Width)));
    return ((1u << within) - 1) & ~((1u << before) - 1);
}

// A run within one row. It is all live or all dead, unless it is Ragged and so may overhang an end.
template <class Index, int Rank, int Width, bool Ragged>
struct row_run {
    static_assert(Width < 32, "a bit for each element");
    static constexpr int width = Width;
    static constexpr bool ragged = Ragged, spans_two_rows = false;
    static constexpr u32 all = (1u << Width) - 1;

    spot<Index, Rank> start;
    u32 live;

    WK_DEVICE bool is_live(int i) const { return Ragged ? live >> i & 1 : live != 0; }
    WK_DEVICE spot<Index, Rank> element(int i) const { return start.advanced(i); }
};

// A whole run along any axis.
template <class Spot, int Axis, int Width>
struct axis_run {
    static constexpr int width = Width;
    static constexpr bool ragged = false, spans_two_rows = false;
    static constexpr u32 all = (1u << Width) - 1;

    Spot start;
    u32 live;

    WK_DEVICE bool is_live(int) const { return live != 0; }
    WK_DEVICE Spot element(int i) const { return moved<Axis>(start, i); }
};

// A run that may go on into the next row. `next` is where it would start if it lay wholly in that row.
template <class Index, int Rank, int Width, bool Ragged>
struct two_row_run : row_run<Index, Rank, Width, Ragged> {
    static constexpr bool spans_two_rows = true;

    spot<Index, Rank> next;
    int in_first_row;

    WK_DEVICE spot<Index, Rank> element(int i) const {
        spot<Index, Rank> chosen = this->start;
        WK_UNROLL
        for (int axis = 0; axis < Rank; axis++) {
            const Index here = this->start.at[axis], there = next.at[axis];
            chosen.at[axis] = i < in_first_row ? here : there;
        }
        return chosen.advanced(i);
    }
};

// A run over rows shorter than itself.
template <class Lengths, int Width, bool Ragged>
struct many_row_run : row_run<typename Lengths::index_type, Lengths::rank, Width, Ragged> {
    Lengths lengths;

    WK_DEVICE auto element(int i) const {
        const auto position = this->start.position + i;
        return spot<typename Lengths::index_type, Lengths::rank>{lengths.unravel(position), position};
    }
};

} // namespace wk
