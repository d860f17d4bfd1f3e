// Pointwise work through LDS, from a column-major input to a row-major output.
#include <kernels/test.hpp>
#include <kernels/transpose.hpp>

using namespace wk;

constexpr i32 side = 16, most_side = 2 * side + 1, tile_bytes = 4096;
// A box is two steps of this.
using layout = tiling<1, row_ends::whole, lanes_along::kept, kept<8, 1>, kept<8, 2>>;

// Keeps a span's alignment, and leaves it chunks of its own.
template <class T>
WK_DEVICE i32 tile_pitch(i32 pitch) {
    constexpr i32 chunk = chunk_bytes / sizeof(T);
    return side + chunk + pitch % chunk;
}

template <class T>
WK_DEVICE void transpose_and_add(const T *from, T *to, i32 rows, i32 columns) {
    constexpr i32 chunks = side * sizeof(T) / chunk_bytes + 1;
    const auto tiles = lengths<i32, dynamic, dynamic>(group_count(rows, side), group_count(columns, side));
    const auto in = staged<0x1, false>(input<T, access::single>(u64(from), by_strides<i32, 1, dynamic>(rows),
                                                                within<i32>(0, rows * columns)),
                                       strides<i32, 1, dynamic>(tile_pitch<T>(rows)),
                                       lengths<i32, 1, side, chunks>(), 0, 0);
    const auto out = staged<0x2, false>(
        output<T, access::single>(u64(to), by_strides<i32, dynamic, 1>(columns)),
        strides<i32, dynamic, 1>(tile_pitch<T>(columns)), lengths<i32, side, 1, chunks>(), tile_bytes, 0);
    WK_NO_UNROLL
    for (i32 tile = 0; tile < tiles.count(); tile++) {
        tiled_pointwise<layout, 0, 2>(tile, lengths<i32, dynamic, dynamic>(rows, columns), tiles,
                                      pack(in, counter<i32>(0, by_strides<i32, 3, 0>())), pack(out),
                                      [](T x, i32 thrice_row) { return pack(T(x + thrice_row)); });
        platform::barrier();
    }
}

WK_TEST_TYPES(lengths_around_a_tile_are_transposed, T, (u8, u16, u64), threads(layout::block),
              lds(2 * tile_bytes)) {
    constexpr i32 room = most_side * most_side + 32;
    T *const from = test.scratch<T>() + 1, *const around = from + room;
    local_stride(room, [&](i32 i) { store_element(from + i, T(7 * i)); });
    platform::fence();
    const auto length = [](i32 choice) { return choice < 3 ? side - 1 + choice : most_side; };
    WK_NO_UNROLL
    for (i32 shape = 0; shape < 16; shape++) {
        const i32 rows = length(shape / 4), columns = length(shape % 4), lead = 1 + shape;
        local_stride(room, [&](i32 i) { store_element(around + i, T(0x55)); });
        platform::barrier();
        transpose_and_add(from, around + lead, rows, columns);
        WK_NOTE(shape);
        local_stride(room, [&](i32 i) {
            const i32 row = (i - lead) / columns, column = (i - lead) % columns;
            WK_EXPECT_EQ(load_element(around + i),
                         T(i >= lead && row < rows ? 7 * (column * rows + row) + 3 * row : 0x55));
        });
        platform::barrier();
    }
}
