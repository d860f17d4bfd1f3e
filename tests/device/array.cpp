// Arrays in registers.
#include <kernels/array.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST(an_array_is_a_plain_constant) {
    constexpr array<i16, 3> values{{4, 5, 6}};
    static_assert(sizeof values == 6 && values.size == 3 && values[1] == 5 && values.back() == 6);
}

WK_TEST(equality_sees_every_item) {
    const array<u32, 4> values{{1, 2, 3, 4}};
    auto changed = values;
    WK_EXPECT(changed == values);
    changed[platform::thread_id() % 4] = 0;
    WK_EXPECT(!(changed == values));
}

WK_TEST_VALUES(tabulate_fills_by_index, N, (1, 6)) {
    const auto halves = tabulate<N>([](int i) { return 0.5f * f32(i + platform::thread_id()); });
    static_assert(is_same<decltype(halves), const array<f32, N>>);
    for (int i = 0; i < N; i++)
        WK_EXPECT_EQ(2 * halves[i], f32(i + platform::thread_id()));
}

// Writing hexadecimal digits one after another is associative but not commutative.
WK_TEST_VALUES(fold_takes_each_item_once_in_order, N, (1, 2, 3, 5, 8, 15)) {
    struct digits {
        u64 value;
        int count;
    };
    const digits all = fold(tabulate<N>([](int i) {
                                return digits{u64(i + 1), 1};
                            }),
                            [](digits a, digits b) {
                                return digits{a.value << 4 * b.count | b.value, a.count + b.count};
                            });
    WK_EXPECT_EQ(all.value, 0x123456789abcdefull >> 4 * (15 - N));
}

WK_TEST(fold_is_a_balanced_tree) {
    WK_EXPECT_EQ(fold(array<int, 16>{}, [](int a, int b) { return greater(a, b) + 1; }), 4);
}
