// Blocks dealt to the pieces in rounds write every element of the output, and nothing else.
#include <kernels/concat/simple.hpp>
#include <kernels/test.hpp>

using namespace wk;

constexpr i32 block = 64, pieces = 3, own_words = 5, pitch = 96, table_words = 32;

WK_DEVICE i32 width_of(i32 piece) { return piece == 0 ? 64 : piece == 1 ? 7 : 20; }
WK_DEVICE i32 column_of(i32 piece) { return piece == 0 ? 0 : piece == 1 ? 84 : 64; }

// A piece's words are its runs, its runs a round, its runs a row, its output, and a number to add.
template <int Width, int Unroll>
WK_DEVICE auto numbering(argument_view a) {
    return piece<Unroll>(a[0], a[1], row_walk<Width>(lengths<i32, 0, dynamic>(a[2])),
                         pack(counter<i32>(a[4], packed{})),
                         pack(output<i32, access::aligned>(a[3], by_strides<i32, pitch, 1>())),
                         [](i32 number) { return pack(number); });
}

// Gives the blocks of a round. Piece 1 is of a kind of its own.
WK_DEVICE i32 write_table(u64 *table, const i32 *output, i32 rows, i32 rounds) {
    i32 blocks = 0;
    for (i32 i = 0; i < pieces; i++) {
        const i32 kind = i == 1, runs_a_row = width_of(i) / (kind ? 1 : 4), own = pieces + i * own_words;
        const i32 runs_a_round = group_count(rows * runs_a_row, rounds);
        table[i] = u64(blocks) << 32 | kind << 16 | own;
        table[own] = u64(rows) * runs_a_row, table[own + 1] = runs_a_round, table[own + 2] = runs_a_row;
        table[own + 3] = u64(output + column_of(i)), table[own + 4] = u64(i + 1) << 16;
        blocks += group_count(runs_a_round, block * (kind ? 2 : 1));
    }
    return blocks;
}

// Four rows of the first piece are exactly one block's.
WK_TEST_VALUES(rounds_cover_every_piece, Rounds, (1, 3), threads(block)) {
    i32 *const output = test.scratch<i32>();
    u64 table[table_words];
    WK_NO_UNROLL
    for (i32 rows = 3; rows < 50; rows += rows < 5 ? 1 : 7) {
        const i32 blocks = write_table(table, output, rows, Rounds);
        WK_NO_UNROLL
        for (i32 number = 0; number < Rounds * blocks; number++)
            concat_simple<block>(number, lengths<i32, 0, dynamic>(blocks), pieces, {table},
                                 pack([](argument_view a) { return numbering<4, 1>(a); },
                                      [](argument_view a) { return numbering<1, 2>(a); }));
        platform::barrier();
        WK_NOTE(rows);
        local_stride((rows + 2) * pitch, [&](i32 i) {
            i32 wanted = 0;
            for (i32 piece = 0; piece < pieces && i < rows * pitch; piece++) {
                const i32 column = i % pitch - column_of(piece);
                if (column >= 0 && column < width_of(piece))
                    wanted = ((piece + 1) << 16) + i / pitch * width_of(piece) + column;
            }
            WK_EXPECT_EQ(output[i], wanted);
            output[i] = 0;
        });
        platform::barrier();
    }
}
