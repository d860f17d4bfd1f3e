// The reductions. Each is a state, so that each can be split over lanes, blocks and launches:
//
//   init()                                  the state of no elements
//   accumulate(state, x, counted, is_first) adds the elements of an array that count; a first state is init()
//   merge(a, b)                             the state of both; `ordered` if swapping them may change its bits
//   finish(state, count)                    the result
//
// A state is whole 32-bit words with no padding. Compares, selects and maxima run at half the rate of
// arithmetic on some devices, and at two bytes an element they are what runs out first.
#pragma once

#include <kernels/array.hpp>
#include <kernels/math/exponential.hpp>

namespace wk::op {

// A reduction's `merge`, as an argument.
template <class Op>
struct merging {
    template <class State>
    WK_DEVICE State operator()(const State &a, const State &b) const {
        return State(Op::merge(a, b));
    }
};

template <class T, int N>
WK_DEVICE array<T, N> masked(array<T, N> x, const array<bool, N> &counted, T neutral) {
    WK_UNROLL
    for (int i = 0; i < N; i++)
        x.items[i] = counted.items[i] ? x.items[i] : neutral;
    return x;
}

// A reduction whose state is a value of its own type.
template <class Self, class T>
struct monoid {
    using state = conditional_t<is_same<T, bool>, u32, T>;
    static constexpr bool ordered = false;

    template <int N>
    WK_DEVICE static state accumulate(state so_far, const array<T, N> &x, const array<bool, N> &counted,
                                      bool is_first) {
        const T own = fold(masked(x, counted, T(Self::init())), merging<Self>{});
        return is_first ? own : Self::merge(T(so_far), own);
    }
    WK_DEVICE static T finish(state total, i64) { return T(total); }
};

template <class T>
struct sum : monoid<sum<T>, T> {
    // Adding -0 changes nothing, so the compiler drops it; the sum of nothing is finished to +0.
    WK_DEVICE static T init() { return T(-0.0); }
    WK_DEVICE static T merge(T a, T b) { return math::add(a, b); }
    WK_DEVICE static T finish(T total, i64) { return math::add(total, T(0)); }
};

template <class T>
struct mean : sum<T> {
    WK_DEVICE static T finish(T total, i64 count) { return math::divide(total, T(count)); }
};

template <class T>
struct prod : monoid<prod<T>, T> {
    WK_DEVICE static T init() { return T(1); }
    WK_DEVICE static T merge(T a, T b) { return math::multiply(a, b); }
};

template <class T>
struct max : monoid<max<T>, T> {
    WK_DEVICE static T init() { return lowest<T>(); }
    WK_DEVICE static T merge(T a, T b) { return math::maximum(a, b); }
};

template <class T>
struct min : monoid<min<T>, T> {
    WK_DEVICE static T init() { return highest<T>(); }
    WK_DEVICE static T merge(T a, T b) { return math::minimum(a, b); }
};

template <class T>
using any = max<T>;
template <class T>
using all = min<T>;

// The squares are taken about each part's own mean, and corrected when parts merge, so nothing cancels.
template <class T>
struct var {
    struct state {
        T count, mean, squares;
    };
    static constexpr bool ordered = true;

    WK_DEVICE static state init() { return {0, 0, 0}; }

    template <int N>
    WK_DEVICE static state accumulate(const state &so_far, const array<T, N> &x,
                                      const array<bool, N> &counted, bool is_first) {
        int present = 0;
        WK_UNROLL
        for (int i = 0; i < N; i++)
            present += counted.items[i];
        const T count = T(present);
        const T total = sum<T>::accumulate(0, x, counted, true), inverse = one_over(greater(count, T(1)));
        // Refined once, so that equal elements are their own mean.
        const T rough = total * inverse, mean = math::fma(math::fma(-rough, count, total), inverse, rough);
        T squares = 0;
        WK_UNROLL
        for (int i = 0; i < N; i++) {
            const T away = counted.items[i] ? x.items[i] - mean : 0;
            squares = math::fma(away, away, squares);
        }
        return is_first ? state{count, mean, squares} : merge(so_far, {count, mean, squares});
    }

    WK_DEVICE static state merge(const state &a, const state &b) {
        const T count = a.count + b.count, apart = b.mean - a.mean;
        const T weight = b.count * one_over(count), share = a.count == 0 ? 1 : weight;
        const T moved = apart * share;
        return {count, a.mean + moved, math::fma(moved * a.count, apart, a.squares + b.squares)};
    }

    WK_DEVICE static T finish(const state &total, i64 count) { return math::divide(total.squares, T(count)); }

private:
    // A count is never tiny or huge, so the estimate serves, and every step of a merge is the shorter.
    WK_DEVICE static T one_over(T count) {
        if constexpr (is_same<T, f32>)
            return platform::fast_reciprocal(count);
        else
            return 1 / count;
    }
};

template <class T>
struct exponentials {
    T top;   // max(x)
    T total; // sum(exp(x - top))
};

// Both of softmax's reductions in one pass: a part's total is rescaled when a higher top is met.
template <class T>
struct max_and_sum_exp {
    using state = exponentials<T>;
    static constexpr bool ordered = false;

    WK_DEVICE static state init() { return {lowest<T>(), 0}; }

    template <int N>
    WK_DEVICE static state accumulate(const state &so_far, const array<T, N> &x,
                                      const array<bool, N> &counted, bool is_first) {
        auto terms = masked(x, counted, lowest<T>());
        const T top = max<T>::accumulate(so_far.top, x, counted, is_first);
        // A part that is all -inf adds nothing, and must not make the row NaN.
        const T shift = top == lowest<T>() ? 0 : top;
        WK_UNROLL
        for (T &term : terms.items)
            term = math::exp(term - shift);
        const T own = fold(terms, merging<sum<T>>{});
        return {top, is_first ? own : math::fma(so_far.total, math::exp(so_far.top - shift), own)};
    }

    WK_DEVICE static state merge(const state &a, const state &b) {
        const bool first = a.top >= b.top;
        const T high = first ? a.total : b.total, low = first ? b.total : a.total;
        const T scale = a.top == b.top ? 1 : math::exp(-math::abs(a.top - b.top));
        return {math::maximum(a.top, b.top), math::fma(low, scale, high)};
    }

    WK_DEVICE static state finish(const state &row, i64) {
        return {row.top, math::isfinite(row.top) ? row.total : quiet_nan<T>()};
    }
};

template <class T>
struct logsumexp : max_and_sum_exp<T> {
    WK_DEVICE static T finish(const exponentials<T> &row, i64) {
        return math::isfinite(row.top) ? row.top + math::log(row.total) : row.top;
    }
};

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
            if constexpr (Ascending) {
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
    WK_DEVICE static i64 finish(const state &row, i64) {
        return row.position == highest<index>() ? 0 : row.position;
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
