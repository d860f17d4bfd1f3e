// WK_LONE_KERNEL(block) is WK_KERNEL, for a block that has a compute unit to itself. Left to itself, ptxas
// may spill to make room for more.
#pragma once

#include <kernels/platform.hpp>

#if defined(WK_NVIDIA)
#define WK_LONE_KERNEL(block) extern "C" __global__ void __launch_bounds__(block, 1)
#else
#define WK_LONE_KERNEL(block) WK_KERNEL(block)
#endif
