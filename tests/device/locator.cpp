// From an element of a stage to an offset: strides, windows and look-ups.
#include <kernels/locator.hpp>
#include <kernels/test.hpp>
#include <kernels/vec.hpp>

using namespace wk;

// Each lane has its own element of a stage with rows of 8.
WK_DEVICE spot<i32, 2> own_element() {
    const i32 position = i32(platform::thread_id());
    return {{{position / 8, position % 8}}, position};
}

template <class T>
struct same_index {
    T value;
    WK_DEVICE T element(const spot<i32, 2> &) const { return value; }
};

WK_TEST(a_packed_offset_is_the_position) {
    WK_EXPECT(packed{}.has(own_element()));
    WK_EXPECT_EQ(packed{}.offset(own_element()), i32(platform::thread_id()));
}

WK_TEST(strides_may_be_negative_or_zero) {
    const auto element = own_element();
    WK_EXPECT_EQ(by_strides<i32, dynamic, 2>(-100).offset(element), 2 * element.at[1] - 100 * element.at[0]);
    WK_EXPECT_EQ(by_strides<i32, 0, 1>().offset(element), element.at[1]);
}

WK_TEST(a_window_has_only_its_own_columns) {
    const auto element = own_element();
    const auto window = windowed<i32>(by_strides<i32, 3, 1>(), by_strides<i32, 0, 1>(), 2, 3);
    static_assert(!is_linear<remove_cvref_t<decltype(window)>>);
    WK_EXPECT_EQ(window.has(element), element.at[1] >= 2 && element.at[1] < 5);
    WK_EXPECT_EQ(window.offset(element), 3 * element.at[0] + element.at[1]);
}

WK_TEST(windows_nest) {
    const auto element = own_element();
    const auto columns = windowed<i32>(packed{}, by_strides<i32, 0, 1>(), 6, 2);
    const auto corner = windowed<i32>(columns, by_strides<i32, 1, 0>(), 1, 2);
    WK_EXPECT_EQ(corner.has(element), element.at[1] >= 6 && (element.at[0] == 1 || element.at[0] == 2));
}

// The axis that is looked up has 5 elements, 100 apart.
template <class T>
WK_DEVICE void expect_lookup(testing::context &test, T index, i32 clamped, bool in_range) {
    const auto element = own_element();
    const auto columns = by_strides<i32, 0, 1>();
    const auto taken = looked_up<out_of_range::clamp, i32>(columns, same_index<T>{index}, 5, 100);
    const auto put = looked_up<out_of_range::skip, i32>(columns, same_index<T>{index}, 5, 100);
    WK_NOTE(index);
    WK_EXPECT(taken.has(element));
    WK_EXPECT_EQ(taken.offset(element), 100 * clamped + element.at[1]);
    WK_EXPECT_EQ(put.has(element), in_range);
}

WK_TEST_TYPES(an_index_out_of_range_is_clamped_or_skipped, T, (i8, i32, i64)) {
    for (i32 index = -3; index < 8; index++)
        expect_lookup(test, T(index), lesser(greater(index, 0), 4), index >= 0 && index < 5);
}

WK_TEST(a_huge_index_does_not_wrap) {
    expect_lookup(test, (i64(1) << 32) + 1, 4, false);
    expect_lookup(test, -(i64(1) << 32) + 1, 0, false);
    expect_lookup(test, ~u64(0), 4, false);
}

// The element at a position of a reshape whose rows of 5 lie 100 apart.
WK_TEST(a_quotient_moves_to_the_next_row) {
    const auto element = own_element();
    const auto position = by_strides<i32, 8, 1>();
    const i32 expected = (element.position + 2) / 5 * 100 + (element.position + 2) % 5 - 2;
    WK_EXPECT_EQ(divided<i32>(position, position, 2, lengths<i32, 0, 5>(), 95).offset(element), expected);
    WK_EXPECT_EQ(divided<i32>(position, position, 2, lengths<i32, 0, dynamic>(5), 95).offset(element),
                 expected);
}

WK_TEST(what_is_absent_is_zero_or_the_filling) {
    using halves = vec<f16, 4>;
    WK_EXPECT_EQ(absent<halves>(packed{}).word[1], 0u);
    WK_EXPECT_EQ(absent<halves>(padded(packed{}, -2.0f)).word[1], 0xc000c000u);
}
