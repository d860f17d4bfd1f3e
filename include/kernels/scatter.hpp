// scatter_sum, by integer atomics, whose sum is the same in any order. Floats are added in fixed point:
//
//   measure    floats only: each slot learns the largest magnitude that comes to it, which sets its unit
//   add        each term, as Limbs whole numbers of Bits bits each
//   finish     the sums go to the writer, and the slots back to zero
//
// A lane keeps back what it sends to one slot, and lanes that end on the same slot join, so equal indices do
// not queue up at one address. Where a block's slots fit its LDS, it fills a Private copy of them first.
#pragma once

#include <kernels/index.hpp>
#include <kernels/order/weights.hpp>

namespace wk {

template <class T, int Limbs, int Bits>
struct fixed_point {
    using limbs = array<u64, Limbs>;
    static constexpr int limb_count = Limbs;
    static constexpr bool is_measured = is_float<T>;

    // Grows with the magnitude, and has an f64's exponent in the upper bits.
    WK_DEVICE static u32 magnitude_of(T term) { return u32(bit_cast<u64>(f64(term)) >> 32) & 0x7fffffff; }

    // A slot that meets an infinity or a NaN counts those instead, by their signs. A NaN has both.
    WK_DEVICE static limbs split(T term, [[maybe_unused]] u32 largest) {
        if constexpr (!is_float<T>) {
            return {{u64(term)}};
        } else if (largest >= not_finite) {
            return {{u64(!(term < infinity<T>())) | u64(!(term > -infinity<T>())) << 32}};
        } else {
            f64 rest = scaled(term, Bits - exponent_of(largest));
            return tabulate<Limbs>([&](int) {
                const f64 whole = platform::round(rest);
                rest = (rest - whole) * f64(1ull << Bits);
                return u64(i64(whole));
            });
        }
    }

    WK_DEVICE static T join(const limbs &sums, [[maybe_unused]] u32 largest) {
        if constexpr (!is_float<T>) {
            return T(sums[0]);
        } else if (largest >= not_finite) {
            return (u32(sums[0]) ? infinity<T>() : 0) - (sums[0] >> 32 ? infinity<T>() : 0);
        } else {
            f64 total = 0;
            WK_UNROLL
            for (int i = Limbs - 1; i >= 0; i--)
                total = total / f64(1ull << Bits) + f64(i64(sums[i]));
            return T(scaled(total, exponent_of(largest) - Bits));
        }
    }

private:
    static constexpr u32 not_finite = 0x7ff00000;

    WK_DEVICE static int exponent_of(u32 magnitude) { return int(magnitude >> 20) - 1022; }

    // In two steps, since the power alone may be out of range.
    WK_DEVICE static f64 scaled(f64 x, int power) {
        return x * bit_cast<f64>(u64(1023 + power / 2) << 52) *
               bit_cast<f64>(u64(1023 + power - power / 2) << 52);
    }
};

// The slots of every line, zero before and after a run. Lines that lie across the lanes are interleaved.
template <class Index>
struct slot_table {
    u64 *sums;
    u32 *magnitudes;
    Index count;

    template <class Layout>
    WK_DEVICE i64 place_of(Index line, Index slot) const {
        return (i64(line / Layout::step) * count + slot) * Layout::step + line % Layout::step;
    }
};

template <class Index>
WK_DEVICE slot_table<Index> slots_at(u64 sums, u64 magnitudes, i64 count) {
    return {platform::global_pointer<u64>(sums), platform::global_pointer<u32>(magnitudes), Index(count)};
}

enum class scatter_step { measure, add };

namespace detail {

// What a lane has kept back for one place, and where it goes: to the table, or to the block's copy of the
// places from `first` on.
template <scatter_step Step, class Format, bool Private, class Table>
struct slot_sender {
    static constexpr bool measures = Step == scatter_step::measure;
    static constexpr int limbs = measures ? 1 : Format::limb_count;
    using amount = array<u64, limbs>;
    Table table;
    i64 first, place = -1;
    amount kept{};

    WK_DEVICE void keep(i64 next, const amount &more) {
        if (next != place) {
            send();
            kept = {};
        }
        place = next;
        merge(more);
    }

    WK_DEVICE void send() const {
        WK_UNROLL
        for (int i = 0; i < limbs; i++) {
            u32 *const own = lds_at<u32>(0) + 2 * (int(place - first) * limbs + i);
            if (!Private)
                send_to_table(place * limbs + i, kept[i]);
            else if (measures && kept[i])
                platform::lds_max(own, u32(kept[i]));
            else if (kept[i])
                lds_add_wide(own, own + 1, kept[i]);
        }
    }

    WK_DEVICE void send_to_table(i64 at, u64 limb) const {
        if (measures && limb)
            platform::device_max(table.magnitudes + at, u32(limb));
        else if (limb)
            platform::device_add(table.sums + at, limb);
    }

    template <int Mask>
    WK_DEVICE void join_lanes() {
        if constexpr (Mask < platform::wave_size) {
            const amount theirs = shuffle_xor<Mask>(kept);
            if (shuffle_xor<Mask>(place) == place) {
                merge(theirs);
                kept = platform::thread_id() & Mask ? amount{} : kept;
            }
            join_lanes<2 * Mask>();
        }
    }

private:
    WK_DEVICE void merge(const amount &more) {
        WK_UNROLL
        for (int i = 0; i < limbs; i++)
            kept[i] = measures ? greater(kept[i], more[i]) : kept[i] + more[i];
    }
};

} // namespace detail

// `grid` is {parts of a line, groups of lines}, and a part has `share` elements. The reader gives (term,
// index).
template <scatter_step Step, class Format, class Layout, bool Private, class Grid, class Index, class Lines,
          class Reader>
WK_DEVICE void scatter_terms(Index block, const Grid &grid, i64 share, const slot_table<Index> &table,
                             const Lines &lines, const Reader &reader) {
    using sender = detail::slot_sender<Step, Format, Private, slot_table<Index>>;
    constexpr int count = Layout::runs * Reader::width;
    const auto place = grid.unravel(block);
    const auto line = lines.at(place[1] * Layout::lines + Layout::own_line());
    const Index first = place[0] * Index(share), end = lesser(Index(first + share), reader.length);
    const int copied = Private ? int(table.count) * Layout::lines * sender::limbs : 0;
    sender out{table, table.template place_of<Layout>(place[1] * Layout::lines, 0)};
    if constexpr (Private) {
        stride<per_block<Layout::block>>(copied, [&](int i) { store_value(lds_at<u64>(0) + i, u64(0)); });
        platform::barrier();
    }

    WK_NO_UNROLL
    for (Index at = first; at < end; at += Layout::lanes * count) {
        const auto start = [&](int run) { return at + Layout::template start_of<Reader::width>(run); };
        const auto loaded = reader.template load<Layout::runs>(line, start, end);
        const auto places = tabulate<count>([&](int i) {
            const u64 slot = u64(i64(get<1>(reader.element(loaded, i))));
            const bool counts = line.exists && Reader::has(start, i, end) && slot < u64(table.count);
            return counts ? table.template place_of<Layout>(line.number, Index(slot)) : -1;
        });
        const auto largest = tabulate<count>([&](int i) {
            return Format::is_measured && !sender::measures && places[i] >= 0
                       ? load_value(table.magnitudes + places[i])
                       : 0;
        });
        WK_UNROLL
        for (int i = 0; i < count; i++) {
            const auto term = get<0>(reader.element(loaded, i));
            if (places[i] < 0)
                continue;
            if constexpr (sender::measures)
                out.keep(places[i], {{Format::magnitude_of(term)}});
            else
                out.keep(places[i], Format::split(term, largest[i]));
        }
    }
    out.template join_lanes<Layout::step>();
    out.send();
    if constexpr (Private) {
        platform::barrier();
        stride<per_block<Layout::block>>(copied, [&](int i) {
            out.send_to_table(out.first * sender::limbs + i, load_value(lds_at<u64>(0) + i));
        });
    }
}

// `grid` is {tiles of the slots, groups of lines}.
template <class Format, class Layout, class Grid, class Index, class Lines, class Writer>
WK_DEVICE void finish_scatter(Index block, const Grid &grid, const slot_table<Index> &table,
                              const Lines &lines, const Writer &writer) {
    const auto place = grid.unravel(block);
    const auto line = lines.at(place[1] * Layout::lines + Layout::own_line());
    const auto start = [&](int run) {
        return place[0] * (Layout::lanes * Layout::runs) + Layout::template start_of<1>(run);
    };
    array<typename Format::limbs, Layout::runs> sums{};
    array<u32, Layout::runs> largest{};
    WK_UNROLL
    for (int run = 0; run < Layout::runs; run++) {
        if (line.exists && start(run) < table.count) {
            const i64 at = table.template place_of<Layout>(line.number, start(run));
            sums[run] = tabulate<Format::limb_count>(
                [&](int i) { return load_value(table.sums + at * Format::limb_count + i); });
            largest[run] = Format::is_measured ? load_value(table.magnitudes + at) : 0;
        }
    }
    writer.template write<Layout::runs>(line, start,
                                        [&](int i) { return pack(Format::join(sums[i], largest[i])); });
    WK_UNROLL
    for (int run = 0; run < Layout::runs; run++) {
        const i64 at = table.template place_of<Layout>(line.number, start(run));
        WK_UNROLL
        for (int i = 0; i < Format::limb_count; i++)
            if (sums[run][i])
                store_value(table.sums + at * Format::limb_count + i, u64(0));
        if (largest[run])
            store_value(table.magnitudes + at, 0u);
    }
}

} // namespace wk
