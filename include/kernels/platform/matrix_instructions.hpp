// Each vendor's instruction for D = A B + C, on registers as its manual lays them out. Kernels use
// matrix.hpp.
//
//   mma         mma.sync.m16n8k16          PTX ISA, "Matrix Fragments for mma.m16n8k16"
//   mfma        v_mfma_f32_16x16x16        CDNA ISA guides, "Matrix Arithmetic Instructions"
//   wmma_rdna3  v_wmma_f32_16x16x16        RDNA 3 and 4 ISA guides, "Wave Matrix Multiply Accumulate"
//   wmma_rdna4
#pragma once

#include <kernels/platform/matrix_core.hpp>
#include <kernels/traits.hpp>

#if defined(WK_EMULATED)
#include <kernels/platform/emulated_matrix.hpp>
#else

namespace wk::platform::matrix {

#if defined(WK_NVIDIA)

template <class T, class A, class B, class C>
WK_DEVICE C instruction(const A &a, const B &b, C c) {
#define WK_MMA(type)                                                         \
    asm("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 "       \
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"    \
        : "+r"(c.word[0]), "+r"(c.word[1]), "+r"(c.word[2]), "+r"(c.word[3]) \
        : "r"(a.word[0]), "r"(a.word[1]), "r"(a.word[2]), "r"(a.word[3]), "r"(b.word[0]), "r"(b.word[1]))
    if constexpr (is_same<T, f16>)
        WK_MMA("f16");
    else
        WK_MMA("bf16");
#undef WK_MMA
    return c;
}

#else

template <class Element, class Registers>
WK_DEVICE auto as_vector(const Registers &registers) {
    typedef Element vector __attribute__((ext_vector_type(sizeof(Registers) / sizeof(Element))));
    return __builtin_bit_cast(vector, registers);
}

template <class T, class A, class B, class C>
WK_DEVICE C instruction(const A &a, const B &b, const C &c) {
    using element = conditional_t<is_same<T, f16>, _Float16, i16>;
    [[maybe_unused]] const auto x = as_vector<element>(a), y = as_vector<element>(b);
    auto sums = as_vector<f32>(c);
    if constexpr (is_same<T, f16>) {
#if defined(__GFX12__)
        sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(x, y, sums);
#elif defined(__GFX11__)
        sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(x, y, sums);
#else
        sums = __builtin_amdgcn_mfma_f32_16x16x16f16(x, y, sums, 0, 0, 0);
#endif
    } else {
#if defined(__GFX12__)
        sums = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(x, y, sums);
#elif defined(__GFX11__)
        sums = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(x, y, sums);
#elif defined(__gfx908__)
        sums = __builtin_amdgcn_mfma_f32_16x16x8bf16(x.lo, y.lo, sums, 0, 0, 0);
        sums = __builtin_amdgcn_mfma_f32_16x16x8bf16(x.hi, y.hi, sums, 0, 0, 0);
#else
        sums = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(x, y, sums, 0, 0, 0);
#endif
    }
#if defined(WK_RDNA)
    // LLVM 19 sinks a WMMA into a later branch, where the lanes that hold its operands are switched off.
    asm volatile("" : "+v"(sums));
#endif
    return __builtin_bit_cast(C, sums);
}

#endif

} // namespace wk::platform::matrix

#endif
