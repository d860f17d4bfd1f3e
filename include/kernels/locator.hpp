// Locators: from an element of a stage to an offset in one operand, if the operand has that element.
// They nest, so one set of loads and stores serves strides, concat windows, take and put.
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
            return u64(index_at(element)) < u64(length);
        else
            return true;
    }
    template <class Spot>
    WK_DEVICE Index offset(const Spot &element) const {
        return inner.offset(element) +
               Index(lesser(greater(index_at(element), i64(0)), i64(length) - 1)) * step;
    }

private:
    template <class Spot>
    WK_DEVICE i64 index_at(const Spot &element) const {
        const auto value = indices.element(element);
        if constexpr (is_same<decltype(value), const u64>)
            return i64(lesser(value, u64(length)));
        else
            return i64(value);
    }
};

template <out_of_range Policy, class Index, class Inner, class Indices>
WK_DEVICE auto looked_up(const Inner &inner, const Indices &indices, i64 length, i64 step) {
    return lookup_locator<Policy, Inner, Indices, Index>{inner, indices, Index(length), Index(step)};
}

} // namespace wk
