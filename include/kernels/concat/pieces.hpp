// A concat as a table of pointwise pieces, which travels in the kernel's arguments.
//
// The table starts with a word for each piece. Pieces that differ only in their pointers and run-time
// numbers are of one kind and share their code, so many like inputs compile as fast as one.
#pragma once

#include <kernels/arguments.hpp>
#include <kernels/pointwise.hpp>

namespace wk {

struct piece_table {
    argument_view table;

    // A piece's word is: where it starts (32 bits), its kind (16), and where its own words are (16).
    WK_DEVICE u32 start(int piece) const { return u32(table.word[piece] >> 32); }

    // visitor(kind, own words); `kinds` has a function of a piece's words for each kind.
    template <class Kinds, class Visitor>
    WK_DEVICE void visit(int piece, const Kinds &kinds, const Visitor &visitor) const {
        const u32 entry = u32(table.word[piece]);
        const argument_view own = table.from(int(entry & 0xffff));
        kinds.each([&](auto which, const auto &kind) {
            if (decltype(which)::value + 1 == Kinds::size ? entry >> 16 >= u32(which)
                                                          : entry >> 16 == u32(which))
                visitor(kind(own));
        });
    }

    // The last piece that starts at or before `position`.
    WK_DEVICE int find(u32 position, int count) const {
        int low = 0;
        for (int size = count; size > 1; size -= size / 2)
            low += start(low + size / 2) <= position ? size / 2 : 0;
        return low;
    }
};

} // namespace wk
