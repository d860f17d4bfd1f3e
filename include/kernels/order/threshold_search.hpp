// kth_largest of a long line, by radix: each pass adds up the weights of the keys that begin as the answer
// does, by their next 11 bits, and the bin in which they reach k gives the answer 11 more.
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

    // What is known of the answer. With nothing `missing`, that is all of it.
    struct search {
        u64 prefix, missing;
    };
    struct extremes {
        Key first, last;
    };

    u32 low[bins], high[bins];
    u64 sums[coarse];
    search before;
    extremes of_waves[32];
};

template <class Order, class Weights, int Block>
struct threshold_search {
    using key = typename Order::key;
    using amount = typename Weights::amount;
    using table = weight_table<key>;
    using search = typename table::search;
    using extremes = typename table::extremes;
    static constexpr int passes = (Order::bits + table::digit_bits - 1) / table::digit_bits;
    static constexpr int waves = Block / platform::wave_size;

    // LDS: two tables, which the passes use in turn, what is known, and a list with its count.
    static constexpr int known_at = 2 * sizeof(table), count_at = known_at + 16, list_at = count_at + 16;
    static constexpr int most_listed = 3072;
    WK_DEVICE static table *own_table(int pass) { return lds_at<table>(0) + pass % 2; }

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

        const int unsettled = Order::bits - pass * table::digit_bits;
        const counter count{own, shift_of(pass),
                            IsFirst ? 0 : key(key(known.prefix) >> unsettled << unsettled),
                            IsFirst ? Order::all : key((key(1) << unsettled) - 1)};
        end = IsFirst || known.missing ? end : first;
        if (!IsFirst && listed > most_listed)
            listed = list<Runs>(count, line, reader, first, end);
        if (IsFirst || listed > most_listed)
            add_all<IsFirst, IsFirst ? Runs : 1>(count, weights, line, reader, first, end);
        else
            add_listed(count, weights, line, reader, listed);
        platform::barrier();
        summarize(own, known);
    }

    // What is known after a pass, whose tables `table_of(part)` gives. One wave works it out.
    template <class Tables>
    WK_DEVICE static search narrow(int pass, int parts, const Tables &table_of) {
        if (platform::thread_id() < platform::wave_size) {
            const search known = narrow_in_wave(pass, parts, table_of);
            if (platform::thread_id() == 0)
                store_value(lds_at<search>(known_at), known);
        }
        platform::barrier();
        return load_value(lds_at<search>(known_at));
    }

private:
    // The keys that count are the `span` after `low`, and low itself.
    struct counter {
        table *to;
        int shift;
        key low, span;

        WK_DEVICE bool counts(key found) const { return key(found - low) <= span; }
        WK_DEVICE void add(key found, amount weight) const {
            const u32 bin = u32(found >> shift) % table::bins;
            if constexpr (sizeof(amount) == 8)
                lds_add_wide(to->low + bin, to->high + bin, weight);
            else
                platform::lds_add(to->low + bin, weight);
        }
    };

    template <int Runs, class Line, class Reader, class Index, class F>
    WK_DEVICE static void sweep(const Line &line, const Reader &reader, Index first, Index end, const F &f) {
        WK_NO_UNROLL
        for (Index at = first; at < end; at += Block * Runs * Reader::width) {
            const auto start = [&](int run) {
                return at + (run * Block + int(platform::thread_id())) * Reader::width;
            };
            f(reader.template load<Runs>(line, start, end), start);
        }
    }

    template <bool IsFirst, int Runs, class Line, class Reader, class Index>
    WK_DEVICE static void add_all(const counter &count, const Weights &weights, const Line &line,
                                  const Reader &reader, Index first, Index end) {
        extremes seen{Order::all, 0};
        // A lane keeps back the runs that go whole to one bin, so that equal keys do not queue up at one
        // address.
        key kept_key = count.low;
        amount kept = 0;
        sweep<Runs>(line, reader, first, end, [&](const auto &loaded, const auto &start) {
            WK_UNROLL
            for (int run = 0; run < Runs; run++) {
                if (start(run) >= end)
                    continue;
                array<key, Reader::width> keys;
                array<amount, Reader::width> amounts;
                WK_UNROLL
                for (int i = 0; i < Reader::width; i++) {
                    const auto fed = reader.element(loaded, run * Reader::width + i);
                    const bool has = !Reader::ragged || Reader::has(start, run * Reader::width + i, end);
                    keys.items[i] = has || i == 0 ? Order::key_of(get<0>(fed)) : keys.items[0];
                    amounts.items[i] = has && (IsFirst || count.counts(keys.items[i])) ? weights.of(fed) : 0;
                }
                const extremes own{fold(keys, [](key a, key b) { return lesser(a, b); }),
                                   fold(keys, [](key a, key b) { return greater(a, b); })};
                seen = {lesser(seen.first, own.first), greater(seen.last, own.last)};
                if (((own.first ^ kept_key) | (own.last ^ kept_key)) >> count.shift == 0) {
                    kept += fold(amounts, [](amount a, amount b) { return a + b; });
                    continue;
                }
                kept_key = kept ? kept_key : own.first;
                WK_UNROLL
                for (int i = 0; i < Reader::width; i++)
                    if (amounts.items[i])
                        count.add(keys.items[i], amounts.items[i]);
            }
        });
        if (kept)
            count.add(kept_key, kept);
        if constexpr (IsFirst) {
            seen = {least_of<platform::wave_size>(seen.first),
                    key(~least_of<platform::wave_size>(key(~seen.last)))};
            if (lane_in_wave() == 0)
                store_value(count.to->of_waves + platform::thread_id() / platform::wave_size, seen);
        }
    }

    // Gives how many count. They are all in the list if it has room.
    template <int Runs, class Line, class Reader, class Index>
    WK_DEVICE static u32 list(const counter &count, const Line &line, const Reader &reader, Index first,
                              Index end) {
        sweep<Runs>(line, reader, first, end, [&](const auto &loaded, const auto &start) {
            u32 counting = 0;
            WK_UNROLL
            for (int i = 0; i < Runs * Reader::width; i++)
                counting |= Reader::has(start, i, end) &&
                                    count.counts(Order::key_of(get<0>(reader.element(loaded, i))))
                                ? 1u << i
                                : 0;
            const u32 own = u32(platform::count_bits(counting));
            u32 at = own ? platform::lds_add(lds_at<u32>(count_at), own) : 0;
            for (counting = at + own <= most_listed ? counting : 0; counting; at++) {
                const int i = 31 - platform::leading_zeros(counting);
                store_value(lds_at<u32>(list_at) + at, u32(start(i / Reader::width) + i % Reader::width));
                counting ^= 1u << i;
            }
        });
        platform::barrier();
        return load_value(lds_at<u32>(count_at));
    }

    template <class Line, class Reader>
    WK_DEVICE static void add_listed(const counter &count, const Weights &weights, const Line &line,
                                     const Reader &reader, u32 listed) {
        for (u32 at = platform::thread_id(); at < listed; at += Block) {
            const auto fed = reader.element_at(line, load_value(lds_at<u32>(list_at) + at));
            if (const key found = Order::key_of(get<0>(fed)); count.counts(found))
                count.add(found, weights.of(fed));
        }
    }

    WK_DEVICE static int shift_of(int pass) {
        return greater(Order::bits - (pass + 1) * table::digit_bits, 0);
    }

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
        if (lane == 0)
            store_value(&own->before, known);
    }

    template <class Tables>
    WK_DEVICE static search narrow_in_wave(int pass, int parts, const Tables &table_of) {
        const u32 lane = lane_in_wave() % 32;
        search known = load_value(&table_of(0)->before);
        const auto sums =
            add_parts(parts, [&](int part) { return vec<u64, 2>::load(table_of(part)->sums + 2 * lane); });
        if (!known.missing && pass > 0)
            return known;

        const bool wants_first = !known.missing;
        const u32 pair = first_reaching(sums[0] + sums[1], known.missing);
        if (wants_first || pair == 32)
            return {extreme(wants_first, parts, table_of), 0};
        const u64 of_first = shuffle_from(sums[0], pair);
        const u32 first_bin = (2 * pair + (of_first < known.missing)) * table::fine;
        known.missing -= of_first < known.missing ? of_first : 0;
        const auto bins = add_parts(parts, [&](int part) {
            const table *const in = table_of(part);
            return array<u32, 2>{
                {load_value(in->low + first_bin + lane), load_value(in->high + first_bin + lane)}};
        });
        const u32 digit = first_bin + first_reaching(bins[0] + (bins[1] << 32), known.missing);
        return {known.prefix | u64(digit) << shift_of(pass), known.missing};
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

    template <class Tables>
    WK_DEVICE static key extreme(bool first, int parts, const Tables &table_of) {
        key found = ~key(0);
        for (int i = int(lane_in_wave()); i < parts * waves; i += platform::wave_size) {
            const extremes seen = load_value(table_of(i / waves)->of_waves + i % waves);
            found = lesser(found, first ? seen.first : key(~seen.last));
        }
        found = least_of<platform::wave_size>(found);
        return first ? found : ~found;
    }
};

} // namespace wk
