// Several small stages in one kernel. A team of lanes within one wave takes a slice of the batch through all
// of them, and what one stage hands the next waits in LDS. With a team of 8:
//
//   a line of 16     0 0 1 1 2 2 3 3 4 4 5 5 6 6 7 7
//   4 lines of 2     0 1 | 2 3 | 4 5 | 6 7
//
// Each stage keeps its own coordinates, so whatever views lie between two of them cost nothing here either.
#pragma once

#include <kernels/order/held.hpp>
#include <kernels/pointwise.hpp>
#include <kernels/reduce/phase.hpp>
#include <kernels/scan.hpp>

namespace wk {

// In place of an operand's address: where the block's slices of a temporary lie, and its first element's
// offset.
template <class Index>
struct on_chip {
    u8 *data;
    Index first;
};

template <class Inner, class Index>
struct on_chip_locator {
    static constexpr bool ignores_rows = false;
    Inner inner;
    Index first;

    template <class Spot>
    WK_DEVICE bool has(const Spot &element) const {
        return inner.has(element);
    }
    template <class Spot>
    WK_DEVICE Index offset(const Spot &element) const {
        return inner.offset(element) - first;
    }
};

template <class Vector, class Inner, class Index>
WK_DEVICE Vector absent(const on_chip_locator<Inner, Index> &locator) {
    return absent<Vector>(locator.inner);
}

template <class T, access Access, class Index, class Locator>
WK_DEVICE input_operand<T, Access, on_chip_locator<Locator, Index>, unbounded> input(on_chip<Index> place,
                                                                                     const Locator &locator) {
    return {reinterpret_cast<const T *>(place.data), {locator, place.first}, {}};
}

template <class T, access Access, class Index, class Locator>
WK_DEVICE output_operand<T, Access, on_chip_locator<Locator, Index>> output(on_chip<Index> place,
                                                                            const Locator &locator) {
    return {reinterpret_cast<T *>(place.data), {locator, place.first}};
}

template <int Block, int Lanes, class Index>
struct chain_team {
    static constexpr int teams = Block / Lanes;
    Index block, slices;

    // A temporary that has `size` elements in each slice, after `before` bytes of others'.
    WK_DEVICE on_chip<Index> held(int before, int size, int offset) const {
        return {platform::lds() + before * teams, block * teams * size - offset};
    }

    // f(line) for each of the slice's `count` lines, which have Sharers lanes each.
    template <int Sharers, int Rounds, class Lines, class F>
    WK_DEVICE void each_line(i64 count, const Lines &lines, const F &f) const {
        WK_NO_UNROLL
        for (int round = 0; round < Rounds; round++) {
            const int own = round * (Lanes / Sharers) + int(platform::thread_id() % Lanes / Sharers);
            f(lines.at(slice() * Index(count) + own, own < Index(count)));
        }
        platform::wave_barrier();
    }

    // The slice's `count` elements of a pointwise stage.
    template <int Rounds, class Lengths, class Inputs, class Outputs, class Body>
    WK_DEVICE void each_element(i64 count, const Lengths &lengths, const Inputs &inputs,
                                const Outputs &outputs, const Body &body) const {
        const Index first = slice() * Index(count);
        pointwise<per_lanes<Lanes>, Rounds>(first, slice() < slices ? first + Index(count) : first,
                                            row_walk<1>(lengths), inputs, outputs, body);
        platform::wave_barrier();
    }

private:
    WK_DEVICE Index slice() const { return block * teams + Index(platform::thread_id() / Lanes); }
};

namespace detail {
// The results of the phases from Number on, after those that are known.
template <int Lanes, int Count, int Width, int Number, class Phases, class Loaded, class Known>
WK_DEVICE auto run_phases(const Phases &phases, const Loaded &loaded, const array<bool, Count> &counted,
                          i64 length, const Known &known) {
    if constexpr (Number == Phases::size) {
        return known;
    } else {
        using Phase = remove_cvref_t<decltype(get<Number>(phases))>;
        const auto fed = tabulate<Count>(
            [&](int i) { return evaluate(get<Number>(phases).feed, loaded, i / Width, i % Width, known); });
        const auto state = wave_reduce<Lanes, 1, Phase::ordered>(
            Phase::accumulate(Phase::init(), fed, counted, true), op::merging<Phase>{});
        return run_phases<Lanes, Count, Width, Number + 1>(phases, loaded, counted, length,
                                                           join(known, Phase::finish(state, length)));
    }
}
} // namespace detail

// A row program, as reduce.hpp has it, on a line that Lanes lanes hold. The reader's feed gives the `outputs`
// of each element from the inputs and all results, and `rows` writes those of the line.
template <int Lanes, int Runs, class Line, class Reader, class Phases, class Outputs, class Rows>
WK_DEVICE void reduce_held(const Line &line, const Reader &reader, const Phases &phases,
                           const Outputs &outputs, const Rows &rows) {
    constexpr int width = Reader::width;
    const detail::dealt_runs<Lanes, width, typename Line::index_type> start{};
    const auto loaded = reader.template load<Runs>(line, start, reader.length);
    const auto counted = tabulate<Runs * width>([&](int i) { return Reader::has(start, i, reader.length); });
    const auto known = detail::run_phases<Lanes, Runs * width, width, 0>(phases, loaded, counted,
                                                                         reader.length, pack_of<>{});
    WK_UNROLL
    for (int run = 0; run < Runs; run++)
        store_run(outputs, line.template run<width, Reader::ragged>(start(run), reader.length),
                  [&](int i) { return evaluate(reader.feed, loaded, run, i, known); });
    if (platform::thread_id() % Lanes == 0)
        rows.write_one(line, 0, known);
}

} // namespace wk
