// The type traits.
#include <kernels/test.hpp>
#include <kernels/traits.hpp>

using namespace wk;

WK_TEST(sameness_is_exact) {
    static_assert(is_same<i32, int> && !is_same<i32, u32> && !is_same<i32, const i32>);
    static_assert(is_one_of<u8, i8, u8> && !is_one_of<u8, i8, char> && !is_one_of<u8>);
}

template <class T, class = enable_if_t<sizeof(T) == 4>>
WK_DEVICE bool is_word(int) {
    return true;
}

template <class T>
WK_DEVICE bool is_word(long) {
    return false;
}

WK_TEST(conditions_choose_types_and_overloads) {
    static_assert(is_same<conditional_t<true, i8, f64>, i8> && is_same<conditional_t<false, i8, f64>, f64>);
    WK_EXPECT(is_word<f32>(0));
    WK_EXPECT(!is_word<f64>(0));
}

WK_TEST(only_outer_qualifiers_are_removed) {
    static_assert(is_same<remove_cvref_t<const volatile f32 &>, f32>);
    static_assert(is_same<remove_cvref_t<f32 &&>, f32>);
    static_assert(is_same<remove_cvref_t<const f32 *const>, const f32 *>);
}

WK_TEST(declval_keeps_the_value_category) {
    static_assert(is_same<decltype(declval<i32>()), i32 &&> && is_same<decltype(declval<i32 &>()), i32 &>);
}
