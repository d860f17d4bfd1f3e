// argmax and argmin.
#pragma once

#include <kernels/reduce/monoids.hpp>

namespace wk::op {

// A value and its row-major position among the reduced axes, which need not be the order of the walk.
template <class T, class Position>
struct ranked {
    T value;
    Position position;
};

template <class T, class Position>
WK_DEVICE ranked<T, Position> at(T value, Position position) {
    return {value, position};
}

// The first position of the value that Extreme picks. Ascending: each lane meets its positions in order.
template <class Extreme, class T, class Position, bool Ascending>
struct position_of {
    static constexpr bool wide = sizeof(T) == 8 || sizeof(Position) == 8;
    using index = conditional_t<wide, i64, i32>;
    using held =
        conditional_t<is_same<T, f32> && wide, f64, conditional_t<is_float<T> || sizeof(T) == 8, T, index>>;
    using state = ranked<held, index>;
    static constexpr bool ordered = false;

    WK_DEVICE static state init() { return {held(Extreme::init()), highest<index>()}; }

    template <int N>
    WK_DEVICE static state accumulate(state so_far, const array<ranked<T, Position>, N> &x,
                                      const array<bool, N> &counted, bool) {
        WK_UNROLL
        for (int i = 0; i < N; i++) {
            const T value = counted.items[i] ? x.items[i].value : T(Extreme::init());
            if constexpr (Ascending && is_same<T, f32> && platform::extremes_are_dear) {
                const bool stays = Extreme::is_no_better(value, T(so_far.value)) | math::isnan(so_far.value);
                so_far = {stays ? so_far.value : held(value),
                          stays ? so_far.position : index(x.items[i].position)};
            } else if constexpr (Ascending) {
                // Adding 0 makes the zeros alike, so the best value's bits change just when it is beaten.
                const T before = T(so_far.value),
                        best = Extreme::merge(before, is_float<T> ? T(value + T(0)) : value);
                so_far = {held(best), is_beaten(before, best) ? index(x.items[i].position) : so_far.position};
            } else {
                so_far = merge(
                    so_far, {held(value), counted.items[i] ? index(x.items[i].position) : highest<index>()});
            }
        }
        return so_far;
    }

    WK_DEVICE static state merge(const state &a, const state &b) {
        const T best = Extreme::merge(T(a.value), T(b.value));
        return {held(best), lesser(matches(T(a.value), best) ? a.position : highest<index>(),
                                   matches(T(b.value), best) ? b.position : highest<index>())};
    }

    // If nothing beat the initial value, every element has it.
    WK_DEVICE static i64 finish(const state &row, i64 count) {
        return row.position == highest<index>() ? index(count ? 0 : -1) : row.position;
    }

private:
    // Extreme propagates NaN, so where there is one, it is the best.
    WK_DEVICE static bool matches(T value, T best) { return (value == best) | math::isnan(value); }

    WK_DEVICE static bool is_beaten(T before, T best) {
        if constexpr (is_same<T, f32> && platform::extremes_keep_nan_bits)
            return bit_cast<u32>(before) != bit_cast<u32>(best);
        else
            return !matches(before, best);
    }
};

template <class T, class Position, bool Ascending = false>
using argmax = position_of<max<T>, T, Position, Ascending>;
template <class T, class Position, bool Ascending = false>
using argmin = position_of<min<T>, T, Position, Ascending>;

} // namespace wk::op
