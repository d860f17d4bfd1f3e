// The kernels of kth_largest for long lines: the passes of order/threshold_search.hpp, in one launch or in
// many.
#pragma once

#include <kernels/order/threshold_search.hpp>

namespace wk {

// Every pass in one launch, by a block or by a cluster of Parts. `goal` reads the line's k.
template <class Order, class Weights, int Block, int Runs, int Parts, class Lines, class Reader, class Goal,
          class Writer, class Index = typename Lines::index_type>
WK_DEVICE void threshold_on_chip(typename Lines::index_type block, i64 share, const Lines &lines,
                                 const Reader &reader, const Goal &goal, const Writer &writer) {
    using steps = threshold_search<Order, Weights, Block>;
    const auto line = lines.at(block / Parts);
    const Index first = block % Parts * Index(share), end = lesser(Index(first + share), reader.length);
    const Weights weights(f64(get<0>(goal.element_at(line, 0))));

    auto known = steps::start(weights);
    [[maybe_unused]] u32 listed = ~0u;
    steps::template tally<true, Runs>(0, known, weights, line, reader, first, end, listed);
    WK_NO_UNROLL
    for (int pass = 0;;) {
        if constexpr (Parts > 1)
            platform::cluster_lds_barrier();
        else
            platform::barrier();
        known = steps::narrow(Parts, [&](int part) {
            u8 *own = reinterpret_cast<u8 *>(steps::own_table(pass));
            if constexpr (Parts > 1)
                own = platform::cluster_lds(own, u32(part));
            return reinterpret_cast<const typename steps::table *>(own);
        });
        if (++pass == steps::passes || known.is_settled())
            break;
        steps::template tally<false, Runs>(pass, known, weights, line, reader, first, end, listed);
    }
    if (block % Parts == 0 && platform::thread_id() == 0)
        writer.write_one(line, 0, pack(Order::value_of(known.within.low)));
    // A block's LDS goes when it returns.
    if constexpr (Parts > 1)
        platform::cluster_lds_barrier();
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
    auto known = steps::start(weights);
    [[maybe_unused]] u32 listed = ~0u;
    if constexpr (Pass > 0)
        known = steps::narrow(int(parts), [&](int part) {
            return platform::global_pointer<const table>(from) + line.number * parts + part;
        });

    if constexpr (Pass < steps::passes) {
        const Index first = place[1] * Index(share), end = lesser(Index(first + share), reader.length);
        steps::template tally<Pass == 0, Runs>(Pass, known, weights, line, reader, first, end, listed);
        platform::barrier();
        const auto *const own = reinterpret_cast<const words<4> *>(steps::own_table(Pass));
        auto *const left = reinterpret_cast<words<4> *>(platform::global_pointer<table>(to) + block);
        stride<per_block<Block>>(int(sizeof(table) / 16),
                                 [&](int i) { store_value(left + i, load_value(own + i)); });
    } else if (platform::thread_id() == 0) {
        writer.write_one(line, 0, pack(Order::value_of(known.within.low)));
    }
}

} // namespace wk
