// Lengths, strides and shapes, constant and dynamic.
#include <kernels/shape.hpp>
#include <kernels/test.hpp>

using namespace wk;

// A value that the compiler cannot fold.
WK_DEVICE i64 at_run_time(u32 value) {
    platform::opaque(value);
    return value;
}

WK_DEVICE void expect_divides(testing::context &test, u32 length) {
    WK_ASSERT(length > 0);
    const divisor by(length);
    const u32 last_multiple = 0x7fffffffu / length * length;
    const u32 indices[] = {0,           1,          length - 1, length, last_multiple - 1, last_multiple,
                           0x7fffffffu, 0x12345678u};
    WK_NOTE(length);
    for (const u32 index : indices)
        WK_EXPECT_EQ(by.divide(index), index / length);
}

WK_TEST(small_divisors_are_exact, threads(256), blocks(16)) { expect_divides(test, test.global_id() + 1); }

WK_TEST(divisors_around_powers_of_two_are_exact, threads(30)) {
    const u32 power = 2u << platform::thread_id();
    for (u32 length = power - 1; length <= power + 1; length++)
        expect_divides(test, length);
    expect_divides(test, 0x7fffffffu - platform::thread_id());
}

WK_TEST(constant_shapes_are_constant_expressions) {
    constexpr auto box = make_shape(lengths<i32, 2, 3, 4>());
    static_assert(box.rank == 3 && box.count() == 24 && box.is_packed());
    static_assert(box.strides[0] == 12 && box.strides[1] == 4 && box.strides[2] == 1);
    static_assert(box.lengths.unravel(23) == array<i32, 3>{{1, 2, 3}});
}

WK_TEST_TYPES(dynamic_values_fill_their_own_axes, Index, (i32, i64)) {
    const auto sizes = lengths<Index, dynamic, 5, dynamic>(at_run_time(3), at_run_time(7));
    const auto steps = strides<Index, 2, dynamic, dynamic>(-at_run_time(9), at_run_time(0));
    static_assert(decltype(sizes)::fixed(0) == dynamic && decltype(sizes)::fixed(1) == 5);
    WK_EXPECT(sizes[0] == 3 && sizes[1] == 5 && sizes[2] == 7);
    WK_EXPECT(steps[0] == 2 && steps[1] == -9 && steps[2] == 0);
    WK_EXPECT_EQ(sizes.count(), 105);
}

template <class Lengths>
WK_DEVICE void expect_round_trips(testing::context &test, const Lengths &sizes) {
    using Index = typename Lengths::index_type;
    Index position = 0;
    for (Index a = 0; a < sizes[0]; a++)
        for (Index b = 0; b < sizes[1]; b++)
            for (Index c = 0; c < sizes[2]; c++, position++) {
                const array<Index, 3> at{{a, b, c}};
                WK_NOTE(position);
                WK_EXPECT(sizes.unravel(position) == at);
                WK_EXPECT_EQ(sizes.ravel(at), position);
            }
}

WK_TEST_TYPES(constant_lengths_round_trip, Index, (i32, i64), threads(1)) {
    expect_round_trips(test, lengths<Index, 3, 5, 7>());
    expect_round_trips(test, lengths<Index, 1, 4, 1>());
}

WK_TEST_TYPES(dynamic_lengths_round_trip, Index, (i32, i64), threads(64)) {
    const u32 id = platform::thread_id();
    expect_round_trips(test, lengths<Index, dynamic, dynamic, dynamic>(3, id / 8 + 1, id % 8 + 1));
    expect_round_trips(test, lengths<Index, 1, dynamic, 6>(id % 5 + 1));
}

WK_TEST(positions_may_pass_32_bits) {
    const auto sizes = lengths<i64, dynamic, dynamic>(at_run_time(100000), at_run_time(3000000000u));
    const array<i64, 2> at{{99999, 2999999999ll - platform::thread_id()}};
    WK_EXPECT_EQ(sizes.ravel(at), 300000000000000ll - 1 - platform::thread_id());
    WK_EXPECT(sizes.unravel(sizes.ravel(at)) == at);
}

WK_TEST(the_slowest_axis_takes_the_excess) {
    const auto sizes = lengths<i32, 2, dynamic>(at_run_time(3));
    WK_EXPECT(sizes.unravel(13) == array<i32, 2>{{4, 1}});
}

WK_TEST(contains_checks_both_ends_of_each_axis, threads(64)) {
    const i32 row = i32(platform::thread_id() / 8) - 2, column = i32(platform::thread_id() % 8) - 2;
    WK_EXPECT_EQ(lengths<i32, 3, 4>().contains({{row, column}}), u32(row) < 3 && u32(column) < 4);
}

WK_TEST_TYPES(packed_offsets_are_positions, Index, (i32, i64), threads(24)) {
    const auto box = make_shape(lengths<Index, 2, dynamic, 4>(at_run_time(3)));
    const Index position = platform::thread_id();
    WK_EXPECT(box.is_packed() && !box.is_broadcast() && !box.is_transposed());
    WK_EXPECT_EQ(box.offset(position), position);
    WK_EXPECT_EQ(box.offset(box.lengths.unravel(position)), position);
}

WK_TEST(a_broadcast_repeats_offsets, threads(12)) {
    const auto rows = make_shape(lengths<i32, 3, 4>(), strides<i32, 0, 1>());
    WK_EXPECT(rows.is_broadcast() && !rows.is_packed() && !rows.is_transposed());
    WK_EXPECT_EQ(rows.offset(i32(platform::thread_id())), i32(platform::thread_id() % 4));
}

WK_TEST(a_transpose_swaps_offsets, threads(12)) {
    const auto columns = make_shape(lengths<i32, 3, 4>(), strides<i32, 1, dynamic>(at_run_time(3)));
    const i32 position = i32(platform::thread_id());
    WK_EXPECT(columns.is_transposed() && !columns.is_packed() && !columns.is_broadcast());
    WK_EXPECT_EQ(columns.offset(position), position % 4 * 3 + position / 4);
}

WK_TEST(a_slice_may_run_backwards, threads(12)) {
    const auto slice = make_shape(lengths<i32, 3, 4>(), strides<i32, -10, 2>());
    const i32 position = i32(platform::thread_id());
    WK_EXPECT(!slice.is_packed() && !slice.is_transposed());
    WK_EXPECT_EQ(slice.offset(position), position / 4 * -10 + position % 4 * 2);
}

WK_TEST(the_stride_of_a_unit_axis_is_ignored) {
    constexpr auto box = make_shape(lengths<i32, 1, 3, 1, 4>(), strides<i32, 0, 4, 99, 1>());
    static_assert(box.is_packed() && !box.is_broadcast() && !box.is_transposed());
}

WK_TEST(an_empty_shape_contains_nothing) {
    const auto sizes = lengths<i32, 3, dynamic>(at_run_time(0));
    WK_EXPECT_EQ(sizes.count(), 0);
    WK_EXPECT(!sizes.contains({{0, 0}}));
}
