// The walks meet each element once, for rows below, at and above a run; the kernel writes only its output.
#include <kernels/pointwise.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_DEVICE auto six_rows(i32 columns) { return lengths<i32, 2, dynamic, dynamic>(3, columns); }

// `check(run, i)` sees each live element. A few runs past the end are asked for too.
template <class Walk, class Outputs, class Check>
WK_DEVICE void expect_each_once(testing::context &test, i32 columns, i32 runs, const Walk &walk,
                                const Outputs &outputs, const Check &check) {
    const auto extent = six_rows(columns);
    u32 *const visits = test.scratch<u32>();
    WK_NOTE(columns);
    local_stride(runs + 3, [&](i32 number) {
        const auto run = walk.run(number, number < runs, outputs);
        for (int i = 0; i < run.width; i++) {
            if (!run.is_live(i))
                continue;
            WK_EXPECT(extent.contains(run.element(i).at));
            check(run, i);
            platform::atomic_add(visits + extent.ravel(run.element(i).at), 1u);
        }
    });
    platform::barrier();
    local_stride(extent.count(), [&](i32 i) { WK_EXPECT_EQ(platform::atomic_add(visits + i, ~0u), 1u); });
    platform::barrier();
}

template <class Walk>
WK_DEVICE void expect_row_major(testing::context &test, i32 columns, int width, const Walk &walk) {
    expect_each_once(test, columns, group_count(6 * columns, width), walk, pack(),
                     [&](const auto &run, int i) {
                         WK_EXPECT_EQ(run.element(i).position, six_rows(columns).ravel(run.element(i).at));
                     });
}

WK_TEST_VALUES(a_row_walk_meets_each_element_once, Width, (1, 8)) {
    for (i32 runs = 1; runs < 20; runs += 3)
        expect_row_major(test, runs * Width, Width, row_walk<Width>(six_rows(runs)));
}

WK_TEST_VALUES(a_flat_walk_crosses_rows, Width, (4, 16)) {
    for (i32 columns = Width; columns <= 2 * Width + 1; columns++)
        expect_row_major(test, columns, Width, flat_walk<Width, false, true>(six_rows(columns)));
}

WK_TEST(a_flat_walk_covers_short_rows) {
    for (i32 columns = 1; columns < 8; columns++)
        expect_row_major(test, columns, 8, flat_walk<8, true, true>(six_rows(columns)));
}

WK_TEST(a_flat_walk_of_whole_runs_needs_no_mask) {
    expect_row_major(test, 12, 8, flat_walk<8, false, false>(six_rows(12)));
}

WK_TEST_VALUES(a_peeled_walk_aligns_every_row, Columns, (1, 7, 8, 9, 30)) {
    constexpr i32 runs = (Columns + 7 + 7) / 8;
    for (int lead = 0; lead < 8; lead++) {
        const auto out = output<u16, access::aligned>(u64(test.scratch<u16>() + 4096 + lead),
                                                      by_strides<i32, 101, 33, 1>());
        expect_each_once(test, Columns, 6 * runs, peeled_walk<8>(six_rows(runs), Columns), pack(out),
                         [&](const auto &run, int) {
                             WK_EXPECT_EQ(misalignment(out.data + out.locator.offset(run.start), 16), 0u);
                         });
    }
}

template <class Group, int Unroll>
WK_DEVICE void expect_only_the_output_written(testing::context &test) {
    const i32 tile = 4 * Unroll * i32(Group::size());
    u32 *const memory = test.scratch<u32>(), *const data = memory + 4;
    WK_NO_UNROLL
    for (i32 length = tile - 5; length <= tile + 5; length++) {
        const auto walk = flat_walk<4, false, true>(lengths<i32, dynamic>(length));
        const i32 runs = group_count(length, 4);
        WK_NO_UNROLL
        for (i32 first = 0; first < runs; first += tile / 4)
            pointwise<Group, Unroll>(first, runs, walk, pack(counter<i32>(1, packed{})),
                                     pack(output<u32, access::aligned>(u64(data), packed{})),
                                     [&](i32 number) { return pack(number * length); });
        platform::barrier();
        WK_NOTE(length);
        local_stride(2 * tile + 8, [&](i32 i) {
            WK_EXPECT_EQ(memory[i], u32(i >= 4 && i < length + 4 ? (i - 3) * length : 0));
        });
        platform::barrier();
    }
}

WK_TEST_VALUES(a_block_writes_lengths_around_a_tile, Unroll, (1, 3), waves(1, 2)) {
    expect_only_the_output_written<per_block<>, Unroll>(test);
}

WK_TEST(a_wave_writes_lengths_around_a_tile) { expect_only_the_output_written<per_wave, 2>(test); }

// The rows of x are odd, so its vectors are shifted and the last is clipped.
WK_TEST(views_are_operands, waves(1)) {
    const auto extent = lengths<i32, dynamic, 8>(3);
    i32 *const memory = test.scratch<i32>();
    const auto y = make_view(memory, make_shape(extent));
    const auto x = make_view(memory + 25, make_shape(extent, strides<i32, 9, 1>()));
    local_stride(x.count(), [&](i32 i) { x[i] = i; });
    platform::barrier();
    const auto read = input<access::shifted>(x);
    WK_EXPECT(read.bounds.hold(0, 26) && !read.bounds.hold(-1, 1) && !read.bounds.hold(0, 27));
    pointwise<per_block<>, 1>(0, 6, row_walk<4>(lengths<i32, 3, 2>()), pack(read),
                              pack(output<access::aligned>(y)), [](i32 value) { return pack(2 * value); });
    platform::barrier();
    local_stride(y.count(), [&](i32 i) { WK_EXPECT_EQ(y[i], 2 * i); });
}
