// The first K of the entries that a block holds in registers.
//
//   bound      a cheap one from the lanes' best, or else by radix: at least K entries pass, and few more
//   gather     those go to LDS, in no order
//   order      by counting: among all if they are few, else within bins; by a network if a bin is crowded
#pragma once

#include <kernels/order/bitonic.hpp>

namespace wk {

// A block of Block lanes keeps up to Room entries in LDS, to find the first K.
template <class Key, int Block, int K, int Room>
struct block_selector {
    using held = entry<Key>;
    static constexpr int waves = Block / platform::wave_size, digit_bits = 11, bins = 1 << digit_bits;

    // LDS: a count, the chosen bin, two keys for each wave, the histogram and the entries.
    static constexpr int chosen_at = 16, waves_at = 32, histogram_at = waves_at + 16 * 32;
    static constexpr int entries_at = histogram_at + 4 * bins;

    // `keys` are the lane's, and `position(i)` gives their positions. Calls `emit(rank, entry)` for the first
    // K.
    template <int N, class Position, class Emit>
    WK_DEVICE static void select(const array<Key, N> &keys, const Position &position, const Emit &emit) {
        static_assert(K <= Room && K <= N * Block);
        restart_count();
        const range bounds = across_waves(bound_in_wave(keys));

        const auto own = [&](int i) { return held{position(i), keys.items[i]}; };
        u32 count = Room + 1;
        if constexpr (bounds_cheaply)
            count = gather<N>([&](int i) { return keys.items[i] <= bounds.high; }, own);
        if (count > Room)
            count = gather_by_radix(keys, own, bounds);
        if constexpr (Room <= 512)
            order_by_counting(count, emit);
        else
            order_many(count, emit);
    }

private:
    static constexpr int wave_share = (K + waves - 1) / waves;
    static constexpr bool bounds_cheaply = Room >= 2 * K && 2 * wave_share <= platform::wave_size;

    using range = key_range<Key>;

    WK_DEVICE static u32 *counter() { return lds_at<u32>(0); }
    WK_DEVICE static void restart_count() {
        if (platform::thread_id() == 0)
            store_value(counter(), 0u);
    }

    // Apart, since one wide store would tie up a pair of registers for each key.
    WK_DEVICE static Key *kept_keys() { return lds_at<Key>(entries_at); }
    WK_DEVICE static Key *kept_positions() { return kept_keys() + Room; }
    WK_DEVICE static held kept(u32 at) {
        return {load_value(kept_positions() + at), load_value(kept_keys() + at)};
    }

    WK_DEVICE static void keep(u32 at, const held &one) {
        store_value(kept_keys() + at, one.key);
        store_value(kept_positions() + at, one.position);
    }

    // From the wave's best key to one that its share of K reach: that many lanes' best, if there are enough.
    template <int N>
    WK_DEVICE static range bound_in_wave(const array<Key, N> &keys) {
        const Key best = fold(keys, [](Key a, Key b) { return lesser(a, b); });
        const Key worst = bounds_cheaply ? best : fold(keys, [](Key a, Key b) { return greater(a, b); });
        range found = range{best, worst}.across_wave();
        if constexpr (bounds_cheaply) {
            Key reached = found.low;
            WK_UNROLL
            for (int lanes = 1; lanes < wave_share; lanes++)
                reached = least_of<platform::wave_size>(best > reached ? best : found.high);
            found.high = reached;
        }
        return found;
    }

    // The range that spans every wave's.
    WK_DEVICE static range across_waves(const range &own) {
        range *const of_waves = lds_at<range>(waves_at);
        if (lane_in_wave() == 0)
            store_value(of_waves + platform::thread_id() / platform::wave_size, own);
        platform::barrier();
        return load_value(of_waves + platform::thread_id() % waves).across_wave();
    }

    // Adds those that pass to the count, which it gives. They are all in LDS if there is room.
    template <int N, class Passes, class Entry>
    WK_DEVICE static u32 gather(const Passes &passes, const Entry &entry_of) {
        static_assert(N <= 32, "a bit for each");
        u32 passing = 0;
        WK_UNROLL
        for (int i = 0; i < N; i++)
            passing |= passes(i) ? 1u << i : 0;
        const u32 own = u32(platform::count_bits(passing));
        u32 at = own ? platform::lds_add(counter(), own) : 0;
        passing = at + own <= Room ? passing : 0;
        WK_UNROLL
        for (int i = 0; i < N; i++) {
            if (passing >> i & 1)
                keep(at++, entry_of(i));
        }
        platform::barrier();
        return load_value(counter());
    }

    struct progress {
        u32 before, through; // entries that come before the range, and before its end
    };

    // Narrows the keys to a range whose end lets few enough pass. If one key has too many, those before it
    // pass, and its positions are narrowed in the same way.
    template <int N, class Entry>
    WK_DEVICE static u32 gather_by_radix(const array<Key, N> &keys, const Entry &entry_of, range within) {
        progress counts{0, ~0u};
        narrow(keys, within, counts);
        platform::barrier();
        restart_count();
        platform::barrier();
        const bool is_tied = counts.through > Room;
        const Key last = within.high;
        const u32 count = gather<N>(
            [&](int i) { return keys.items[i] <= Key(last - is_tied) && (last || !is_tied); }, entry_of);
        if (!is_tied)
            return count;

        const auto positions =
            tabulate<N>([&](int i) { return keys.items[i] == last ? entry_of(i).position : ~Key(0); });
        Key low = ~Key(0), end = 0;
        WK_UNROLL
        for (const Key position : positions.items)
            low = lesser(low, position), end = greater(end, Key(position + 1));
        within = across_waves(range{low, end}.across_wave());
        within.high--;
        narrow(positions, within, counts);
        return gather<N>([&](int i) { return positions.items[i] <= within.high; },
                         [&](int i) {
                             return held{positions.items[i], last};
                         });
    }

    template <int N>
    WK_DEVICE static void narrow(const array<Key, N> &numbers, range &within, progress &counts) {
        WK_NO_UNROLL
        while (within.low < within.high && counts.through > Room)
            narrow_once(numbers, within, counts);
    }

    // Cuts the range into bins, however narrow it is, and keeps the one in which the count reaches K.
    template <int N>
    WK_DEVICE static void narrow_once(const array<Key, N> &numbers, range &within, progress &counts) {
        constexpr int each = bins / Block;
        const Key width = within.high - within.low;
        const int shift = within.template shift<digit_bits>();
        u32 *const histogram = lds_at<u32>(histogram_at), *const own =
                                                              histogram + platform::thread_id() * each;
        vec<u32, each>{}.store(own);
        platform::barrier();
        WK_UNROLL
        for (int i = 0; i < N; i++)
            if (Key(numbers.items[i] - within.low) <= width)
                platform::lds_add(histogram + (Key(numbers.items[i] - within.low) >> shift), 1);
        platform::barrier();

        // Rolled up, since the registers are full of numbers.
        u32 sum = 0;
        WK_NO_UNROLL
        for (int i = 0; i < each; i += 2)
            sum += load_value(own + i) + load_value(own + i + 1);
        u32 before = counts.before + count_lanes<Block>(sum, lds_at<u32>(waves_at)).before;
        if (before < K && before + sum >= K) {
            u32 bin = platform::thread_id() * each;
            WK_NO_UNROLL
            for (; before + load_value(histogram + bin) < K; bin++)
                before += load_value(histogram + bin);
            store_value(lds_at<words<4>>(chosen_at), {{bin, before, before + load_value(histogram + bin)}});
        }
        platform::barrier();
        const auto chosen = load_value(lds_at<words<4>>(chosen_at));
        const Key skipped = Key(chosen.word[0]) << shift;
        within.high = within.low + skipped + lesser(Key(width - skipped), Key((Key(1) << shift) - 1));
        within.low += skipped;
        counts = {chosen.word[1], chosen.word[2]};
    }

    template <class Emit>
    WK_DEVICE static void order_by_counting(u32 count, const Emit &emit) {
        constexpr u32 batch = 8;
        WK_NO_UNROLL
        for (u32 at = platform::thread_id(); at < count; at += Block) {
            const held own = kept(at);
            u32 rank = 0, other = 0;
            WK_NO_UNROLL
            for (; other + batch <= count; other += batch) {
                const auto keys = vec<Key, batch>::load(kept_keys() + other);
                const auto positions = vec<Key, batch>::load(kept_positions() + other);
                WK_UNROLL
                for (u32 i = 0; i < batch; i++)
                    rank += held{positions[i], keys[i]} < own;
            }
            WK_NO_UNROLL
            for (; other < count; other++)
                rank += kept(other) < own;
            if (rank < K)
                emit(rank, own);
        }
    }

    // Gives the bin of an entry among those that span these ranges. Few keys leave bits for their positions.
    struct binning {
        range keys, positions;

        WK_DEVICE u32 operator()(const held &one) const {
            const int spare = digit_bits - bits_of(keys.high - keys.low);
            if (spare <= 0)
                return u32((one.key - keys.low) >> -spare);
            return u32((one.key - keys.low) << spare |
                       (one.position - positions.low) >>
                           greater(bits_of(positions.high - positions.low) - spare, 0));
        }
    };

    template <int N, class Number>
    WK_DEVICE static range span_of(const Number &number) {
        const auto numbers = tabulate<N>(number);
        const Key low = fold(numbers, [](Key a, Key b) { return lesser(a, b); }),
                  high = fold(numbers, [](Key a, Key b) { return greater(a, b); });
        platform::barrier();
        return across_waves(range{low, high}.across_wave());
    }

    // Turns the histogram's sizes into starts. False if a bin is too full to count within.
    WK_DEVICE static bool start_bins() {
        constexpr u32 each = bins / Block, crowded = 48;
        u32 *const own = lds_at<u32>(histogram_at) + platform::thread_id() * each;
        auto sizes = vec<u32, each>::load(own);
        u32 sum = 0, largest = 0;
        WK_UNROLL
        for (u32 &size : sizes.word) {
            largest = greater(largest, size);
            sum += size;
            size = sum - size;
        }
        const auto lanes = count_lanes<Block>(sum | u32(largest > crowded) << 16, lds_at<u32>(waves_at));
        WK_UNROLL
        for (u32 &start : sizes.word)
            start += lanes.before;
        sizes.store(own);
        platform::barrier();
        return lanes.total >> 16 == 0;
    }

    template <class Emit>
    WK_DEVICE static void order_many(u32 count, const Emit &emit) {
        constexpr int each = Room / Block;
        u32 *const histogram = lds_at<u32>(histogram_at);
        const auto place = [](int i) { return u32(i * Block + platform::thread_id()); };
        auto own = tabulate<each>([&](int i) { return kept(lesser(place(i), count - 1)); });
        vec<u32, bins / Block>{}.store(histogram + platform::thread_id() * (bins / Block));
        const binning bin_of{span_of<each>([&](int i) { return own.items[i].key; }),
                             span_of<each>([&](int i) { return own.items[i].position; })};
        const auto arrivals = tabulate<each>([&](int i) {
            return place(i) < count ? platform::lds_add(histogram + bin_of(own.items[i]), 1) : 0;
        });
        platform::barrier();
        if (!start_bins())
            return order_by_network(
                tabulate<each>([&](int i) { return either(place(i) < count, own.items[i], held::none()); }),
                emit);

        WK_UNROLL
        for (int i = 0; i < each; i++)
            if (place(i) < count)
                keep(load_value(histogram + bin_of(own.items[i])) + arrivals.items[i], own.items[i]);
        platform::barrier();
        WK_NO_UNROLL
        for (u32 at = platform::thread_id(); at < count; at += Block) {
            const held one = kept(at);
            const u32 bin = bin_of(one), first = load_value(histogram + bin);
            const u32 end = first >= K ? first : bin + 1 < bins ? load_value(histogram + bin + 1) : count;
            u32 rank = first;
            WK_NO_UNROLL
            for (u32 other = first; other < end; other++)
                rank += kept(other) < one;
            if (rank < K)
                emit(rank, one);
        }
    }

    template <int N, class Emit>
    WK_DEVICE static void order_by_network(array<held, N> own, const Emit &emit) {
        sort_lanes<Block>(own, lds_at<held>(entries_at));
        WK_UNROLL
        for (int i = 0; i < N; i++)
            if (platform::thread_id() * N + i < K)
                emit(platform::thread_id() * N + i, own.items[i]);
    }
};

} // namespace wk
