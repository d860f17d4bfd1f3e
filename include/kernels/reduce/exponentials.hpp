// Sums of exp(x - max(x)) in one pass. A part's sums are relative to its own top, and are rescaled when a
// higher one is met.
#pragma once

#include <kernels/math/exponential.hpp>
#include <kernels/reduce/monoids.hpp>

namespace wk::op {

template <class T>
struct exponentials {
    T top;   // max(x)
    T total; // sum(exp(x - top))
};

// What to take from a part's elements. One that is all -inf adds nothing, and must not make the row NaN.
template <class T>
WK_DEVICE T shift_for(T top) {
    return top == lowest<T>() ? 0 : top;
}

// What the sums of the lower of two parts are multiplied by.
template <class T>
WK_DEVICE T scale_between(T top, T other_top) {
    return top == other_top ? 1 : math::exp(-math::abs(top - other_top));
}

// A row with no finite top has inf - inf among its terms, unless it is empty.
template <class T>
WK_DEVICE T finished_sum(T sum, T top, i64 count) {
    return math::isfinite(top) ? sum : count ? quiet_nan<T>() : 0;
}

// Both of softmax's reductions.
template <class T>
struct max_and_sum_exp {
    using state = exponentials<T>;
    static constexpr bool ordered = false;

    WK_DEVICE static state init() { return {lowest<T>(), 0}; }

    template <int N>
    WK_DEVICE static state accumulate(const state &so_far, const array<T, N> &x,
                                      const array<bool, N> &counted, bool is_first) {
        auto terms = masked(x, counted, lowest<T>());
        const T top = max<T>::accumulate(so_far.top, x, counted, is_first), shift = shift_for(top);
        WK_UNROLL
        for (T &term : terms.items)
            term = math::exp(term - shift);
        const T own = fold(terms, merging<sum<T>>{});
        return {top, is_first ? own : math::fma(so_far.total, math::exp(so_far.top - shift), own)};
    }

    WK_DEVICE static state merge(const state &a, const state &b) {
        const bool first = a.top >= b.top;
        const T high = first ? a.total : b.total, low = first ? b.total : a.total;
        return {math::maximum(a.top, b.top), math::fma(low, scale_between(a.top, b.top), high)};
    }

    WK_DEVICE static state finish(const state &row, i64 count) {
        return {row.top, finished_sum(row.total, row.top, count)};
    }
};

template <class T>
struct logsumexp : max_and_sum_exp<T> {
    WK_DEVICE static T finish(const exponentials<T> &row, i64) {
        return math::isfinite(row.top) ? row.top + math::log(row.total) : row.top;
    }
};

template <class T>
struct split_exponentials {
    T top, total;
    T others; // total - 1
};

// For log_softmax. The top's own term of 1 would swallow the others, so it is left out of their sum: the
// elements play a knockout, and each loser is a term.
template <class T>
struct max_and_others {
    struct state {
        T top, others;
    };
    static constexpr bool ordered = false;

    WK_DEVICE static state init() { return {lowest<T>(), 0}; }

    template <int N>
    WK_DEVICE static state accumulate(const state &so_far, const array<T, N> &x,
                                      const array<bool, N> &counted, bool is_first) {
        array<T, N> terms;
        int matches = 0;
        const T winner = fold(masked(x, counted, lowest<T>()), [&](T a, T b) {
            terms.items[matches++] = math::minimum(a, b);
            return math::maximum(a, b);
        });
        const T top = is_first ? winner : math::maximum(so_far.top, winner), shift = shift_for(top);
        terms.back() = math::minimum(so_far.top, winner);
        WK_UNROLL
        for (int i = 0; i < N; i++)
            terms.items[i] = is_first && i == N - 1 ? sum<T>::init() : math::exp(terms.items[i] - shift);
        const T own = fold(terms, merging<sum<T>>{});
        return {top, is_first ? own : math::fma(so_far.others, math::exp(so_far.top - shift), own)};
    }

    WK_DEVICE static state merge(const state &a, const state &b) {
        const T scale = scale_between(a.top, b.top);
        const T high = a.top > b.top ? a.others : b.others, low = a.top > b.top ? b.others : a.others;
        // Summed so that parts with equal tops may swap.
        return {math::maximum(a.top, b.top), math::fma(low, scale, high) + scale};
    }

    WK_DEVICE static split_exponentials<T> finish(const state &row, i64 count) {
        const T others = math::isfinite(row.top) ? row.others : count ? quiet_nan<T>() : -1;
        return {row.top, 1 + others, others};
    }
};

} // namespace wk::op
