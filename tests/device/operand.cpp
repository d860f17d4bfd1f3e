// Each way to read and write a run, at every alignment, with nothing touched outside the tensor.
#include <kernels/operand.hpp>
#include <kernels/test.hpp>

using namespace wk;

constexpr u8 outside = 0xee;
constexpr int lane_bytes = 256, margin = 64;

// A tensor of this lane's own, `lead` elements past an aligned address. Element i is i + 1.
template <class T>
WK_DEVICE T *own_tensor(testing::context &test, int lead, int length) {
    u8 *const own = test.scratch<u8>() + platform::thread_id() * lane_bytes;
    WK_NO_UNROLL
    for (int i = 0; i < lane_bytes; i++)
        own[i] = outside;
    T *const data = reinterpret_cast<T *>(own + margin) + lead;
    WK_NO_UNROLL
    for (int i = 0; i < length; i++)
        store_element(data + i, T(i + 1));
    return data;
}

template <class Values>
WK_DEVICE void expect_nothing_from_outside(testing::context &test, const Values &fetched) {
    for (const u32 word : fetched.word)
        for (int byte = 0; byte < 4; byte++)
            WK_EXPECT_NE(u8(word >> 8 * byte), outside);
}

template <int Width, bool Ragged = true>
WK_DEVICE row_run<i32, 1, Width, Ragged> run_from(i32 first, i32 length) {
    return {{{{first}}, first}, live_elements<Width>(first, length)};
}

WK_TEST_TYPES(nontemporal_operands_move_the_same_elements, T, (u8, u16, u32), threads(16)) {
    T *const data = own_tensor<T>(test, 0, 8);
    const auto values =
        settle(nontemporal(input<T, access::aligned>(u64(data), packed{})).fetch(run_from<4, false>(4, 8)));
    nontemporal(output<T, access::aligned>(u64(data), packed{}))
        .store(run_from<4, false>(0, 8), tabulate<4>([&](int i) { return values[i]; }));
    for (int i = 0; i < 8; i++)
        WK_EXPECT_EQ(load_element(data + i), T(5 + i % 4));
}

WK_TEST_TYPES(a_shifted_input_reads_at_every_misalignment, T, (u8, u16, u32, u64), threads(16)) {
    constexpr int width = widest_access / sizeof(T), length = 4 * width + 1;
    T *const data = own_tensor<T>(test, int(platform::thread_id() % width), length);
    const auto in = input<T, access::shifted>(u64(data), packed{}, within<i32>(0, length));
    WK_NO_UNROLL
    for (i32 first = -width; first <= length; first++) {
        const auto run = run_from<width>(first, length);
        const auto fetched = in.fetch(run);
        WK_NOTE(first);
        expect_nothing_from_outside(test, fetched);
        for (int i = 0; i < width; i++)
            WK_EXPECT_EQ(settle(fetched)[i], T(run.is_live(i) ? first + i + 1 : 0));
    }
}

WK_TEST_TYPES(a_peeled_input_is_clipped_at_both_ends, T, (u8, u16, u32, u64), threads(256)) {
    constexpr int width = widest_access / sizeof(T);
    const i32 lead = i32(platform::thread_id() % width),
              length = 1 + i32(platform::thread_id() / 16) * width / 4;
    const auto in =
        input<T, access::aligned>(u64(own_tensor<T>(test, lead, length)), packed{}, within<i32>(0, length));
    WK_NO_UNROLL
    for (i32 first = -lead; first < length + width; first += width) {
        const auto run = run_from<width>(first, length);
        const auto values = settle(in.fetch(run));
        WK_NOTE(first);
        for (int i = 0; i < width; i++)
            WK_EXPECT_EQ(values[i], T(run.is_live(i) ? first + i + 1 : 0));
    }
}

WK_TEST(single_elements_may_lie_backwards_with_gaps) {
    u16 *const data = own_tensor<u16>(test, 1, 19);
    const auto in = input<u16, access::single>(u64(data + 18), by_strides<i32, -3>());
    const auto run = run_from<4>(i32(platform::thread_id() % 12) - 4, 7);
    for (int i = 0; i < 4; i++)
        WK_EXPECT_EQ(settle(in.fetch(run))[i], run.is_live(i) ? 19 - 3 * (run.start.at[0] + i) : 0);
}

WK_TEST(a_dead_run_loads_nothing) {
    const auto dead = run_from<4, false>(0, 0);
    WK_EXPECT_EQ(input<u32, access::aligned>(0, packed{}).fetch(dead)[0], 0u);
    WK_EXPECT_EQ(settle(input<u32, access::repeated>(0, packed{}).fetch(dead))[0], 0u);
    WK_EXPECT_EQ(settle(input<u32, access::shifted>(0, packed{}).fetch(dead))[0], 0u);
}

// The stage has rows of 9; the input's are 12 apart, or if repeated, one element each.
WK_TEST_VALUES(a_run_reads_two_rows, Access, (access::shifted, access::repeated, access::single)) {
    constexpr i32 step = Access != access::repeated;
    const i32 in_first_row = 1 + i32(platform::thread_id() % 4), position = 18 - in_first_row;
    const two_row_run<i32, 2, 4, false> run{
        {{{{1, 9 - in_first_row}}, position}, 1}, {{{2, -in_first_row}}, position}, in_first_row};
    u16 *const data = own_tensor<u16>(test, int(platform::thread_id() / 4 % 4), 33);
    const auto values =
        settle(input<u16, Access>(u64(data), by_strides<i32, 12, step>(), within<i32>(0, 33)).fetch(run));
    for (int i = 0; i < 4; i++)
        WK_EXPECT_EQ(values[i], 1 + (position + i) / 9 * 12 + (position + i) % 9 * step);
}

template <class T, access Access>
WK_DEVICE void expect_only_live_stores(testing::context &test) {
    constexpr int width = widest_access / sizeof(T);
    const i32 lead = i32(platform::thread_id() % width), length = i32(platform::thread_id() / 16) * width / 4;
    T *const data = own_tensor<T>(test, lead, 0);
    const T untouched = load_element(data);
    WK_NO_UNROLL
    for (i32 first = -lead; first < length + width; first += width)
        output<T, Access>(u64(data), packed{})
            .store(run_from<width>(first, length), tabulate<width>([&](int i) { return first + i; }));
    for (i32 i = -width; i < length + 2 * width; i++)
        WK_EXPECT_EQ(load_element(data + i), i >= 0 && i < length ? T(i) : untouched);
}

WK_TEST_TYPES(a_wide_store_writes_only_live_elements, T, (u8, u16, u32, u64), threads(256)) {
    expect_only_live_stores<T, access::aligned>(test);
}

WK_TEST(single_stores_write_only_live_elements, threads(256)) {
    expect_only_live_stores<u16, access::single>(test);
}

WK_TEST_VALUES(a_window_guards_loads_and_stores, Access, (access::aligned, access::single)) {
    u32 *const data = own_tensor<u32>(test, 0, 12);
    const auto middle = windowed<i32>(packed{}, by_strides<i32, 1>(), 4, 4);
    for (i32 first = 0; first < 12; first += 4) {
        const auto run = run_from<4, false>(first, 12);
        WK_EXPECT_EQ(settle(input<u32, Access>(u64(data), middle).fetch(run))[1], first == 4 ? 6u : 0u);
        output<u32, Access>(u64(data), middle).store(run, array<u32, 4>{});
    }
    for (u32 i = 0; i < 12; i++)
        WK_EXPECT_EQ(load_element(data + i), i / 4 == 1 ? 0 : i + 1);
}

WK_TEST(counters_and_scalars_need_no_memory) {
    const auto run = run_from<4, false>(8, 100);
    WK_EXPECT_EQ(counter<i64>(-50, by_strides<i32, 3>()).fetch(run)[2], -20);
    WK_EXPECT_EQ(scalar<i8>(0x1280).fetch(run)[3], -128);
    WK_EXPECT_EQ(scalar<f64>(bit_cast<u64>(0.1)).element(run.start), 0.1);
}
