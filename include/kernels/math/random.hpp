// Random numbers that are a pure function of a seed and a counter, and so the same on every device.
#pragma once

#include <kernels/platform.hpp>

namespace wk::math {

// A block of Philox4x32-10 (Salmon et al., SC 2011), whose counter's upper half is 0.
WK_DEVICE words<4> philox(u64 key, u64 block) {
    words<4> state{{u32(block), u32(block >> 32), 0, 0}};
    WK_UNROLL
    for (u32 round = 0; round < 10; round++) {
        const u64 first = u64(state.word[0]) * 0xd2511f53u, second = u64(state.word[2]) * 0xcd9e8d57u;
        state = {{u32(second >> 32) ^ state.word[1] ^ (u32(key) + round * 0x9e3779b9u), u32(second),
                  u32(first >> 32) ^ state.word[3] ^ (u32(key >> 32) + round * 0xbb67ae85u), u32(first)}};
    }
    return state;
}

// The block that a body last drew from. Neighbouring elements mostly share theirs, whatever the counter
// starts at.
struct last_block {
    mutable u64 seed = 0, number = ~0ull; // which is no block's
    mutable words<4> drawn{};
};

// An odd multiple of 2^-24 in (0, 1).
WK_DEVICE f32 random(u64 seed, u64 counter, const last_block &last = {}) {
    if (counter >> 2 != last.number || seed != last.seed)
        last.drawn = philox(seed, counter >> 2);
    last.seed = seed, last.number = counter >> 2;
    const words<4> block = last.drawn;
    const u32 even = counter & 2 ? +block.word[2] : +block.word[0],
              odd = counter & 2 ? +block.word[3] : +block.word[1];
    // 23 bits under the exponent of 1, and then one exact subtraction.
    return bit_cast<f32>(platform::funnel_shift(counter & 1 ? odd : even, 0x7f, 9)) - (1 - 0x1p-24f);
}

} // namespace wk::math
