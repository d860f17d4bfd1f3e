// The scalar types by their width, and the raw words that memory accesses move.
#pragma once

#include <kernels/platform/compiler.hpp>

namespace wk {

using i8 = signed char;
using u8 = unsigned char;
using i16 = short;
using u16 = unsigned short;
using i32 = int;
using u32 = unsigned;
using i64 = long long;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;
using usize = decltype(sizeof(0));

// Narrow floats are only stored; convert.hpp gives their values.
struct f16 {
    u16 bits;
};
struct bf16 {
    u16 bits;
};
struct f8e4m3 {
    u8 bits;
};
struct f8e5m2 {
    u8 bits;
};
struct f8e4m3fnuz {
    u8 bits;
};
struct f8e5m2fnuz {
    u8 bits;
};
struct f8e8m0 {
    u8 bits;
};

// A 4-bit value takes a byte, whose upper half is zero. math/bits.hpp packs and unpacks them.
struct i4 {
    u8 bits;
};
struct u4 {
    u8 bits;
};
struct f4e2m1 {
    u8 bits;
};

template <int N>
struct words {
    u32 word[N];
};

template <class To, class From>
WK_DEVICE constexpr To bit_cast(const From &from) {
    static_assert(sizeof(To) == sizeof(From), "bit_cast keeps the size");
#if WK_CUDA_BEFORE(12, 3)
    To to{}; // so with these compilers, it is no constant expression
    memcpy(&to, &from, sizeof to);
    return to;
#else
    return __builtin_bit_cast(To, from);
#endif
}

// When the next kernel of a dependent launch may be placed on the device, to wait there. Placed among the
// blocks of a running kernel, its own are spread unevenly, which hurts if it has just one round of them.
enum class successor { at_once, once_running, at_end };

namespace platform {
// What pair_math can do to the two f16 in each of two words. Maximum and minimum are NaN if either is.
enum class pair_op { add, multiply, maximum, minimum, prelu };
} // namespace platform

} // namespace wk
