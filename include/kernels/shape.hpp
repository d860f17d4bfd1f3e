// Lengths and strides as types. Each is a constant or `dynamic`, and is read the same way in both cases:
//
//   lengths<i32, dynamic, 4096>(rows)      strides<i32, 4096, 1>()
#pragma once

#include <kernels/array.hpp>

namespace wk {

constexpr i64 dynamic = -0x7fffffffffffffffLL - 1;

// A run-time length, with the multiplier that divides 31-bit indices by it. The multiplier costs a
// division of its own, so a host computes it once and passes both.
struct divisor {
    i64 value;
    u32 multiplier;

    WK_DEVICE constexpr divisor(i64 length, u32 known) : value(length), multiplier(known) {}
    WK_DEVICE constexpr divisor(i64 length = 1) : value(length), multiplier(multiplier_for(length)) {}

    WK_DEVICE u32 divide(u32 index) const {
        return (platform::mul_high(index, multiplier) + index) >>
               (32 - platform::leading_zeros(u32(value) - 1));
    }

private:
    WK_DEVICE static constexpr u32 multiplier_for(i64 length) {
        if (length < 1 || length >> 31)
            return 0;
        u64 above = u64(length - 1);
        above |= above >> 1, above |= above >> 2, above |= above >> 4, above |= above >> 8,
            above |= above >> 16;
        return u32(((above + 1 - u64(length)) << 32) / u64(length) + 1);
    }
};

namespace detail {
template <i64... N>
WK_DEVICE constexpr i64 nth(int axis) {
    i64 found = 0;
    int at = 0;
    ((found = at++ == axis ? N : found), ...);
    return found;
}

// Which of the run-time values belongs to this axis.
template <i64... N>
WK_DEVICE constexpr int dynamic_before(int axis) {
    int count = 0, at = 0;
    ((count += at++ < axis && N == dynamic), ...);
    return count;
}
} // namespace detail

template <class Index, class Axes, i64... N>
struct indexed_strides;

template <class Index, int... Axis, i64... N>
struct indexed_strides<Index, sequence<Axis...>, N...> {
    using index_type = Index;
    static constexpr int rank = sizeof...(N);
    array<Index, rank> value;

    template <class... Given>
    WK_DEVICE static constexpr indexed_strides make(Given... given) {
        static_assert(sizeof...(Given) == detail::dynamic_before<N...>(rank),
                      "one value for each dynamic stride");
        const Index values[] = {Index(given)..., 0};
        return {
            {{(N == dynamic ? values[constant<detail::dynamic_before<N...>(Axis)>::value] : Index(N))...}}};
    }

    WK_DEVICE constexpr Index operator[](int axis) const { return value.items[axis]; }

    template <class Coordinate>
    WK_DEVICE constexpr Index offset(const array<Coordinate, rank> &at) const {
        return (Index(0) + ... + (Index(at.items[Axis]) * value.items[Axis]));
    }
};

template <class Index, class Axes, i64... N>
struct indexed_lengths;

template <class Index, int... Axis, i64... N>
struct indexed_lengths<Index, sequence<Axis...>, N...> {
    using index_type = Index;
    static constexpr int rank = sizeof...(N);
    using coordinates = array<Index, rank>;
    divisor value[rank];

    template <class... Given>
    WK_DEVICE static constexpr indexed_lengths make(Given... given) {
        static_assert(sizeof...(Given) == detail::dynamic_before<N...>(rank),
                      "one value for each dynamic length");
        const divisor values[] = {divisor(given)..., divisor(1, 0)};
        return {{(N == dynamic ? values[constant<detail::dynamic_before<N...>(Axis)>::value]
                               : divisor(N, 0))...}};
    }

    // The axis's length if that is a constant, else `dynamic`.
    WK_DEVICE static constexpr i64 fixed(int axis) { return detail::nth<N...>(axis); }

    WK_DEVICE constexpr Index operator[](int axis) const { return Index(value[axis].value); }
    WK_DEVICE constexpr Index count() const { return (Index(1) * ... * Index(value[Axis].value)); }

    // The coordinates of the element at a row-major position. Past the end, the slowest axis takes the
    // excess.
    WK_DEVICE constexpr coordinates unravel(Index position) const {
        coordinates at{};
        (take_axis<rank - 1 - Axis>(position, at), ...);
        return at;
    }

    WK_DEVICE constexpr Index ravel(const coordinates &at) const {
        Index position = 0;
        ((position = position * (*this)[Axis] + at.items[Axis]), ...);
        return position;
    }

    WK_DEVICE constexpr bool contains(const coordinates &at) const {
        return (... && (at.items[Axis] >= 0 && at.items[Axis] < (*this)[Axis]));
    }

private:
    template <int A>
    WK_DEVICE constexpr void take_axis(Index &position, coordinates &at) const {
        using unsigned_index = conditional_t<sizeof(Index) == 8, u64, u32>;
        constexpr bool slowest = (... && (Axis >= A || N == 1));
        constexpr i64 length = fixed(A);
        Index above = 0;
        if constexpr (!slowest && length == dynamic && sizeof(Index) == 4)
            above = Index(value[A].divide(u32(position)));
        else if constexpr (!slowest && length != 0)
            above = Index(unsigned_index(position) / unsigned_index(value[A].value));
        at.items[A] = position - above * (*this)[A];
        position = above;
    }
};

template <class Index, i64... N, class... Given>
WK_DEVICE constexpr auto lengths(Given... given) {
    return indexed_lengths<Index, make_sequence<sizeof...(N)>, N...>::make(given...);
}

template <class Index, i64... N, class... Given>
WK_DEVICE constexpr auto strides(Given... given) {
    return indexed_strides<Index, make_sequence<sizeof...(N)>, N...>::make(given...);
}

// Where each element of a tensor lies.
template <class Lengths, class Strides>
struct shape {
    using index_type = typename Lengths::index_type;
    using coordinates = typename Lengths::coordinates;
    static constexpr int rank = Lengths::rank;
    static_assert(rank == Strides::rank, "one stride for each length");

    Lengths lengths;
    Strides strides;

    WK_DEVICE constexpr index_type count() const { return lengths.count(); }
    WK_DEVICE constexpr index_type offset(const coordinates &at) const { return strides.offset(at); }
    WK_DEVICE constexpr index_type offset(index_type position) const {
        return is_packed() ? position : strides.offset(lengths.unravel(position));
    }

    // Row-major with no gaps: a position is its own offset.
    WK_DEVICE constexpr bool is_packed() const {
        bool packed = true;
        index_type step = 1;
        WK_UNROLL
        for (int axis = rank - 1; axis >= 0; axis--) {
            packed = packed && (lengths[axis] == 1 || strides[axis] == step);
            step *= lengths[axis];
        }
        return packed;
    }

    WK_DEVICE constexpr bool is_broadcast() const {
        bool repeats = false;
        WK_UNROLL
        for (int axis = 0; axis < rank; axis++)
            repeats = repeats || (lengths[axis] > 1 && strides[axis] == 0);
        return repeats;
    }

    // Some axis takes longer steps in memory than one before it.
    WK_DEVICE constexpr bool is_transposed() const {
        bool transposed = false;
        index_type before = 0;
        WK_UNROLL
        for (int axis = 0; axis < rank; axis++) {
            const index_type step =
                lengths[axis] > 1 ? greater(strides[axis], index_type(-strides[axis])) : 0;
            transposed = transposed || (before != 0 && step > before);
            before = step ? step : before;
        }
        return transposed;
    }
};

template <class Lengths, class Strides>
WK_DEVICE constexpr shape<Lengths, Strides> make_shape(const Lengths &lengths, const Strides &strides) {
    return {lengths, strides};
}

// Packed, row-major. Constant lengths give strides that fold to constants too.
template <class Index, int... Axis, i64... N>
WK_DEVICE constexpr auto make_shape(const indexed_lengths<Index, sequence<Axis...>, N...> &lengths) {
    indexed_strides<Index, sequence<Axis...>, (Axis * 0 + dynamic)...> packed{};
    Index step = 1;
    WK_UNROLL
    for (int axis = sizeof...(N) - 1; axis >= 0; axis--) {
        packed.value[axis] = step;
        step *= lengths[axis];
    }
    return make_shape(lengths, packed);
}

} // namespace wk
