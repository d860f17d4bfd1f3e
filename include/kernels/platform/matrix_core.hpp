// Which matrix cores the target has. The emulator has those of the architecture that it stands for.
#pragma once

#include <kernels/platform.hpp>

namespace wk::platform::matrix {

enum class core_kind { none, mma, mfma, wmma_rdna3, wmma_rdna4 };

inline constexpr core_kind core =
#if defined(WK_EMULATED) && defined(WK_MATRIX_CORE)
    core_kind::WK_MATRIX_CORE;
#elif defined(WK_NVIDIA) && WK_SM >= 80
    core_kind::mma;
#elif defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
    core_kind::mfma;
#elif defined(__GFX11__)
    core_kind::wmma_rdna3;
#elif defined(__gfx1200__) || defined(__gfx1201__)
    core_kind::wmma_rdna4;
#else
    core_kind::none;
#endif

} // namespace wk::platform::matrix
