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
        if constexpr (is_float<T>) {
            WK_EXPECT_NEAR(split_and_merge<op::mean<T>>(x), sum / count, 1e-6);
            WK_EXPECT_NEAR(split_and_merge<op::wide_mean<T>>(x), sum / count, 1e-6);
        }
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

template <class T, bool Wide>
WK_DEVICE void expect_moments(testing::context &test, const array<T, count> &x) {
    f64 mean = 0, magnitude = 0, variance = 0;
    for (const T value : x.items)
        mean += f64(value) / count, magnitude += math::abs(f64(value)) / count;
    for (const T value : x.items)
        variance += (value - mean) * (value - mean) / count;
    const auto both = split_and_merge<op::moments<T, Wide>>(x);
    WK_EXPECT_NEAR(both.mean, mean, 0, 1e-6 * magnitude);
    WK_EXPECT_NEAR(both.var, T(variance), 1e-6);
}

WK_TEST_TYPES(moments_split, T, (f32, f64), threads(256)) {
    each_row<T>(test, [&](const auto &x) {
        expect_moments<T, false>(test, x);
        expect_moments<T, true>(test, x);
    });
}

WK_TEST(equal_elements_are_their_mean, threads(256)) {
    f32 value = 1.7e-38f;
    WK_NO_UNROLL
    while (math::isfinite(value)) {
        const auto both = split_and_merge<op::moments<f32>>(filled<count>(value));
        WK_EXPECT_EQ(both.mean, value);
        WK_EXPECT_EQ(both.var, 0.0f);
        value *= -997;
    }
}

// No f32 lies between these, so none is their mean.
WK_TEST(a_variance_keeps_its_digits_about_a_large_mean, threads(256)) {
    const auto x = tabulate<count>([](int i) { return f32(33000000 + i * 5 % 3 * 2); });
    expect_moments<f32, false>(test, x);
    expect_moments<f32, true>(test, x);
}

WK_TEST(statistics_span_the_whole_range, threads(256)) {
    const array<f32, count> rows[] = {
        {{1, 2, 5e19f, 3, 4, 5, 6, 7}},                             // one square overflows
        {{3e38f, 3e38f, -3e38f, 3e38f, 1, 3e38f, 2e38f, 3e38f}},    // the sum and the variance do
        {{1e12f, 2e12f, 1e12f, 1.2e12f, 9e11f, 1e12f, 0, 1.1e12f}}, // only some parts are scaled
        {{1e-18f, 2e-18f, 0, 5e-18f, -1e-18f, 0, 7e-18f, 1e-18f}},
    };
    WK_UNROLL
    for (const auto &x : rows) {
        f64 mean = 0;
        for (const f32 value : x.items)
            mean += f64(value) / count;
        expect_moments<f32, true>(test, x);
        WK_EXPECT_NEAR(split_and_merge<op::wide_mean<f32>>(x), mean, 1e-6);
    }
    WK_EXPECT_EQ(split_and_merge<op::wide_mean<f32>>(filled<count>(0x1.8p-125f)), 0x1.8p-125f);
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
        const auto logs = split_and_merge<op::max_and_others<T>>(x);
        WK_EXPECT_SAME(logs.top, top);
        WK_EXPECT_NEAR(logs.total, total, 1e-5);
        WK_EXPECT_NEAR(logs.others, total - 1, 1e-5);
    });
}

WK_TEST(a_sure_winner_does_not_swallow_the_others, threads(256)) {
    WK_NO_UNROLL
    for (int winner = 0; winner < count; winner++) {
        const auto x = tabulate<count>([&](int i) { return i == winner ? 25.0f : 5.0f; });
        WK_EXPECT_NEAR(split_and_merge<op::max_and_others<f32>>(x).others, 7 * 2.0611536e-9, 1e-5);
    }
}

WK_TEST(weighted_sums_split, threads(256)) {
    each_row<f32>(test, [&](const auto &scores) {
        const auto x = tabulate<count>([&](int i) {
            return op::weighing(scores[i] + 1000, f32(1e6 - i * 3 % 5), 3e38f - f32(i) * 1e37f);
        });
        f32 total = 0, below_top = 0, huge = 0;
        const f32 top = scores[first_extreme(scores, true)];
        for (int i = 0; i < count; i++)
            total += math::exp(scores[i] - top);
        for (int i = 0; i < count; i++) {
            const f32 share = math::exp(scores[i] - top) / total;
            below_top += share * (x[i].values[0] - 1e6f), huge += share * x[i].values[1];
        }
        const auto found = split_and_merge<op::softmax_weighted<f32, 2, 1>>(x);
        WK_EXPECT_NEAR(found.total, total, 1e-5);
        WK_EXPECT_NEAR(found.items[0], below_top, 1e-5);
        WK_EXPECT_NEAR(found.items[1], huge, 1e-5);
    });
}

WK_TEST(no_elements_give_the_identity) {
    WK_EXPECT_SAME(op::sum<f32>::finish(op::sum<f32>::init(), 0), 0.0f);
    WK_EXPECT_SAME(op::mean<f32>::finish(op::mean<f32>::init(), 0), quiet_nan<f32>());
    WK_EXPECT_SAME(op::moments<f32>::finish(op::moments<f32>::init(), 0).var, quiet_nan<f32>());
    WK_EXPECT_SAME(op::logsumexp<f32>::finish(op::logsumexp<f32>::init(), 0), lowest<f32>());
    WK_EXPECT_SAME(op::wide_mean<f32>::finish(op::wide_mean<f32>::init(), 0), quiet_nan<f32>());
    WK_EXPECT_SAME(op::moments<f32>::finish(op::moments<f32>::init(), 0).mean, quiet_nan<f32>());
    WK_EXPECT_EQ(op::max_and_sum_exp<f32>::finish(op::max_and_sum_exp<f32>::init(), 0).total, 0.0f);
    using logs = op::max_and_others<f32>;
    WK_EXPECT_EQ(logs::finish(logs::init(), 0).total, 0.0f);
    using first_highest = op::argmax<f32, i32>;
    WK_EXPECT_EQ(first_highest::finish(first_highest::init(), 0), -1);
    WK_EXPECT(op::all<bool>::finish(op::all<bool>::init(), 0) &&
              !op::any<bool>::finish(op::any<bool>::init(), 0));
}
