// Folds rows whose ends are not aligned into longer rows whose ends are. With rows of 3 and vectors of 4:
//
//   memory    a b c a b c a b c a b c | a b c ...        4 rows make one folded row
//   lanes     0 0 0 0 1 1 1 1 2 2 2 2 | 0 0 0 ...        a lane's slots keep their columns all the way down
//
// The kernel then reduces whole vectors down folded columns, and the step that collects a split merges the
// columns that belong to one output. The row may itself have several axes, kept or reduced.
#pragma once

#include <kernels/locator.hpp>

namespace wk {

// The lengths {..., folded rows, folded columns} of a stage whose last folded row is shorter.
template <class Lengths>
struct folded_lengths : Lengths {
    typename Lengths::index_type last_row;
};

template <class Lengths>
WK_DEVICE folded_lengths<Lengths> with_last_row(const Lengths &lengths, i64 columns) {
    return {lengths, typename Lengths::index_type(columns)};
}

// Finds an element of the folded stage in an operand of the original. `row` is {rows a fold, axes of a
// row...}.
template <class Row, class Inner>
struct fold_locator {
    static constexpr bool ignores_rows = false;
    Row row;
    Inner inner;

    template <class Spot>
    WK_DEVICE bool has(const Spot &element) const {
        return inner.has(unfold(element));
    }
    template <class Spot>
    WK_DEVICE auto offset(const Spot &element) const {
        return inner.offset(unfold(element));
    }

private:
    template <class Index, int Rank>
    WK_DEVICE auto unfold(const spot<Index, Rank> &element) const {
        constexpr int outer = Rank - 2;
        const auto in_row = row.unravel(element.at.back());
        spot<Index, outer + Row::rank> original{};
        WK_UNROLL
        for (int axis = 0; axis < outer; axis++)
            original.at[axis] = element.at[axis];
        WK_UNROLL
        for (int axis = 0; axis < Row::rank; axis++)
            original.at[outer + axis] = in_row[axis];
        original.at[outer] += element.at[outer] * row[0];
        return original;
    }
};

template <class Row, class Inner>
constexpr bool needs_live_element<fold_locator<Row, Inner>> = needs_live_element<Inner>;

template <class Row, class Inner>
WK_DEVICE fold_locator<Row, Inner> unfolded(const Row &row, const Inner &inner) {
    return {row, inner};
}

} // namespace wk
