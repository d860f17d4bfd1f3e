// The tiled product, at lengths below, at and above its tiles and slabs.
#include <kernels/gemm.hpp>
#include <kernels/test.hpp>

using namespace wk;

using tiling = gemm_tiling<f32, 8, 2>;
constexpr int room = 1024; // elements of each matrix

WK_DEVICE i32 left_at(i32 i, i32 c) { return (3 * i + c) % 7 - 3; }
WK_DEVICE i32 right_at(i32 j, i32 c) { return (j + 5 * c) % 9 - 4; }

// The left is row-major and of type T, and the right column-major. The result has a gap after each row.
template <class T>
WK_DEVICE void expect_product(testing::context &test, i32 rows, i32 columns, i32 depth) {
    f32 *const right = test.scratch<f32>(), *const result = right + room;
    T *const left = reinterpret_cast<T *>(result + room);
    const i32 pitch = columns + 1;
    local_stride(rows * depth, [&](i32 at) { left[at] = convert<T>(f32(left_at(at / depth, at % depth))); });
    local_stride(depth * columns, [&](i32 at) { right[at] = f32(right_at(at % columns, at / columns)); });
    local_stride(room, [&](i32 at) { result[at] = -1000; });
    platform::barrier();

    const auto a = factor<true>(left, lengths<i32, dynamic>(rows), strides<i32, dynamic>(depth), 1,
                                strides<i32, dynamic>(pitch));
    const auto b =
        factor<false>(right, lengths<i32, dynamic>(columns), strides<i32, 1>(), columns, strides<i32, 1>());
    for (i32 tile = 0; tile < group_count(rows, tiling::side) * group_count(columns, tiling::side); tile++)
        gemm<tiling>(tile, depth, a, b, result);
    platform::barrier();

    local_stride(room, [&](i32 at) {
        const i32 i = at / pitch, j = at % pitch;
        i32 sum = 0;
        for (i32 c = 0; c < depth; c++)
            sum += left_at(i, c) * right_at(j, c);
        WK_NOTE(at);
        WK_EXPECT_EQ(result[at], i < rows && j < columns ? f32(sum) : -1000.0f);
    });
    platform::barrier();
}

WK_TEST_TYPES(every_edge_is_right, T, (f16, f32), threads(tiling::block), lds(tiling::lds_bytes),
              scratch(12 * room)) {
    for (i32 rows = tiling::side - 1; rows <= tiling::side + 1; rows++)
        for (i32 columns = tiling::side - 1; columns <= tiling::side + 1; columns++)
            for (i32 depth = tiling::depth - 1; depth <= tiling::depth + 1; depth++)
                expect_product<T>(test, rows, columns, depth);
}

WK_TEST(thin_and_empty_products_are_right, threads(tiling::block), lds(tiling::lds_bytes),
        scratch(12 * room)) {
    for (i32 depth = 0; depth <= 18; depth += 9) {
        expect_product<bf16>(test, 1, 50, depth);
        expect_product<bf16>(test, 50, 1, depth);
    }
}

// Added one by one in f32, these terms would be off by 1e-4.
WK_TEST(a_long_sum_keeps_its_accuracy, threads(tiling::block), lds(tiling::lds_bytes), scratch(16)) {
    constexpr i32 depth = 10000;
    f32 *const values = test.scratch<f32>();
    if (platform::thread_id() == 0)
        values[0] = 0.1f, values[1] = 1;
    platform::barrier();
    const auto repeated = [](const f32 *value) {
        return factor<true>(value, lengths<i32, 1>(), strides<i32, 0>(), 0, strides<i32, 0>());
    };
    gemm<tiling>(0, depth, repeated(values), repeated(values + 1), values + 2);
    platform::barrier();
    WK_EXPECT_NEAR(values[2], 0.1f * depth, 2e-5);
}
