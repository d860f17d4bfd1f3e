// Constants, repetition and packs.
#include <kernels/functional.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST(a_sequence_counts_from_zero) {
    static_assert(is_same<make_sequence<0>, sequence<>>);
    static_assert(is_same<make_sequence<3>, sequence<0, 1, 2>>);
}

WK_TEST_VALUES(repeat_passes_constants_in_order, N, (0, 1, 7)) {
    int next = 0;
    repeat<N>([&](auto i) {
        static_assert(decltype(i)::value < N);
        WK_EXPECT_EQ(int(i), next++);
    });
    WK_EXPECT_EQ(next, N);
}

WK_TEST_TYPES(lesser_and_greater_pick_either_side, T, (i32, u64, f32)) {
    const T low = T(platform::thread_id()), high = low + 1;
    WK_EXPECT_EQ(lesser(low, high), low);
    WK_EXPECT_EQ(lesser(high, low), low);
    WK_EXPECT_EQ(greater(low, high), high);
    WK_EXPECT_EQ(greater(high, low), high);
}

WK_TEST(a_pack_keeps_types_and_values) {
    auto values = pack(u8(1), 2.5f, u8(platform::thread_id()));
    static_assert(decltype(values)::size == 3 && is_same<decltype(get<1>(values)), f32 &>);
    get<0>(values) = 9;
    WK_EXPECT_EQ(get<0>(values), 9);
    WK_EXPECT_EQ(get<1>(values), 2.5f);
    WK_EXPECT_EQ(get<2>(values), platform::thread_id());
}

WK_TEST(apply_spreads_a_pack) {
    WK_EXPECT_EQ(pack(7, 2, 0.5).apply([](int a, int b, f64 c) { return (a - b) * c; }), 2.5);
}

WK_TEST(each_goes_in_order) {
    int digits = 0;
    pack(4, 5u, 6.0f).each([&](auto i, auto member) { digits = digits * 100 + 10 * i + int(member); });
    WK_EXPECT_EQ(digits, 41526);
}

WK_TEST(map_goes_in_order_and_may_change_types) {
    int calls = 0;
    const auto mapped =
        pack(1, 2.0).map([&](auto, auto member) { return member * 0.5f + f32(10 * calls++); });
    static_assert(is_same<remove_cvref_t<decltype(mapped)>, pack_of<f32, f64>>);
    WK_EXPECT_EQ(get<0>(mapped), 0.5f);
    WK_EXPECT_EQ(get<1>(mapped), 11.0);
}

WK_TEST(join_appends) {
    const auto joined = join(pack(1, 2.0f), pack(u8(3)));
    static_assert(is_same<remove_cvref_t<decltype(joined)>, pack_of<int, f32, u8>>);
    WK_EXPECT_EQ(joined.apply([](int a, f32 b, u8 c) { return 100 * a + 10 * int(b) + c; }), 123);
}

WK_TEST(a_pack_may_be_empty) {
    int calls = 0;
    pack().each([&](auto, auto) { calls++; });
    WK_EXPECT_EQ(calls, 0);
    WK_EXPECT_EQ(get<0>(join(pack(), pack(4))), 4);
}
