// Locators: from an element of a stage to an offset in one operand, if the operand has that element.
// They nest as the terms of an index map do, so one set of loads and stores serves every view:
//
//   windowed(looked_up(divided(by_strides(...), ...), ...), ...)
//   a concat  a take    a reshape  slices, transposes and windows
#pragma once

#include <kernels/run.hpp>
#include <kernels/types.hpp>

namespace wk {

// For an operand that is packed in the stage's own order, whatever its rows.
struct packed {
    static constexpr bool ignores_rows = true;
    template <class Spot>
    WK_DEVICE bool has(const Spot &) const {
        return true;
    }
    template <class Spot>
    WK_DEVICE auto offset(const Spot &element) const {
        return element.position;
    }
};

template <class Strides>
struct stride_locator {
    static constexpr bool ignores_rows = false;
    Strides strides;

    template <class Spot>
    WK_DEVICE bool has(const Spot &) const {
        return true;
    }
    template <class Spot>
    WK_DEVICE auto offset(const Spot &element) const {
        return strides.offset(element.at);
    }
};

// Its offset can be computed for an element that does not exist.
template <class Locator>
constexpr bool is_linear = false;
template <class Strides>
constexpr bool is_linear<stride_locator<Strides>> = true;

// It finds elements in LDS, and has them all.
template <class Locator>
constexpr bool is_in_tile = false;

// And its addresses are worked out by platform::advanced_in_lds.
template <class Locator>
constexpr bool has_short_addresses = false;

template <class T, class Locator, class Spot>
WK_DEVICE T *address_of(T *data, const Locator &locator, const Spot &element) {
    if constexpr (has_short_addresses<Locator>)
        return platform::advanced_in_lds(data, locator.offset(element));
    else
        return data + locator.offset(element);
}

template <class Index, i64... N, class... Given>
WK_DEVICE stride_locator<strides_of<Index, sizeof...(N)>> by_strides(Given... given) {
    return {strides<Index, N...>(given...)};
}

// A piece of a concat: it has the elements where `along` gives an offset in [first, first + width).
template <class Inner, class Along, class Index>
struct window_locator {
    static constexpr bool ignores_rows = false;
    Inner inner;
    Along along;
    Index first, width;

    template <class Spot>
    WK_DEVICE bool has(const Spot &element) const {
        const Index inside = along.offset(element) - first;
        return inside >= 0 && inside < width && inner.has(element);
    }
    template <class Spot>
    WK_DEVICE auto offset(const Spot &element) const {
        return inner.offset(element);
    }
};

template <class Index, class Inner, class Along>
WK_DEVICE auto windowed(const Inner &inner, const Along &along, i64 first, i64 width) {
    return window_locator<Inner, Along, Index>{inner, along, Index(first), Index(width)};
}

// Adds `step` times a quotient, where the axes of a reshape are no factors of the stage's.
template <class Inner, class Along, class Divisor, class Index>
struct quotient_locator {
    static constexpr bool ignores_rows = false;
    Inner inner;
    Along along;
    Divisor divisor; // the lengths {open, divisor}
    Index first, step;

    template <class Spot>
    WK_DEVICE bool has(const Spot &element) const {
        return inner.has(element);
    }
    template <class Spot>
    WK_DEVICE Index offset(const Spot &element) const {
        return inner.offset(element) + divisor.unravel(first + along.offset(element))[0] * step;
    }
};

template <class Index, class Inner, class Along, class Divisor>
WK_DEVICE auto divided(const Inner &inner, const Along &along, i64 first, const Divisor &divisor, i64 step) {
    return quotient_locator<Inner, Along, Divisor, Index>{inner, along, divisor, Index(first), Index(step)};
}

enum class out_of_range { clamp, skip };

// One axis, of `length` elements `step` apart, is indexed by the values of another operand.
template <out_of_range Policy, class Inner, class Indices, class Index>
struct lookup_locator {
    static constexpr bool ignores_rows = false;
    Inner inner;
    Indices indices;
    Index length, step;

    template <class Spot>
    WK_DEVICE bool has(const Spot &element) const {
        if constexpr (Policy == out_of_range::skip)
            return inner.has(element) && u64(indices.element(element)) < u64(length);
        else
            return inner.has(element);
    }
    template <class Spot>
    WK_DEVICE Index offset(const Spot &element) const {
        const auto value = indices.element(element);
        // Most indices have 32 bits, and twice that would double the instructions.
        using wide = conditional_t<sizeof(value) == 8 || is_same<decltype(value), const u32>, i64, Index>;
        return inner.offset(element) +
               Index(lesser(greater(wide(held(value)), wide(0)), wide(length - 1))) * step;
    }

private:
    template <class T>
    WK_DEVICE T held(T value) const {
        if constexpr (is_same<T, u64>)
            return lesser(value, u64(length));
        else
            return value;
    }
};

template <out_of_range Policy, class Index, class Inner, class Indices>
WK_DEVICE auto looked_up(const Inner &inner, const Indices &indices, i64 length, i64 step) {
    return lookup_locator<Policy, Inner, Indices, Index>{inner, indices, Index(length), Index(step)};
}

// What a load gives for an element that the operand lacks, if not zero bits.
template <class Inner, class Value>
struct padded_locator : Inner {
    Value fill;
};

template <class Inner, class Value>
WK_DEVICE padded_locator<Inner, Value> padded(const Inner &inner, Value fill) {
    return {inner, fill};
}

template <class Vector, class Locator>
WK_DEVICE Vector absent(const Locator &) {
    return {};
}

template <class Vector, class Inner, class Value>
WK_DEVICE Vector absent(const padded_locator<Inner, Value> &locator) {
    return Vector::from(filled<Vector::size>(locator.fill));
}

// Its offset may read memory, or divide by a length of 0, so it is only for an element that exists.
template <class Locator>
constexpr bool needs_live_element = false;
template <class Inner, class Along, class Divisor, class Index>
constexpr bool needs_live_element<quotient_locator<Inner, Along, Divisor, Index>> = true;
template <out_of_range Policy, class Inner, class Indices, class Index>
constexpr bool needs_live_element<lookup_locator<Policy, Inner, Indices, Index>> = true;

} // namespace wk
