// The few type traits that the device headers need, since they include no standard header.
#pragma once

#include <kernels/platform/compiler.hpp>

namespace wk {

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

template <class T, class... Choices>
inline constexpr bool is_one_of = (is_same<T, Choices> || ...);

namespace detail {

template <bool Condition, class Then, class Else>
struct conditional {
    using type = Then;
};
template <class Then, class Else>
struct conditional<false, Then, Else> {
    using type = Else;
};

template <bool Condition, class T>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
    using type = T;
};

template <class T>
struct remove_cvref {
    using type = T;
};
template <class T>
struct remove_cvref<const T> : remove_cvref<T> {};
template <class T>
struct remove_cvref<volatile T> : remove_cvref<T> {};
template <class T>
struct remove_cvref<const volatile T> : remove_cvref<T> {};
template <class T>
struct remove_cvref<T &> : remove_cvref<T> {};
template <class T>
struct remove_cvref<T &&> : remove_cvref<T> {};

} // namespace detail

template <bool Condition, class Then, class Else>
using conditional_t = typename detail::conditional<Condition, Then, Else>::type;

template <bool Condition, class T = void>
using enable_if_t = typename detail::enable_if<Condition, T>::type;

template <class T>
using remove_cvref_t = typename detail::remove_cvref<T>::type;

// For decltype and sizeof only.
template <class T>
WK_DEVICE T &&declval() {
    static_assert(!is_same<T, T>, "declval cannot be evaluated");
}

} // namespace wk
