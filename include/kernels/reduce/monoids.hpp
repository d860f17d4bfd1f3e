// The reductions whose state is their result so far: sums, products and extremes.
#pragma once

#include <kernels/array.hpp>
#include <kernels/math/arithmetic.hpp>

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
        const T own = Self::merge_all(masked(x, counted, T(Self::init())));
        return is_first ? own : Self::merge(T(so_far), own);
    }
    WK_DEVICE static T finish(state total, i64) { return T(total); }

    template <int N>
    WK_DEVICE static T merge_all(const array<T, N> &x) {
        return fold(x, merging<Self>{});
    }
};

// Where keeping a NaN is dear, the numbers are merged three at a time, and one comparison finds a NaN in two.
template <class Self, class T, bool Greatest>
struct extreme : monoid<Self, T> {
    WK_DEVICE static bool is_no_better(T a, T b) { return Greatest ? a <= b : a >= b; }

    template <int N>
    WK_DEVICE static T merge_all(const array<T, N> &x) {
        if constexpr (is_same<T, f32> && platform::extremes_are_dear && N > 2) {
            T best = x.items[0];
            bool has_nan = false;
            WK_UNROLL
            for (int i = 0; i < N; i++) {
                has_nan |= i % 2 == 0 && __builtin_isunordered(x.items[i], x.items[lesser(i + 1, N - 1)]);
                if (i > 0)
                    best = Greatest ? platform::maximum_number(best, x.items[i])
                                    : platform::minimum_number(best, x.items[i]);
            }
            return has_nan ? quiet_nan<T>() : best;
        } else {
            return fold(x, merging<Self>{});
        }
    }
};

template <class T>
struct sum : monoid<sum<T>, T> {
    // Adding -0 changes nothing, so the compiler drops it; the sum of nothing is finished to +0.
    WK_DEVICE static T init() { return T(-0.0); }
    WK_DEVICE static T merge(T a, T b) { return math::add(a, b); }
    WK_DEVICE static T finish(T total, i64) { return math::add(total, T(0)); }
};

template <class T>
struct prod : monoid<prod<T>, T> {
    WK_DEVICE static T init() { return T(1); }
    WK_DEVICE static T merge(T a, T b) { return math::multiply(a, b); }
};

template <class T>
struct max : extreme<max<T>, T, true> {
    WK_DEVICE static T init() { return lowest<T>(); }
    WK_DEVICE static T merge(T a, T b) { return math::maximum(a, b); }
};

template <class T>
struct min : extreme<min<T>, T, false> {
    WK_DEVICE static T init() { return highest<T>(); }
    WK_DEVICE static T merge(T a, T b) { return math::minimum(a, b); }
};

template <class T>
using any = max<T>;
template <class T>
using all = min<T>;

} // namespace wk::op
