// Rows folded into longer ones: where a folded element came from, and the short last row.
#include <kernels/index.hpp>
#include <kernels/reduce/fold.hpp>
#include <kernels/test.hpp>
#include <kernels/tiling.hpp>

using namespace wk;

// Four rows of 3 x 5 make a folded row.
WK_TEST(a_folded_element_is_found_in_the_original, threads(256)) {
    const i32 position = i32(platform::thread_id()), row = position / 15;
    const spot<i32, 3> element{{{2, position / 60, position % 60}}, 0};
    const auto original = by_strides<i32, 100000, 1000, 10, 1>();
    const auto folded =
        unfolded(lengths<i32, 4, 3, 5>(), windowed<i32>(original, by_strides<i32, 0, 1, 0, 0>(), 3, 7));
    WK_EXPECT_EQ(folded.offset(element), 200000 + 1000 * row + 10 * (position / 5 % 3) + position % 5);
    WK_EXPECT_EQ(folded.has(element), row >= 3 && row < 10);
}

using layout = tiling<4, row_ends::folded, lanes_along::kept, reduced<8, 2>, kept<3, 1>>;

// Rows of 3, in folds of 4, for counts around two boxes of 16 folded rows.
WK_TEST(the_last_row_counts_only_what_it_has, threads(layout::block)) {
    u32 *const visits = test.scratch<u32>();
    WK_NO_UNROLL
    for (i32 rows = 122; rows < 134; rows++) {
        const i32 count = 3 * rows, folds = group_count(rows, 4);
        const auto extent = with_last_row(lengths<i32, dynamic, 12>(folds), count - 12 * (folds - 1));
        WK_NOTE(rows);
        for (i32 top = 0; top < folds; top += 16) {
            for (int number = 0; number < layout::runs_per_lane && layout::is_busy(); number++) {
                const auto run = layout::run_at(number, extent, {{top, 0}}, 0);
                WK_EXPECT(run.live == run.all || !layout::is_interior(extent, {{top, 0}}));
                for (int i = 0; i < run.width; i++) {
                    WK_EXPECT_EQ(run.is_counted(i), run.is_live(i));
                    platform::atomic_add(visits + extent.ravel(run.element(i).at), u32(run.is_live(i)));
                }
            }
        }
        platform::barrier();
        local_stride(48 * 12, [&](i32 i) {
            WK_EXPECT_EQ(platform::atomic_add(visits + i, 0 - u32(i < count)), u32(i < count));
        });
        platform::barrier();
    }
}
