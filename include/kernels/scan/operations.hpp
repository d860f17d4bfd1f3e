// The scans. Each is a state for a stretch of a line, of whole 32-bit words:
//
//   identity()                 of no elements
//   of(fed, is_first)          of one element
//   combine(earlier, later)    of two neighbouring stretches; `commutes` if their order changes no bit
//   result(state)              at the end of a stretch that begins with the line
#pragma once

#include <kernels/functional.hpp>
#include <kernels/math/arithmetic.hpp>

namespace wk::op {

template <class T>
struct cumsum {
    using state = T;
    static constexpr bool commutes = true;

    // Adding -0 changes nothing, so the compiler drops it.
    WK_DEVICE static T identity() { return T(-0.0); }
    WK_DEVICE static T of(const pack_of<T> &fed, bool) { return get<0>(fed); }
    WK_DEVICE static T combine(T earlier, T later) { return math::add(earlier, later); }
    WK_DEVICE static T result(T total) { return total; }
};

// A stretch takes h to gain * h + offset.
template <class T>
struct recurrence {
    struct state {
        T gain, offset;
    };
    static constexpr bool commutes = false;

    WK_DEVICE static state identity() { return {1, T(-0.0)}; }

    WK_DEVICE static state of(const pack_of<T, T> &fed, bool is_first) {
        const T a = is_first ? 0 : get<0>(fed);
        return {a, a == a ? get<1>(fed) : a};
    }

    // The gain of a long stretch may overflow where no h does, so a zero wins over its infinity.
    WK_DEVICE static state combine(const state &earlier, const state &later) {
        return {earlier.gain == 0 || later.gain == 0 ? 0 : earlier.gain * later.gain,
                earlier.offset == 0 ? later.offset : math::fma(later.gain, earlier.offset, later.offset)};
    }

    WK_DEVICE static T result(const state &stretch) { return stretch.offset; }
};

} // namespace wk::op
