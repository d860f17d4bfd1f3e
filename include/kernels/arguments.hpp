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

// The kernel's side of the protocol in docs/serving.md, "Kernels that overlap".
template <int Count>
struct arguments {
    u64 word[Count];

    // Whether the kernel before and the kernel after, on the stream, belong to the same run of a plan.
    u32 follows_own, precedes_own;

    // A kernel's first step that bears on memory, unless that is begin_early(). Every lane takes it, and may
    // then touch any memory.
    template <successor Starts = successor::at_once>
    WK_DEVICE argument_view begin() const {
        if constexpr (Starts == successor::at_once)
            platform::release_successor(follows_own & precedes_own);
        platform::await_predecessor();
        if constexpr (Starts != successor::at_end)
            platform::release_successor();
        return {word};
    }

    // From here to begin(), a kernel may load what nothing in the run writes. It may store nothing global.
    WK_DEVICE argument_view begin_early() const {
        if (!follows_own)
            platform::await_predecessor();
        return {word};
    }
};

} // namespace wk
