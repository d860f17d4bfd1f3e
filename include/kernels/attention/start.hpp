// What attention does while the kernel before it still runs. Its first loads hang on one another (a length, a
// page's number, a key), and each would otherwise wait for memory in turn. A prefetch fills only the L2,
// where what that kernel goes on to write is still seen.
#pragma once

#include <kernels/index.hpp>
#include <kernels/operand.hpp>
#include <kernels/platform/prefetch.hpp>

namespace wk::attention {

// A small tensor, by the first wave of each block.
WK_DEVICE void prefetch_tensor(u64 address, u64 bytes) {
    constexpr u32 line = 128;
    const u32 own = (platform::block_id() * platform::wave_size + per_wave::id()) * line;
    if (wave_id() == 0 && bytes)
        platform::prefetch(platform::global_pointer<u8>(address) + own % u32(bytes));
}

template <class T, access Access, class Locator, class Bounds, caching Caching, class Runs>
WK_DEVICE void prefetch_runs(const input_operand<T, Access, Locator, Bounds, Caching> &input,
                             const Runs &runs) {
    WK_UNROLL
    for (const auto &run : runs.items)
        if (run.live && input.locator.has(run.start))
            platform::prefetch(input.data + input.locator.offset(run.start));
}

// Any other input is not in memory.
template <class Input, class Runs>
WK_DEVICE void prefetch_runs(const Input &, const Runs &) {}

// The two kinds of attend()'s `start`: after arguments::begin(), and after begin_early().
struct has_started {
    template <class Prefetch>
    WK_DEVICE void operator()(const Prefetch &) const {}
};

template <class Arguments>
WK_DEVICE auto early_start(const Arguments &given) {
    return [&given](const auto &prefetch) {
        if (given.follows_own)
            prefetch();
        given.begin();
    };
}

} // namespace wk::attention
