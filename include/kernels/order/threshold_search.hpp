// kth_largest of a long line, by radix: each pass cuts the range of keys that has the answer into 2,048 bins,
// and keeps the one in which the weights reach k. It also trims the range to the keys that it met, so crowded
// and equal values take fewer passes.
//
// The blocks that share a line each fill a table, and then all read all the tables: first 64 coarse sums from
// each, then the 32 bins of one of those. The tables lie in a cluster's LDS, or in the workspace between
// launches.
#pragma once

#include <kernels/index.hpp>
#include <kernels/order/weights.hpp>

namespace wk {

template <class Key>
struct alignas(16) weight_table {
    static constexpr int digit_bits = 11, bins = 1 << digit_bits, coarse = 64, fine = bins / coarse;

    // The answer is `within`, where the weights from its low end on reach `missing`.
    struct alignas(16) search {
        key_range<Key> within;
        u64 missing;

        WK_DEVICE bool is_settled() const { return within.low == within.high; }
        WK_DEVICE static search load(const search *from) {
            return {load_value(&from->within), load_value(&from->missing)};
        }
        WK_DEVICE void store(search *to) const {
            store_value(&to->within, within);
            store_value(&to->missing, missing);
        }
    };

    u32 low[bins], high[bins];
    u64 sums[coarse];
    search before;
    key_range<Key> met;
};

template <class Order, class Weights, int Block>
struct threshold_search {
    using key = typename Order::key;
    using amount = typename Weights::amount;
    using table = weight_table<key>;
    using search = typename table::search;
    using range = key_range<key>;
    static constexpr int passes = (Order::bits + table::digit_bits - 1) / table::digit_bits;
    static constexpr int waves = Block / platform::wave_size;

    // LDS: two tables, which the passes use in turn, what is known, each wave's range, and a list with its
    // count.
    static constexpr int known_at = 2 * sizeof(table), waves_at = known_at + 32,
                         count_at = waves_at + 16 * 32;
    static constexpr int list_at = count_at + 16;
    static constexpr int most_listed = 3072;
    WK_DEVICE static table *own_table(int pass) { return lds_at<table>(0) + pass % 2; }

    WK_DEVICE static search start(const Weights &weights) { return {{0, Order::all}, weights.target}; }

    // Fills the block's table from the elements in [first, end). Past the first pass few of them still count,
    // and their positions are listed for this pass and all later ones. `listed` starts above `most_listed`.
    template <bool IsFirst, int Runs, class Line, class Reader, class Index>
    WK_DEVICE static void tally(int pass, const search &known, const Weights &weights, const Line &line,
                                const Reader &reader, Index first, Index end, u32 &listed) {
        table *const own = own_table(pass);
        for (int i = 4 * int(platform::thread_id()); i < 2 * table::bins; i += 4 * Block)
            platform::store<16>(reinterpret_cast<u32 *>(own) + i, {});
        if (platform::thread_id() == 0)
            store_value(lds_at<u32>(count_at), 0u);
        platform::barrier();

        const range within = IsFirst ? range{0, Order::all} : known.within;
        const int shift = IsFirst ? greater(Order::bits - table::digit_bits, 0) : shift_of(within);
        const counter count{own, shift, within.low, key(within.high - within.low)};
        end = IsFirst || !known.is_settled() ? end : first;
        if (!IsFirst && listed > most_listed)
            listed = list<Runs>(count, line, reader, first, end);
        const range met = (IsFirst || listed > most_listed
                               ? add_all<IsFirst, Runs>(count, weights, line, reader, first, end)
                               : add_listed(count, weights, line, reader, listed))
                              .across_wave();
        if (lane_in_wave() == 0)
            store_value(lds_at<range>(waves_at) + platform::thread_id() / platform::wave_size, met);
        platform::barrier();
        summarize(own, known);
    }

    // What is known after a pass, whose tables `table_of(part)` gives. One wave works it out.
    template <class Tables>
    WK_DEVICE static search narrow(int parts, const Tables &table_of) {
        if (platform::thread_id() < platform::wave_size) {
            const search known = narrow_in_wave(parts, table_of);
            if (platform::thread_id() == 0)
                known.store(lds_at<search>(known_at));
        }
        platform::barrier();
        return search::load(lds_at<search>(known_at));
    }

private:
    // The keys that count are `low` and the `span` after it. Tables and ranges have them as offsets from low.
    struct counter {
        table *to;
        int shift;
        key low, span;

        template <class Fed>
        WK_DEVICE key offset_of(const Fed &fed) const {
            return Order::key_of(get<0>(fed)) - low;
        }
        WK_DEVICE void add(key offset, amount weight) const {
            const u32 bin = u32(offset >> shift);
            if constexpr (sizeof(amount) == 8)
                lds_add_wide(to->low + bin, to->high + bin, weight);
            else
                platform::lds_add(to->low + bin, weight);
        }
    };

    // Goes on while `f(loaded, start)` is true.
    template <int Runs, class Line, class Reader, class Index, class F>
    WK_DEVICE static void sweep(const Line &line, const Reader &reader, Index first, Index end, const F &f) {
        WK_NO_UNROLL
        for (Index at = first; at < end; at += Block * Runs * Reader::width) {
            const auto start = [&](int run) {
                return at + (run * Block + int(platform::thread_id())) * Reader::width;
            };
            if (!f(reader.template load<Runs>(line, start, end), start))
                break;
        }
    }

    // This and add_listed give the range of the lane's offsets that count.
    template <bool AllCount, int Runs, class Line, class Reader, class Index>
    WK_DEVICE static range add_all(const counter &count, const Weights &weights, const Line &line,
                                   const Reader &reader, Index first, Index end) {
        range met = range::none();
        // A lane keeps back the runs that go whole to one bin, until one goes to another. So equal or sorted
        // keys do not queue up at one address.
        key kept_offset = 0;
        amount kept = 0;
        sweep<Runs>(line, reader, first, end, [&](const auto &loaded, const auto &start) {
            WK_UNROLL
            for (int run = 0; run < Runs; run++) {
                if (start(run) >= end)
                    continue;
                array<key, Reader::width> offsets;
                array<amount, Reader::width> amounts;
                range own = range::none();
                WK_UNROLL
                for (int i = 0; i < Reader::width; i++) {
                    const auto fed = reader.element(loaded, run * Reader::width + i);
                    const key offset = offsets.items[i] = count.offset_of(fed);
                    const bool counts = (AllCount || offset <= count.span) &&
                                        (!Reader::ragged || Reader::has(start, run * Reader::width + i, end));
                    amounts.items[i] = counts ? weights.of(fed) : 0;
                    own = own.with(range::of(offset, counts));
                }
                met = met.with(own);
                if ((own.low ^ own.high) >> count.shift == 0) {
                    if ((own.low ^ kept_offset) >> count.shift && kept) {
                        count.add(kept_offset, kept);
                        kept = 0;
                    }
                    kept_offset = own.low;
                    kept += fold(amounts, [](amount a, amount b) { return a + b; });
                    continue;
                }
                WK_UNROLL
                for (int i = 0; i < Reader::width; i++)
                    if (amounts.items[i])
                        count.add(offsets.items[i], amounts.items[i]);
            }
            return true;
        });
        if (kept)
            count.add(kept_offset, kept);
        return met;
    }

    // Gives how many count, or else more than the list has room for: a lane that finds it full stops.
    template <int Runs, class Line, class Reader, class Index>
    WK_DEVICE static u32 list(const counter &count, const Line &line, const Reader &reader, Index first,
                              Index end) {
        sweep<Runs>(line, reader, first, end, [&](const auto &loaded, const auto &start) {
            u32 counting = 0;
            WK_UNROLL
            for (int i = 0; i < Runs * Reader::width; i++)
                counting |=
                    Reader::has(start, i, end) && count.offset_of(reader.element(loaded, i)) <= count.span
                        ? 1u << i
                        : 0;
            const u32 own = u32(platform::count_bits(counting));
            u32 at = own ? platform::lds_add(lds_at<u32>(count_at), own) : 0;
            if (at + own > most_listed)
                return false;
            for (; counting; at++) {
                const int i = 31 - platform::leading_zeros(counting);
                store_value(lds_at<u32>(list_at) + at, u32(start(i / Reader::width) + i % Reader::width));
                counting ^= 1u << i;
            }
            return true;
        });
        platform::barrier();
        return load_value(lds_at<u32>(count_at));
    }

    template <class Line, class Reader>
    WK_DEVICE static range add_listed(const counter &count, const Weights &weights, const Line &line,
                                      const Reader &reader, u32 listed) {
        range met = range::none();
        for (u32 at = platform::thread_id(); at < listed; at += Block) {
            const auto fed = reader.element_at(line, load_value(lds_at<u32>(list_at) + at));
            if (const key offset = count.offset_of(fed); offset <= count.span) {
                count.add(offset, weights.of(fed));
                met = met.with({offset, offset});
            }
        }
        return met;
    }

    WK_DEVICE static int shift_of(const range &within) { return within.template shift<table::digit_bits>(); }

    WK_DEVICE static u64 bin_of(const table *in, u32 bin) {
        return u64(load_value(in->high + bin)) << 32 | load_value(in->low + bin);
    }

    WK_DEVICE static void summarize(table *own, const search &known) {
        constexpr int sharers = 4, each = table::fine / sharers;
        static_assert(Block >= sharers * table::coarse);
        const u32 lane = platform::thread_id();
        if (lane < sharers * table::coarse) {
            const auto low = vec<u32, each>::load(own->low + lane * each),
                       high = vec<u32, each>::load(own->high + lane * each);
            u64 sum = 0;
            WK_UNROLL
            for (int i = 0; i < each; i++)
                sum += u64(high[i]) << 32 | low[i];
            sum = wave_reduce<sharers>(sum, [](u64 a, u64 b) { return a + b; });
            if (lane % sharers == 0)
                store_value(own->sums + lane / sharers, sum);
        }
        if (lane >= Block - platform::wave_size) {
            const range met = load_value(lds_at<range>(waves_at) + lane % waves).across_wave();
            if (lane_in_wave() == 0) {
                store_value(&own->met, met);
                known.store(&own->before);
            }
        }
    }

    template <class Tables>
    WK_DEVICE static search narrow_in_wave(int parts, const Tables &table_of) {
        const u32 lane = lane_in_wave() % 32;
        search known = search::load(&table_of(0)->before);
        range met = load_value(&table_of(lesser(int(lane), parts - 1))->met);
        const auto sums =
            add_parts(parts, [&](int part) { return vec<u64, 2>::load(table_of(part)->sums + 2 * lane); });
        if (known.is_settled())
            return known;
        for (int part = int(lane) + 32; part < parts; part += 32)
            met = met.with(load_value(&table_of(part)->met));
        met = met.across_wave();

        const key low = known.within.low;
        const bool wants_first = !known.missing;
        const u32 pair = first_reaching(sums[0] + sums[1], known.missing);
        if (wants_first || pair == 32 || met.low == met.high) {
            const key answer = low + (wants_first ? met.low : met.high);
            return {{answer, answer}, 0};
        }
        const u64 of_first = shuffle_from(sums[0], pair);
        const u32 first_bin = (2 * pair + (of_first < known.missing)) * table::fine;
        known.missing -= of_first < known.missing ? of_first : 0;
        const auto bins = add_parts(parts, [&](int part) {
            const table *const in = table_of(part);
            return array<u32, 2>{
                {load_value(in->low + first_bin + lane), load_value(in->high + first_bin + lane)}};
        });
        const int shift = shift_of(known.within);
        const key skipped = key(first_bin + first_reaching(bins[0] + (bins[1] << 32), known.missing))
                            << shift;
        return {{key(low + greater(skipped, met.low)),
                 key(low + lesser(key(skipped | ((key(1) << shift) - 1)), met.high))},
                known.missing};
    }

    // Of the two numbers that `read(part)` gives.
    template <class Read>
    WK_DEVICE static array<u64, 2> add_parts(int parts, const Read &read) {
        constexpr int batch = 8;
        array<u64, 2> sums{};
        WK_NO_UNROLL
        for (int first = 0; first < parts; first += batch) {
            const auto some = tabulate<batch>(
                [&](int i) { return first + i < parts ? read(first + i) : decltype(read(0)){}; });
            WK_UNROLL
            for (int i = 0; i < batch; i++)
                sums[0] += some.items[i][0], sums[1] += some.items[i][1];
        }
        return sums;
    }

    // The first of 32 lanes at which the sum of their weights reaches `missing`, or else 32. It takes those
    // before that one off `missing`.
    WK_DEVICE static u32 first_reaching(u64 weight, u64 &missing) {
        const u64 before = wave_scan<op::cumsum<u64>, 32>(weight).before;
        const u32 lane = u32(platform::count_bits(u32(platform::ballot(before + weight < missing))));
        missing -= shuffle_from(before, lane % 32);
        return lane;
    }
};

} // namespace wk
