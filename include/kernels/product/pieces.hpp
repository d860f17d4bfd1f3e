// Reads a lane's piece of one input of a product: from a slot of the ring, or from where the input is.
// A piece is indexed by a piece_place.
#pragma once

#include <kernels/product/tiling.hpp>
#include <kernels/vec.hpp>

namespace wk {

// Where a piece is. `fixed` is its constant offset from the lane's first, and `at` its place in the stage.
template <class Tiling, class Share>
struct piece_site {
    using tiling = Tiling;
    using element_spot = spot<typename Share::Index, Tiling::rank>;
    const Share &share;
    const u8 *slot;
    typename Tiling::offsets fixed;
    typename Share::coordinates at;

    WK_DEVICE element_spot spot_of(piece_place place) const { return {Tiling::within_piece(at, place), 0}; }
    WK_DEVICE bool is_live(piece_place place) const { return share.has_depth(spot_of(place).at); }
};

// Element (along, slice) is number along * AlongStep + slice * SliceStep of `values`.
template <int AlongStep, int SliceStep, class Values>
struct packed_piece {
    Values values;
    WK_DEVICE auto operator[](piece_place place) const {
        return values[place.along * AlongStep + place.slice * SliceStep];
    }
};

// Any operand, an element at a time.
template <class Operand, class Site>
WK_DEVICE auto read_piece(const Operand &operand, const Site &site) {
    constexpr int width = Site::tiling::width, size = Site::tiling::piece_size;
    using T = decltype(operand.element(site.spot_of({})));
    return packed_piece<1, width, array<T, size>>{tabulate<size>([&](int i) {
        const piece_place place{i % width, i / width};
        return site.is_live(place) ? operand.element(site.spot_of(place)) : T{};
    })};
}

// An operand whose pieces are aligned vectors, each all live or all dead: one for each slice, or, if the
// slices are Interleaved, one for the whole.
template <bool Interleaved, class Operand>
struct vector_operand {
    Operand operand;
};

template <bool Interleaved, class Operand>
WK_DEVICE vector_operand<Interleaved, Operand> in_vectors(const Operand &operand) {
    return {operand};
}

template <bool Interleaved, class Operand, class Site>
WK_DEVICE auto read_piece(const vector_operand<Interleaved, Operand> &input, const Site &site) {
    using T = typename Operand::element_type;
    constexpr int width = Site::tiling::width, slices = Site::tiling::slices;
    using part = vec<T, Interleaved ? width * slices : width>;
    using whole = vec<T, width * slices>;
    static_assert(part::bytes >= 4, "whole words");
    return packed_piece<(Interleaved ? slices : 1), (Interleaved ? 1 : width),
                        whole>{bit_cast<whole>(tabulate<(Interleaved ? 1 : slices)>([&](int slice) {
        part loaded{};
        if (site.is_live({}))
            loaded = part::load(input.operand.data + input.operand.locator.offset(site.spot_of({0, slice})));
        return loaded;
    }))};
}

// An operand that a stream has brought to the slot, at Offset plus these Strides, all in bytes. The offset of
// every lane's first piece is a multiple of Alignment.
template <class T, int Offset, int Alignment, int... Strides>
struct in_slot {
    using element_type = T;
    WK_DEVICE static constexpr int stride(int axis) {
        return axis < 0 ? 0 : int(detail::nth<Strides...>(axis));
    }

    template <class Site>
    WK_DEVICE static const u8 *lane_base(const Site &site) {
        return site.slot + strides<i32, Strides...>().offset(Site::tiling::lane_origin(true));
    }

    template <class Site>
    WK_DEVICE static int fixed_offset(const Site &site, piece_place place) {
        return Offset + strides<i32, Strides...>().offset(Site::tiling::within_piece(site.fixed, place));
    }

    // The offset is a constant once loops are unrolled, and so is the way taken here. Blocks of 18 bytes put
    // every other vector across words.
    template <int N>
    WK_DEVICE static vec<T, N> read_vector(const u8 *base, int offset) {
        using values = vec<T, N>;
        if (Alignment % values::access_bytes == 0 && offset % values::access_bytes == 0)
            return values::load(reinterpret_cast<const T *>(base + offset));
        const u32 skew = Alignment % 4 == 0 ? offset % 4 : misalignment(base + offset, 4);
        const auto word = [&](int i) { return platform::load<4>(base + offset - skew + 4 * i).word[0]; };
        values read;
        WK_UNROLL
        for (int i = 0; i < values::word_count; i++)
            read.word[i] = Alignment % 4 == 0 && skew == 0
                               ? word(i)
                               : platform::funnel_shift(word(i), word(i + 1), 8 * skew);
        return read;
    }
};

template <class T, int Offset, int Alignment, int... Strides, class Site>
WK_DEVICE auto read_piece(const in_slot<T, Offset, Alignment, Strides...> &, const Site &site) {
    using field = in_slot<T, Offset, Alignment, Strides...>;
    using tiling = typename Site::tiling;
    constexpr int width = tiling::width;
    constexpr bool slices_differ = field::stride(tiling::slice_axis) != 0;
    const u8 *const base = field::lane_base(site);
    if constexpr (field::stride(tiling::run_axis) == sizeof(T) && !slices_differ) {
        return packed_piece<1, 0, vec<T, width>>{
            field::template read_vector<width>(base, field::fixed_offset(site, {}))};
    } else {
        constexpr int count = slices_differ ? tiling::piece_size : width;
        vec<T, count> gathered{};
        WK_UNROLL
        for (int i = 0; i < count; i++)
            gathered.fill(i, load_element(reinterpret_cast<const T *>(
                                 base + field::fixed_offset(site, {i % width, i / width}))));
        return packed_piece<1, (slices_differ ? width : 0), vec<T, count>>{gathered};
    }
}

// The first element of a piece, for an operand that has one value in the whole group.
template <class Operand, class Site>
WK_DEVICE auto read_first(const Operand &operand, const Site &site) {
    using T = decltype(operand.element(site.spot_of({})));
    return site.is_live({}) ? operand.element(site.spot_of({})) : T{};
}

template <class T, int Offset, int Alignment, int... Strides, class Site>
WK_DEVICE T read_first(const in_slot<T, Offset, Alignment, Strides...> &field, const Site &site) {
    return load_element(reinterpret_cast<const T *>(field.lane_base(site) + field.fixed_offset(site, {})));
}

template <int... I, class... Inputs, class Site>
WK_DEVICE auto read_pieces([[maybe_unused]] const indexed_pack<sequence<I...>, Inputs...> &inputs,
                           [[maybe_unused]] const Site &site) {
    return pack(read_piece(get<I>(inputs), site)...);
}

// The one value of body(that element of each piece...).
template <class Body, int... I, class... Pieces>
WK_DEVICE auto evaluate_at(const Body &body,
                           [[maybe_unused]] const indexed_pack<sequence<I...>, Pieces...> &pieces,
                           [[maybe_unused]] piece_place place) {
    return get<0>(body(get<I>(pieces)[place]...));
}

} // namespace wk
