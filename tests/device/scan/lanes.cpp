// Scans over lanes keep their order, and a recurrence survives a gain that overflows.
#include <kernels/scan/lanes.hpp>
#include <kernels/test.hpp>

using namespace wk;

// Stretches of lanes, which must meet end to end.
struct joining {
    struct state {
        u32 first, end;
    };
    static constexpr bool commutes = false;
    WK_DEVICE static state identity() { return {0, 0}; }
    WK_DEVICE static state combine(state a, state b) {
        return !a.end ? b : !b.end ? a : state{a.first, a.end == b.first ? b.end : ~0u};
    }
};

WK_TEST_VALUES(each_lane_learns_those_before_it, Lines, (1, 4, 32), threads(512), lds(4096)) {
    using layout = line_layout<512 / Lines, Lines, true, 1>;
    const u32 lane = u32(layout::lane());
    const auto in_wave = wave_scan<joining, layout::in_wave, layout::step>({lane, lane + 1});
    const auto parts = scan_parts<joining, layout>(in_wave.total, lds_at<joining::state>(0));
    const auto before = joining::combine(parts.before, in_wave.before);
    WK_EXPECT(before.first == 0 && before.end == lane);
    WK_EXPECT(parts.total.first == 0 && parts.total.end == layout::lanes);
}

WK_TEST(zeros_stay_zeros_under_any_gain) {
    using scan = op::recurrence<f32>;
    const scan::state growing = scan::of(pack(0x1p100f, f32(platform::block_id())), false);
    const scan::state start = scan::of(pack(quiet_nan<f32>(), 0.0f), true);
    WK_EXPECT_EQ(scan::result(scan::combine(start, scan::combine(growing, growing))), 0.0f);
}
