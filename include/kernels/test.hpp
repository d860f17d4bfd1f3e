// Kernels as unit tests. A file of cases is compiled once, and wavekit-device-test runs each case at every
// launch that it states:
//
//   WK_TEST(lanes_swap, waves(1, 4), blocks(1, 3)) {
//       const u32 id = platform::thread_id();
//       WK_EXPECT_EQ(platform::shuffle_xor<1>(id), id ^ 1);
//   }
//   WK_TEST_TYPES(zero_is_zero, T, (f32, i64)) { WK_EXPECT_EQ(T{}, 0); }
//   WK_TEST_VALUES(fits, N, (1, 2, 4), lds(4 * N)) { static_assert(N <= 4); }
//
// Cases go at global scope, each on its own line. A body has `test`, a testing::context, which a helper
// function takes as `testing::context &test`. A failed expectation lets its lane go on, so that barriers are
// still met.
#pragma once

#include <kernels/platform.hpp>
#include <kernels/test/context.hpp>
#include <kernels/test/registry.hpp>

#define WK_EXPECT(...) test.expect(WK_TEST_SITE("WK_EXPECT(" #__VA_ARGS__ ")"), bool(__VA_ARGS__))
#define WK_EXPECT_EQ(...) test.equal(WK_TEST_SITE("WK_EXPECT_EQ(" #__VA_ARGS__ ")"), __VA_ARGS__)
#define WK_EXPECT_NE(...) test.not_equal(WK_TEST_SITE("WK_EXPECT_NE(" #__VA_ARGS__ ")"), __VA_ARGS__)
#define WK_EXPECT_LT(...) test.less(WK_TEST_SITE("WK_EXPECT_LT(" #__VA_ARGS__ ")"), __VA_ARGS__)
#define WK_EXPECT_LE(...) test.less_equal(WK_TEST_SITE("WK_EXPECT_LE(" #__VA_ARGS__ ")"), __VA_ARGS__)

// (got, want): equal with the same sign of zero, or both NaN.
#define WK_EXPECT_SAME(...) test.same(WK_TEST_SITE("WK_EXPECT_SAME(" #__VA_ARGS__ ")"), __VA_ARGS__)

// (got, want, relative[, absolute]): within either bound, or the same infinity, or both NaN.
#define WK_EXPECT_NEAR(...) test.near(WK_TEST_SITE("WK_EXPECT_NEAR(" #__VA_ARGS__ ")"), __VA_ARGS__)

// Names the input at hand, for the report of a later failure.
#define WK_NOTE(...) test.note(#__VA_ARGS__, __VA_ARGS__)

// After the name come any of testing::launch_options. With none, a case is one block of one wave.
#define WK_TEST(name, ...) WK_TEST_CASE(__LINE__, name, class, each_type, Unused, (void), "", __VA_ARGS__)

// One case for each type or constant in the list. The launch options may use the parameter.
#define WK_TEST_TYPES(name, T, list, ...) \
    WK_TEST_CASE(__LINE__, name, class, each_type, T, list, WK_TEST_STRING list, __VA_ARGS__)
#define WK_TEST_VALUES(name, N, list, ...) \
    WK_TEST_CASE(__LINE__, name, auto, each_value, N, list, WK_TEST_STRING list, __VA_ARGS__)

// The runner puts this after the file.
#define WK_TEST_MAIN(kernel)                                                     \
    WK_KERNEL(1024) kernel(const WK_GRID_CONSTANT wk_test_arguments arguments) { \
        ::wk::testing::run_selected<__LINE__>(arguments);                        \
    }

#define WK_TEST_SITE(text) \
    ::wk::testing::site { __FILE__, text, __LINE__ }
#define WK_TEST_STRING(...) #__VA_ARGS__
#define WK_TEST_SPREAD(...) __VA_ARGS__

#define WK_TEST_CASE(line, name, kind, each, parameter, list, list_text, ...)               \
    template <kind parameter>                                                               \
    WK_DEVICE void wk_case_##name(::wk::testing::context &);                                \
    template <>                                                                             \
    struct wk::testing::declared<line> {                                                    \
        static constexpr bool exists = true;                                                \
        template <kind parameter>                                                           \
        struct variant : launch_options {                                                   \
            static WK_DEVICE void state(wk_test_launches &to) { to = merged(__VA_ARGS__); } \
            static WK_DEVICE void run(context &test) { wk_case_##name<parameter>(test); }   \
        };                                                                                  \
        static WK_DEVICE void offer(selector &to) {                                         \
            to.each<variant, WK_TEST_SPREAD list>(#name, list_text);                        \
        }                                                                                   \
    };                                                                                      \
    template <kind parameter>                                                               \
    WK_DEVICE void wk_case_##name([[maybe_unused]] ::wk::testing::context &test)
