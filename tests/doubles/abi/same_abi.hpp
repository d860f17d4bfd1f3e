// Whether a function that the library declares by hand is called the same way as the vendor's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

// Enums pass as integers, and handles and device addresses as any 64-bit word. What a pointer points to is
// compared too, unless one side calls it void.
template <class Ours, class Theirs>
struct same_abi {
    static constexpr bool value = sizeof(Ours) == sizeof(Theirs) && alignof(Ours) == alignof(Theirs) &&
                                  std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
};

template <>
struct same_abi<void, void> : std::true_type {};

template <class Ours, class Theirs>
constexpr bool same_pointee() {
    if constexpr (std::is_void_v<Ours>)
        return true;
    else
        return same_abi<Ours, Theirs>::value;
}

template <class Ours, class Theirs>
struct same_abi<Ours *, Theirs *> {
    static constexpr bool value = same_pointee<Ours, Theirs>();
};

template <class Result, class... Parameters, class TheirResult, class... TheirParameters>
struct same_abi<Result(Parameters...), TheirResult(TheirParameters...)> {
    static constexpr bool value =
        (same_abi<Result, TheirResult>::value && ... && same_abi<Parameters, TheirParameters>::value);
};

static_assert(!same_abi<int(int), int(size_t)>::value && !same_abi<int(int *), int(float *)>::value);

#define CHECK_FUNCTION(member, result, parameters, name) \
    static_assert(same_abi<result parameters, decltype(name)>::value, #name);
#define CHECK_CONSTANT(ours, value, name) static_assert(int(ours) == int(name), #name);
