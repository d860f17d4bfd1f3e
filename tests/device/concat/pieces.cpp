// The table of a concat's pieces: finding a piece, and reaching its kind and its words.
#include <kernels/concat/pieces.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_DEVICE u64 entry(u32 start, u32 kind, u32 own_words) { return u64(start) << 32 | kind << 16 | own_words; }

WK_TEST_VALUES(the_piece_of_every_position_is_found, Count, (1, 2, 3, 8, 13), threads(256)) {
    u64 *const table = test.scratch<u64>();
    if (platform::thread_id() < Count)
        table[platform::thread_id()] = entry(platform::thread_id() * platform::thread_id(), 0, 0);
    platform::barrier();
    const u32 position = platform::thread_id(), found = u32(piece_table{{table}}.find(position, Count));
    WK_EXPECT(found * found <= position && (found == Count - 1 || position < (found + 1) * (found + 1)));
}

WK_TEST(a_piece_is_visited_once_as_its_own_kind) {
    const u64 table[] = {entry(0, 2, 4), entry(1, 0, 5), entry(2, 1, 6), entry(~0u, 2, 7), 10, 20, 30, 40};
    const auto kinds =
        pack([](argument_view own) { return own[0]; }, [](argument_view own) { return own[0] + 1; },
             [](argument_view own) { return i32(own[0] + 2); });
    const int piece = int(platform::thread_id() % 4);
    i64 seen = 0;
    piece_table{{table}}.visit(piece, kinds, [&](auto made) { seen += made; });
    WK_EXPECT_EQ(seen, 10 * (piece + 1) + (piece == 1 ? 0 : piece == 2 ? 1 : 2));
    WK_EXPECT_EQ(piece_table{{table}}.start(3), ~0u);
}
