// Lengths and strides. Each is a constant or `dynamic`, and is read the same way in both cases:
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

// An open axis has none above it, and so takes all that is left of a position.
enum class length_kind { open, fixed, dynamic };

// Gives the coordinate along one axis, and leaves the position among the slower ones.
template <length_kind Kind, class Index>
WK_DEVICE constexpr Index take(Index &position, const divisor &length) {
    using unsigned_index = conditional_t<sizeof(Index) == 8, u64, u32>;
    const Index all = position;
    if constexpr (Kind == length_kind::open)
        position = 0;
    else if constexpr (Kind == length_kind::dynamic && sizeof(Index) == 4)
        position = Index(length.divide(u32(all)));
    else
        position = Index(unsigned_index(all) / unsigned_index(length.value));
    return all - position * Index(length.value);
}
} // namespace detail

// Constant strides are folded by the optimiser, and need no place in the type. Operands that differ only in
// them then share their templates.
template <class Index, class Axes>
struct indexed_strides;

template <class Index, int... Axis>
struct indexed_strides<Index, sequence<Axis...>> {
    using index_type = Index;
    static constexpr int rank = sizeof...(Axis);
    array<Index, rank> value;

    WK_DEVICE constexpr Index operator[](int axis) const { return value.items[axis]; }

    template <class Coordinate>
    WK_DEVICE constexpr Index offset(const array<Coordinate, rank> &at) const {
        return (Index(0) + ... + (Index(at.items[Axis]) * value.items[Axis]));
    }
};

template <class Index, int Rank>
using strides_of = indexed_strides<Index, make_sequence<Rank>>;

// What lengths can do without knowing which of them are constants.
template <class Index, int... Axis>
struct any_lengths {
    using index_type = Index;
    static constexpr int rank = sizeof...(Axis);
    using coordinates = array<Index, rank>;
    divisor value[rank];

    WK_DEVICE constexpr Index operator[](int axis) const { return Index(value[axis].value); }
    WK_DEVICE constexpr Index count() const { return (Index(1) * ... * Index(value[Axis].value)); }

    WK_DEVICE constexpr Index ravel(const coordinates &at) const {
        Index position = 0;
        ((position = position * (*this)[Axis] + at.items[Axis]), ...);
        return position;
    }

    WK_DEVICE constexpr bool contains(const coordinates &at) const {
        return (... && (at.items[Axis] >= 0 && at.items[Axis] < (*this)[Axis]));
    }
};

template <class Index, class Axes, i64... N>
struct indexed_lengths;

template <class Index, int... Axis, i64... N>
struct indexed_lengths<Index, sequence<Axis...>, N...> : any_lengths<Index, Axis...> {
    // The axis's length if that is a constant, else `dynamic`.
    WK_DEVICE static constexpr i64 fixed(int axis) { return detail::nth<N...>(axis); }

    // The coordinates of the element at a row-major position. Past the end, the slowest axis takes the
    // excess.
    WK_DEVICE constexpr array<Index, sizeof...(N)> unravel(Index position) const {
        constexpr int last = sizeof...(N) - 1;
        array<Index, last + 1> at{};
        ((at.items[last - Axis] = detail::take<kind<last - Axis>>(position, this->value[last - Axis])), ...);
        return at;
    }

private:
    template <int A>
    static constexpr detail::length_kind
        kind = (... && (Axis >= A || N == 1)) || (... || (Axis == A && N == 0)) ? detail::length_kind::open
               : (... || (Axis == A && N == dynamic))                           ? detail::length_kind::dynamic
                                                                                : detail::length_kind::fixed;
};

template <class Index, i64... N, class... Given>
WK_DEVICE constexpr auto lengths(Given... given) {
    static_assert(sizeof...(Given) == (0 + ... + (N == dynamic)), "one value for each dynamic length");
    using result = indexed_lengths<Index, make_sequence<sizeof...(N)>, N...>;
    const divisor values[] = {divisor(given)..., divisor(1, 0)};
    [[maybe_unused]] int next = 0;
    return result{{{(N == dynamic ? values[next++] : divisor(N, 0))...}}};
}

template <class Index, i64... N, class... Given>
WK_DEVICE constexpr strides_of<Index, sizeof...(N)> strides(Given... given) {
    static_assert(sizeof...(Given) == (0 + ... + (N == dynamic)), "one value for each dynamic stride");
    const Index values[] = {Index(given)..., 0};
    [[maybe_unused]] int next = 0;
    return {{{(N == dynamic ? values[next++] : Index(N))...}}};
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
    strides_of<Index, sizeof...(N)> packed{};
    Index step = 1;
    WK_UNROLL
    for (int axis = sizeof...(N) - 1; axis >= 0; axis--) {
        packed.value[axis] = step;
        step *= lengths[axis];
    }
    return make_shape(lengths, packed);
}

} // namespace wk
