// One lane's view of a running test case: its expectations, and the case's scratch memory.
#pragma once

#include <kernels/platform.hpp>
#include <kernels/test/abi.hpp>
#include <kernels/traits.hpp>

namespace wk::testing {

struct site {
    const char *file, *expression;
    int line;
};

template <class T, class = void>
inline constexpr bool is_number = false;
template <class T>
inline constexpr bool is_number<T, decltype(void(static_cast<i64>(declval<T>())))> = true;

// A value as the host can print it.
template <class T>
WK_DEVICE wk_test_value shown(const T &x) {
    if constexpr (is_same<T, bool>)
        return {WK_TEST_BOOL, x};
    else if constexpr (is_one_of<T, f32, f64>)
        return {is_same<T, f32> ? WK_TEST_F32 : WK_TEST_F64, bit_cast<u64>(f64(x))};
    else if constexpr (is_one_of<T, u8, u16, u32, u64, unsigned long>)
        return {WK_TEST_UNSIGNED, x};
    else if constexpr (is_number<T>)
        return {WK_TEST_SIGNED, u64(static_cast<i64>(x))};
    else
        return {};
}

template <class T>
WK_DEVICE wk_test_value shown(T *pointer) {
    return {WK_TEST_UNSIGNED, reinterpret_cast<u64>(pointer)};
}

WK_DEVICE void copy_text(char *to, const char *from) {
    int length = 0;
    WK_NO_UNROLL
    for (; length < WK_TEST_TEXT - 1 && from[length]; length++)
        to[length] = from[length];
    to[length] = '\0';
}

// It keeps the lane's first failure and reports it at the end, so that an expectation is only a few moves.
class context {
public:
    WK_DEVICE explicit context(const wk_test_arguments &arguments)
        : report_(platform::global_pointer<wk_test_report>(arguments.report)), scratch_(arguments.scratch) {}

    // Global memory that is 256-byte aligned, and zeroed before each launch.
    template <class T>
    WK_DEVICE T *scratch() const {
        return platform::global_pointer<T>(scratch_);
    }

    WK_DEVICE static u32 global_id() {
        return platform::block_id() * platform::block_size() + platform::thread_id();
    }
    WK_DEVICE static u32 global_size() { return platform::block_count() * platform::block_size(); }

    // True in the last block to get here, which then sees all that the grid has written. Every thread of
    // the grid calls it, once.
    WK_DEVICE bool is_last_block() const {
        platform::fence();
        platform::barrier();
        if (platform::thread_id() == 0 &&
            platform::atomic_add(&report_->finished_blocks, 1u) == platform::block_count() - 1)
            platform::atomic_add(&report_->last_block, platform::block_id() + 1);
        platform::fence();
        platform::barrier();
        return platform::atomic_add(&report_->last_block, 0u) == platform::block_id() + 1;
    }

    template <class T>
    WK_DEVICE void note(const char *name, const T &value) {
        if (!failure_.file) {
            note_name_ = name;
            note_ = shown(value);
        }
    }

    WK_DEVICE void expect(site where, bool holds) {
        if (!holds && !failure_.file)
            failure_ = where;
    }

    template <class A, class B>
    WK_DEVICE void equal(site where, A a, B b) {
        compared(where, a == b, a, b);
    }
    template <class A, class B>
    WK_DEVICE void not_equal(site where, A a, B b) {
        compared(where, a != b, a, b);
    }
    template <class A, class B>
    WK_DEVICE void less(site where, A a, B b) {
        compared(where, a < b, a, b);
    }
    template <class A, class B>
    WK_DEVICE void less_equal(site where, A a, B b) {
        compared(where, a <= b, a, b);
    }

    template <class A, class B>
    WK_DEVICE void same(site where, A a, B b) {
        const bool identical = a == b && bit_cast<u64>(f64(a)) == bit_cast<u64>(f64(b));
        compared(where, identical || (a != a && b != b), a, b);
    }

    template <class A, class B>
    WK_DEVICE void near(site where, A got, B want, f64 relative, f64 absolute = 0) {
        const f64 error = magnitude(f64(got) - f64(want));
        const bool finite = error - error == 0;
        const bool close = finite && (error <= relative * magnitude(f64(want)) || error <= absolute);
        compared(where, close || got == want || (got != got && want != want), got, want);
    }

    WK_DEVICE void report() const {
        if (!failure_.file || platform::atomic_add(&report_->failed_lanes, 1u) != 0)
            return;
        report_->block = platform::block_id();
        report_->lane = platform::thread_id();
        report_->line = failure_.line;
        report_->left = left_;
        report_->right = right_;
        report_->note = note_;
        copy_text(report_->file, failure_.file);
        copy_text(report_->expression, failure_.expression);
        copy_text(report_->note_name, note_name_);
    }

private:
    WK_DEVICE static f64 magnitude(f64 x) { return x < 0 ? -x : x; }

    template <class A, class B>
    WK_DEVICE void compared(site where, bool holds, const A &a, const B &b) {
        if (holds || failure_.file)
            return;
        failure_ = where;
        left_ = shown(a);
        right_ = shown(b);
    }

    wk_test_report *report_;
    u64 scratch_;
    site failure_{};
    wk_test_value left_{}, right_{}, note_{};
    const char *note_name_ = "";
};

} // namespace wk::testing
