// The bit tricks that unpack codes, on every byte in every place of a word.
#include <kernels/product/codes.hpp>
#include <kernels/test.hpp>

using namespace wk;

// Byte 0 pairs with byte 2, and 1 with 3.
template <class T, class Format, class Value>
WK_DEVICE void expect_fields(testing::context &test, int bits, const Value &value) {
    const u32 id = platform::thread_id();
    const u32 bytes[] = {id, (id * 7 + 1) % 256, 255 - id, (id * 13 + 5) % 256};
    const u32 word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | bytes[3] << 24;
    for (int shift = 0; shift < 8; shift += bits) {
        const words<2> pairs = Format::template pairs<T>(word, shift);
        for (int i = 0; i < 4; i++) {
            WK_NOTE(bytes[i]);
            WK_EXPECT_SAME(convert<f32>(T{u16(pairs.word[i % 2] >> i / 2 * 16)}),
                           f32(value(int(bytes[i] >> shift) % (1 << bits))));
        }
    }
}

WK_TEST_TYPES(integer_fields_are_exact, T, (f16, bf16), threads(256)) {
    expect_fields<T, integer_field<2, 0, 1>>(test, 2, [](int field) { return field - 1; });
    expect_fields<T, integer_field<4, 0, -3>>(test, 4, [](int field) { return field + 3; });
    expect_fields<T, integer_field<4, 8, 8>>(test, 4,
                                             [](int field) { return field < 8 ? field : field - 16; });
    expect_fields<T, integer_field<8, 0, 0>>(test, 8, [](int field) { return field; });
    expect_fields<T, integer_field<8, 128, 128>>(test, 8, [](int field) { return i8(field); });
}

WK_TEST_TYPES(float_fields_are_exact, T, (f16, bf16), threads(256)) {
    if constexpr (platform::has_pair_fma<T>)
        expect_fields<T, float_field<2, 1, 1>>(test, 4,
                                               [](int field) { return convert<f32>(f4e2m1{u8(field)}); });
}

WK_TEST_TYPES(fp8_widens_in_pairs, T, (f8e4m3, f8e5m2, f8e4m3fnuz), threads(256)) {
    const u32 id = platform::thread_id();
    const auto pair = platform::widen_pair<T>(id | (255 - id) << 8 | 0x12340000);
    WK_EXPECT_SAME(pair[0], convert<f32>(T{u8(id)}));
    WK_EXPECT_SAME(pair[1], convert<f32>(T{u8(255 - id)}));
}

WK_TEST(three_bf16_add_up_to_an_f32, threads(256)) {
    const f32 x = bit_cast<f32>((platform::thread_id() * 0x9e3779b9u & 0x8fffffff) + 0x38000000);
    f32 sum = 0;
    for (int term = 2; term >= 0; term--)
        sum += convert<f32>(bf16{u16(pair_of_term<bf16, 3>(x, 0.0f, term))});
    WK_EXPECT_SAME(sum, x);
}
