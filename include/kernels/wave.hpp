// Values of any size across the lanes of a wave.
#pragma once

#include <kernels/functional.hpp>

namespace wk {

// The value of the lane whose number differs in the bits of Mask.
template <int Mask, class T>
WK_DEVICE T shuffle_xor(const T &value) {
    static_assert(sizeof(T) % 4 == 0, "whole words");
    auto parts = bit_cast<words<sizeof(T) / 4>>(value);
    WK_UNROLL
    for (int i = 0; i < int(sizeof(T) / 4); i++)
        parts.word[i] = platform::shuffle_xor<Mask>(parts.word[i]);
    return bit_cast<T>(parts);
}

// Merges the values of Lanes lanes that lie Step apart, and gives each of them the result:
//
//   Lanes 4, Step 1    a a a a b b b b          Lanes 4, Step 2    a b a b a b a b
//
// A merge that rounds differently when its arguments swap must be Ordered, or the lanes would disagree.
template <int Lanes, int Step = 1, bool Ordered = false, class T, class Merge>
WK_DEVICE T wave_reduce(const T &value, const Merge &merge) {
    if constexpr (Lanes == 1) {
        return value;
    } else {
        static_assert(Lanes * Step <= platform::wave_size, "within one wave");
        const T other = shuffle_xor<Step>(value);
        auto first = bit_cast<words<sizeof(T) / 4>>(value), second = bit_cast<words<sizeof(T) / 4>>(other);
        if constexpr (Ordered) {
            const bool upper = platform::thread_id() & Step;
            WK_UNROLL
            for (int i = 0; i < int(sizeof(T) / 4); i++) {
                const u32 own = first.word[i], theirs = second.word[i];
                first.word[i] = upper ? theirs : own, second.word[i] = upper ? own : theirs;
            }
        }
        return wave_reduce<Lanes / 2, Step * 2, Ordered>(T(merge(bit_cast<T>(first), bit_cast<T>(second))),
                                                         merge);
    }
}

} // namespace wk
