// Compile-time integers and packs of unlike values: what lets one kernel serve any list of operands.
#pragma once

#include <kernels/platform.hpp>
#include <kernels/traits.hpp>

namespace wk {

// An integer that stays a constant expression when it is passed to a lambda.
template <int N>
struct constant {
    static constexpr int value = N;
    WK_DEVICE constexpr operator int() const { return N; }
};

template <int... I>
struct sequence {};

namespace detail {
template <int N, int... I>
struct count_down : count_down<N - 1, N - 1, I...> {};
template <int... I>
struct count_down<0, I...> {
    using type = sequence<I...>;
};

template <class F, int... I>
WK_DEVICE constexpr void repeat(const F &f, sequence<I...>) {
    (f(constant<I>{}), ...);
}
} // namespace detail

template <int N>
using make_sequence = typename detail::count_down<N>::type;

// f(constant<0>) ... f(constant<N - 1>).
template <int N, class F>
WK_DEVICE constexpr void repeat(const F &f) {
    detail::repeat(f, make_sequence<N>{});
}

template <class T>
WK_DEVICE constexpr T lesser(T a, T b) {
    return b < a ? b : a;
}

template <class T>
WK_DEVICE constexpr T greater(T a, T b) {
    return a < b ? b : a;
}

// AMD passes a struct of one bool as a bit, which hipRTC 6 then reads back through scratch. Padding avoids
// it.
template <class T>
constexpr int member_alignment = is_same<T, bool> ? 2 : alignof(T);

template <int I, class T>
struct alignas(member_alignment<T>) pack_member {
    T value;
};

template <int I, class T>
WK_DEVICE constexpr const T &get(const pack_member<I, T> &member) {
    return member.value;
}

template <int I, class T>
WK_DEVICE constexpr T &get(pack_member<I, T> &member) {
    return member.value;
}

template <class Indices, class... T>
struct indexed_pack;

template <class... T>
using pack_of = indexed_pack<make_sequence<sizeof...(T)>, T...>;

// A tuple, flat rather than recursive because that compiles faster.
template <class... T>
WK_DEVICE constexpr pack_of<T...> pack(const T &...values) {
    return {{values}...};
}

template <int... I, class... T>
struct indexed_pack<sequence<I...>, T...> : pack_member<I, T>... {
    static constexpr int size = sizeof...(T);

    // f(members...)
    template <class F>
    WK_DEVICE constexpr auto apply(const F &f) const {
        return f(pack_member<I, T>::value...);
    }

    // f(constant<i>, member) for each member, in order.
    template <class F>
    WK_DEVICE constexpr void each([[maybe_unused]] const F &f) const {
        (f(constant<I>{}, pack_member<I, T>::value), ...);
    }

    // A pack of f(constant<i>, member), evaluated in order.
    template <class F>
    WK_DEVICE constexpr auto map([[maybe_unused]] const F &f) const {
        using mapped = indexed_pack<sequence<I...>, decltype(f(constant<I>{}, pack_member<I, T>::value))...>;
        return mapped{{f(constant<I>{}, pack_member<I, T>::value)}...};
    }
};

template <int... I, class... A, int... J, class... B>
WK_DEVICE constexpr auto join(const indexed_pack<sequence<I...>, A...> &a,
                              const indexed_pack<sequence<J...>, B...> &b) {
    return pack(get<I>(a)..., get<J>(b)...);
}

} // namespace wk
