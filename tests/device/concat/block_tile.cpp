// Narrow pieces joined in LDS, in two groups, at every alignment and for row counts around a tile.
#include <kernels/concat/block_tile.hpp>
#include <kernels/test.hpp>

using namespace wk;

constexpr i32 block = 2 * platform::wave_size, pieces = 4, own_words = 4, rows_a_tile = 24;
constexpr i32 pitch = 19, tile_pitch = pitch + 16, buffer_bytes = 2048, room = 1024;

// The widths are 3, 1, 5 and 7, which leaves 3 columns of each row of the output alone.
WK_DEVICE i32 start_of(i32 piece) { return piece == 1 ? 3 : piece * piece; }
WK_DEVICE i32 width_of(i32 piece) { return start_of(piece + 1) - start_of(piece); }

// A piece's words are its width, its input, that input's length and its place in LDS.
WK_DEVICE auto adding(argument_view a, i32 amount) {
    const auto rows = lengths<i32, 0, dynamic>(a[0]);
    return narrow_piece<1>(
        rows, row_walk<1>(rows),
        pack(staged<0x1, false>(input<u16, access::single>(a[1], by_strides<i32, 1>(), within<i32>(0, a[2])),
                                strides<i32, 1>(), lengths<i32, 1, rows_a_tile>(), a[3], 0)),
        [amount](u16 x) { return pack(x + amount); });
}

// Piece i reads `numbers` from element i on. Odd pieces are of the kind that adds 1000.
template <int Team>
WK_DEVICE void join(const u16 *numbers, u16 *to, i32 rows) {
    const u64 groups[] = {0, 3, pieces};
    u64 table[pieces + 1 + pieces * own_words];
    for (i32 i = 0; i < pieces; i++) {
        const i32 own = pieces + 1 + i * own_words;
        table[i] = u64(start_of(i)) << 32 | i % 2 << 16 | own;
        table[own] = width_of(i), table[own + 1] = u64(numbers + i), table[own + 2] = u64(rows) * width_of(i);
        table[own + 3] = u64(i + 1) * buffer_bytes;
    }
    table[pieces] = u64(start_of(pieces)) << 32;
    const auto out =
        staged<0x2, false>(output<u16, access::aligned>(u64(to), by_strides<i32, pitch, 1>()),
                           strides<i32, tile_pitch, 1>(), lengths<i32, rows_a_tile, 1, 2>(), 0, 0);
    WK_NO_UNROLL
    for (i32 tile = 0; tile < 2 * group_count(rows, rows_a_tile); tile++) {
        concat_tile<block, Team>(tile, lengths<i32, 0, 2>(), rows, rows_a_tile, out, {groups}, {table},
                                 pack([](argument_view a) { return adding(a, 0); },
                                      [](argument_view a) { return adding(a, 1000); }));
        platform::barrier();
    }
}

WK_TEST_VALUES(pieces_are_joined, Team, (block, platform::wave_size, 8), threads(block),
               lds((1 + pieces) * buffer_bytes)) {
    u16 *const numbers = test.scratch<u16>(), *const around = numbers + room;
    local_stride(room, [&](i32 i) { store_element(numbers + i, u16(i + 1)); });
    platform::fence();
    WK_NO_UNROLL
    for (i32 lead = 0; lead < 8; lead++) {
        const i32 rows = lead == 7 ? 1 : lead == 6 ? 2 * rows_a_tile + 1 : rows_a_tile - 1 + lead % 3;
        platform::barrier();
        join<Team>(numbers + lead, around + lead, rows);
        WK_NOTE(lead);
        local_stride(room, [&](i32 i) {
            const i32 row = (i - lead) / pitch;
            i32 wanted = 0;
            for (i32 piece = 0; piece < pieces && row < rows; piece++) {
                const i32 column = (i - lead) % pitch - start_of(piece);
                if (column >= 0 && column < width_of(piece))
                    wanted = lead + piece + row * width_of(piece) + column + 1 + piece % 2 * 1000;
            }
            WK_EXPECT_EQ(load_element(around + i), wanted);
            store_element(around + i, u16(0));
        });
    }
}
