// Views: indexing by position and by coordinates, and the place that a bounds failure reports.
#include <kernels/tensor_view.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_DEVICE auto three_by_four(testing::context &test) {
    return make_view(test.scratch<i32>(), make_shape(lengths<i32, 3, 4>()));
}

WK_TEST_TYPES(positions_and_coordinates_agree, Index, (i32, i64), threads(24)) {
    const auto view = make_view(test.scratch<f32>(), make_shape(lengths<Index, 2, dynamic, 4>(3)));
    const Index i = platform::thread_id();
    WK_EXPECT_EQ(view.count(), 24);
    WK_EXPECT_EQ(&view[i], test.scratch<f32>() + i);
    WK_EXPECT_EQ(&view[{i / 12, i / 4 % 3, i % 4}], &view[i]);
    WK_EXPECT_EQ(&view[view.shape.lengths.unravel(i)], &view[i]);
}

WK_TEST(a_transposed_view_reads_what_another_wrote, threads(12)) {
    const auto written = three_by_four(test);
    const auto read =
        make_view<const i32>(written.data, make_shape(lengths<i32, 4, 3>(), strides<i32, 1, 4>()));
    const i32 i = i32(platform::thread_id());
    written[{i / 4, i % 4}] = 10 * (i / 4) + i % 4;
    platform::barrier();
    WK_EXPECT_EQ(read[i], 10 * (i % 3) + i / 3);
}

WK_TEST(a_view_may_broadcast_and_reverse, threads(12)) {
    const auto view =
        make_view(test.scratch<u8>() + 3, make_shape(lengths<i32, 3, 4>(), strides<i32, 0, -1>()));
    const i32 i = i32(platform::thread_id());
    WK_EXPECT_EQ(&view[i], test.scratch<u8>() + 3 - i % 4);
}

WK_TEST(a_view_may_lie_in_lds, threads(64), lds(256)) {
    const auto tile = make_view(reinterpret_cast<i32 *>(platform::lds()), make_shape(lengths<i32, 8, 8>()));
    const i32 i = i32(platform::thread_id());
    tile[i] = i;
    platform::barrier();
    WK_EXPECT_EQ(tile[{i % 8, i / 8}], i % 8 * 8 + i / 8);
}

WK_TEST_VALUES(a_bad_position_blames_the_caller, Position, (-1, 12), faults_at(__LINE__ + 2)) {
    const auto view = three_by_four(test);
    view[Position] = 1;
}

// {0, 4} is inside the memory, but outside its axis.
WK_TEST_VALUES(a_bad_coordinate_blames_the_caller, Column, (-1, 4), faults_at(__LINE__ + 2)) {
    const auto view = three_by_four(test);
    view[{0, Column}] = 1;
}
