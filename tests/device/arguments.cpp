// A kernel's words, read as numbers, lengths and tables.
#include <kernels/arguments.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST(a_word_is_a_signed_number) {
    const arguments<2> given{{u64(-5), u64(platform::thread_id()) << 40}};
    const argument_view a = given.begin();
    WK_EXPECT_EQ(a[0], -5);
    WK_EXPECT_EQ(a[1], i64(platform::thread_id()) << 40);
}

WK_TEST(a_view_may_start_at_any_word) {
    const arguments<4> given{{10, 11, 12, 13}};
    const int first = int(platform::thread_id() % 3);
    WK_EXPECT_EQ(given.begin().from(first)[1], 11 + first);
}

WK_TEST(the_words_are_there_before_the_wait_in_any_position, threads(256)) {
    const u32 position = platform::block_id() + platform::thread_id() / platform::wave_size;
    const arguments<1> given{{7}, position & 1, position >> 1 & 1};
    static_assert(sizeof given == 16, "a launch appends one word");
    WK_EXPECT_EQ(given.begin_early()[0], 7);
    WK_EXPECT_EQ(given.begin()[0], 7);
}

WK_TEST(a_length_carries_its_multiplier, threads(256)) {
    const u32 length = 1 + platform::thread_id() * platform::thread_id() * 33013, index = 0x7ffffffe;
    const arguments<1> given{{u64(divisor(length).multiplier) << 32 | length}};
    const divisor read = given.begin().length(0);
    WK_EXPECT_EQ(read.value, i64(length));
    WK_EXPECT_EQ(read.divide(index), index / length);
}
