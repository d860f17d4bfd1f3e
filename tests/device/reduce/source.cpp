// Every pass of every residency meets each element of a row once, with its value.
#include <kernels/reduce/source.hpp>
#include <kernels/test.hpp>

using namespace wk;

using layout = tiling<2, row_ends::ragged, lanes_along::reduced, kept<2, 1>, reduced<32, 2>>;
constexpr i32 rows = 3, chunk = 128, pitch = 4 * chunk + 8, tile_pitch = chunk + 8,
              buffer_bytes = 4 * tile_pitch;
constexpr i32 visits = 1024; // words into scratch

WK_DEVICE u16 value_at(i32 offset) { return u16(3 * offset + 1); }

template <bool Staged>
WK_DEVICE auto open_input(testing::context &test) {
    u16 *const data = test.scratch<u16>();
    local_stride(rows * pitch, [&](i32 i) { store_element(data + i, value_at(i)); });
    platform::fence();
    platform::barrier();
    const auto in =
        input<u16, access::aligned>(u64(data), by_strides<i32, pitch, 1>(), within<i32>(0, rows * pitch));
    if constexpr (Staged)
        return staged<0x2, false>(in, strides<i32, tile_pitch, 1>(), lengths<i32, 2, 1, chunk / 8>(), 0,
                                  buffer_bytes);
    else
        return in;
}

// Each pass counts its visits in a byte of its own.
template <int Pass, class Source>
WK_DEVICE void count_visits(testing::context &test, const Source &source) {
    source.template sweep<Pass>([&](const auto &runs, const auto &values, const auto &, bool) {
        for (int run = 0; run < layout::runs_per_lane; run++) {
            for (int i = 0; i < layout::width; i++) {
                if (!runs[run].is_live(i))
                    continue;
                const i32 offset = strides<i32, pitch, 1>().offset(runs[run].element(i).at);
                WK_EXPECT_EQ(get<0>(values)[run][i], value_at(offset));
                platform::atomic_add(test.scratch<u32>() + visits + offset, 1u << 8 * Pass);
            }
        }
    });
}

// One block plays each of the grid's in turn.
template <class Residency, bool Staged>
WK_DEVICE void expect_each_once(testing::context &test) {
    const auto inputs = pack(open_input<Staged>(test));
    WK_NO_UNROLL
    for (i32 shape = 0; shape < 6; shape++) {
        const i32 length = (shape < 3 ? 1 : 4) * chunk + shape % 3 - 1, chunks = group_count(length, chunk);
        const i32 parts = group_count(chunks, Residency::chunks ? Residency::chunks : 3);
        WK_NOTE(length);
        WK_NO_UNROLL
        for (i32 block = 0; block < 2 * parts; block++) {
            const auto share = share_of(block, lengths<i32, rows, dynamic>(length), lengths<i32, 2, 1>(),
                                        lengths<i32, 1, dynamic>(chunks), lengths<i32, 0, dynamic>(parts));
            const auto source = open_source<layout, Residency>(share, inputs, 0);
            count_visits<0>(test, source);
            count_visits<1>(test, source);
            platform::barrier();
        }
        local_stride(rows * pitch, [&](i32 i) {
            const u32 wanted = i % pitch < length ? 0x101 : 0;
            WK_EXPECT_EQ(platform::atomic_add(test.scratch<u32>() + visits + i, 0 - wanted), wanted);
        });
        platform::barrier();
    }
}

WK_TEST_TYPES(a_row_comes_from_memory, Residency, (streamed, resident<1>, resident<1, 0x1>),
              threads(layout::block)) {
    expect_each_once<Residency, false>(test);
}

WK_TEST_TYPES(a_row_comes_through_lds, Residency, (streamed, resident<1, 0x1>, resident<4>),
              threads(layout::block), lds(4 * buffer_bytes)) {
    expect_each_once<Residency, true>(test);
}

WK_TEST(a_held_input_is_read_only_once, threads(layout::block)) {
    const auto in = open_input<false>(test);
    const auto one = lengths<i32, 1, 1>();
    const auto source = open_source<layout, resident<1, 0x2>>(
        share_of(0, lengths<i32, 2, chunk>(), one, one, one), pack(in, in), 0);
    platform::barrier();
    local_stride(rows * pitch, [&](i32 i) { store_element(test.scratch<u16>() + i, u16(0)); });
    platform::barrier();
    source.template sweep<1>([&](const auto &runs, const auto &values, const auto &, bool only_chunk) {
        WK_EXPECT(only_chunk);
        WK_EXPECT_EQ(get<0>(values)[0][0], 0);
        WK_EXPECT_EQ(get<1>(values)[0][0], value_at(in.locator.offset(runs[0].start)));
    });
}
