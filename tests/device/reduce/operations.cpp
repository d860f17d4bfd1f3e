// The law that lets a reduction be split: however the elements are dealt to two parts, and whichever comes
// first, merging their states gives the result of a plain loop. Each of 256 lanes deals 8 elements its own
// way.
#include <kernels/reduce/operations.hpp>
#include <kernels/test.hpp>

using namespace wk;

constexpr int count = 8;

enum row_kind { ties, negative, one_nan, two_nans, zeros, some_infinite, all_lowest, row_kinds };

template <class T>
WK_DEVICE array<T, count> row_of(int kind) {
    auto x = tabulate<count>([&](int i) { return T((i * 5 + 1) % 4 - (kind == negative ? 9 : 1)); });
    if constexpr (is_float<T>) {
        if (kind == zeros)
            x = {{-1, -0.0, 0, -0.0, 0, 0, -2, -0.0}};
        x[6] = kind == one_nan || kind == two_nans ? quiet_nan<T>() : x[6];
        x[3] = kind == two_nans ? quiet_nan<T>() : kind == some_infinite ? lowest<T>() : x[3];
    }
    return tabulate<count>([&](int i) { return kind == all_lowest ? lowest<T>() : x[i]; });
}

// A part meets its elements in two chunks.
template <class Op, class Values>
WK_DEVICE auto split_and_merge(const Values &x) {
    constexpr int half = count / 2;
    const auto part = [&](u32 which) {
        typename Op::state state = Op::init();
        WK_UNROLL
        for (int first = 0; first < count; first += half)
            state = Op::accumulate(
                state, tabulate<half>([&](int i) { return x[first + i]; }),
                tabulate<half>([&](int i) { return (platform::thread_id() >> (first + i) & 1) == which; }),
                first == 0);
        return state;
    };
    return Op::finish(Op::merge(Op::merge(Op::init(), part(0)), Op::merge(part(1), Op::init())), count);
}

template <class T, class F>
WK_DEVICE void each_row(testing::context &test, const F &f) {
    WK_NO_UNROLL
    for (int kind = 0; kind < row_kinds; kind++) {
        WK_NOTE(kind);
        f(row_of<T>(kind));
    }
}

// The first NaN, or else the first of the highest or lowest.
template <class T>
WK_DEVICE int first_extreme(const array<T, count> &x, bool high) {
    int best = 0;
    for (int i = 1; i < count; i++)
        if (!math::isnan(x[best]) && (math::isnan(x[i]) || (high ? x[i] > x[best] : x[i] < x[best])))
            best = i;
    return best;
}

WK_TEST_TYPES(sums_and_products_split, T, (i64, f32, f64), threads(256)) {
    each_row<T>(test, [&](const auto &x) {
        T sum = 0, product = 1;
        for (const T value : x.items)
            sum = math::add(sum, value), product = math::multiply(product, value);
        WK_EXPECT_SAME(split_and_merge<op::sum<T>>(x), sum);
        WK_EXPECT_NEAR(split_and_merge<op::prod<T>>(x), product, 1e-6);
        if constexpr (is_float<T>)
            WK_EXPECT_NEAR(split_and_merge<op::mean<T>>(x), sum / count, 1e-6);
    });
}

WK_TEST_TYPES(extremes_split, T, (i32, f32, f64), threads(256)) {
    each_row<T>(test, [&](const auto &x) {
        WK_EXPECT_NEAR(split_and_merge<op::max<T>>(x), x[first_extreme(x, true)], 0);
        WK_EXPECT_NEAR(split_and_merge<op::min<T>>(x), x[first_extreme(x, false)], 0);
    });
}

// The elements are met backwards, so only their positions can break a tie.
template <class T, class Position>
WK_DEVICE void expect_first_positions(testing::context &test, Position first) {
    each_row<T>(test, [&](const auto &x) {
        const auto ranked =
            tabulate<count>([&](int i) { return op::at(x[count - 1 - i], Position(first + count - 1 - i)); });
        WK_EXPECT_EQ(split_and_merge<op::argmax<T, Position>>(ranked), first + first_extreme(x, true));
        WK_EXPECT_EQ(split_and_merge<op::argmin<T, Position>>(ranked), first + first_extreme(x, false));
    });
}

WK_TEST_TYPES(positions_split, T, (i32, u64, f32, f64), threads(256)) { expect_first_positions<T>(test, 0); }

WK_TEST_TYPES(wide_positions_split, T, (i32, f32), threads(256)) {
    expect_first_positions<T>(test, i64(1) << 40);
}

WK_TEST_TYPES(positions_met_in_order_split, T, (i32, f32, f64), threads(256)) {
    each_row<T>(test, [&](const auto &x) {
        const auto ranked = tabulate<count>([&](int i) { return op::at(x[i], i); });
        WK_EXPECT_EQ(split_and_merge<op::argmax<T, i32, true>>(ranked), first_extreme(x, true));
        WK_EXPECT_EQ(split_and_merge<op::argmin<T, i32, true>>(ranked), first_extreme(x, false));
    });
}

WK_TEST(any_and_all_split, threads(256)) {
    for (int odd = 0; odd <= count; odd++) {
        WK_EXPECT_EQ(split_and_merge<op::any<bool>>(tabulate<count>([&](int i) { return i == odd; })),
                     odd < count);
        WK_EXPECT_EQ(split_and_merge<op::all<bool>>(tabulate<count>([&](int i) { return i != odd; })),
                     odd == count);
    }
}

WK_TEST_TYPES(variances_split, T, (f32, f64), threads(256)) {
    each_row<T>(test, [&](const auto &x) {
        f64 mean = 0, variance = 0;
        for (const T value : x.items)
            mean += f64(value) / count;
        for (const T value : x.items)
            variance += (value - mean) * (value - mean) / count;
        WK_EXPECT_NEAR(split_and_merge<op::var<T>>(x), variance, 1e-5);
    });
}

// The squares of these are 2^24 and more, where an f32 has no fraction left.
WK_TEST(equal_elements_have_no_variance, threads(256)) {
    WK_EXPECT_EQ(split_and_merge<op::var<f32>>(filled<count>(7.0f)), 0.0f);
}

WK_TEST(a_variance_does_not_cancel, threads(256)) {
    WK_EXPECT_NEAR(split_and_merge<op::var<f32>>(tabulate<count>([](int i) { return f32(4096 + i); })), 5.25,
                   1e-3);
}

WK_TEST_TYPES(exponentials_split, T, (f32, f64), threads(256)) {
    each_row<T>(test, [&](const auto &row) {
        // Too large to exponentiate as they are.
        const auto x = tabulate<count>([&](int i) { return T(row[i] + 1000); });
        const T top = x[first_extreme(x, true)];
        T total = 0;
        WK_NO_UNROLL
        for (const T value : x.items)
            total += math::exp(value - top);
        const auto both = split_and_merge<op::max_and_sum_exp<T>>(x);
        WK_EXPECT_SAME(both.top, top);
        WK_EXPECT_NEAR(both.total, total, 1e-5);
        WK_EXPECT_NEAR(split_and_merge<op::logsumexp<T>>(x),
                       top == lowest<T>() ? top : top + math::log(total), 1e-6);
    });
}

WK_TEST(no_elements_give_the_identity) {
    WK_EXPECT_SAME(op::sum<f32>::finish(op::sum<f32>::init(), 0), 0.0f);
    WK_EXPECT_SAME(op::mean<f32>::finish(op::mean<f32>::init(), 0), quiet_nan<f32>());
    WK_EXPECT_SAME(op::var<f32>::finish(op::var<f32>::init(), 0), quiet_nan<f32>());
    WK_EXPECT_SAME(op::logsumexp<f32>::finish(op::logsumexp<f32>::init(), 0), lowest<f32>());
    WK_EXPECT(op::all<bool>::finish(op::all<bool>::init(), 0) &&
              !op::any<bool>::finish(op::any<bool>::init(), 0));
}
