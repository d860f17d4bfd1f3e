// A row program: phases of reductions, then outputs for each element and outputs for each row.
//
// The program is written once, as functions of single elements. Three independent choices run it:
//
//   tiling       which lane meets which element        tiling.hpp
//   residency    where a row waits between passes      reduce/source.hpp
//   completion   how the blocks of a row merge         reduce/completion.hpp
#pragma once

#include <kernels/reduce/completion.hpp>
#include <kernels/reduce/fold.hpp>
#include <kernels/reduce/length.hpp>
#include <kernels/reduce/phase.hpp>
#include <kernels/reduce/top_first.hpp>

namespace wk {

// `body(inputs of the program..., results...)` gives a pack with a value for each output.
template <class Outputs, class Body>
struct element_writer {
    Outputs outputs;
    Body body;
};

template <class Outputs, class Body>
WK_DEVICE element_writer<Outputs, Body> each_element(const Outputs &outputs, const Body &body) {
    return {outputs, body};
}

// `body(inputs..., results...)` likewise, with inputs of its own that have one element a row.
template <class Inputs, class Outputs, class Body>
struct row_writer {
    Inputs inputs;
    Outputs outputs;
    Body body;
};

template <class Inputs, class Outputs, class Body>
WK_DEVICE row_writer<Inputs, Outputs, Body> each_row(const Inputs &inputs, const Outputs &outputs,
                                                     const Body &body) {
    return {inputs, outputs, body};
}

// In place of either writer.
struct no_outputs {
    pack_of<> outputs;
};

namespace detail {
template <class Indices, class... Phases>
WK_DEVICE constexpr int most_state_words(const indexed_pack<Indices, Phases...> *) {
    int most = 0;
    ((most = greater(most, Phases::state_words)), ...);
    return most;
}

template <class Tiling, class Residency, class Share, class Completion, class Phases, class Elements,
          class Rows>
struct row_program {
    static constexpr int most_words = most_state_words(static_cast<const Phases *>(nullptr));
    static constexpr int slots = Tiling::slots;
    Share share;
    Completion completion;
    Phases phases;
    Elements elements;
    Rows rows;

    // `known` has, for each slot, a pack of the results of the phases before Number.
    template <int Number, class Source, class Known>
    WK_DEVICE void run_from(const Source &source, const Known &known) const {
        if constexpr (Number == Phases::size) {
            if constexpr (!is_same<Rows, no_outputs>)
                if (completion.writes_rows(share))
                    write_rows(known);
            if constexpr (!is_same<Elements, no_outputs> && Completion::writes_elements)
                write_elements(source, known);
        } else {
            using Phase = remove_cvref_t<decltype(get<Number>(phases))>;
            auto states = filled<slots>(Phase::init());
            if constexpr (Completion::template sweeps<Number>)
                accumulate<Number, Phase>(states, source, known);
            [[maybe_unused]] const bool goes_on =
                completion.template complete<Number, Phase, Tiling, most_words>(states, share, Phases::size);
            if constexpr (Completion::template goes_past<Number, Phases::size>) {
                const i64 count = completion.template row_length<Tiling>(share);
                if (goes_on) {
                    array<decltype(join(known.items[0], Phase::finish(states.items[0], count))), slots> more;
                    WK_UNROLL
                    for (int slot = 0; slot < slots; slot++)
                        more.items[slot] = join(known.items[slot],
                                                Phase::finish(states.items[slot], share.count(slot, count)));
                    run_from<Number + 1>(source, more);
                }
            }
        }
    }

    template <int Number, class Phase, class States, class Source, class Known>
    WK_DEVICE void accumulate(States &states, const Source &source, const Known &known) const {
        const auto &feed = get<Number>(phases).feed;
        source.template sweep<Number>(
            [&](const auto &runs, const auto &values, const auto &, bool only_chunk) {
                WK_UNROLL
                for (int slot = 0; slot < slots; slot++) {
                    array<decltype(evaluate(feed, values, 0, 0, known.items[0])), Tiling::per_slot> fed;
                    array<bool, Tiling::per_slot> counted;
                    WK_UNROLL
                    for (int i = 0; i < Tiling::per_slot; i++) {
                        const int run = Tiling::run_of(slot, i), element = Tiling::element_of(slot, i);
                        fed.items[i] = evaluate(feed, values, run, element, known.items[slot]);
                        counted.items[i] = runs.items[run].is_counted(element);
                    }
                    states.items[slot] = Phase::accumulate(states.items[slot], fed, counted, only_chunk);
                }
            });
    }

    template <class Source, class Known>
    WK_DEVICE void write_elements(const Source &source, const Known &known) const {
        source.template sweep<Phases::size, false>([&](const auto &runs, const auto &values, const auto &box,
                                                       bool only_chunk) {
            const auto outputs = tiled_outputs<Source::has_short_addresses>(elements.outputs, box, box.begin);
            WK_UNROLL
            for (int run = 0; run < Tiling::runs_per_lane; run++) {
                store_run(outputs, runs.items[run], [&](int i) {
                    return evaluate(elements.body, values, run, i, known.items[Tiling::slot_of(run, i)]);
                });
            }
            flush_tiles<per_block<Tiling::block>>(elements.outputs, box);
            if (any_staged<decltype(elements.outputs)> && !only_chunk)
                platform::barrier();
        });
    }

    template <class Known>
    WK_DEVICE void write_rows(const Known &known) const {
        constexpr int count = Tiling::kept_repeats;
        const auto origin = Tiling::origin(share.tile_at, {});
        array<decltype(Tiling::output_run(0, share.lengths, origin, true)), count> runs;
        WK_UNROLL
        for (int run = 0; run < count; run++)
            runs.items[run] = Tiling::output_run(run, share.lengths, origin, Tiling::is_leader());
        const auto values = load_runs<count>(rows.inputs, runs);
        WK_UNROLL
        for (int run = 0; run < count; run++)
            store_run(rows.outputs, runs.items[run], [&](int i) {
                return evaluate(rows.body, values, run, i, known.items[run * (slots / count) + i]);
            });
    }
};

template <class Tiling, int Anchor, class Inputs, class Outputs>
WK_DEVICE auto anchor_of([[maybe_unused]] const Inputs &inputs, [[maybe_unused]] const Outputs &outputs) {
    if constexpr (!Tiling::peeled)
        return 0;
    else if constexpr (Anchor < Inputs::size)
        return get<Anchor>(inputs);
    else
        return get<Anchor - Inputs::size>(outputs);
}
} // namespace detail

struct no_wait {
    WK_DEVICE void operator()() const {}
};

// The first MergeBytes of LDS are for merging states. Peeled rows are aligned to operand number Anchor,
// counting the inputs and then the outputs for each element. A kernel that begins early waits in `await`,
// which follows the loads of what is resident.
template <class Tiling, class Residency, int MergeBytes, int Anchor = 0, class Share, class Completion,
          class Inputs, class Phases, class Elements, class Rows, class Await = no_wait>
WK_DEVICE void reduce(const Share &share, const Completion &completion, const Inputs &inputs,
                      const Phases &phases, const Elements &elements, const Rows &rows,
                      const Await &await = {}) {
    using program = detail::row_program<Tiling, Residency, Share, Completion, Phases, Elements, Rows>;
    using merger = block_merger<Tiling, program::most_words>;
    static_assert(!Completion::merges ||
                      MergeBytes >=
                          merger::lds_bytes + Completion::lds_bytes(Phases::size, merger::table_bytes),
                  "too little LDS");

    completion.begin(Phases::size, merger::lds_bytes);
    const auto source = open_source<Tiling, Residency>(
        share, inputs, detail::anchor_of<Tiling, Anchor>(inputs, elements.outputs));
    await();
    program{share, completion, phases, elements, rows}.template run_from<0>(
        source, array<pack_of<>, Tiling::slots>{});
}

// For rows along the last axis that are one chunk, of a length that only the launch knows. They need more
// than Least runs a lane. Masks and idle runs are dear, so there is code for every Step runs more, and a
// branch.
template <class Tiling, u32 InRegisters, int Least, int Step, int MergeBytes, int Anchor, class Share,
          class... Rest>
WK_DEVICE void reduce_fitted(const Share &share, const Rest &...rest) {
    constexpr int last = Tiling::rank - 1, fewer = Tiling::reduced_repeats - Step;
    if constexpr (fewer > Least) {
        using shorter = typename Tiling::template with_last_repeats<fewer>;
        if (share.lengths[last] + (Tiling::peeled ? Tiling::width - 1 : 0) <= shorter::extent_along(last))
            return reduce_fitted<shorter, InRegisters, Least, Step, MergeBytes, Anchor>(share, rest...);
    }
    reduce<Tiling, resident<1, InRegisters, fewer - Tiling::peeled>, MergeBytes, Anchor>(share, rest...);
}

} // namespace wk
