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

    // LDS: two tables, which the passes use in turn, and the sums over all blocks.
    static constexpr int gathered = table::coarse + table::fine;
    static constexpr int lds_bytes = 2 * sizeof(table) + 8 * gathered;
    WK_DEVICE static table *own_table(int pass) { return lds_at<table>(0) + pass % 2; }

    // Fills the block's table from the elements in [first, end).
    template <bool IsFirst, int Runs, class Line, class Reader, class Index>
    WK_DEVICE static void tally(int pass, const search &known, const Weights &weights, const Line &line,
                                const Reader &reader, Index first, Index end) {
        table *const own = own_table(pass);
        for (int i = 4 * int(platform::thread_id()); i < 2 * table::bins; i += 4 * Block)
            platform::store<16>(reinterpret_cast<u32 *>(own) + i, {});
        platform::barrier();

        const int settled = Order::bits - pass * table::digit_bits, shift = shift_of(pass);
        extremes seen{Order::all, 0};
        pending waiting{own};
        WK_NO_UNROLL
        for (Index at = first; at < end && (IsFirst || known.missing); at += Block * Runs * Reader::width) {
            const auto start = [&](int run) {
                return at + (run * Block + int(platform::thread_id())) * Reader::width;
            };
            const auto loaded = reader.template load<Runs>(line, start, end);
            WK_UNROLL
            for (int i = 0; i < Runs * Reader::width; i++) {
                const auto fed = reader.element(loaded, i);
                const key found = Order::key_of(get<0>(fed));
                if (!Reader::has(start, i, end))
                    continue;
                if constexpr (IsFirst)
                    seen = {lesser(seen.first, found), greater(seen.last, found)};
                if (IsFirst || key(found - (key(known.prefix) >> settled << settled)) < key(1) << settled)
                    waiting.add(u32(found >> shift) % table::bins, weights.of(fed));
            }
        }
        waiting.flush();
        if constexpr (IsFirst) {
            seen = {least_of<platform::wave_size>(seen.first),
                    key(~least_of<platform::wave_size>(key(~seen.last)))};
            if (lane_in_wave() == 0)
                store_value(own->of_waves + platform::thread_id() / platform::wave_size, seen);
        }
        platform::barrier();
        summarize(own, known);
    }

    // What is known after a pass, whose tables `table_of(part)` gives.
    template <class Tables>
    WK_DEVICE static search narrow(int pass, int parts, const Tables &table_of) {
        u32 *const totals = lds_at<u32>(2 * sizeof(table));
        search known = load_value(&table_of(0)->before);
        if (platform::thread_id() < gathered)
            store_value(reinterpret_cast<u64 *>(totals) + platform::thread_id(), u64(0));
        platform::barrier();
        gather<table::coarse>(totals, parts,
                              [&](int part, int i) { return load_value(table_of(part)->sums + i); });
        if (!known.missing && pass > 0)
            return known;

        const bool wants_first = !known.missing;
        const u32 coarse = first_reaching<table::coarse>(totals, known.missing);
        if (wants_first || coarse == table::coarse)
            return {extreme(wants_first, parts, table_of), 0};
        gather<table::fine>(totals + 2 * table::coarse, parts, [&](int part, int i) {
            return bin_of(table_of(part), coarse * table::fine + i);
        });
        const u32 digit =
            coarse * table::fine + first_reaching<table::fine>(totals + 2 * table::coarse, known.missing);
        return {known.prefix | u64(digit) << shift_of(pass), known.missing};
    }

private:
    // A lane keeps back what it adds to one bin, so that equal keys do not queue up at one address.
    struct pending {
        table *to;
        u32 bin = 0;
        amount sum = 0;

        WK_DEVICE void add(u32 next, amount weight) {
            if (next != bin)
                flush();
            sum = (next == bin ? sum : 0) + weight;
            bin = next;
        }
        WK_DEVICE void flush() const {
            if constexpr (sizeof(amount) == 4)
                platform::lds_add(to->low + bin, sum);
            else
                lds_add_wide(to->low + bin, to->high + bin, sum);
        }
    };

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

    template <int Count, class Read>
    WK_DEVICE static void gather(u32 *totals, int parts, const Read &read) {
        const int i = int(platform::thread_id() % Count);
        u64 sum = 0;
        for (int part = int(platform::thread_id() / Count); part < parts; part += Block / Count)
            sum += read(part, i);
        if (sum)
            lds_add_wide(totals + 2 * i, totals + 2 * i + 1, sum);
        platform::barrier();
    }

    // The first of Count totals at which their sum reaches `missing`, or else Count. It takes those before
    // that one off `missing`.
    template <int Count>
    WK_DEVICE static u32 first_reaching(const u32 *totals, u64 &missing) {
        static_assert(Count == 32 || Count == 64);
        constexpr int each = Count / 32;
        const auto own =
            vec<u64, each>::load(reinterpret_cast<const u64 *>(totals) + lane_in_wave() % 32 * each);
        const u64 sum = each == 1 ? own[0] : own[0] + own[each - 1];
        const u64 before = wave_scan<op::cumsum<u64>, 32>(sum).before;
        const u32 lane = u32(platform::count_bits(u32(platform::ballot(before + sum < missing))));
        const bool is_second = each == 2 && before + own[0] < missing;
        const u32 found = platform::shuffle(lane * each + is_second, lane % 32);
        missing -= shuffle_from(is_second ? before + own[0] : before, lane % 32);
        return lesser(found, u32(Count));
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

// Every pass in one launch, by a block or by a cluster of Parts. `goal` reads the line's k.
template <class Order, class Weights, int Block, int Runs, int Parts, class Lines, class Reader, class Goal,
          class Writer, class Index = typename Lines::index_type>
WK_DEVICE void threshold_on_chip(typename Lines::index_type block, i64 share, const Lines &lines,
                                 const Reader &reader, const Goal &goal, const Writer &writer) {
    using steps = threshold_search<Order, Weights, Block>;
    const auto line = lines.at(block / Parts);
    const Index first = block % Parts * Index(share), end = lesser(Index(first + share), reader.length);
    const Weights weights(f64(get<0>(goal.element_at(line, 0))));

    typename steps::search known{0, weights.target};
    steps::template tally<true, Runs>(0, known, weights, line, reader, first, end);
    WK_NO_UNROLL
    for (int pass = 0;;) {
        if constexpr (Parts > 1)
            platform::cluster_barrier();
        else
            platform::barrier();
        known = steps::narrow(pass, Parts, [&](int part) {
            u8 *own = reinterpret_cast<u8 *>(steps::own_table(pass));
            if constexpr (Parts > 1)
                own = platform::cluster_lds(own, u32(part));
            return reinterpret_cast<const typename steps::table *>(own);
        });
        if (++pass == steps::passes || !known.missing)
            break;
        steps::template tally<false, Runs>(pass, known, weights, line, reader, first, end);
    }
    if (block % Parts == 0 && platform::thread_id() == 0)
        writer.write_one(line, 0, pack(Order::value_of(typename Order::key(known.prefix))));
    // A block's LDS goes when it returns.
    if constexpr (Parts > 1)
        platform::cluster_barrier();
}

// One Pass, from the `parts` tables of each line that the last launch left to those for the next. `grid` is
// {lines, blocks a line}. The launch after the last pass has a block a line, and writes the answer.
template <class Order, class Weights, int Block, int Runs, int Pass, class Grid, class Lines, class Reader,
          class Goal, class Writer, class Index = typename Lines::index_type>
WK_DEVICE void threshold_pass(typename Lines::index_type block, i64 share, const Grid &grid, i64 parts,
                              u64 from, u64 to, const Lines &lines, const Reader &reader, const Goal &goal,
                              const Writer &writer) {
    using steps = threshold_search<Order, Weights, Block>;
    using table = typename steps::table;
    const auto place = grid.unravel(block);
    const auto line = lines.at(place[0]);
    const Weights weights(f64(get<0>(goal.element_at(line, 0))));
    typename steps::search known{0, weights.target};
    if constexpr (Pass > 0)
        known = steps::narrow(Pass - 1, int(parts), [&](int part) {
            return platform::global_pointer<const table>(from) + line.number * parts + part;
        });

    if constexpr (Pass < steps::passes) {
        const Index first = place[1] * Index(share), end = lesser(Index(first + share), reader.length);
        steps::template tally<Pass == 0, Runs>(Pass, known, weights, line, reader, first, end);
        platform::barrier();
        const auto *const own = reinterpret_cast<const words<4> *>(steps::own_table(Pass));
        auto *const left = reinterpret_cast<words<4> *>(platform::global_pointer<table>(to) + block);
        stride<per_block<Block>>(int(sizeof(table) / 16),
                                 [&](int i) { store_value(left + i, load_value(own + i)); });
    } else if (platform::thread_id() == 0) {
        writer.write_one(line, 0, pack(Order::value_of(typename Order::key(known.prefix))));
    }
}

} // namespace wk
