// The one parameter of a generated kernel: pointers and run-time numbers, a 64-bit word each.
#pragma once

#include <kernels/shape.hpp>

namespace wk {

// Some of a kernel's words: all of them, or the row of a table that belongs to one piece of a concat.
struct argument_view {
    const u64 *word;

    WK_DEVICE i64 operator[](int i) const { return i64(word[i]); }

    // A 31-bit length in the low half, and its multiplier in the high half.
    WK_DEVICE divisor length(int i) const { return {i64(u32(word[i])), u32(word[i] >> 32)}; }

    WK_DEVICE argument_view from(int i) const { return {word + i}; }
};

template <int Count>
struct arguments {
    u64 word[Count];

    // A kernel's first step. Memory may be touched only after it.
    template <successor Starts = successor::at_once>
    WK_DEVICE argument_view begin() const {
        platform::begin_kernel<Starts>();
        return {word};
    }
};

} // namespace wk
