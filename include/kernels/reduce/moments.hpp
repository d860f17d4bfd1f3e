// Means and variances. Those that are Wide take any value of their type; the others are cheaper, and are for
// values whose sums and squares are known to stay finite, as those of f16 do.
#pragma once

#include <kernels/math/division.hpp>
#include <kernels/reduce/monoids.hpp>

namespace wk::op {

template <class T>
struct mean : sum<T> {
    WK_DEVICE static T finish(T total, i64 count) { return math::divide(total, T(count)); }
};

// Keeps a second sum on a smaller scale, for when the first overflows. That one alone would lose tiny values.
template <class T>
struct wide_mean {
    struct state {
        T total, shrunk;
    };
    static constexpr bool ordered = false;
    static constexpr T scale = T(0x1p-64);

    WK_DEVICE static state init() { return {sum<T>::init(), sum<T>::init()}; }

    template <int N>
    WK_DEVICE static state accumulate(const state &so_far, const array<T, N> &x,
                                      const array<bool, N> &counted, bool is_first) {
        const auto terms = masked(x, counted, sum<T>::init());
        state own{fold(terms, merging<sum<T>>{}), terms.items[0] * scale};
        WK_UNROLL
        for (int i = 1; i < N; i++)
            own.shrunk = math::fma(terms.items[i], scale, own.shrunk);
        return is_first ? own : merge(so_far, own);
    }

    WK_DEVICE static state merge(const state &a, const state &b) {
        return {a.total + b.total, a.shrunk + b.shrunk};
    }

    WK_DEVICE static T finish(const state &row, i64 count) {
        const bool fits = math::isfinite(row.total);
        return mean<T>::finish(fits ? row.total : row.shrunk, count) * (fits ? 1 : 1 / scale);
    }
};

template <class T>
struct statistics {
    T mean, var;
};

// Sums the deviations from a centre, and their squares. The centre need only be near the mean, since the
// deviations say exactly how far off it is; so its rounding costs nothing, however large it is.
template <class T, bool Wide = true>
struct moments {
    struct state {
        T count; // negative if the elements were huge, and so were scaled by `shrink`
        T centre, deviations, squares;
    };
    static constexpr bool ordered = false;

    WK_DEVICE static state init() { return {0, 0, 0, 0}; }

    template <int N>
    WK_DEVICE static state accumulate(const state &so_far, const array<T, N> &x,
                                      const array<bool, N> &counted, bool is_first) {
        int present = 0;
        T sample = 0, largest = 0;
        WK_UNROLL
        for (int i = N - 1; i >= 0; i--) {
            present += counted.items[i];
            sample = counted.items[i] ? x.items[i] : sample;
            if constexpr (Wide)
                largest = counted.items[i] ? math::maximum(largest, math::abs(x.items[i])) : largest;
        }
        const bool is_huge = Wide && !(largest < huge);
        const T scale = is_huge ? shrink : 1, count = T(present);
        const auto from = [&](T centre) {
            return tabulate<N>([&](int i) {
                const T deviation = Wide ? math::fma(x.items[i], scale, -centre) : x.items[i] - centre;
                return counted.items[i] ? deviation : T(0);
            });
        };

        // Starting from an element makes equal elements their own centre. It is finite, so that an infinite
        // element gives an infinite mean.
        const T start = finite_or_zero(sample * scale), total = fold(from(start), merging<sum<T>>{});
        const T centre = math::fma(finite_or_zero(total), one_over(greater(count, T(1))), start);
        const auto deviations = from(centre);
        state own{is_huge ? -count : count, centre, math::fma(start - centre, count, total), 0};
        WK_UNROLL
        for (const T deviation : deviations.items)
            own.squares = math::fma(deviation, deviation, own.squares);
        return is_first ? own : merge(so_far, own);
    }

    // Every step gives the same bits when a and b swap.
    WK_DEVICE static state merge(state a, state b) {
        const bool is_huge = Wide && (a.count < 0 || b.count < 0);
        if (is_huge)
            a = shrunk(a), b = shrunk(b);
        const T count = a.count + b.count;
        const T mixed = (a.count * a.centre + b.count * b.centre) * one_over(count);
        const T centre = a.centre == b.centre || b.count == 0 ? a.centre : a.count == 0 ? b.centre : mixed;
        a = about(centre, a), b = about(centre, b);
        return {is_huge ? -count : count, centre, a.deviations + b.deviations, a.squares + b.squares};
    }

    WK_DEVICE static statistics<T> finish(const state &row, i64 count) {
        const T scale = Wide && row.count < 0 ? 1 / shrink : 1, off = row.deviations * one_over(T(count));
        const T squares = math::maximum(math::fma(-off, row.deviations, row.squares), T(0));
        return {(row.centre + off) * scale, math::divide(squares, T(count)) * scale * scale};
    }

private:
    // Below `huge`, 2^44 squares fit. Above it, shrinking lets them fit, and the least gap's square is
    // normal.
    static constexpr T huge = T(is_same<T, f32> ? 0x1p40 : 0x1p480);
    static constexpr T shrink = T(is_same<T, f32> ? 0x1p-48 : 0x1p-64);

    WK_DEVICE static T finite_or_zero(T x) { return math::isfinite(x) ? x : 0; }

    // With a count that is not negative.
    WK_DEVICE static state shrunk(const state &part) {
        const T scale = part.count < 0 ? 1 : shrink;
        return {math::abs(part.count), part.centre * scale, part.deviations * scale,
                part.squares * (scale * scale)};
    }

    WK_DEVICE static state about(T centre, const state &part) {
        const T step = part.centre - centre, deviations = math::fma(part.count, step, part.deviations);
        return {part.count, centre, deviations, math::fma(step, part.deviations + deviations, part.squares)};
    }

    // A count is never tiny or huge, so the estimate serves, and every step of a merge is the shorter.
    WK_DEVICE static T one_over(T count) {
        if constexpr (is_same<T, f32>)
            return platform::fast_reciprocal(count);
        else
            return 1 / count;
    }
};

template <class T>
using narrow_moments = moments<T, false>;

} // namespace wk::op
