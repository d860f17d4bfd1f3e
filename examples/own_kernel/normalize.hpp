// A kernel of one's own, written once with wavekit's device headers for both vendors. It scales each row
// of a matrix to unit length, a wave to a row:
//
//   row 0   lane 0 1 2 .. 0 1 2 ..      wave 0 of block 0
//   row 1   lane 0 1 2 .. 0 1 2 ..      wave 1 of block 0
#pragma once

#include <kernels/index.hpp>
#include <kernels/math.hpp>
#include <kernels/tensor_view.hpp>
#include <kernels/wave.hpp>

constexpr int block_threads = 256;
constexpr int columns = 300; // a constant type in the shape, while the rows are counted at run time

struct matrix {
    float *data;
    int rows;
};

WK_KERNEL(block_threads) normalize_rows(const WK_GRID_CONSTANT matrix m) {
    using namespace wk;
    const auto x = make_view(m.data, make_shape(lengths<i32, dynamic, columns>(m.rows)));
    const i32 row = i32(platform::block_id() * (block_threads / platform::wave_size) + wave_id());
    if (row >= m.rows)
        return;

    f32 squares = 0;
    wave_stride(columns, [&](i32 column) { squares += x[{row, column}] * x[{row, column}]; });
    const f32 scale =
        math::rsqrt(wave_reduce<platform::wave_size>(squares, [](f32 a, f32 b) { return a + b; }));
    wave_stride(columns, [&](i32 column) { x[{row, column}] *= scale; });
}
