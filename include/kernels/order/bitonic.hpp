// Sorts entries that lanes hold in registers, by Batcher's bitonic network. Afterwards lane l has the ranks
// from l * N on. Partners are in one lane, or meet by shuffles, or else through LDS.
#pragma once

#include <kernels/order/key.hpp>

namespace wk {
namespace detail {

// Puts in order each two entries whose numbers differ by the bits of Mask.
template <int Mask, class Entry, int N>
WK_DEVICE void order_pairs(array<Entry, N> &own) {
    WK_UNROLL
    for (int i = 0; i < N; i++) {
        if ((i ^ Mask) > i) {
            const Entry low = own.items[i], high = own.items[i ^ Mask];
            own.items[i] = either(high < low, high, low);
            own.items[i ^ Mask] = either(high < low, low, high);
        }
    }
}

template <int Apart, class Entry, int N>
WK_DEVICE void merge_in_lane(array<Entry, N> &own) {
    if constexpr (Apart > 0) {
        order_pairs<Apart>(own);
        merge_in_lane<Apart / 2>(own);
    }
}

// The lane meets the one whose number differs by `mask`, in the Mirrored order of their entries or the same.
template <int Lanes, bool Mirrored, class Entry, int N>
WK_DEVICE void order_lanes(array<Entry, N> &own, u32 mask, bool keeps_low, [[maybe_unused]] Entry *room) {
    const u32 lane = platform::thread_id();
    array<Entry, N> theirs;
    if (Lanes <= platform::wave_size || mask < platform::wave_size) {
        WK_UNROLL
        for (int i = 0; i < N; i++)
            theirs.items[i] = shuffle_from(own.items[i], lane ^ mask);
    } else {
        platform::barrier();
        WK_UNROLL
        for (int i = 0; i < N; i++)
            store_value(room + i * Lanes + lane, own.items[i]);
        platform::barrier();
        WK_UNROLL
        for (int i = 0; i < N; i++)
            theirs.items[i] = load_value(room + i * Lanes + (lane ^ mask));
    }
    WK_UNROLL
    for (int i = 0; i < N; i++) {
        const Entry other = theirs.items[Mirrored ? N - 1 - i : i];
        own.items[i] = either((other < own.items[i]) == keeps_low, other, own.items[i]);
    }
}

} // namespace detail

template <class Entry, int N, int Size = N>
WK_DEVICE void sort_in_lane(array<Entry, N> &own) {
    static_assert((N & (N - 1)) == 0, "a power of two");
    if constexpr (Size > 1) {
        sort_in_lane<Entry, N, Size / 2>(own);
        detail::order_pairs<Size - 1>(own);
        detail::merge_in_lane<Size / 4>(own);
    }
}

// More lanes than a wave's are a whole block, and need `room` in LDS for all their entries.
template <int Lanes, class Entry, int N>
WK_DEVICE void sort_lanes(array<Entry, N> &own, Entry *room) {
    sort_in_lane(own);
    WK_NO_UNROLL
    for (u32 half = 1; half < Lanes; half *= 2) {
        detail::order_lanes<Lanes, true>(own, 2 * half - 1, !(platform::thread_id() & half), room);
        WK_NO_UNROLL
        for (u32 apart = half / 2; apart; apart /= 2)
            detail::order_lanes<Lanes, false>(own, apart, !(platform::thread_id() & apart), room);
        detail::merge_in_lane<N / 2>(own);
    }
}

} // namespace wk
