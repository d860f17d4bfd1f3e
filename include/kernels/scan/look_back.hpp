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
#pragma once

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

// The records and the counter are those of the block's lines, and are zero before and after a launch. Only
// the block's first wave, which is part 0 of every line, touches them.
struct look_back {
    u64 *records; // [record][word][line]; fewer than 2 * tiles records
    u32 *finished;
    u32 tile, tiles, pause;
    bool is_announced; // by an earlier block

    template <class Layout>
    static constexpr int each = Layout::in_wave < 16 ? 8 / lesser(Layout::in_wave, 4) : 64 / Layout::in_wave;

    // Publishes the tile's total, and those of the fans that it ends.
    template <class Op, class Layout, class State>
    WK_DEVICE void announce(State own) const {
        constexpr u32 fan = Layout::in_wave * each<Layout>;
        WK_NO_UNROLL
        for (u32 at = tile, level = 0, count = tiles;; at /= fan, level += count, count /= fan) {
            const bool ends_fan = at % fan == fan - 1 && tile + 1 < tiles;
            if (Layout::lane() == 0 &&
                (ends_fan ? level == 0 && is_announced : is_announced || tile + 1 < tiles))
                publish<Layout>(level + at, own);
            if (!ends_fan)
                return;
            own = Op::combine(read<Op, Layout, State>(level + at - (fan - 1), fan - 1, fan - 1), own);
        }
    }

    // `room` has a state for each line.
    template <class Op, class Layout, class State>
    WK_DEVICE State before(const State &total, State *room) const {
        if (platform::thread_id() < platform::wave_size) {
            if (!is_announced)
                announce<Op, Layout>(total);
            const State found = walk<Op, Layout, State>();
            if (Layout::lane() == 0)
                store_value(room + Layout::own_line(), found);
        }
        platform::barrier();
        return load_value(room + Layout::own_line());
    }

    // A record is published only if a later tile reads it, so the last tile to finish may clear them all.
    template <class Op, class Layout>
    WK_DEVICE void finish() const {
        if (platform::thread_id() >= platform::wave_size)
            return;
        const u32 earlier = platform::thread_id() == 0 ? platform::atomic_add(finished, 1u) : 0;
        if (platform::shuffle(earlier, 0) != tiles - 1)
            return;
        constexpr u32 fan = Layout::in_wave * each<Layout>;
        const u64 used = u64(tiles + tiles / (fan - 1)) * (sizeof(typename Op::state) / 4 * Layout::lines);
        for (u64 i = platform::thread_id(); i < used; i += platform::wave_size)
            platform::device_store(records + i, 0);
        if (platform::thread_id() == 0)
            platform::atomic_add(finished, 0u - tiles);
    }

private:
    // A tile that another block announces waits for that too, since its outputs may overwrite its inputs.
    template <class Op, class Layout, class State>
    WK_DEVICE State walk() const {
        constexpr u32 fan = Layout::in_wave * each<Layout>;
        State found = Op::identity();
        u32 itself = is_announced;
        WK_NO_UNROLL
        for (u32 at = tile, level = 0, count = tiles; at || itself;
             at /= fan, level += count, count /= fan, itself = 0)
            found = Op::combine(read<Op, Layout, State>(level + at - at % fan, at % fan, at % fan + itself),
                                found);
        return found;
    }

    template <class Layout, class State>
    WK_DEVICE u64 *word_of(u32 record, int word) const {
        return records + (u64(record) * (sizeof(State) / 4) + word) * Layout::lines + Layout::own_line();
    }

    template <class Layout, class State>
    WK_DEVICE void publish(u32 record, const State &state) const {
        const auto parts = bit_cast<words<sizeof(State) / 4>>(state);
        WK_UNROLL
        for (int i = 0; i < int(sizeof(State) / 4); i++)
            platform::device_store(word_of<Layout, State>(record, i), u64(1) << 32 | parts.word[i]);
    }

    // Waits for `awaited` records, and combines the first `count`.
    template <class Op, class Layout, class State>
    WK_DEVICE State read(u32 first, u32 count, u32 awaited) const {
        constexpr int size = sizeof(State) / 4;
        const u32 own = u32(Layout::lane() * each<Layout>);
        auto states = filled<each<Layout>>(bit_cast<words<size>>(Op::identity()));
        for (bool waits = own < awaited; waits;) {
            u32 published = 1;
            WK_UNROLL
            for (int i = 0; i < each<Layout> * size; i++) {
                const u32 record = own + i / size;
                const u64 word = platform::device_load(
                    word_of<Layout, State>(first + lesser(record, awaited - 1), i % size));
                published &= u32(word >> 32);
                u32 &held = states.items[i / size].word[i % size];
                held = record < count ? u32(word) : held;
            }
            waits = !published;
            if (waits && pause)
                platform::pause(pause);
        }
        State all = bit_cast<State>(states.items[0]);
        WK_UNROLL
        for (int i = 1; i < each<Layout>; i++)
            all = Op::combine(all, bit_cast<State>(states.items[i]));
        return wave_scan<Op, Layout::in_wave, Layout::step>(all).total;
    }
};

} // namespace wk
