// Every arrangement of lanes meets each element once, for lengths below, at and above a box.
#include <kernels/index.hpp>
#include <kernels/test.hpp>
#include <kernels/tiling.hpp>

using namespace wk;

template <int Width, row_ends Ends>
using rows = tiling<Width, Ends, lanes_along::reduced, kept<4, 2>, reduced<8, 2>>;
template <int Width, row_ends Ends>
using columns = tiling<Width, Ends, lanes_along::kept, reduced<4, 2>, kept<8, 1>>;
using idle_lanes = tiling<1, row_ends::whole, lanes_along::kept, reduced<8, 1>, kept<5, 3>>;
using all_kept = tiling<2, row_ends::ragged, lanes_along::kept, kept<16, 1>, kept<8, 2>>;

template <class Tiling, int Rank = Tiling::rank>
WK_DEVICE array<i32, Rank> box_extents() {
    const auto ones = tabulate<Rank>([](int) { return 1; });
    return Tiling::origin(ones, ones);
}

template <class Tiling, class Lengths, class Anchor>
WK_DEVICE void visit_box(testing::context &test, const Lengths &extent,
                         const typename Lengths::coordinates &origin, const Anchor &anchor) {
    const auto box = Tiling::box_at(extent, origin);
    WK_NO_UNROLL
    for (int number = 0; number < Tiling::runs_per_lane; number++) {
        const auto run = Tiling::run_at(number, extent, origin, anchor);
        if (Tiling::peeled)
            WK_EXPECT_EQ(misalignment(anchor.data + anchor.locator.offset(run.start), 2 * run.width), 0u);
        if (Tiling::is_interior(extent, origin))
            WK_EXPECT(Tiling::interior_run_at(number, extent, origin, anchor).start.at == run.start.at &&
                      (run.live != 0) == (Tiling::interior_run_at(number, extent, origin, anchor).live != 0));
        for (int i = 0; i < run.width; i++) {
            if (!run.is_live(i))
                continue;
            const auto at = run.element(i).at;
            WK_EXPECT(extent.contains(at) && run.is_counted(i));
            for (int axis = 0; axis < Tiling::rank; axis++)
                WK_EXPECT(at[axis] >= box.begin[axis] && at[axis] < box.begin[axis] + box.extent[axis]);
            platform::atomic_add(test.scratch<u32>() + extent.ravel(at), 1u);
        }
    }
}

template <class Lengths>
WK_DEVICE void expect_one_visit_each(testing::context &test, const Lengths &extent) {
    platform::barrier();
    local_stride(extent.count(),
                 [&](i32 i) { WK_EXPECT_EQ(platform::atomic_add(test.scratch<u32>() + i, ~0u), 1u); });
    platform::barrier();
}

// Rows are a multiple of `step` long.
template <class Tiling>
WK_DEVICE void expect_each_once(testing::context &test, i32 step) {
    const auto size = box_extents<Tiling>();
    const auto anchor = input<u16, access::aligned>(u64(test.scratch<u16>() + 3), by_strides<i32, 1001, 1>());
    WK_NO_UNROLL
    for (i32 shape = 0; shape < 12; shape++) {
        const i32 row = shape < 9 ? size[1] + (shape % 3 - 1) * step : 2 * size[1] + step;
        const auto extent = lengths<i32, dynamic, dynamic>(size[0] + (shape + shape / 3) % 3 - 1, row);
        WK_NOTE(shape);
        for (i32 top = 0; top < extent[0]; top += size[0])
            for (i32 left = 0; left < row + (Tiling::peeled ? Tiling::width - 1 : 0); left += size[1])
                visit_box<Tiling>(test, extent, {{top, left}}, anchor);
        expect_one_visit_each(test, extent);
    }
}

WK_TEST_TYPES(whole_runs_meet_each_element_once, Tiling,
              (rows<4, row_ends::whole>, columns<2, row_ends::whole>, idle_lanes), threads(Tiling::block)) {
    expect_each_once<Tiling>(test, Tiling::width);
}

WK_TEST_TYPES(masked_runs_meet_each_element_once, Tiling,
              (rows<4, row_ends::ragged>, rows<8, row_ends::peeled>, columns<4, row_ends::ragged>, all_kept),
              threads(Tiling::block)) {
    expect_each_once<Tiling>(test, 1);
}

using alternating =
    tiling<2, row_ends::whole, lanes_along::reduced, reduced<2, 2>, kept<4, 2>, reduced<8, 1>>;

WK_TEST(reduced_axes_need_not_be_neighbours, threads(alternating::block)) {
    const auto extent = lengths<i32, 5, 8, 18>();
    const auto anchor = input<u16, access::aligned>(0, by_strides<i32, 0, 0, 0>());
    WK_EXPECT_EQ(alternating::reduced_count(extent), 90);
    WK_NO_UNROLL
    for (i32 chunk = 0; chunk < 4; chunk++)
        visit_box<alternating>(test, extent, alternating::origin<i32>({}, {{chunk / 2, 0, chunk % 2}}),
                               anchor);
    expect_one_visit_each(test, extent);
}

WK_TEST_TYPES(a_slot_is_one_output, Tiling, (rows<4, row_ends::whole>, columns<2, row_ends::whole>),
              threads(Tiling::block)) {
    constexpr int kept_axis = Tiling::runs_are_reduced ? 0 : 1,
                  per_repeat = Tiling::slots / Tiling::kept_repeats;
    const auto extent = lengths<i32, 64, 64>();
    for (int slot = 0; slot < Tiling::slots; slot++) {
        const auto out = Tiling::output_run(slot / per_repeat, extent, {}, Tiling::is_leader());
        WK_EXPECT_EQ(out.is_live(slot % per_repeat), Tiling::is_leader());
        for (int i = 0; i < Tiling::per_slot; i++) {
            const auto run = Tiling::run_at(Tiling::run_of(slot, i), extent, {}, 0);
            WK_EXPECT_EQ(run.element(Tiling::element_of(slot, i)).at[kept_axis],
                         out.element(slot % per_repeat).at[kept_axis]);
        }
    }
}
