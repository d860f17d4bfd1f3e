// Changes the order in which a grid's blocks take their work, so that the cache serves what is read again.
//
//   work      a0 a1 a2 b0 b1 b2        Two copies of three groups each, where a1 and b1 share an input,
//   order     0  2  4  1  3  5         take turns.
#pragma once

#include <kernels/shape.hpp>

namespace wk {

// `order` is {sets of copies, groups in a copy, copies, blocks in a group}. Groups past those keep their
// place.
template <bool Backwards, class Order>
WK_DEVICE auto reordered(typename Order::index_type block, i64 groups, const Order &order) {
    using Index = typename Order::index_type;
    const auto at = order.unravel(block);
    const bool is_past = block >= order.count();
    const Index group = is_past ? block / order[3] : (at[0] * order[2] + at[2]) * order[1] + at[1];
    return (Backwards ? Index(groups) - 1 - group : group) * order[3] + block % order[3];
}

} // namespace wk
