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

template <int N, class T>
WK_DEVICE constexpr array<T, N> filled(const T &value) {
    array<T, N> result{};
    WK_UNROLL
    for (int i = 0; i < N; i++)
        result.items[i] = value;
    return result;
}

// Member Which of each of an array's packs.
template <int Which, class Pack, int N>
WK_DEVICE auto column(const array<Pack, N> &packs) {
    array<remove_cvref_t<decltype(get<Which>(packs.items[0]))>, N> members;
    WK_UNROLL
    for (int i = 0; i < N; i++)
        members.items[i] = get<Which>(packs.items[i]);
    return members;
}

// Combines the items pairwise: a short chain of dependent instructions, and a small rounding error.
template <class T, int N, class F>
WK_DEVICE constexpr T fold(array<T, N> values, const F &combine) {
    int at = 0, apart = 1;
    WK_UNROLL
    for (int merges = 1; merges < N; merges++) {
        values.items[at] = combine(values.items[at], values.items[at + apart]);
        at += 2 * apart;
        if (at + apart >= N)
            at = 0, apart *= 2;
    }
    return values.items[0];
}

} // namespace wk
