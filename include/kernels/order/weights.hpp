// The weights of kth_largest, in fixed point, so that they add up to the same in any order.
#pragma once

#include <kernels/math/arithmetic.hpp>
#include <kernels/order/key.hpp>

namespace wk {

// Every element counts as 1.
struct unweighted {
    using amount = u32;
    u64 target;

    WK_DEVICE explicit unweighted(f64 k) : target(k <= 0 ? 0 : k < 0x1p32 ? u64(platform::ceil(k)) : ~0ull) {}

    template <class Fed>
    WK_DEVICE u32 of(const Fed &) const {
        return 1;
    }
};

// The unit is the power of two that gives k its Bits bits, so whole weights and simple fractions are exact. A
// weight is capped above k, which changes no answer. One that is negative or NaN counts as 0.
template <class Weight, int Bits>
struct weighted {
    using amount = u64;
    u64 target;
    Weight scale;

    WK_DEVICE explicit weighted(f64 k) {
        constexpr int most = sizeof(Weight) == 4 ? 126 : 1022;
        const int exponent = int(bit_cast<u64>(k) >> 52 & 0x7ff) - 1022;
        const f64 exact = bit_cast<f64>(u64(1023 + greater(lesser(Bits - exponent, most), -most)) << 52);
        scale = Weight(exact);
        target = k <= 0                          ? 0
                 : k * exact < f64(1ull << Bits) ? greater(u64(platform::floor(k * exact + 0.5)), u64(1))
                                                 : ~0ull;
    }

    template <class Fed>
    WK_DEVICE u64 of(const Fed &fed) const {
        const Weight units = math::fma(get<1>(fed), scale, Weight(0.5));
        return u64(lesser(units > 0 ? units : 0, Weight(1ull << Bits)));
    }
};

// In LDS, as two words. The carries add up to the same in any order too.
WK_DEVICE void lds_add_wide(u32 *low, u32 *high, u64 amount) {
    const u32 before = platform::lds_add(low, u32(amount));
    const u32 above = u32((amount + before) >> 32);
    if (above)
        platform::lds_add(high, above);
}

} // namespace wk
