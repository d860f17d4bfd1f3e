// The first K of a long line, as a reduction whose state is K entries. Each block takes a part of the line
// and leaves that part's K. The next launch does the same with those, until one block has them all:
//
//   line     . . . . . . . . . . . . . . . .
//   parts    a A     b B     c C     d D          stored by rank, as a b c d A B C D
//   result   a c
#pragma once

#include <kernels/order/block_selector.hpp>

namespace wk {

// The entries that one launch leaves for the next: K for each of a line's `parts`.
template <class Key, class Index>
struct part_entries {
    entry<Key> *data;
    Index parts;
};

template <class Order, class Index>
WK_DEVICE part_entries<typename Order::key, Index> entries_at(u64 address, i64 parts) {
    return {platform::global_pointer<entry<typename Order::key>>(address), Index(parts)};
}

// In place of those, for the launch that reads the line itself, and for the one that writes the result.
struct no_entries {};

// `grid` is {lines, parts of a line}, and a part has `share` of the line's elements, or of the entries.
template <class Order, int Block, int Runs, int K, int Room, class Grid, class Lines, class From, class To,
          class Reader, class Writer, class Index = typename Lines::index_type>
WK_DEVICE void select_part(typename Lines::index_type block, const Grid &grid, i64 share, const Lines &lines,
                           const From &from, const To &to, const Reader &reader, const Writer &writer) {
    using key = typename Order::key;
    using selector = block_selector<key, Block, K, Room>;
    const auto place = grid.unravel(block);
    const auto line = lines.at(place[0]);
    const Index part = place[1], first = part * Index(share);
    const Index end = is_same<From, no_entries> ? lesser(Index(first + share), reader.length) : reader.length;

    const auto emit = [&](u32 rank, const entry<key> &found) {
        if constexpr (is_same<To, no_entries>)
            write_entry<Order>(line, reader, writer, rank, found);
        else
            store_value(to.data + (i64(line.number) * K + rank) * to.parts + part,
                        either(found.position < u32(end), found, entry<key>::none()));
    };
    if constexpr (is_same<From, no_entries>) {
        constexpr int width = Reader::width;
        const auto start = [&](int run) {
            return first + (run * Block + int(platform::thread_id())) * width;
        };
        // Few positions are ever needed, but the compiler would keep a register for each.
        const auto position = [&](int i) {
            u32 own = u32(start(0));
            platform::opaque(own);
            return key(own + i / width * Block * width + i % width);
        };
        selector::select(read_keys<Order, Runs>(line, reader, start, end), position, emit);
    } else {
        // Dealt to the waves in turn, so that each has its share of the best, and the cheap bound is close.
        const int own = int(lane_in_wave() * selector::waves + platform::thread_id() / platform::wave_size);
        const Index count = lesser(Index(first + share), Index(from.parts * K)) - first;
        const auto held = tabulate<Runs>([&](int i) {
            const int at = i * Block + own;
            return at < count ? load_value(from.data + i64(line.number) * K * from.parts + first + at)
                              : entry<key>::none();
        });
        // Gaps get positions of their own, past any line's.
        selector::select(
            tabulate<Runs>([&](int i) { return held.items[i].key; }),
            [&](int i) { return lesser(held.items[i].position, key(~1u - (i * Block + own))); }, emit);
    }
}

} // namespace wk
