// A stable sort of long lines, a byte of the key at a time from the lowest. A pass is two launches:
//
//   count    each block counts the digits in its part of a line
//   move     it adds up the counts to learn where each digit's elements go, and sends them there, a tile at a
//            time. A tile is put in order in LDS first, so that neighbouring lanes write neighbouring places.
//
// A wave takes a stretch of the tile, its lanes side by side:   0 1 2 3 0 1 2 3 | 4 5 6 7 4 5 6 7
#pragma once

#include <kernels/order/key.hpp>

namespace wk {

// Elements between two passes, line after line. They keep their own bits, and their first positions if those
// are Wanted.
template <class T, bool Wanted>
struct moved_elements {
    T *values;
    u32 *positions;
};

template <class T, bool Wanted>
WK_DEVICE moved_elements<T, Wanted> moved(u64 values, u64 positions) {
    return {platform::global_pointer<T>(values), platform::global_pointer<u32>(positions)};
}

// In their place, for the pass that reads the line itself, and for the one that writes the result.
struct not_moved {};

template <class Order, int Block, int Each>
struct radix_pass {
    using T = typename Order::value_type;
    static constexpr int digits = 256, waves = Block / platform::wave_size, tile = Block * Each;
    static_assert(Block >= digits, "a lane for each digit");

    // LDS: two scans' sums, where each digit goes, each wave's counts, and the tile's positions and values.
    static constexpr int bases_at = 256, counts_at = bases_at + 4 * digits;
    static constexpr int positions_at = counts_at + 4 * digits * waves, values_at = positions_at + 4 * tile;

    int shift;

    template <class Line, class From, class Reader, class Index>
    WK_DEVICE void count(const Line &line, const From &from, const Reader &reader, Index first, Index end,
                         u32 *counts) const {
        u32 *const histogram = lds_at<u32>(0);
        if (platform::thread_id() < digits)
            store_value(histogram + platform::thread_id(), 0u);
        platform::barrier();
        WK_NO_UNROLL
        for (; first < end; first += tile) {
            const auto values = read(line, from, reader, first, end).values;
            WK_UNROLL
            for (int i = 0; i < Each; i++)
                if (first + place_of(i) < end)
                    platform::lds_add(histogram + digit_of(values.items[i]), 1);
        }
        platform::barrier();
        if (platform::thread_id() < digits)
            store_value(counts + platform::thread_id(), load_value(histogram + platform::thread_id()));
    }

    // `counts` are those of all the line's parts. Calls `put(rank, value, position)`.
    template <class Line, class From, class Reader, class Index, class Put>
    WK_DEVICE void move(const Line &line, const From &from, const Reader &reader, Index first, Index end,
                        const u32 *counts, int part, int parts, const Put &put) const {
        u32 next = first_place(counts, part, parts);
        WK_NO_UNROLL
        for (; first < end; first += tile) {
            const int present = int(lesser(Index(end - first), Index(tile)));
            order_tile(read(line, from, reader, first, end), present, next);
            WK_UNROLL
            for (int i = 0; i < Each; i++) {
                const int at = i * Block + int(platform::thread_id());
                const T value = load_value(lds_at<T>(values_at) + at);
                if (at < present)
                    put(load_value(lds_at<u32>(bases_at) + digit_of(value)) + at, value,
                        load_value(lds_at<u32>(positions_at) + at));
            }
        }
    }

private:
    struct elements {
        array<T, Each> values;
        array<u32, Each> positions;
    };

    WK_DEVICE u32 digit_of(T value) const { return u32(Order::key_of(value) >> shift) % digits; }

    WK_DEVICE static int place_of(int i) {
        return int((platform::thread_id() / platform::wave_size * Each + i) * platform::wave_size +
                   lane_in_wave());
    }

    template <class Line, class Reader, class Index>
    WK_DEVICE static elements read(const Line &line, not_moved, const Reader &reader, Index first,
                                   Index end) {
        const auto start = [&](int i) { return first + place_of(i); };
        const auto loaded = reader.template load<Each>(line, start, end);
        return {tabulate<Each>([&](int i) { return T(get<0>(reader.element(loaded, i))); }),
                tabulate<Each>([&](int i) { return u32(start(i)); })};
    }

    template <class Line, bool Wanted, class Reader, class Index>
    WK_DEVICE static elements read(const Line &line, const moved_elements<T, Wanted> &from,
                                   const Reader &reader, Index first, Index end) {
        const Index offset = line.number * reader.length + first + place_of(0);
        elements own{};
        WK_UNROLL
        for (int i = 0; i < Each; i++) {
            if (first + place_of(i) < end) {
                own.values.items[i] = load_value(from.values + offset + i * platform::wave_size);
                own.positions.items[i] =
                    Wanted ? load_value(from.positions + offset + i * platform::wave_size) : 0;
            }
        }
        return own;
    }

    // For the lane's digit: the rank in the line of the part's first element that has it.
    WK_DEVICE static u32 first_place(const u32 *counts, int part, int parts) {
        u32 before = 0, total = 0;
        constexpr int batch = 16;
        WK_NO_UNROLL
        for (int other = 0; platform::thread_id() < digits && other < parts; other += batch) {
            const auto some = tabulate<batch>([&](int i) {
                return other + i < parts ? load_value(counts + (other + i) * digits + platform::thread_id())
                                         : 0;
            });
            WK_UNROLL
            for (int i = 0; i < batch; i++) {
                before += other + i < part ? some.items[i] : 0;
                total += some.items[i];
            }
        }
        return count_lanes<Block>(total, lds_at<u32>(0)).before + before;
    }

    // Leaves the tile in LDS, in order. Its gaps take the last digit, and so come last.
    WK_DEVICE void order_tile(const elements &own, int present, u32 &next) const {
        u32 *const counts = lds_at<u32>(counts_at);
        u32 *const of_wave = counts + platform::thread_id() / platform::wave_size * digits;
        vec<u32, digits / platform::wave_size>{}.store(of_wave +
                                                       lane_in_wave() * (digits / platform::wave_size));
        const platform::lane_mask earlier_lanes = (platform::lane_mask(1) << lane_in_wave()) - 1;
        array<u32, Each> ranked; // the rank among the wave's with that digit, above the digit
        WK_UNROLL
        for (int i = 0; i < Each; i++) {
            const u32 digit = place_of(i) < present ? digit_of(own.values.items[i]) : digits - 1;
            const platform::lane_mask same = platform::matching_lanes<8>(digit);
            platform::wave_barrier();
            const u32 rank = load_value(of_wave + digit) + platform::count_bits(same & earlier_lanes);
            platform::wave_barrier();
            if (same >> lane_in_wave() == 1)
                store_value(of_wave + digit, rank + 1);
            ranked.items[i] = rank * digits + digit;
        }
        platform::barrier();

        const bool has_digit = platform::thread_id() < digits;
        u32 total = 0;
        const auto before = tabulate<waves>([&](int wave) {
            const u32 so_far = total;
            total += has_digit ? load_value(counts + wave * digits + platform::thread_id()) : 0;
            return so_far;
        });
        const u32 start = count_lanes<Block>(total, lds_at<u32>(bases_at / 2)).before;
        if (has_digit) {
            WK_UNROLL
            for (int wave = 0; wave < waves; wave++)
                store_value(counts + wave * digits + platform::thread_id(), start + before.items[wave]);
            store_value(lds_at<u32>(bases_at) + platform::thread_id(), next - start);
        }
        next += total;
        platform::barrier();

        WK_UNROLL
        for (int i = 0; i < Each; i++) {
            const u32 at = load_value(of_wave + ranked.items[i] % digits) + ranked.items[i] / digits;
            store_value(lds_at<T>(values_at) + at, own.values.items[i]);
            store_value(lds_at<u32>(positions_at) + at, own.positions.items[i]);
        }
        platform::barrier();
    }
};

// `grid` is {lines, parts of a line}, and a part has `share` elements.
template <class Order, int Block, int Each, class Grid, class Lines, class From, class Reader>
WK_DEVICE void count_digits(typename Lines::index_type block, const Grid &grid, i64 share, i64 shift,
                            u64 counts, const Lines &lines, const From &from, const Reader &reader) {
    using Index = typename Lines::index_type;
    const auto place = grid.unravel(block);
    const Index first = place[1] * Index(share);
    radix_pass<Order, Block, Each>{int(shift)}.count(
        lines.at(place[0]), from, reader, first, lesser(Index(first + share), reader.length),
        platform::global_pointer<u32>(counts) + i64(block) * 256);
}

template <class Order, int Block, int Each, class Grid, class Lines, class From, class To, class Reader,
          class Writer>
WK_DEVICE void move_by_digit(typename Lines::index_type block, const Grid &grid, i64 share, i64 shift,
                             u64 counts, const Lines &lines, const From &from, const To &to,
                             const Reader &reader, const Writer &writer) {
    using Index = typename Lines::index_type;
    using T = typename Order::value_type;
    const auto place = grid.unravel(block);
    const auto line = lines.at(place[0]);
    const Index first = place[1] * Index(share);
    radix_pass<Order, Block, Each>{int(shift)}.move(
        line, from, reader, first, lesser(Index(first + share), reader.length),
        platform::global_pointer<u32>(counts) + i64(block - place[1]) * 256, int(place[1]), int(grid[1]),
        [&](u32 rank, T value, u32 position) {
            if constexpr (is_same<To, not_moved>) {
                writer.write_one(line, Index(rank), pack(value, i64(position)));
            } else {
                store_value(to.values + (line.number * reader.length + Index(rank)), value);
                if constexpr (is_same<To, moved_elements<T, true>>)
                    store_value(to.positions + (line.number * reader.length + Index(rank)), position);
            }
        });
}

} // namespace wk
