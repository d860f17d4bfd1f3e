// Applies a body of f16x2 to a lane's runs, two neighbouring elements at a time.
#pragma once

#include <kernels/body.hpp>
#include <kernels/math/pairs.hpp>

namespace wk {

template <class Body>
struct paired_body {
    Body body;
};

// In place of a body, for pointwise work whose inputs and outputs are all f16.
template <class Body>
WK_DEVICE paired_body<Body> in_pairs(const Body &body) {
    return {body};
}

namespace detail {
// The high half is of no account in a run of one element.
template <int Width, class Values>
WK_DEVICE f16x2 pair_at(const Values &values, int pair) {
    if constexpr (is_same<Values, vec<f16, Width>>)
        return {values.word[pair]};
    else
        return f16x2::of(values[2 * pair], values[(2 * pair + 1) % Width]);
}

template <int Width, int Pairs>
WK_DEVICE array<f16, Width> unpaired(const array<f16x2, Pairs> &pairs) {
    array<f16, Width> elements;
    WK_UNROLL
    for (int i = 0; i < Width; i++)
        elements.items[i] = pairs.items[i / 2][i % 2];
    return elements;
}
} // namespace detail

template <int Count, class Runs, int... I, class... Inputs, int... J, class... Outputs, class Body>
WK_DEVICE void map_runs(const Runs &runs, const indexed_pack<sequence<I...>, Inputs...> &inputs,
                        const indexed_pack<sequence<J...>, Outputs...> &outputs,
                        const paired_body<Body> &paired) {
    constexpr int width = Runs::value_type::width, pairs = (width + 1) / 2;
    const auto values = load_runs<Count>(inputs, runs);
    WK_UNROLL
    for (int run = 0; run < Count; run++) {
        array<pack_of<conditional_t<true, f16x2, Outputs>...>, pairs> results;
        WK_UNROLL
        for (int i = 0; i < pairs; i++)
            results.items[i] = paired.body(detail::pair_at<width>(get<I>(values).items[run], i)...);
        (get<J>(outputs).store(runs.items[run], detail::unpaired<width>(column<J>(results))), ...);
    }
}

} // namespace wk
