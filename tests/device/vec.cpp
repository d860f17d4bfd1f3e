// Packed vectors: their layout, their accesses, and reads at any element's address.
#include <kernels/test.hpp>
#include <kernels/vec.hpp>

using namespace wk;

constexpr u32 lane_bytes = 256;

// This lane's own memory, where no two bytes are alike and none is zero.
WK_DEVICE u8 *numbered_bytes(testing::context &test) {
    u8 *const own = test.scratch<u8>() + platform::thread_id() * lane_bytes;
    for (u32 i = 0; i < lane_bytes / 2; i++)
        own[i] = u8(0x7f + i);
    platform::barrier();
    return own;
}

template <class T, int N>
WK_DEVICE void expect_elements(testing::context &test, const vec<T, N> &values, const u8 *bytes) {
    struct raw {
        u8 byte[sizeof(T)];
    };
    for (int i = 0; i < N; i++)
        for (u32 j = 0; j < sizeof(T); j++)
            WK_EXPECT_EQ(bit_cast<raw>(values[i]).byte[j], bytes[i * sizeof(T) + j]);
}

template <class Vec>
struct parts;
template <class T, int N>
struct parts<vec<T, N>> {
    using element = T;
    using shifted = shifted_vec<T, N>;
};

WK_TEST(an_access_is_at_most_16_bytes) {
    static_assert(vec<u8, 2>::access_bytes == 2 && vec<f16, 8>::access_bytes == 16);
    static_assert(vec<f64, 8>::access_bytes == 16 && sizeof(vec<f64, 8>) == 64);
}

WK_TEST_TYPES(a_vector_moves_its_bytes_and_no_others, Vec,
              (vec<u8, 1>, vec<i8, 2>, vec<f8e4m3, 16>, vec<f16, 1>, vec<bf16, 4>, vec<i16, 16>, vec<f32, 1>,
               vec<u32, 4>, vec<f64, 1>, vec<i64, 4>)) {
    using T = typename parts<Vec>::element;
    u8 *const from = numbered_bytes(test), *const to = from + lane_bytes / 2;
    const Vec values = Vec::load(reinterpret_cast<T *>(from) + Vec::size);
    expect_elements(test, values, from + Vec::bytes);
    values.store(reinterpret_cast<T *>(to) + Vec::size);
    platform::barrier();
    for (int i = 0; i < 3 * Vec::bytes; i++)
        WK_EXPECT_EQ(to[i], i / Vec::bytes == 1 ? from[i] : 0);
}

WK_TEST_TYPES(packing_converts_each_element, T, (bool, i8, u16, f16, bf16, f8e4m3, f8e5m2fnuz, i32, f64)) {
    const auto values = tabulate<8>([](int i) { return 1.3f * f32(i - 3) * f32(platform::thread_id()); });
    const auto packed = vec<T, 8>::from(values);
    for (int i = 0; i < 8; i++)
        WK_EXPECT_SAME(convert<f64>(packed[i]), convert<f64>(convert<T>(values[i])));
}

// Every sign, exponent and leading mantissa, with the low bits on each side of a tie, next to NaNs or not.
WK_TEST_TYPES(packing_rounds_as_converting_does, T, (bf16, f8e4m3), threads(256)) {
    const array<u32, 8> low_bits{{0, 1, 0x7fff, 0x8000, 0x8001, 0xffff, 0x8000, 0}};
    WK_NO_UNROLL
    for (u32 high = platform::thread_id(); high < 1u << 16; high += platform::block_size()) {
        const auto values =
            tabulate<8>([&](int i) { return bit_cast<f32>((high + i / 6) << 16 | low_bits[i]); });
        const auto packed = vec<T, 8>::from(values);
        bool same = true;
        WK_UNROLL
        for (int i = 0; i < 8; i++) {
            const T want = convert<T>(values[i]);
            const f32 got = convert<f32>(packed[i]);
            same &= values[i] != values[i] ? got != got : packed[i].bits == want.bits;
        }
        WK_NOTE(high);
        WK_EXPECT(same);
    }
}

WK_TEST(packing_keeps_a_nans_bits) {
    const auto packed = vec<f16, 2>::from(array<f16, 2>{{{0x7c01}, {0xfdab}}});
    WK_EXPECT_EQ(packed.word[0], 0xfdab7c01u);
}

WK_TEST(any_set_byte_is_true) {
    const vec<bool, 4> flags{{0x80000201u}};
    WK_EXPECT(flags[0] && flags[1] && !flags[2] && flags[3]);
}

WK_TEST_TYPES(neighbouring_lanes_store_single_elements, T, (i8, i16, f32, i64), waves(2)) {
    const u32 id = platform::thread_id(), mirror = platform::block_size() - 1 - id;
    store_element(test.scratch<T>() + id, T(-i32(id)));
    platform::barrier();
    WK_EXPECT_EQ(load_element(test.scratch<T>() + mirror), T(-i32(mirror)));
}

WK_TEST(misalignment_is_in_bytes) {
    WK_EXPECT_EQ(misalignment(test.scratch<u16>() + platform::thread_id(), 16),
                 platform::thread_id() % 8 * 2);
}

WK_TEST_TYPES(a_shifted_vector_reads_at_every_offset, Vec,
              (vec<u8, 4>, vec<u8, 8>, vec<u8, 16>, vec<f16, 2>, vec<f16, 8>, vec<f32, 2>, vec<f32, 8>,
               vec<f64, 2>)) {
    using T = typename parts<Vec>::element;
    using shifted = typename parts<Vec>::shifted;
    const u32 offset = platform::thread_id() % (32 / sizeof(T)) * sizeof(T);
    const u8 *const from = numbered_bytes(test) + offset;
    WK_NOTE(offset);
    const Vec values = shifted::load(reinterpret_cast<const T *>(from)).shifted();
    expect_elements(test, values, from);
    expect_elements(test, shifted::of(values).shifted(), from);
}
