// Which elements a run has, and which of them are live.
#include <kernels/run.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST(advancing_moves_along_the_last_axis) {
    const auto moved = spot<i32, 2>{{{4, 5}}, 45}.advanced(3);
    WK_EXPECT(moved.at == array<i32, 2>{{4, 8}});
    WK_EXPECT_EQ(moved.position, 48);
}

WK_TEST_VALUES(live_elements_are_those_in_the_row, Width, (1, 4, 16), threads(64)) {
    const i32 first = i32(platform::thread_id()) - 20;
    for (i32 length = 0; length < 40; length++) {
        u32 inside = 0;
        for (int i = 0; i < Width; i++)
            inside |= u32(first + i >= 0 && first + i < length) << i;
        WK_NOTE(length);
        WK_EXPECT_EQ(live_elements<Width>(first, length), inside);
    }
}

WK_TEST(a_row_may_be_longer_than_32_bits) {
    constexpr i64 length = (i64(1) << 32) + 2;
    WK_EXPECT_EQ(live_elements<4>(i64(0), length), 0xfu);
    WK_EXPECT_EQ(live_elements<4>(length - 3, length), 0x7u);
}

WK_TEST(only_a_ragged_run_has_a_mask) {
    const row_run<i32, 1, 4, true> ragged{{}, 0x6};
    const row_run<i32, 1, 4, false> live{{}, 1}, dead{{}, 0};
    for (int i = 0; i < 4; i++) {
        WK_EXPECT_EQ(ragged.is_live(i), i == 1 || i == 2);
        WK_EXPECT(live.is_live(i) && !dead.is_live(i));
    }
}

WK_TEST(a_run_goes_on_into_the_next_row) {
    const i32 in_first_row = 1 + i32(platform::thread_id() % 4), position = 30 - in_first_row;
    const two_row_run<i32, 2, 4, false> run{
        {{{{2, 10 - in_first_row}}, position}, 1}, {{{3, -in_first_row}}, position}, in_first_row};
    for (int i = 0; i < 4; i++) {
        WK_EXPECT(run.element(i).at == array<i32, 2>{{(position + i) / 10, (position + i) % 10}});
        WK_EXPECT_EQ(run.element(i).position, position + i);
    }
}

WK_TEST(a_run_covers_many_short_rows) {
    auto extent = lengths<i32, 1000, 3>();
    const i32 position = 8 * i32(platform::thread_id());
    const many_row_run<decltype(extent), 8, false> run{{{extent.unravel(position), position}, 1}, extent};
    for (int i = 0; i < 8; i++)
        WK_EXPECT(run.element(i).at == array<i32, 2>{{(position + i) / 3, (position + i) % 3}});
}
