// The primitives of platform.hpp on NVIDIA GPUs, for NVRTC and nvcc.
#pragma once

#include <kernels/platform/nvidia_math.hpp>
#include <kernels/platform/scalars.hpp>
#include <kernels/traits.hpp>

// Left to itself, ptxas spills a large block down to the registers at which two are resident.
#define WK_KERNEL(block) extern "C" __global__ void __launch_bounds__(block, (block) > 512 ? 1 : 0)
#define WK_GRID_CONSTANT __grid_constant__
#define WK_UNROLL _Pragma("unroll")
#define WK_NO_UNROLL _Pragma("unroll 1")

namespace wk::platform {

inline constexpr int wave_size = 32;
inline constexpr bool has_clusters = WK_SM >= 90;
inline constexpr bool has_async_copies = WK_SM >= 80;

WK_DEVICE u32 thread_id() { return threadIdx.x; }
WK_DEVICE u32 block_id() { return blockIdx.x; }
WK_DEVICE u32 block_size() { return blockDim.x; }
WK_DEVICE u32 block_count() { return gridDim.x; }

WK_DEVICE void await_predecessor() {
#if WK_SM >= 90
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// A branch in its place makes the optimiser work out addresses in LDS anew for every access.
WK_DEVICE void release_successor([[maybe_unused]] u32 if_not_zero = 1) {
#if WK_SM >= 90
    asm volatile(
        "{\n\t.reg .pred now;\n\tsetp.ne.u32 now, %0, 0;\n\t@now griddepcontrol.launch_dependents;\n\t}" ::
            "r"(if_not_zero));
#endif
}

WK_DEVICE void barrier() { __syncthreads(); }

WK_DEVICE u32 lds_address(const void *own) { return u32(__cvta_generic_to_shared(own)); }

WK_DEVICE u8 *lds() {
    extern __shared__ __align__(16) u8 wk_dynamic_lds[];
    return wk_dynamic_lds;
}

template <class T>
WK_DEVICE T *global_pointer(u64 address) {
    // Not __cvta_global_to_generic: with it, the optimiser of CUDA 13.0 never finishes some loops.
    T *const pointer = reinterpret_cast<T *>(address);
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

template <int Bytes>
WK_DEVICE words<(Bytes + 3) / 4> load(const void *from) {

    if constexpr (Bytes == 16) {
        const uint4 value = *static_cast<const uint4 *>(from);
        return {{value.x, value.y, value.z, value.w}};
    } else if constexpr (Bytes == 8) {
        const uint2 value = *static_cast<const uint2 *>(from);
        return {{value.x, value.y}};
    } else {
        using unit = conditional_t<Bytes == 4, u32, conditional_t<Bytes == 2, u16, u8>>;
        static_assert(sizeof(unit) == Bytes, "an access is 1, 2, 4, 8 or 16 bytes");
        return {{*static_cast<const unit *>(from)}};
    }
}

// Left to the optimiser, a wide store is split into words, and stays so if it cannot prove the alignment
// again.
template <int Bytes>
WK_DEVICE void store(void *to, words<(Bytes + 3) / 4> value) {
    if constexpr (Bytes == 16) {
        if (__isGlobal(to))
            asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(to)),
                         "r"(value.word[0]), "r"(value.word[1]), "r"(value.word[2]), "r"(value.word[3])
                         : "memory");
        else
            *static_cast<uint4 *>(to) = uint4{value.word[0], value.word[1], value.word[2], value.word[3]};
    } else if constexpr (Bytes == 8) {
        if (__isGlobal(to))
            asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(to)),
                         "r"(value.word[0]), "r"(value.word[1])
                         : "memory");
        else
            *static_cast<uint2 *>(to) = uint2{value.word[0], value.word[1]};
    } else {
        using unit = conditional_t<Bytes == 4, u32, conditional_t<Bytes == 2, u16, u8>>;
        static_assert(sizeof(unit) == Bytes, "an access is 1, 2, 4, 8 or 16 bytes");
        *static_cast<unit *>(to) = static_cast<unit>(value.word[0]);
    }
}

WK_DEVICE void copy_to_lds(void *to, const void *from) {
#if WK_SM >= 80
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(lds_address(to)),
                 "l"(__cvta_generic_to_global(from))
                 : "memory");
#else
    store<16>(to, load<16>(from));
#endif
}

WK_DEVICE void await_copies() {
#if WK_SM >= 80
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

WK_DEVICE void close_copy_group() {
#if WK_SM >= 80
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Until no more than the newest Pending groups of this lane's copies are in flight.
template <int Pending>
WK_DEVICE void await_copy_groups() {
#if WK_SM >= 80
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

WK_DEVICE u32 butterfly(u32 value, int mask) { return __shfl_xor_sync(~0u, value, mask); }

template <int Mask>
WK_DEVICE u32 shuffle_xor(u32 value) {
    static_assert(Mask > 0 && Mask < wave_size && (Mask & (Mask - 1)) == 0, "one bit of the lane number");
    return butterfly(value, Mask);
}

WK_DEVICE u32 shuffle(u32 value, u32 lane) { return __shfl_sync(~0u, value, int(lane)); }

// __threadfence() is sequentially consistent, which costs more.
WK_DEVICE void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }
WK_DEVICE void release() { fence(); }
WK_DEVICE void acquire() { fence(); }

WK_DEVICE u32 atomic_add(u32 *address, u32 value) { return atomicAdd(address, value); }
WK_DEVICE void atomic_add(f32 *address, f32 value) { atomicAdd(address, value); }

#if WK_SM >= 90
// A mailbox counts the bytes that land, so posting needs no fence. A cluster barrier's costs half a
// microsecond.
WK_DEVICE void open_mailboxes(u64 *mailboxes, int count) {
    if (int(thread_id()) < count)
        asm volatile("mbarrier.init.shared.b64 [%0], 1;\n\tfence.mbarrier_init.release.cluster;" ::"r"(
                         lds_address(mailboxes + thread_id()))
                     : "memory");
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

WK_DEVICE void await_mailboxes() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

WK_DEVICE void post(u32 rank, u64 *mailbox, u32 *own, u32 value) {
#if WK_CUDA_BEFORE(12, 1) // which has no st.async, and so pays for a fence
    asm volatile(
        "{\n\t.reg .b32 to, box;\n\t"
        "mapa.shared::cluster.u32 to, %0, %3;\n\t"
        "mapa.shared::cluster.u32 box, %1, %3;\n\t"
        "st.shared::cluster.b32 [to], %2;\n\t"
        "fence.acq_rel.cluster;\n\t"
        "mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [box], 4;\n\t}" ::"r"(lds_address(own)),
        "r"(lds_address(mailbox)), "r"(value), "r"(rank)
        : "memory");
#else
    asm volatile("{\n\t.reg .b32 to, box;\n\t"
                 "mapa.shared::cluster.u32 to, %0, %3;\n\t"
                 "mapa.shared::cluster.u32 box, %1, %3;\n\t"
                 "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [to], %2, [box];\n\t}" ::"r"(
                     lds_address(own)),
                 "r"(lds_address(mailbox)), "r"(value), "r"(rank)
                 : "memory");
#endif
}

WK_DEVICE void await_mail(u64 *mailbox, u32 bytes) {
    if (thread_id() == 0)
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(lds_address(mailbox)),
                     "r"(bytes)
                     : "memory");
    for (u32 landed = 0; !landed;)
        asm volatile("{\n\t.reg .pred done;\n\t"
                     "mbarrier.try_wait.parity.acquire.cluster.shared.b64 done, [%1], 0;\n\t"
                     "selp.u32 %0, 1, 0, done;\n\t}"
                     : "=r"(landed)
                     : "r"(lds_address(mailbox))
                     : "memory");
}

WK_DEVICE void cluster_barrier() {
    asm volatile("barrier.cluster.arrive.release;\n\tbarrier.cluster.wait.acquire;" ::: "memory");
}

WK_DEVICE u8 *cluster_lds(u8 *own, u32 rank) {
    u8 *theirs;
    asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(own), "r"(rank));
    return theirs;
}
#else
__device__ void open_mailboxes(u64 *mailboxes, int count);
__device__ void await_mailboxes();
__device__ void post(u32 rank, u64 *mailbox, u32 *own, u32 value);
__device__ void await_mail(u64 *mailbox, u32 bytes);
__device__ void cluster_barrier();
__device__ u8 *cluster_lds(u8 *own, u32 rank);
#endif

WK_DEVICE u32 funnel_shift(u32 low, u32 high, u32 bits) { return __funnelshift_r(low, high, bits); }
WK_DEVICE u32 mul_high(u32 a, u32 b) { return __umulhi(a, b); }
WK_DEVICE int leading_zeros(u32 x) { return __clz(int(x)); }

WK_DEVICE u32 arrived(u32 loaded) { return loaded; }
WK_DEVICE void end_loads() {}
WK_DEVICE u32 uniform(u32 x) { return x; }
WK_DEVICE void opaque(u32 &x) { asm volatile("" : "+r"(x)); }

// What assert() calls: the driver prints the message with the block and the thread, and ends the kernel.
WK_DEVICE void fail([[maybe_unused]] const char *file, [[maybe_unused]] int line,
                    [[maybe_unused]] const char *message) {
#if defined(__CUDACC_RTC__)
    __assertfail(message, file, u32(line), "kernel", sizeof(char));
#elif WK_SM > 0
    __assert_fail(message, file, u32(line), "kernel");
#endif
}

} // namespace wk::platform
