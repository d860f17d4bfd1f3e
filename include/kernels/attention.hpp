// A sum over positions, weighted by the exponentials of a score that has a sum inside it:
//
//   score, factor = f(sum over the depth of query * key)
//   top = max(score)     total = sum(exp(score - top))     sums = sum(exp(score - top) * factor * value)
//
// Those three are one reduction's state, and the outputs are any function of them. Decode attention is the
// best known such program. Keys and values are read once for a tile of queries, and no score reaches memory.
//
//   which block has which positions      attention/deal.hpp
//   which lane has which element         attention/sweep.hpp
//   how their states merge               attention/merge.hpp
#pragma once

#include <kernels/attention/merge.hpp>
#include <kernels/attention/sweep.hpp>

namespace wk::attention {

// The length of each row, within [0, positions]. It is Ragged if it varies among the queries.
template <bool Ragged, class Term>
struct row_lengths {
    static constexpr bool ragged = Ragged;
    Term term;
};

template <bool Ragged, class Inputs, class Body>
WK_DEVICE row_lengths<Ragged, term<Inputs, Body>> up_to(const Inputs &inputs, const Body &body) {
    return {{inputs, body}};
}

namespace detail {

// What a sequence is dealt by. With many queries, finding the longest would cost more than it saves.
template <class Space, class Lengths>
WK_DEVICE auto longest(const Space &space, const Lengths &lengths, typename Space::Index row) {
    using Index = typename Space::Index;
    constexpr int most_queries = 64;
    if (Lengths::ragged && space.queries.count() > most_queries)
        return space.positions.count();
    Index found = 0;
    for (Index query = 0; query < (Lengths::ragged ? space.queries.count() : 1); query++)
        found = greater(found, Index(lengths.term.at(space.length_run(row, query))));
    return found;
}

template <class Tiling, class Space, class Result, class Outputs, int Width>
WK_DEVICE void write_outputs(const Space &space, const Result &result, const Outputs &outputs,
                             const state<Width> &all, typename Space::Index row, typename Space::Index query,
                             typename Space::Index channel) {
    const auto runs = tabulate<Width>([&](int i) { return space.output_run(row, query, channel + i); });
    const auto loaded = load_runs<Width>(result.inputs, runs);
    WK_UNROLL
    for (int i = 0; i < Width; i++)
        if (query < space.queries.count() && channel + i < space.channels.count())
            store_run(outputs, runs[i], [&](int) {
                return evaluate(result.body, loaded, i, 0, pack(all.top, all.total, all.sums[i]));
            });
}

} // namespace detail

// `grid` counts the teams, the batch rows of a sequence, and the tiles of queries and of channels. The
// score's body also takes the inner sum, and the result's the top, the total and a sum.
//
// Up to `start(prefetch)` only the lengths are read. It may wait for the kernel before, and first call
// `prefetch`, which reads page tables too.
template <class Tiling, class Scoring, class Weighing, int LdsBytes, class Grid, class Dealer,
          class Workspace, class Space, class Lengths, class Query, class Key, class Score, class Value,
          class Result, class Outputs, class Start>
WK_DEVICE void attend(typename Grid::index_type block, const Grid &grid, const Dealer &dealer,
                      const Workspace &memory, const Space &space, const Lengths &lengths, const Query &query,
                      const Key &key, const Score &score, const Value &value, const Result &result,
                      const Outputs &outputs, const Start &start) {
    using Index = typename Space::Index;
    using wave_sweep = sweep<Tiling, Scoring, Weighing, Lengths::ragged, Space, Query, Key, Score, Value>;
    static_assert(LdsBytes >= Dealer::lds_bytes + wave_sweep::lds_bytes + merger<Tiling>::lds_bytes,
                  "too little LDS");
    u8 *const queries_lds = platform::lds() + Dealer::lds_bytes;
    const merger<Tiling> merge{queries_lds + wave_sweep::lds_bytes};

    const auto place = grid.unravel(block);
    const int team = int(place[0]), members = int(grid[1] * grid[2] * grid[3]);
    const Index first_query = place[2] * Tiling::queries, first_channel = place[3] * Tiling::channels;
    const auto length_of = [&](int sequence) { return detail::longest(space, lengths, sequence * grid[1]); };

    bool is_first = true;
    dealer.template each_portion<Index>(team, length_of, [&](const portion<Index> &share) {
        const Index row = share.sequence * grid[1] + place[1];
        Index end = share.end;
        auto ends = filled<wave_sweep::rows>(end);
        if constexpr (Lengths::ragged) {
            const auto later = [](Index a, Index b) { return greater(a, b); };
            ends = tabulate<wave_sweep::rows>([&](int r) {
                const Index own = first_query + lesser(matrix::row(r), Tiling::queries - 1);
                return lesser(Index(lengths.term.at(space.length_run(row, own))), share.end);
            });
            end = wave_reduce<matrix::columns, matrix::line_step>(fold(ends, later), later);
        }
        const wave_sweep pass{space, query, key, score, value, queries_lds, row, first_query, first_channel};
        if (is_first)
            start([&] { pass.prefetch(share.begin, end); });
        is_first = false;
        pass.run(share.begin, end, ends, merge.table_of(int(wave_id())));

        auto all = merge.merge_waves();
        if (merge.merge_parts(all, share, memory, int(block - Index(team) * members), members) &&
            merge.is_busy())
            detail::write_outputs<Tiling>(space, result, outputs, all, row, first_query + merge.query(),
                                          first_channel + merge.channel());
    });
    if (is_first)
        start([] {});
}

} // namespace wk::attention
