// Keeps a heavy function of single elements as one copy that is called.
//
// A kernel evaluates its body for each of the dozens of elements that a lane holds, and the compiler inlines
// every one. Past some size that takes minutes and spills, while a call costs next to nothing beside the
// body.
#pragma once

#include <kernels/platform/compiler.hpp>

#if defined(WK_NVIDIA)
#define WK_CALLED __device__ __noinline__
#elif defined(WK_AMD)
#define WK_CALLED __attribute__((device, noinline))
#else
#define WK_CALLED __attribute__((noinline))
#endif

namespace wk {
namespace detail {
// All by value, since a reference would put its object in scratch memory.
template <class F, class... Arguments>
static WK_CALLED auto call(F f, Arguments... arguments) {
    return f(arguments...);
}
} // namespace detail

template <class F>
struct outlined {
    F f;

    template <class... Arguments>
    WK_DEVICE auto operator()(const Arguments &...arguments) const {
        return detail::call(f, arguments...);
    }
};

template <class F>
WK_DEVICE outlined<F> outline(const F &f) {
    return {f};
}

} // namespace wk
