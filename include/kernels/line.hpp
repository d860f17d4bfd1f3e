// A line: the elements along the one axis that a stage orders, scans or scatters, at one place on the others.
//
// A reader computes a line's elements from the stage's inputs, and a writer takes results on to its outputs.
// That is how the work before and after an operation is fused with it, whatever the algorithm between.
#pragma once

#include <kernels/body.hpp>

namespace wk {

template <int Axis, class Index, int Rank>
struct line {
    using index_type = Index;
    array<Index, Rank> origin;
    Index number;
    bool exists; // the lanes past the last line still take part in shuffles and barriers

    template <int Width, bool Ragged>
    WK_DEVICE row_run<Index, Rank, Width, Ragged> run(Index position, Index end) const {
        static_assert(Width == 1 || Axis == Rank - 1, "runs lie along the last axis");
        row_run<Index, Rank, Width, Ragged> found{{origin, 0}, exists && position < end};
        found.start.at[Axis] = position;
        if constexpr (Ragged)
            found.live = exists ? live_elements<Width>(position, end) : 0;
        return found;
    }
};

// `others` are the stage's lengths, with 1 along Axis.
template <int Axis, class Others>
struct line_set {
    using index_type = typename Others::index_type;
    Others others;

    WK_DEVICE index_type count() const { return others.count(); }
    WK_DEVICE line<Axis, index_type, Others::rank> at(index_type number, bool wanted = true) const {
        return {others.unravel(number), number, wanted && number < count()};
    }
};

template <int Axis, class Others>
WK_DEVICE line_set<Axis, Others> lines_along(const Others &others) {
    return {others};
}

// `start(run)` is where each of a lane's runs begins. Only a Ragged line may end within a run.
template <int Width, bool Ragged, class Index, class Inputs, class Feed>
struct line_reader {
    static constexpr int width = Width;
    static constexpr bool ragged = Ragged;
    Index length;
    Inputs inputs;
    Feed feed;

    template <int Runs, class Line, class Start>
    WK_DEVICE auto load(const Line &line, const Start &start, Index end) const {
        return load_runs<Runs>(inputs, tabulate<Runs>([&](int run) {
                                   return line.template run<Width, Ragged>(start(run), end);
                               }));
    }

    // The pack that the feed gives for the lane's i-th element. Past `end` it means nothing.
    template <class Loaded>
    WK_DEVICE auto element(const Loaded &loaded, int i) const {
        return evaluate(feed, loaded, i / Width, i % Width, pack_of<>{});
    }

    // Whether that element is before `end`.
    template <class Start>
    WK_DEVICE static bool has(const Start &start, int i, Index end) {
        return start(i / Width) + (Ragged ? i % Width : 0) < end;
    }

    // One element, by loads of its own.
    template <class Line>
    WK_DEVICE auto element_at(const Line &line, Index position) const {
        const auto at = line.template run<1, false>(position, length).start;
        return inputs.apply([&](const auto &...input) { return feed(input.element(at)...); });
    }
};

template <int Width, bool Ragged, class Index, class Inputs, class Feed>
WK_DEVICE line_reader<Width, Ragged, Index, Inputs, Feed> reader(i64 length, const Inputs &inputs,
                                                                 const Feed &feed) {
    return {Index(length), inputs, feed};
}

// `body(inputs..., results...)` gives a pack with a value for each output.
template <int Width, bool Ragged, class Index, class Inputs, class Outputs, class Body>
struct line_writer {
    static constexpr int width = Width;
    Index length;
    Inputs inputs;
    Outputs outputs;
    Body body;

    // `results(i)` is the pack for the lane's i-th element.
    template <int Runs, class Line, class Start, class Results>
    WK_DEVICE void write(const Line &line, const Start &start, const Results &results) const {
        const auto runs =
            tabulate<Runs>([&](int run) { return line.template run<Width, Ragged>(start(run), length); });
        const auto loaded = load_runs<Runs>(inputs, runs);
        WK_UNROLL
        for (int run = 0; run < Runs; run++)
            store_run(outputs, runs.items[run],
                      [&](int i) { return evaluate(body, loaded, run, i, results(run * Width + i)); });
    }

    template <class Line, class Results>
    WK_DEVICE void write_one(const Line &line, Index position, const Results &results) const {
        static_assert(Width == 1);
        write<1>(
            line, [&](int) { return position; }, [&](int) { return results; });
    }
};

template <int Width, bool Ragged, class Index, class Inputs, class Outputs, class Body>
WK_DEVICE line_writer<Width, Ragged, Index, Inputs, Outputs, Body>
writer(i64 length, const Inputs &inputs, const Outputs &outputs, const Body &body) {
    return {Index(length), inputs, outputs, body};
}

// A block has Lines lines, and Lanes lanes for each. Neighbouring lanes lie along a line, or Across lines:
//
//   along    line 0   0 1 0 1          across   line 0   0 0 2 2
//            line 1   2 3 2 3                   line 1   1 1 3 3
//
// The lanes that a line has in one wave are a part, and take a stretch of it to themselves.
template <int Lanes, int Lines, bool Across, int Runs>
struct line_layout {
    static constexpr int lanes = Lanes, lines = Lines, runs = Runs, block = Lanes * Lines;
    static constexpr bool across = Across;
    static constexpr int step = Across ? Lines : 1; // between the threads of a line
    static constexpr int in_wave = lesser(Lanes, platform::wave_size / step), parts = Lanes / in_wave;

    WK_DEVICE static int lane() { return int(platform::thread_id() / step % Lanes); }
    WK_DEVICE static int own_line() { return int(platform::thread_id() / (Across ? 1 : Lanes) % Lines); }
    WK_DEVICE static int part() { return lane() / in_wave; }

    template <int Width>
    WK_DEVICE static int start_of(int run) {
        return Width * (Across ? lane() * Runs + run : (part() * Runs + run) * in_wave + lane() % in_wave);
    }
};

// For LDS and the workspace, which hold whole words or one element.
template <class T>
WK_DEVICE T load_value(const T *from) {
    if constexpr (sizeof(T) <= 16 && (sizeof(T) & (sizeof(T) - 1)) == 0 && sizeof(T) >= 4)
        return bit_cast<T>(platform::load<sizeof(T)>(from));
    else
        return load_element(from);
}

template <class T>
WK_DEVICE void store_value(T *to, const T &value) {
    if constexpr (sizeof(T) >= 4)
        platform::store<sizeof(T)>(to, bit_cast<words<sizeof(T) / 4>>(value));
    else
        store_element(to, value);
}

template <class T>
WK_DEVICE T *lds_at(int offset) {
    return reinterpret_cast<T *>(platform::lds() + offset);
}

} // namespace wk
