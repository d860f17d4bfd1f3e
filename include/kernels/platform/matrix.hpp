// Matrix cores: a wave multiplies one small tile of f16 or bf16, and adds in f32.
//
//   sums[row][column] += a[row][k] * b[column][k]      16 rows, `columns` columns, 16 of k
//
// A lane has a line and a part. It holds the `run` elements from k = part * run on, of b's column `line`, and
// of a's rows line, line + columns, ... Its sums are in those same rows, so a row's scale stays in its lane,
// and sums can go on as the next product's `a`. Every element is in exactly one lane.
//
//                  columns  parts  run  line       part       sum_column(i)
//   mma.sync           8      4     4   lane / 4   lane % 4   2 part + i
//   MFMA              16      4     4   lane % 16  lane / 16  4 part + i
//   WMMA, RDNA 3      16      2     8   lane % 16  lane / 16  2 i + part
//   WMMA, RDNA 4      16      2     8   lane % 16  lane / 16  8 part + i
//
// A target with none of them has the same interface on shuffles and FMA, which is slow: see `is_native`.
// Products are exact. The order and the rounding of the additions are the hardware's, which may truncate.
// gfx90a takes a denormal input as zero.
#pragma once

#include <kernels/array.hpp>
#include <kernels/platform/matrix_instructions.hpp>
#include <kernels/types/convert.hpp>

namespace wk::platform::matrix {

inline constexpr bool is_native = core != core_kind::none;
inline constexpr int rows = 16, depth = 16;
inline constexpr int columns = core == core_kind::mma ? 8 : 16;
inline constexpr int parts = wave_size / columns;
inline constexpr int run = depth / parts;
inline constexpr int lane_rows = rows / columns;
inline constexpr int lane_columns = columns / parts;

// How far apart the lanes of neighbouring lines and parts are, as wave_reduce takes it.
inline constexpr int line_step = core == core_kind::mma ? parts : 1;
inline constexpr int part_step = core == core_kind::mma ? 1 : columns;

WK_DEVICE int line() { return int(thread_id() / line_step % columns); }
WK_DEVICE int part() { return int(thread_id() / part_step % parts); }

// The row of a[r] and of sums[r], and the column of sums[r][i].
WK_DEVICE int row(int r) { return line() + r * columns; }
WK_DEVICE int sum_column(int i) {
    return core == core_kind::wmma_rdna3 ? i * parts + part() : part() * lane_columns + i;
}

using b_fragment = words<run / 2>; // two elements to a word, the earlier in the low half
using a_fragment = array<b_fragment, lane_rows>;
using sum_fragment = array<array<f32, lane_columns>, lane_rows>;

namespace detail {

// RDNA 3 wants all of k in a lane, and the same in both halves of the wave.
template <int N>
WK_DEVICE words<2 * N> both_parts(words<N> own) {
    words<2 * N> both;
    WK_UNROLL
    for (int i = 0; i < N; i++) {
        const u32 theirs = shuffle_xor<16>(own.word[i]);
        both.word[i] = part() ? theirs : own.word[i];
        both.word[N + i] = part() ? own.word[i] : theirs;
    }
    return both;
}

template <class T>
WK_DEVICE f32 add_pair_products(u32 a, u32 b, f32 sum) {
    sum = fma(convert<f32>(T{u16(a)}), convert<f32>(T{u16(b)}), sum);
    return fma(convert<f32>(T{u16(a >> 16)}), convert<f32>(T{u16(b >> 16)}), sum);
}

template <class T>
WK_DEVICE sum_fragment multiply_by_shuffles(const a_fragment &a, const b_fragment &b, sum_fragment sums) {
    WK_UNROLL
    for (int pair = 0; pair < depth / 2; pair++) {
        const int word = pair % (run / 2), holder = pair / (run / 2) * part_step;
        const u32 of_a = shuffle(a[0].word[word], holder + line() * line_step);
        WK_UNROLL
        for (int i = 0; i < lane_columns; i++)
            sums[0][i] = add_pair_products<T>(of_a, shuffle(b.word[word], holder + sum_column(i) * line_step),
                                              sums[0][i]);
    }
    return sums;
}

} // namespace detail

// Every lane of the wave takes part. A lane of AMD's instructions has its sums down a column, so there the
// operands change places.
template <class T>
WK_DEVICE sum_fragment multiply_add(const a_fragment &a, const b_fragment &b, const sum_fragment &sums) {
    static_assert(is_one_of<T, f16, bf16>);
    using registers = words<lane_rows * lane_columns>;
    const auto c = bit_cast<registers>(sums);
    if constexpr (core == core_kind::mma) {
        const words<4> by_turns = {{a[0].word[0], a.back().word[0], a[0].word[1], a.back().word[1]}};
        return bit_cast<sum_fragment>(instruction<T>(by_turns, b, c));
    } else if constexpr (core == core_kind::wmma_rdna3) {
        return bit_cast<sum_fragment>(instruction<T>(detail::both_parts(b), detail::both_parts(a[0]), c));
    } else if constexpr (is_native) {
        return bit_cast<sum_fragment>(instruction<T>(b, a[0], c));
    } else {
        return detail::multiply_by_shuffles<T>(a, b, sums);
    }
}

} // namespace wk::platform::matrix
