// Applies a body, which is a function of single elements, to the runs that a lane holds.
#pragma once

#include <kernels/operand.hpp>

namespace wk {

// Loads Count runs of each input: a pack, with an array of values for each input.
template <int Count, class Inputs, class Runs>
WK_DEVICE auto load_runs(const Inputs &inputs, const Runs &runs) {
    const auto fetched = inputs.map([&](auto, const auto &input) {
        return tabulate<Count>([&](int run) { return input.fetch(runs[run]); });
    });
    platform::end_loads();
    return fetched.map([](auto, const auto &values) {
        return tabulate<Count>([&](int run) { return settle(values[run]); });
    });
}

// body(element of each input..., known...)
template <class Body, int... I, class... Values, int... J, class... Known>
WK_DEVICE auto evaluate(const Body &body, const indexed_pack<sequence<I...>, Values...> &values,
                        [[maybe_unused]] int run, [[maybe_unused]] int element,
                        const indexed_pack<sequence<J...>, Known...> &known) {
    return body(get<I>(values)[run][element]..., get<J>(known)...);
}

// `result_of(element)` gives a pack with a value for each output.
template <class Outputs, class Run, class Result>
WK_DEVICE void store_run(const Outputs &outputs, const Run &run, const Result &result_of) {
    const auto results = tabulate<Run::width>(result_of);
    outputs.each([&](auto which, const auto &output) {
        output.store(run,
                     tabulate<Run::width>([&](int i) { return get<decltype(which)::value>(results[i]); }));
    });
}

// Loads, computes and stores Count runs.
template <int Count, class Runs, class Inputs, class Outputs, class Body>
WK_DEVICE void map_runs(const Runs &runs, const Inputs &inputs, const Outputs &outputs, const Body &body) {
    const auto values = load_runs<Count>(inputs, runs);
    WK_UNROLL
    for (int run = 0; run < Count; run++)
        store_run(outputs, runs[run], [&](int i) { return evaluate(body, values, run, i, pack()); });
}

// For kernels that align each row to one operand: how many elements come before the row in its first
// aligned vector.
template <int Width, class Operand, class Spot>
WK_DEVICE int lead_of(const Operand &anchor, Spot row) {
    constexpr u32 size = sizeof(*anchor.data);
    row.at.back() = 0;
    return int((misalignment(anchor.data, Width * size) / size + u32(anchor.locator.offset(row))) % Width);
}

} // namespace wk
