// A fixed array that lives in registers, as long as every index is a constant after unrolling.
#pragma once

#include <kernels/functional.hpp>

namespace wk {

template <class T, int N>
struct alignas(member_alignment<T>) array {
    using value_type = T;
    static constexpr int size = N;
    T items[N];

    WK_DEVICE constexpr T &operator[](int i) { return items[i]; }
    WK_DEVICE constexpr const T &operator[](int i) const { return items[i]; }
    WK_DEVICE constexpr T &back() { return items[N - 1]; }
    WK_DEVICE constexpr const T &back() const { return items[N - 1]; }
};

template <class T, int N>
WK_DEVICE constexpr bool operator==(const array<T, N> &a, const array<T, N> &b) {
    bool same = true;
    WK_UNROLL
    for (int i = 0; i < N; i++)
        same = same && a[i] == b[i];
    return same;
}

// {f(0), ..., f(N - 1)}
template <int N, class F>
WK_DEVICE constexpr auto tabulate(const F &f) {
    array<decltype(f(0)), N> result{};
    WK_UNROLL
    for (int i = 0; i < N; i++)
        result.items[i] = f(i);
    return result;
}

// Combines the items pairwise: a short chain of dependent instructions, and a small rounding error.
template <class T, int N, class F>
WK_DEVICE constexpr T fold(array<T, N> values, const F &combine) {
    constexpr int half = (N + 1) / 2;
    if constexpr (N == 1) {
        return values.items[0];
    } else {
        array<T, half> halved{};
        WK_UNROLL
        for (int i = 0; i < half; i++)
            halved.items[i] = 2 * i + 1 < N ? combine(values.items[2 * i], values.items[(2 * i + 1) % N])
                                            : values.items[2 * i];
        return fold(halved, combine);
    }
}

} // namespace wk
