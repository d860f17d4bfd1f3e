// Applies a body, which is a function of single elements, to the runs that a lane holds.
#pragma once

#include <kernels/operand.hpp>

namespace wk {

// In place of the values of an input that is not loaded.
struct not_loaded {};

namespace detail {
template <int Count, bool Wanted, class Input, class Runs>
WK_DEVICE auto fetch_runs([[maybe_unused]] const Input &input, [[maybe_unused]] const Runs &runs) {
    if constexpr (Wanted) {
        array<decltype(input.fetch(runs.items[0])), Count> fetched;
        WK_UNROLL
        for (int run = 0; run < Count; run++)
            fetched.items[run] = input.fetch(runs.items[run]);
        return fetched;
    } else {
        return not_loaded{};
    }
}

WK_DEVICE not_loaded settle_runs(not_loaded) { return {}; }

template <class Fetched, int Count>
WK_DEVICE auto settle_runs(const array<Fetched, Count> &fetched) {
    array<decltype(settle(fetched.items[0])), Count> values;
    WK_UNROLL
    for (int run = 0; run < Count; run++)
        values.items[run] = settle(fetched.items[run]);
    return values;
}

template <class... Fetched>
WK_DEVICE auto settle_inputs(const Fetched &...fetched) {
    platform::end_loads();
    return pack_of<decltype(settle_runs(fetched))...>{{settle_runs(fetched)}...};
}
} // namespace detail

// Whether a set of inputs, as bits, has this one. The top bit stands for all later inputs.
template <u32 Inputs, int Input>
constexpr bool has_input = Inputs >> (Input < 31 ? Input : 31) & 1;

// Loads Count runs of each Chosen input: a pack, with an array of values for each.
template <int Count, u32 Chosen = ~0u, int... I, class... Inputs, class Runs>
WK_DEVICE auto load_runs([[maybe_unused]] const indexed_pack<sequence<I...>, Inputs...> &inputs,
                         [[maybe_unused]] const Runs &runs) {
    return detail::settle_inputs(detail::fetch_runs<Count, has_input<Chosen, I>>(get<I>(inputs), runs)...);
}

// body(element of each input..., known...)
template <class Body, int... I, class... Values, int... J, class... Known>
WK_DEVICE auto evaluate(const Body &body, const indexed_pack<sequence<I...>, Values...> &values,
                        [[maybe_unused]] int run, [[maybe_unused]] int element,
                        const indexed_pack<sequence<J...>, Known...> &known) {
    return body(get<I>(values).items[run][element]..., get<J>(known)...);
}

// `result_of(element)` gives a pack with a value for each output.
template <int... I, class... Outputs, class Run, class Result>
WK_DEVICE void store_run(const indexed_pack<sequence<I...>, Outputs...> &outputs, const Run &run,
                         const Result &result_of) {
    array<decltype(result_of(0)), Run::width> results;
    WK_UNROLL
    for (int i = 0; i < Run::width; i++)
        results.items[i] = result_of(i);
    (get<I>(outputs).store(run, column<I>(results)), ...);
}

// Loads, computes and stores Count runs.
template <int Count, class Runs, class Inputs, class Outputs, class Body>
WK_DEVICE void map_runs(const Runs &runs, const Inputs &inputs, const Outputs &outputs, const Body &body) {
    const auto values = load_runs<Count>(inputs, runs);
    WK_UNROLL
    for (int run = 0; run < Count; run++)
        store_run(outputs, runs.items[run],
                  [&](int i) { return evaluate(body, values, run, i, pack_of<>{}); });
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
