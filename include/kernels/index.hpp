// Loops that deal a range of indices to the lanes of a wave, a block or the grid, each index once.
//
//   stride<Group>            lane  0 1 2 3 0 1 2 3 0 1
//   block_stride<Group, 2>   lane  0 0 1 1 2 2 3 3 0 1     (the tail is shared out singly)
#pragma once

#include <kernels/functional.hpp>

namespace wk {

// The groups: each gives this lane's place in it, and its size.
template <int Size>
struct per_lanes {
    WK_DEVICE static u32 id() { return platform::thread_id() % Size; }
    WK_DEVICE static constexpr u32 size() { return Size; }
};

using per_wave = per_lanes<platform::wave_size>;

// Size 0 reads the launch's block size; a constant lets loops unroll.
template <int Size = 0>
struct per_block {
    WK_DEVICE static u32 id() { return platform::thread_id(); }
    WK_DEVICE static u32 size() { return Size ? Size : platform::block_size(); }
};

struct per_grid {
    WK_DEVICE static u64 id() {
        return u64(platform::block_id()) * platform::block_size() + platform::thread_id();
    }
    WK_DEVICE static u64 size() { return u64(platform::block_count()) * platform::block_size(); }
};

// Whole blocks as the members: every lane of a block gets the same indices.
struct across_blocks {
    WK_DEVICE static u32 id() { return platform::block_id(); }
    WK_DEVICE static u32 size() { return platform::block_count(); }
};

WK_DEVICE u32 wave_id() { return platform::thread_id() / platform::wave_size; }

// How many groups of `size` cover `count`; the last may be partly full.
template <class Index>
WK_DEVICE constexpr Index group_count(Index count, Index size) {
    return count / size + (count % size != 0);
}

template <class Group, class Index, class F>
WK_DEVICE void stride(Index count, const F &f) {
    // Unsigned and at least as wide as the count, so that the step past the end cannot wrap.
    using wide =
        decltype(Group::size() + conditional_t < sizeof(Index) == 8 || is_same<Index, u32>, u64, u32 > ());
    for (wide i = Group::id(); i < wide(count); i += Group::size())
        f(Index(i));
}

template <class Index, class F>
WK_DEVICE void global_stride(Index count, const F &f) {
    stride<per_grid>(count, f);
}

template <class Index, class F>
WK_DEVICE void local_stride(Index count, const F &f) {
    stride<per_block<>>(count, f);
}

template <class Index, class F>
WK_DEVICE void wave_stride(Index count, const F &f) {
    stride<per_wave>(count, f);
}

// f(group) for each of `groups`, which may be more than there are blocks.
template <class Index, class F>
WK_DEVICE void group_stride(Index groups, const F &f) {
    stride<across_blocks>(groups, f);
}

// As `stride`, for a count of a few rounds, or a path that is rare: the loop is not unrolled.
template <class Group, class F>
WK_DEVICE void short_stride(int count, const F &f) {
    WK_NO_UNROLL
    for (int i = int(Group::id()); i < count; i += int(Group::size()))
        f(i);
}

// Each lane takes Block neighbouring indices at a time.
template <class Group, int Block, class Index, class F>
WK_DEVICE void block_stride(Index count, const F &f) {
    const Index whole = count / Block;
    stride<Group>(whole, [&](Index first) {
        WK_UNROLL
        for (int i = 0; i < Block; i++)
            f(Index(first * Block + i));
    });
    stride<Group>(Index(count % Block), [&](Index i) { f(Index(whole * Block + i)); });
}

} // namespace wk
