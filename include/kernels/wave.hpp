// Values of any size across the lanes of a wave.
#pragma once

#include <kernels/functional.hpp>

namespace wk {

// The value of the lane whose number differs in the bit of Mask.
template <int Mask, class T>
WK_DEVICE T shuffle_xor(const T &value) {
    static_assert(sizeof(T) % 4 == 0, "whole words");
    auto parts = bit_cast<words<sizeof(T) / 4>>(value);
    WK_UNROLL
    for (u32 &word : parts.word)
        word = platform::shuffle_xor<Mask>(word);
    return bit_cast<T>(parts);
}

// Merges the values of Lanes lanes that lie Step apart, and gives each of them the result:
//
//   Lanes 4, Step 1    a a a a b b b b          Lanes 4, Step 2    a b a b a b a b
//
// A merge that rounds differently when its arguments swap must be Ordered, or the lanes would disagree.
template <int Lanes, int Step = 1, bool Ordered = false, class T, class Merge>
WK_DEVICE T wave_reduce(T value, [[maybe_unused]] const Merge &merge) {
    static_assert(sizeof(T) % 4 == 0, "whole words");
    static_assert(Lanes == 1 || Lanes * Step <= platform::wave_size, "within one wave");
    if constexpr (Lanes > 1) {
        static_assert((Lanes * Step & (Lanes * Step - 1)) == 0, "powers of two");
        constexpr int levels =
            (Lanes > 1) + (Lanes > 2) + (Lanes > 4) + (Lanes > 8) + (Lanes > 16) + (Lanes > 32);
        using parts = words<sizeof(T) / 4>;
        WK_UNROLL
        for (int level = 0; level < levels; level++) {
            const int mask = Step << level;
            parts first = bit_cast<parts>(value), second;
            WK_UNROLL
            for (int i = 0; i < int(sizeof(T) / 4); i++)
                second.word[i] = platform::butterfly(first.word[i], mask);
            const bool swapped = platform::thread_id() & mask;
            WK_UNROLL
            for (int i = 0; i < (Ordered ? int(sizeof(T) / 4) : 0); i++) {
                const u32 own = first.word[i], theirs = second.word[i];
                first.word[i] = swapped ? theirs : own, second.word[i] = swapped ? own : theirs;
            }
            value = T(merge(bit_cast<T>(first), bit_cast<T>(second)));
        }
    }
    return value;
}

} // namespace wk
