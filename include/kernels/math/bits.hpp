// Takes the bits of a value apart into values of a narrower type, and joins them again.
//
//   whole   | part 3 | part 2 | part 1 | part 0 |      part 0 is the lowest, and the first in memory
//
// No float passes through arithmetic here, so a NaN keeps its bits.
#pragma once

#include <kernels/types/properties.hpp>

namespace wk::math {
namespace detail {

template <class T>
using same_size_unsigned =
    conditional_t<sizeof(T) == 1, u8,
                  conditional_t<sizeof(T) == 2, u16, conditional_t<sizeof(T) == 4, u32, u64>>>;

// The register that holds a T's bits.
template <class T>
using register_of = conditional_t<sizeof(T) == 8, u64, u32>;

template <class T>
inline constexpr u64 ones = ~0ull >> (64 - bit_width<T>);

template <class T>
WK_DEVICE register_of<T> to_bits(T x) {
    return bit_cast<same_size_unsigned<T>>(x);
}

// Drops the bits above T's. Any byte but 0 is true.
template <class T, class Bits>
WK_DEVICE T from_bits(Bits bits) {
    const auto kept = same_size_unsigned<T>(bits & Bits(ones<T>));
    if constexpr (is_same<T, bool>)
        return kept != 0;
    else
        return bit_cast<T>(kept);
}

} // namespace detail

// Between types of one width, part 0 is the whole.
template <class Part, class Whole>
WK_DEVICE Part part(Whole whole, i32 which) {
    static_assert(bit_width<Part> <= bit_width<Whole>, "a part is no wider than the whole");
    return detail::from_bits<Part>(detail::to_bits(whole) >> which * bit_width<Part>);
}

// The whole, with one part replaced.
template <class Whole, class Part>
WK_DEVICE Whole with_part(Whole whole, Part part, i32 which) {
    static_assert(bit_width<Part> <= bit_width<Whole>, "a part is no wider than the whole");
    using bits = detail::register_of<Whole>;
    const i32 shift = which * bit_width<Part>;
    const bits others = detail::to_bits(whole) & ~(bits(detail::ones<Part>) << shift);
    return detail::from_bits<Whole>(others | bits(detail::to_bits(part)) << shift);
}

} // namespace wk::math
