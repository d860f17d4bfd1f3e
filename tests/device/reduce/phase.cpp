// Sibling reductions, as one reduction whose state is plain words.
#include <kernels/reduce/phase.hpp>
#include <kernels/test.hpp>

using namespace wk;

template <class... Ops>
using phase_of = decltype(phase<Ops...>(0));

WK_TEST(a_state_is_its_members_words) {
    static_assert(phase_of<op::any<bool>, op::sum<i64>, op::moments<f32>>::state_words == 1 + 2 + 4);
}

struct ordered_sum : op::sum<f32> {
    static constexpr bool ordered = true;
};

WK_TEST(one_ordered_member_orders_the_phase) {
    static_assert(phase_of<op::sum<f32>, ordered_sum>::ordered);
    static_assert(!phase_of<op::sum<f32>, op::max<f32>>::ordered);
}

// The 64-bit sum starts at an odd word.
WK_TEST(members_keep_apart_through_a_split, threads(16)) {
    using three = phase_of<op::min<f32>, op::sum<i64>, op::argmax<i32, i32>>;
    const auto fed = tabulate<4>([](int i) { return pack(f32(7 - i), i64(i + 1) << 33, op::at(i % 3, i)); });
    const auto part = [&](u32 which) {
        return three::accumulate(
            three::init(), fed, tabulate<4>([&](int i) { return (platform::thread_id() >> i & 1) == which; }),
            true);
    };
    const auto results = three::finish(three::merge(three::merge(three::init(), part(0)), part(1)), 4);
    WK_EXPECT_EQ(get<0>(results), 4.0f);
    WK_EXPECT_EQ(get<1>(results), i64(10) << 33);
    WK_EXPECT_EQ(get<2>(results), 2);
}
