// Votes, and the atomics that count in LDS.
#include <kernels/platform/collective.hpp>
#include <kernels/test.hpp>

using namespace wk;
using platform::lane_mask;
using platform::thread_id;
using platform::wave_size;

WK_TEST(lanes_vote_and_match, waves(1, 2)) {
    const u32 lane = thread_id() % wave_size;
    lane_mask thirds = 0, alike = 0;
    for (u32 other = 0; other < wave_size; other++) {
        thirds |= lane_mask(other % 3 == 0) << other;
        alike |= lane_mask(other % 5 == lane % 5) << other;
    }
    WK_EXPECT_EQ(platform::ballot(lane % 3 == 0), thirds);
    WK_EXPECT_EQ(platform::matching_lanes<8>(lane % 5 * 51), alike);
    WK_EXPECT_EQ(platform::count_bits(thirds), (wave_size + 2) / 3);
    WK_EXPECT_EQ(platform::wave_min(~thread_id()), ~(thread_id() | (wave_size - 1)));
}

WK_TEST(every_lane_draws_a_place_of_its_own, waves(3), lds(1024)) {
    u32 *const words = reinterpret_cast<u32 *>(platform::lds());
    if (thread_id() == 0)
        platform::store<4>(words, {});
    platform::barrier();
    u32 *const place = words + 1 + platform::lds_add(words, 1);
    platform::store<4>(place, {{thread_id()}});
    platform::barrier();
    WK_EXPECT_EQ(platform::load<4>(place).word[0], thread_id());
    WK_EXPECT_EQ(platform::load<4>(words).word[0], 3u * wave_size);
}
