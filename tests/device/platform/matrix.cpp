// The tile product of platform/matrix.hpp, and the lane layout that it promises.
#include <kernels/platform/matrix.hpp>
#include <kernels/test.hpp>

using namespace wk;
namespace matrix = platform::matrix;

// A lane's run of the line whose elements are value(k).
template <class T, class F>
WK_DEVICE matrix::b_fragment run_of(const F &value) {
    matrix::b_fragment run;
    for (int i = 0, k = matrix::part() * matrix::run; i < matrix::run / 2; i++, k += 2)
        run.word[i] = convert_pair<T>(f32(value(k)), f32(value(k + 1)));
    return run;
}

template <class T, class A, class B>
WK_DEVICE matrix::sum_fragment product(const A &a, const B &b, const matrix::sum_fragment &sums = {}) {
    const auto rows = tabulate<matrix::lane_rows>(
        [&](int r) { return run_of<T>([&](int k) { return a(matrix::row(r), k); }); });
    return matrix::multiply_add<T>(rows, run_of<T>([&](int k) { return b(matrix::line(), k); }), sums);
}

template <class F>
WK_DEVICE void expect_sums(testing::context &test, const matrix::sum_fragment &sums, const F &want) {
    for (int r = 0; r < matrix::lane_rows; r++)
        for (int i = 0; i < matrix::lane_columns; i++)
            WK_EXPECT_EQ(sums[r][i], f32(want(matrix::row(r), matrix::sum_column(i))));
}

WK_TEST(each_sum_is_in_one_lane) {
    u32 *const holders = test.scratch<u32>();
    for (int r = 0; r < matrix::lane_rows; r++)
        for (int i = 0; i < matrix::lane_columns; i++)
            platform::atomic_add(holders + matrix::row(r) * matrix::columns + matrix::sum_column(i), 1u);
    platform::barrier();
    for (u32 at = platform::thread_id(); at < matrix::rows * matrix::columns; at += platform::wave_size)
        WK_EXPECT_EQ(platform::atomic_add(holders + at, 0u), 1u);
}

// Every element has a value of its own, so none can stand in for another.
WK_TEST_TYPES(a_shifted_identity_finds_each_element, T, (f16, bf16), waves(1, 2)) {
    const auto numbered = [](int line, int k) { return 16 * line + k; };
    for (int shift = 0; shift < matrix::depth; shift += 8) {
        const auto picks = [&](int line, int k) { return k == (line + shift) % matrix::depth; };
        expect_sums(test, product<T>(numbered, picks),
                    [&](int row, int column) { return numbered(row, (column + shift) % matrix::depth); });
        expect_sums(test, product<T>(picks, numbered),
                    [&](int row, int column) { return numbered(column, (row + shift) % matrix::depth); });
    }
}

WK_TEST_TYPES(products_add_to_the_sums_in_f32, T, (f16, bf16)) {
    const auto a = [](int row, int k) { return (row * 37 + k * 101) % 255 - 127; };
    const auto b = [](int column, int k) { return (column * 59 + k * 23) % 251 - 125; };
    expect_sums(test, product<T>(a, b, product<T>(a, a)), [&](int row, int column) {
        int sum = 0;
        for (int k = 0; k < matrix::depth; k++)
            sum += a(row, k) * (a(column, k) + b(column, k));
        return sum;
    });
}

WK_TEST_TYPES(a_nan_spoils_only_its_column, T, (f16, bf16)) {
    const auto sums =
        product<T>([](int, int) { return 1; },
                   [](int column, int k) { return column == 3 && k == 9 ? quiet_nan<f32>() : 1; });
    for (int i = 0; i < matrix::lane_columns; i++)
        WK_EXPECT_SAME(sums.back()[i], matrix::sum_column(i) == 3 ? quiet_nan<f32>() : 16);
}

// A compiler that took the product into the branch would leave it without the other parts' operands.
WK_TEST_TYPES(one_part_alone_may_use_the_sums, T, (f16, bf16)) {
    f32 *const firsts = test.scratch<f32>();
    const auto a = [](int row, int k) { return row + k; };
    const auto sums = product<T>(a, [](int column, int k) { return 1 + column + k % 3; });
    if (matrix::part() == 0)
        firsts[matrix::line()] = sums[0][0];
    platform::barrier();
    int want = 0;
    for (int k = 0; k < matrix::depth; k++)
        want += a(matrix::line(), k) * (1 + k % 3);
    WK_EXPECT_EQ(firsts[matrix::line()], f32(want));
}
