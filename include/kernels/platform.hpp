// The bare primitives of the target, in namespace wk::platform. Only platform/ knows a vendor.
//
// Every platform defines the same names. Launches are one-dimensional.
//
//   WK_DEVICE                 a device function, always inlined
//   WK_KERNEL(block)          starts a kernel: WK_KERNEL(256) name(const WK_GRID_CONSTANT S s) {...}
//   WK_GRID_CONSTANT          lets a kernel index its argument at run time with no copy to scratch
//   WK_UNROLL, WK_NO_UNROLL   go before a loop
//
//   wave_size                 lanes in a wave: WK_WAVE_SIZE, or else the target's default
//   thread_id, block_id, block_size, block_count
//   await_predecessor()       in a dependent launch, until the kernel before has ended and its writes show
//   release_successor(x = 1)  unless x is 0: a dependent launch after this kernel may start, once every block
//                             has said so
//   begin_kernel<successor>() both, in the order that is named
//   barrier()                 the block's threads meet, and see each other's writes
//   lds()                     the launch's dynamic LDS, 16-byte aligned
//   advanced_in_lds(p, n)     p + n, for a place in LDS
//   global_pointer<T>(u64)    a pointer that the compiler knows to be to global memory
//   load<Bytes>, store<Bytes> one aligned access of 1, 2, 4, 8 or 16 bytes, to global memory or LDS
//   load_once, store_once     the same, to global memory, and asks the caches not to keep it
//   copy_to_lds(to, from)     16 aligned bytes, which have landed once this thread passes await_copies()
//   close_copy_group()        ends a group of copies; await_copy_groups<N>() waits for all but the newest N
//   reads_any_lds             whether a load from outside the block's LDS is harmless
//   has_async_copies          whether copy_to_lds bypasses the registers
//   shuffle_xor<Mask>(value)  the value of lane ^ Mask; every lane of the wave takes part
//   butterfly(value, mask)    the same, for a mask that is a constant only once loops are unrolled
//   shuffle(value, lane)      the value of that lane
//   fence()                   acquire and release, across the device
//   release(), acquire()      its two halves
//   publish(address, word)    a store that other blocks see once this lane has passed release_published(),
//                             which costs less than release() where that writes back a whole cache
//   atomic_add(address, x)    u32 or f32 in global memory, relaxed
//   has_clusters              whether the cluster and mailbox primitives exist
//   cluster_barrier()         the cluster's threads meet, and see each other's writes
//   cluster_lds(own, rank)    the same place in the LDS of the cluster's block of that rank
//   open_mailboxes(at, count) starts a cluster's mailboxes in LDS; await_mailboxes() must precede a post
//   post(rank, mailbox, own, word)  stores to that place in another block's LDS, and counts it in its mailbox
//   await_mail(mailbox, bytes)      until that many have landed; a mailbox serves once
//   funnel_shift(low, high, bits), mul_high(a, b), leading_zeros(x)
//   end_loads()               the loads before this are all issued before the code after it
//   arrived(word)             a loaded word; its uses, and so the wait for it, come no earlier than here
//   uniform(x)                x, which is the same in every lane of the wave
//   opaque(x)                 makes the compiler forget what it derived from x
//   fail(file, line, message) reports, where the platform can, and traps
//
// Each also has a *_math.hpp, with the instructions that convert.hpp and math.hpp are built on.
//
//   fast_exp2, fast_log2, fast_reciprocal, fast_sqrt, fast_rsqrt
//                             one f32 instruction each, good to 2^-22, which flushes denormals;
//                             fast_log2's error is absolute between 0.5 and 2
//   fma, abs, copysign, floor, ceil, round, trunc       exact, for f32 and f64
//   maximum, minimum          f32; NaN if either is
//   extremes_are_dear         whether those take several instructions
//   maximum_number, minimum_number      f32; ignore a NaN
//   truncate_to_i32           f32; saturates, and gives 0 for NaN
//   converts<T>               whether widen and narrow exist for the narrow float T
//   widen(T)                  to f32
//   narrow<T>(low, high)      two f32 as a packed pair of T, by the rules of convert.hpp
//   narrows_numbers<T>        whether narrow_numbers<T> exists: as narrow, but for no NaN
//   has_pair_math             whether pair_math exists
//   pair_math<Op>(a, b)       on packed pairs of f16; keeps denormals
//   library::                 the vendor's math library, as listed in platform/library.hpp
#pragma once

#include <kernels/platform/scalars.hpp>

#if defined(WK_AMD)
#include <kernels/platform/amd.hpp>
#elif defined(WK_NVIDIA)
#include <kernels/platform/nvidia.hpp>
#else
#include <kernels/platform/emulated.hpp>
#endif

namespace wk::platform {

// What only AMD has its own way to do.
#if !defined(WK_AMD)
inline constexpr bool reads_any_lds = false;

template <int Bytes>
WK_DEVICE auto load_once(const void *from) {
#if defined(WK_NVIDIA)
    if constexpr (Bytes == 16)
        return bit_cast<words<4>>(__ldcs(static_cast<const uint4 *>(from)));
    else
#endif
        return load<Bytes>(from);
}

template <int Bytes>
WK_DEVICE void store_once(void *to, words<(Bytes + 3) / 4> value) {
    store<Bytes>(to, value);
}

WK_DEVICE void publish(u32 *to, u32 word) { store<4>(to, words<1>{{word}}); }
WK_DEVICE void release_published() { release(); }

template <class T>
inline constexpr bool narrows_numbers = false;
template <class T>
WK_DEVICE u32 narrow_numbers(f32 low, f32 high);
#endif

// In 32 bits. NVRTC would widen each offset to 64, and then give each element an address of its own.
template <class T>
WK_DEVICE T *advanced_in_lds(T *from, int elements) {
#if defined(WK_NVIDIA)
    return static_cast<T *>(__cvta_shared_to_generic(lds_address(from) + u32(elements) * u32(sizeof(T))));
#else
    return from + elements;
#endif
}

template <successor Starts = successor::at_once>
WK_DEVICE void begin_kernel() {
    if constexpr (Starts == successor::at_once)
        release_successor();
    await_predecessor();
    if constexpr (Starts == successor::once_running)
        release_successor();
}

} // namespace wk::platform

#ifndef WK_ASSERT
#if defined(WK_DEBUG) || defined(WK_EMULATED)
#define WK_ASSERT(condition) ((condition) ? void() : ::wk::platform::fail(__FILE__, __LINE__, #condition))
#else
#define WK_ASSERT(condition) void()
#endif
#endif
