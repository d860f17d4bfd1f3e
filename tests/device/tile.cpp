// Boxes staged in LDS, at every alignment, with nothing touched outside the tensor or the tile.
#include <kernels/test.hpp>
#include <kernels/tile.hpp>

using namespace wk;

constexpr u8 outside = 0xee;
constexpr i32 rows = 5, memory_bytes = 768, tile_offset = 32, tile_bytes = 640, lds_bytes = 704;

WK_DEVICE void fill(u8 *bytes, i32 count, u8 value) {
    platform::barrier();
    local_stride(count, [&](i32 i) { store_element(bytes + i, value); });
    platform::barrier();
}

// Never `outside`, and never 0.
WK_DEVICE i32 value_at(i32 row, i32 column) { return 1 + 41 * row + column; }

// Each row of the box is a span. In LDS the rows are two chunks further apart than in memory.
template <bool Aligned, class Operand>
WK_DEVICE auto by_rows(const Operand &operand, const box<i32, 2> &part) {
    constexpr i32 chunk = chunk_bytes / sizeof(*operand.data);
    return staged<0x2, Aligned>(
        operand, strides<i32, dynamic, 1>(operand.locator.strides[0] + 2 * chunk),
        lengths<i32, rows, 1, dynamic>(group_count(part.extent[1] + chunk - 1, chunk)), tile_offset, 0);
}

template <class F>
WK_DEVICE void each_element_of(const box<i32, 2> &part, const F &f) {
    local_stride(part.extent[0] * part.extent[1],
                 [&](i32 i) { f(part.begin[0] + i / part.extent[1], part.begin[1] + i % part.extent[1]); });
}

template <class T, bool Aligned>
WK_DEVICE void expect_loaded(testing::context &test, i32 lead, i32 pitch, const box<i32, 2> &part) {
    T *const data = test.scratch<T>() + 32 / sizeof(T) + lead;
    fill(test.scratch<u8>(), memory_bytes, outside);
    fill(platform::lds(), lds_bytes, 0);
    local_stride(rows * pitch, [&](i32 i) { store_element(data + i, T(value_at(i / pitch, i % pitch))); });
    platform::fence();
    platform::barrier();

    const auto inputs = pack(by_rows<Aligned>(
        input<T, access::single>(u64(data), by_strides<i32, dynamic, 1>(pitch), within<i32>(0, rows * pitch)),
        part));
    load_tiles<per_block<>>(inputs, part);
    await_tiles(inputs);
    const auto tiled = get<0>(tiled_inputs(inputs, part, part.begin));
    WK_NOTE(lead);
    each_element_of(part, [&](i32 row, i32 column) {
        WK_EXPECT_EQ(tiled.element(spot<i32, 2>{{{row, column}}, 0}), T(value_at(row, column)));
    });
    local_stride(lds_bytes, [&](i32 i) {
        const u8 byte = load_element(platform::lds() + i);
        WK_EXPECT(i >= tile_offset && i < tile_offset + tile_bytes ? byte != outside : byte == 0);
    });
}

template <class T, bool Aligned>
WK_DEVICE void expect_flushed(testing::context &test, i32 lead, i32 pitch, const box<i32, 2> &part) {
    const i32 first = 32 / i32(sizeof(T)) + lead;
    fill(test.scratch<u8>(), memory_bytes, 0);
    fill(platform::lds(), lds_bytes, outside);

    const auto outputs = pack(by_rows<Aligned>(
        output<T, access::single>(u64(test.scratch<T>() + first), by_strides<i32, dynamic, 1>(pitch)), part));
    each_element_of(part, [&](i32 row, i32 column) {
        get<0>(tiled_outputs(outputs, part, part.begin))
            .store(row_run<i32, 2, 1, false>{{{{row, column}}, 0}, 1},
                   array<i32, 1>{{value_at(row, column)}});
    });
    flush_tiles<per_block<>>(outputs, part);
    platform::barrier();
    WK_NOTE(lead);
    local_stride(memory_bytes / i32(sizeof(T)), [&](i32 i) {
        const i32 row = (i - first) / pitch, column = (i - first) % pitch;
        const bool in_box = u32(row - part.begin[0]) < u32(part.extent[0]) &&
                            u32(column - part.begin[1]) < u32(part.extent[1]);
        WK_EXPECT_EQ(load_element(test.scratch<T>() + i), T(in_box ? value_at(row, column) : 0));
    });
}

// Boxes whose chunks overhang the tensor's start, its end and neither, and one of a single element.
template <class T, class F>
WK_DEVICE void each_misaligned_box(const F &f) {
    constexpr i32 chunk = chunk_bytes / sizeof(T), pitch = 2 * chunk + 3;
    const box<i32, 2> boxes[] = {{{{0, 0}}, {{3, pitch}}},
                                 {{{2, 0}}, {{rows - 2, pitch}}},
                                 {{{1, 1}}, {{rows - 2, pitch - 2}}},
                                 {{{2, 2}}, {{1, 1}}}};
    WK_NO_UNROLL
    for (i32 i = 0; i < 4 * chunk; i++)
        f(i / 4, pitch, boxes[i % 4]);
}

WK_TEST_TYPES(spans_load_at_every_misalignment, T, (u8, u16, u32, u64), threads(3, 64), lds(lds_bytes)) {
    each_misaligned_box<T>(
        [&](i32 lead, i32 pitch, const auto &part) { expect_loaded<T, false>(test, lead, pitch, part); });
}

WK_TEST_TYPES(spans_flush_at_every_misalignment, T, (u8, u16, u32, u64), threads(3, 64), lds(lds_bytes)) {
    each_misaligned_box<T>(
        [&](i32 lead, i32 pitch, const auto &part) { expect_flushed<T, false>(test, lead, pitch, part); });
}

WK_TEST(aligned_spans_are_whole_chunks, threads(3, 64), lds(lds_bytes)) {
    const box<i32, 2> part{{{1, 8}}, {{3, 16}}};
    expect_loaded<u16, true>(test, 0, 32, part);
    expect_flushed<u16, true>(test, 0, 32, part);
}

WK_TEST_VALUES(any_part_of_a_chunk_is_copied, Size, (1, 2, 4, 8), threads(256)) {
    const int begin = int(platform::thread_id() % 16) / Size * Size,
              end = greater(begin, (int(platform::thread_id() / 16) + Size) / Size * Size);
    u8 *const from = test.scratch<u8>() + 32 * platform::thread_id(), *const to = from + chunk_bytes;
    for (int i = 0; i < chunk_bytes; i++)
        store_element(from + i, u8(i + 1));
    if (end - begin == chunk_bytes)
        return;
    copy_part<Size>(to, from, {from, to, -begin, end - begin, true});
    for (int i = 0; i < chunk_bytes; i++)
        WK_EXPECT_EQ(load_element(to + i), i >= begin && i < end ? i + 1 : 0);
}
