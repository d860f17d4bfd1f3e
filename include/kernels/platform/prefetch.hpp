// A hint that an address in global memory will be read soon, which brings its line to the L2.
#pragma once

#include <kernels/platform.hpp>

namespace wk::platform {

// AMD's GPUs have no such instruction for their vector caches.
WK_DEVICE void prefetch([[maybe_unused]] const void *address) {
#if defined(WK_NVIDIA)
    asm volatile("prefetch.global.L2 [%0];" ::"l"(__cvta_generic_to_global(address)));
#endif
}

} // namespace wk::platform
