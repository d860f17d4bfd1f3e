// Keys and values that are unpacked two at a time, in place of a body that is evaluated for each.
#pragma once

#include <kernels/attention/pieces.hpp>
#include <kernels/body.hpp>
#include <kernels/product/fields.hpp>

namespace wk::attention {

// An element that is still in the word that it was loaded in. The two of a pair are neighbours in one word,
// or at one place in two. A permute then picks both, where the compiler would take each out of its word
// first.
template <class Value>
struct packed_element {
    u32 word;
    int byte;
};

template <class T, int N>
WK_DEVICE packed_element<T> element_in(const vec<T, N> &run, int i) {
    return {run.word[i * sizeof(T) / 4], int(i * sizeof(T) % 4)};
}

// The one input, a narrow float.
struct as_stored {};

template <class Loaded>
WK_DEVICE auto element_of(as_stored, const Loaded &loaded, int run, int i) {
    return element_in(get<0>(loaded)[run], i);
}

template <class T, int Pieces, class Value>
WK_DEVICE words<Pieces> cut_masked(packed_element<Value> first, packed_element<Value> second, u32 mask) {
    const u32 picks = (sizeof(Value) == 2 ? 0x5410 : 0x4040) + first.byte * 0x1111;
    const u32 pair = first.byte != second.byte ? first.word >> 8 * first.byte
                                               : platform::permute_bytes(first.word, second.word, picks);
    if constexpr (is_same<Value, T> && Pieces == 1) {
        return {{pair & mask}};
    } else if constexpr (sizeof(Value) == 2) {
        return cut_pair<T, Pieces, true>(Value{u16(pair & mask)}, Value{u16((pair & mask) >> 16)});
    } else if constexpr (is_same<T, f16> && Pieces == 1) {
        return {{platform::halves_of_pair<Value>(pair) & mask}};
    } else {
        const auto wide = platform::widen_pair<Value>(pair);
        return cut_masked<T, Pieces>(wide[0], wide[1], mask);
    }
}

// field * scale + offset, where a byte's slice s has its field from bit First + s * Step. The scale is cut
// into pieces of ScaleBits, whose products with the field are exact; 0 stands for no scale. The offset's
// pieces follow as they are.
template <class Field, int First, int Step, int ScaleBits, int OffsetPieces>
struct code {};

// `body` gives a pack of the byte, which is input number Input, its slice, the scale and the offset.
template <class Code, int Input, class Body>
struct coded_body {
    Body body;
};

template <class Code, int Input, class Body>
WK_DEVICE coded_body<Code, Input, Body> coded(const Body &body) {
    return {body};
}

template <class Code>
struct coded_element {
    u32 word;
    int byte, slice;
    f32 scale, offset;
};

template <class Code, int Input, class Body, class Loaded>
WK_DEVICE coded_element<Code> element_of(const coded_body<Code, Input, Body> &coded, const Loaded &loaded,
                                         int run, int i) {
    const auto parts = evaluate(coded.body, loaded, run, i, pack());
    const auto bytes = element_in(get<Input>(loaded)[run], i);
    return {bytes.word, bytes.byte, get<1>(parts), convert<f32>(get<2>(parts)), convert<f32>(get<3>(parts))};
}

// A field is finite, so only the scale and the offset need the mask. All that is done to those two is the
// same for a whole run.
template <class T, int Pieces, class Field, int First, int Step, int ScaleBits, int OffsetPieces>
WK_DEVICE words<Pieces> cut_masked(coded_element<code<Field, First, Step, ScaleBits, OffsetPieces>> first,
                                   coded_element<code<Field, First, Step, ScaleBits, OffsetPieces>> second,
                                   [[maybe_unused]] u32 mask) {
    static_assert(is_same<T, bf16>);
    const bool are_neighbours = first.byte != second.byte;
    const u32 bytes = platform::permute_bytes(first.word, second.word,
                                              are_neighbours   ? 0x3120
                                              : first.byte < 2 ? 0x5410
                                                               : 0x7632);
    const u32 fields = Field::template pairs<T>(bytes, First + first.slice * Step)
                           .word[are_neighbours ? first.byte / 2 : first.byte % 2];
    words<Pieces> pieces{{fields}};
    if constexpr (ScaleBits > 0) {
        const auto top = [](f32 of) { return bit_cast<f32>(bit_cast<u32>(of) & ~0u << (24 - ScaleBits)); };
        f32 low = first.scale, high = second.scale;
        WK_UNROLL
        for (int i = 0; i < Pieces - OffsetPieces; i++) {
            const bool is_last = i + 1 == Pieces - OffsetPieces;
            const u32 scales =
                cut_masked<T, 1>(is_last ? low : top(low), is_last ? high : top(high), mask).word[0];
            pieces.word[i] = platform::pair_fma<T>(fields, scales, 0x80008000);
            low -= top(low), high -= top(high);
        }
    }
    if constexpr (OffsetPieces > 0) {
        const auto offsets = cut_masked<T, OffsetPieces>(first.offset, second.offset, mask);
        WK_UNROLL
        for (int i = 0; i < OffsetPieces; i++)
            pieces.word[Pieces - OffsetPieces + i] = offsets.word[i];
    }
    return pieces;
}

} // namespace wk::attention
