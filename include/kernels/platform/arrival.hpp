// Tells the last of some blocks to arrive that it is the last. It then sees what the others have published.
#pragma once

#include <kernels/platform.hpp>

namespace wk::platform {

// Every lane of the block takes part. The counter is zero before the first block arrives, and after the last.
// `answer` is a word of LDS.
WK_DEVICE bool arrives_last(u32 *counter, u32 blocks, u32 *answer, [[maybe_unused]] bool has_published) {
#if defined(WK_NVIDIA)
    // Order is cumulative through a barrier, so one lane's atomic serves the block, and spares it two fences.
    barrier();
    if (thread_id() == 0)
        asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(*answer)
                     : "l"(__cvta_generic_to_global(counter)), "r"(blocks - 1)
                     : "memory");
    barrier();
    return *answer == blocks - 1;
#else
    if (has_published)
        release_published();
    barrier();
    if (thread_id() == 0) {
        const bool last = atomic_add(counter, 1u) == blocks - 1;
        if (last)
            store<4>(counter, words<1>{});
        store<4>(answer, words<1>{{last}});
    }
    barrier();
    const bool last = load<4>(answer).word[0];
    if (last)
        acquire();
    return last;
#endif
}

} // namespace wk::platform
