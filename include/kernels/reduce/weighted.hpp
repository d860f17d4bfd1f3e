// Sums that are weighted by a softmax, in the same pass as the softmax's own reductions.
#pragma once

#include <kernels/reduce/exponentials.hpp>

namespace wk::op {

template <int Count>
struct weighed {
    f32 score;
    array<f32, Count> values;
};

template <class... Values>
WK_DEVICE weighed<sizeof...(Values)> weighing(f32 score, Values... values) {
    return {score, {{values...}}};
}

template <class T, int Count>
struct weighted_sums {
    T top, total;
    array<T, Count> items;
};

// sum(softmax(score) * v) for Count values v. For the first BelowTop of them it is
// sum(softmax(score) * (v - max(v))), as a log_softmax needs: taking the max off afterwards would cancel.
template <class T, int Count, int BelowTop>
struct softmax_weighted {
    static_assert(is_same<T, f32>, "the unit is read from the bits of an f32");

    // The sums are counted in the `unit` of the total, so none grows past the largest of its values.
    struct state {
        f32 top, total;
        f32 items[Count + BelowTop]; // the sums, then the values' tops
    };
    static constexpr bool ordered = false;

    WK_DEVICE static state init() {
        state none{lowest<f32>(), 0, {}};
        WK_UNROLL
        for (int k = 0; k < BelowTop; k++)
            none.items[Count + k] = lowest<f32>();
        return none;
    }

    template <int N>
    WK_DEVICE static state accumulate(const state &so_far, const array<weighed<Count>, N> &x,
                                      const array<bool, N> &counted, bool is_first) {
        // The weights of one chunk add up to no more than 1.
        constexpr int bits = bits_for(N);
        auto weights = masked(tabulate<N>([&](int i) { return x.items[i].score; }), counted, lowest<f32>());
        state next;
        next.top = max<f32>::accumulate(so_far.top, weights, filled<N>(true), is_first);
        const f32 shift = shift_for(next.top), scale = math::exp(so_far.top - shift);
        WK_UNROLL
        for (f32 &weight : weights.items)
            weight = math::exp2(math::fma(weight - shift, math::log2_e, f32(-bits)));
        const f32 own_total = fold(weights, merging<sum<f32>>{}) * f32(1 << bits);
        next.total = is_first ? own_total : math::fma(so_far.total, scale, own_total);

        WK_UNROLL
        for (int k = 0; k < Count; k++) {
            const auto values = tabulate<N>([&](int i) { return x.items[i].values.items[k]; });
            f32 own = 0, floor = 0;
            if (k < BelowTop) {
                f32 &top = next.items[top_of(k)];
                top = max<f32>::accumulate(so_far.items[top_of(k)], values, counted, is_first);
                floor = shift_for(top);
            }
            WK_UNROLL
            for (int i = 0; i < N; i++)
                own = counted.items[i] ? math::fma(weights.items[i], values.items[i] - floor, own) : own;
            own *= per_unit(next.total) * f32(1 << bits);
            next.items[k] = is_first ? own : own + carried(so_far, k, scale, next);
        }
        return next;
    }

    WK_DEVICE static state merge(const state &a, const state &b) {
        const f32 lower = scale_between(a.top, b.top);
        const f32 scale_a = a.top < b.top ? lower : 1, scale_b = a.top < b.top ? 1 : lower;
        state both{math::maximum(a.top, b.top), a.total * scale_a + b.total * scale_b, {}};
        WK_UNROLL
        for (int k = 0; k < Count; k++) {
            if (k < BelowTop)
                both.items[top_of(k)] = math::maximum(a.items[top_of(k)], b.items[top_of(k)]);
            both.items[k] = carried(a, k, scale_a, both) + carried(b, k, scale_b, both);
        }
        return both;
    }

    WK_DEVICE static weighted_sums<T, Count> finish(const state &row, i64 count) {
        const f32 inverse = platform::fast_reciprocal(row.total * per_unit(row.total));
        return {row.top, finished_sum(row.total, row.top, count), tabulate<Count>([&](int k) {
                    const f32 sum = finished_sum(row.items[k] * inverse, row.top, count);
                    return k < BelowTop ? finished_sum(sum, row.items[top_of(k)], count) : sum;
                })};
    }

private:
    WK_DEVICE static constexpr int top_of(int k) { return k < BelowTop ? Count + k : 0; }

    WK_DEVICE static constexpr int bits_for(int count) {
        int bits = 0;
        while (1 << bits < count)
            bits++;
        return bits;
    }

    // The least power of two above a total plus 1, and its reciprocal.
    WK_DEVICE static u32 exponent_of(f32 total) { return bit_cast<u32>(total + 1) & 0x7f800000; }
    WK_DEVICE static f32 unit(f32 total) { return bit_cast<f32>(exponent_of(total) + 0x00800000); }
    WK_DEVICE static f32 per_unit(f32 total) { return bit_cast<f32>(0x7e800000 - exponent_of(total)); }

    // A part's sum, in the terms of a whole that includes the part.
    WK_DEVICE static f32 carried(const state &part, int k, f32 scale, const state &whole) {
        const f32 weight = scale * per_unit(whole.total), sum = part.items[k] * (unit(part.total) * weight);
        if (k >= BelowTop)
            return sum;
        const f32 drop = shift_for(part.items[top_of(k)]) - shift_for(whole.items[top_of(k)]);
        return math::fma(part.total * weight, drop, sum);
    }
};

} // namespace wk::op
