// Products of wider values on matrix cores. A value goes in as a sum of pieces of type T, each with the next
// bits of its significand: two bf16 hold an f16, and three an f32.
#pragma once

#include <kernels/platform/matrix.hpp>
#include <kernels/platform/packed.hpp>

namespace wk::attention {

// Two values, as a word for each piece. Unless they are Exact, the last piece is rounded.
template <class T, int Pieces, bool Exact, class Value>
WK_DEVICE words<Pieces> cut_pair(Value first, Value second) {
    words<Pieces> pieces;
    if constexpr (is_same<Value, T> && Pieces == 1) {
        pieces.word[0] = first.bits | u32(second.bits) << 16;
    } else {
        f32 low = convert<f32>(first), high = convert<f32>(second);
        WK_UNROLL
        for (int i = 0; i < Pieces; i++) {
            const bool truncates = is_same<T, bf16> && (Exact || i + 1 < Pieces);
            const u32 word = truncates
                                 ? platform::permute_bytes<0x7632>(bit_cast<u32>(low), bit_cast<u32>(high))
                                 : convert_pair<T>(low, high);
            low -= convert<f32>(T{u16(word)}), high -= convert<f32>(T{u16(word >> 16)});
            pieces.word[i] = word;
        }
    }
    return pieces;
}

// A narrow float that is still in the word that it was loaded in.
template <class Value>
struct packed_element {
    u32 word;
    int byte;
};

// They are neighbours in one word, or at one place in two. Then a permute picks both, where the compiler
// would take each out of its word first.
template <class T, int Pieces, bool Exact, class Value>
WK_DEVICE words<Pieces> cut_pair(packed_element<Value> first, packed_element<Value> second) {
    const u32 picks = (sizeof(Value) == 2 ? 0x5410 : 0x4040) + first.byte * 0x1111;
    const u32 pair = first.byte != second.byte ? first.word >> 8 * first.byte
                                               : platform::permute_bytes(first.word, second.word, picks);
    if constexpr (is_same<Value, T> && Pieces == 1)
        return {{pair}};
    else if constexpr (sizeof(Value) == 2)
        return cut_pair<T, Pieces, Exact>(Value{u16(pair)}, Value{u16(pair >> 16)});
    else if constexpr (is_same<T, f16> && Pieces == 1)
        return {{platform::halves_of_pair<Value>(pair)}};
    else
        return cut_pair<T, Pieces, Exact>(platform::widen_pair<Value>(pair)[0],
                                          platform::widen_pair<Value>(pair)[1]);
}

// Where a lane has two rows and the left operand needs only one, the pieces may be Stacked: the second row
// has the next piece, and one instruction does the work of two.
template <class T, int LeftPieces, int RightPieces, bool Stacked>
struct pieced_product {
    using piece_type = T;
    static constexpr int rows = Stacked ? 1 : platform::matrix::lane_rows;
    static constexpr int stack = platform::matrix::lane_rows / rows,
                         layers = (LeftPieces + stack - 1) / stack;
    using left = array<platform::matrix::a_fragment, layers>;
    using right = array<platform::matrix::b_fragment, RightPieces>;

    // `value(r, k)` is element k of the lane's run in its row r.
    template <bool Exact, class F>
    WK_DEVICE static left left_of(const F &value) {
        left cut{};
        WK_UNROLL
        for (int at = 0; at < rows * pairs; at++) {
            const int r = at / pairs, pair = at % pairs;
            const auto pieces = cut_pair<T, LeftPieces, Exact>(value(r, 2 * pair), value(r, 2 * pair + 1));
            WK_UNROLL
            for (int i = 0; i < LeftPieces; i++)
                cut[i / stack][i % stack + r].word[pair] = pieces.word[i];
        }
        return cut;
    }

    // An element that does not count becomes 0, as it may be a NaN.
    template <class F, class Counts>
    WK_DEVICE static right right_of(const F &value, const Counts &counts) {
        right cut;
        WK_UNROLL
        for (int pair = 0; pair < pairs; pair++) {
            const auto pieces = cut_pair<T, RightPieces, true>(value(2 * pair), value(2 * pair + 1));
            const u32 mask = (counts(2 * pair) ? 0xffff : 0) | (counts(2 * pair + 1) ? 0xffff0000 : 0);
            WK_UNROLL
            for (int i = 0; i < RightPieces; i++)
                cut[i].word[pair] = pieces.word[i] & mask;
        }
        return cut;
    }

    // Leaves out the products of pieces that lie wholly below an f32's last place.
    WK_DEVICE static void multiply_add(const left &a, const right &b, platform::matrix::sum_fragment &sums) {
        WK_UNROLL
        for (int at = 0; at < layers * RightPieces; at++)
            if (at / RightPieces * stack + at % RightPieces < 3)
                sums = platform::matrix::multiply_add<T>(a[at / RightPieces], b[at % RightPieces], sums);
    }

    WK_DEVICE static f32 sum(const platform::matrix::sum_fragment &sums, int r, int i) {
        return stack > 1 && LeftPieces > 1 ? sums[0][i] + sums.back()[i] : sums[r][i];
    }

private:
    static constexpr int pairs = platform::matrix::run / 2;
};

} // namespace wk::attention
