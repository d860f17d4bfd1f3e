// How a tile of a scan learns the state of all the tiles before it, within one launch.
//
// Tiles publish their totals in a tree. With a fan of 4, tile 9 reads the records marked *:
//
//   level 1   [ 0..3 ]*     [ 4..7 ]*
//   level 0   0  1  2  .    4  5  6  .    8* 9
//
// The last tile of each fan publishes the whole fan, a level up. Which records a tile reads, and in which
// order it combines them, never depends on timing, so neither do the bits. No record waits for more than one
// other on each level below it, so there is no chain along the line, and no drift.
//
// A block draws its tile as a ticket when it starts, so it waits only for blocks that are running or done.
// Each word of a record has its own flag beside it, and is read and written whole, so nothing is fenced.
// A block that waits moves nothing, so its trips to memory are what bounds the scan.
#pragma once

#include <kernels/index.hpp>
#include <kernels/scan/lanes.hpp>

namespace wk {

// For a line of one tile.
struct no_carry {
    template <class Op, class Layout, class State>
    WK_DEVICE State before(const State &, State *) const {
        return Op::identity();
    }
    template <class Op, class Layout>
    WK_DEVICE void finish() const {}
};

// Of `tickets` in all. The last one drawn resets the counter.
WK_DEVICE u32 draw_ticket(u32 *counter, u32 tickets, u32 *room) {
    if (platform::thread_id() == 0) {
        const u32 ticket = platform::atomic_add(counter, 1u);
        if (ticket == tickets - 1)
            platform::atomic_add(counter, 0u - tickets);
        store_value(room, ticket);
    }
    platform::barrier();
    return platform::uniform(load_value(room));
}

// The memory is that of the block's lines, and is zero before and after a launch: a count of the tiles that
// have read their records, and then the records as [record][word][line], fewer than 2 * tiles of them. Any
// wave of the block has a part of every line, and each of its lanes reads Each records of a fan.
template <int Each>
struct look_back {
    u64 *memory;
    u32 tile, tiles;

    // One wave reads the nearest level while another reads the rest. `room` has two states for each line.
    template <class Op, class Layout, class State>
    WK_DEVICE State before(const State &total, State *room) const {
        const bool leads = Layout::lane() % Layout::in_wave == 0;
        room += Layout::own_line();
        if (wave_id() == 0) {
            const State near = announce<Op, Layout>(total);
            if (leads)
                store_value(room, near);
        }
        if (wave_id() == (Layout::parts > 1)) {
            const State far = earlier_fans<Op, Layout, State>();
            if (leads)
                store_value(room + Layout::lines, far);
        }
        platform::barrier();
        if (platform::thread_id() == 0)
            platform::device_add(memory, 1);
        return Op::combine(load_value(room + Layout::lines), load_value(room));
    }

    // A record is published only if a later tile reads it, so once all have read, the last may clear them.
    template <class Op, class Layout>
    WK_DEVICE void finish() const {
        if (tile + 1 < tiles)
            return;
        while (platform::thread_id() == 0 && platform::device_load(memory) < tiles) {
        }
        platform::barrier();
        const u64 records = tiles + tiles / (fan<Layout> - 1);
        stride<per_block<Layout::block>>(1 + records * (sizeof(typename Op::state) / 4 * Layout::lines),
                                         [&](u64 i) { platform::device_store(memory + i, 0); });
    }

private:
    template <class Layout>
    static constexpr u32 fan = Layout::in_wave *Each;

    // Publishes the tile's total, or that of the widest fan that it ends. Gives that of the tiles before it
    // in its own fan.
    template <class Op, class Layout, class State>
    WK_DEVICE State announce(State own) const {
        constexpr u32 width = fan<Layout>;
        State near = Op::identity();
        WK_NO_UNROLL
        for (u32 at = tile, level = 0, count = tiles;; at /= width, level += count, count /= width) {
            const bool ends_fan = at % width == width - 1 && tile + 1 < tiles;
            if (!ends_fan && tile + 1 < tiles && Layout::lane() == 0)
                publish<Layout>(level + at, own);
            if (!ends_fan && level)
                return near;
            const State siblings = read<Op, Layout, State>(level + at - at % width, at % width);
            near = level ? near : siblings;
            if (!ends_fan)
                return near;
            own = Op::combine(siblings, own);
        }
    }

    template <class Op, class Layout, class State>
    WK_DEVICE State earlier_fans() const {
        constexpr u32 width = fan<Layout>;
        State found = Op::identity();
        WK_NO_UNROLL
        for (u32 at = tile / width, level = tiles, count = tiles / width; at;
             at /= width, level += count, count /= width)
            found = Op::combine(read<Op, Layout, State>(level + at - at % width, at % width), found);
        return found;
    }

    template <class Layout, class State>
    WK_DEVICE u64 *word_of(u32 record, int word) const {
        return memory + 1 + (u64(record) * (sizeof(State) / 4) + word) * Layout::lines + Layout::own_line();
    }

    template <class Layout, class State>
    WK_DEVICE void publish(u32 record, const State &state) const {
        const auto parts = bit_cast<words<sizeof(State) / 4>>(state);
        WK_UNROLL
        for (int i = 0; i < int(sizeof(State) / 4); i++)
            platform::device_store(word_of<Layout, State>(record, i), u64(1) << 32 | parts.word[i]);
    }

    // Waits for `count` records, and combines them. Where their order is free, neighbouring lanes take
    // neighbours.
    template <class Op, class Layout, class State>
    WK_DEVICE State read(u32 first, u32 count) const {
        constexpr int size = sizeof(State) / 4, apart = Op::commutes ? Layout::in_wave : 1;
        const u32 own = u32(Layout::lane() % Layout::in_wave * (Op::commutes ? 1 : Each));
        auto states = filled<Each>(bit_cast<words<size>>(Op::identity()));
        for (bool waits = own < count; waits;) {
            const auto found = tabulate<Each * size>([&](int i) {
                const u32 record = own + i / size * apart;
                return record < count
                           ? platform::device_load(word_of<Layout, State>(first + record, i % size))
                           : u64(1) << 32 | states.items[i / size].word[i % size];
            });
            waits = false;
            WK_UNROLL
            for (int i = 0; i < Each * size; i++) {
                waits |= !(found.items[i] >> 32);
                states.items[i / size].word[i % size] = u32(found.items[i]);
            }
        }
        State all = bit_cast<State>(states.items[0]);
        WK_UNROLL
        for (int i = 1; i < Each; i++)
            all = Op::combine(all, bit_cast<State>(states.items[i]));
        return wave_scan<Op, Layout::in_wave, Layout::step>(all).total;
    }
};

} // namespace wk
