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

// Exactly, but with 0 for a value whose half of the mask is clear.
template <class T, int Pieces, class Value>
WK_DEVICE words<Pieces> cut_masked(Value first, Value second, u32 mask) {
    auto pieces = cut_pair<T, Pieces, true>(first, second);
    WK_UNROLL
    for (u32 &piece : pieces.word)
        piece &= mask;
    return pieces;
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
            const u32 mask = (counts(2 * pair) ? 0xffff : 0) | (counts(2 * pair + 1) ? 0xffff0000 : 0);
            const auto pieces = cut_masked<T, RightPieces>(value(2 * pair), value(2 * pair + 1), mask);
            WK_UNROLL
            for (int i = 0; i < RightPieces; i++)
                cut[i].word[pair] = pieces.word[i];
        }
        return cut;
    }

    WK_DEVICE static void multiply_add(const left &a, const right &b, platform::matrix::sum_fragment &sums) {
        WK_UNROLL
        for (int at = 0; at < layers * RightPieces; at++)
            sums = platform::matrix::multiply_add<T>(a[at / RightPieces], b[at % RightPieces], sums);
    }

    WK_DEVICE static f32 sum(const platform::matrix::sum_fragment &sums, int r, int i) {
        return stack > 1 && LeftPieces > 1 ? sums[0][i] + sums.back()[i] : sums[r][i];
    }

private:
    static constexpr int pairs = platform::matrix::run / 2;
};

} // namespace wk::attention
