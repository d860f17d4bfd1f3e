// A function that is called, and not inlined.
#include <kernels/functional.hpp>
#include <kernels/platform/outline.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST(each_lane_gets_its_own_results_and_keeps_what_it_holds, waves(1, 2)) {
    const auto body =
        outline([](i32 whole, f64 real, bool negate) { return pack(negate ? -whole : whole, 2 * real); });
    const i32 lane = i32(platform::thread_id());
    const auto first = body(lane, 0.25 * lane, lane % 2 == 1);
    if (lane % 3 == 0)
        WK_EXPECT_EQ(get<0>(body(lane + 1, 0.0, true)), -lane - 1);
    WK_EXPECT_EQ(get<0>(first), lane % 2 ? -lane : lane);
    WK_EXPECT_EQ(get<1>(first), 0.5 * lane);
}
