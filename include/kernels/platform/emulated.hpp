// The primitives under SIMT emulation: each is a call into the library, which runs a fiber per lane and
// checks what a GPU would let pass in silence.
#pragma once

#include <kernels/platform/emulated_abi.hpp>
#include <kernels/platform/emulated_math.hpp>
#include <kernels/platform/scalars.hpp>

#ifndef WK_WAVE_SIZE
#define WK_WAVE_SIZE 64
#endif

#define WK_GRID_CONSTANT
#define WK_UNROLL
#define WK_NO_UNROLL

// The macro never sees its kernel's name, so the launch bound reaches the library through a section.
#define WK_KERNEL(block) WK_KERNEL_NUMBERED(block, __COUNTER__)
#define WK_KERNEL_NUMBERED(block, number) WK_KERNEL_PASTED(block, number)
#define WK_KERNEL_PASTED(block, number)                                                          \
    __attribute__((used, section("wk_bounds"))) static const unsigned wk_bound_##number = block; \
    extern "C" void

// The library puts this after the source, since C cannot pass a struct of unknown type by value.
#define WK_EMULATED_ENTRY(kernel)                                                                 \
    extern "C" __attribute__((weak, visibility("hidden"))) const unsigned __start_wk_bounds[],    \
        __stop_wk_bounds[];                                                                       \
    extern "C" __attribute__((visibility("default"))) const wk_emulated_entry wk_kernel_entry = { \
        #kernel,                                                                                  \
        [](const void *arguments) { ::wk::platform::emulator::call(kernel, arguments); },         \
        ::wk::platform::emulator::argument_bytes(kernel),                                         \
        WK_WAVE_SIZE,                                                                             \
        __start_wk_bounds,                                                                        \
        __stop_wk_bounds};

// As a last parameter, these give a fault the caller's place.
#define WK_CALLER const char *file = __builtin_FILE(), int line = __builtin_LINE()

namespace wk::platform {

namespace emulator {

__attribute__((always_inline)) inline wk_lane_view *lane() {
    const usize last_byte = reinterpret_cast<usize>(__builtin_frame_address(0)) | (WK_LANE_STACK_BYTES - 1);
    return reinterpret_cast<wk_lane_view **>(last_byte + 1)[-1];
}

inline void check(wk_access access, const void *address, u32 bytes, const char *file, int line) {
    wk_lane_view *const self = lane();
    self->runtime->check_access(self, access, address, bytes, file, line);
}

template <class Arguments>
void call(void (*kernel)(Arguments), const void *arguments) {
    kernel(*static_cast<const Arguments *>(arguments));
}

template <class Arguments>
constexpr u32 argument_bytes(void (*)(Arguments)) {
    return __is_empty(Arguments) ? 0 : sizeof(Arguments);
}

// A kernel whose arguments are preloaded has a parameter for each word.
template <class... Rest, class... Taken>
void call(void (*kernel)(u64, u64, Rest...), const void *arguments, Taken... taken) {
    if constexpr (sizeof...(Taken) == 2 + sizeof...(Rest))
        kernel(taken...);
    else
        call(kernel, arguments, taken..., static_cast<const u64 *>(arguments)[sizeof...(Taken)]);
}

template <class... Rest>
constexpr u32 argument_bytes(void (*)(u64, u64, Rest...)) {
    return 8 * (2 + sizeof...(Rest));
}

} // namespace emulator

inline constexpr int wave_size = WK_WAVE_SIZE;
inline constexpr bool has_clusters = true;
inline constexpr bool has_async_copies = wave_size == 32; // so that code for either case gets run

WK_DEVICE u32 thread_id() { return emulator::lane()->thread_id; }
WK_DEVICE u32 block_id() { return emulator::lane()->block_id; }
WK_DEVICE u32 block_size() { return emulator::lane()->block_size; }
WK_DEVICE u32 block_count() { return emulator::lane()->block_count; }
WK_DEVICE u8 *lds() { return emulator::lane()->lds; }

WK_DEVICE void await_predecessor() {}
WK_DEVICE void release_successor(u32 /*if_not_zero*/ = 1) {}

[[noreturn]] WK_DEVICE void fail(const char *file, int line, const char *message) {
    wk_lane_view *const self = emulator::lane();
    self->runtime->fail(self, message, file, line);
    __builtin_unreachable();
}

WK_DEVICE void barrier(WK_CALLER) {
    wk_lane_view *const self = emulator::lane();
    self->runtime->barrier(self, file, line);
}

WK_DEVICE void cluster_barrier(WK_CALLER) {
    wk_lane_view *const self = emulator::lane();
    self->runtime->cluster_barrier(self, file, line);
}

WK_DEVICE u8 *cluster_lds(u8 *own, u32 rank, WK_CALLER) {
    wk_lane_view *const self = emulator::lane();
    return static_cast<u8 *>(self->runtime->cluster_lds(self, own, rank, file, line));
}

template <class T>
WK_DEVICE T *global_pointer(u64 address) {
    return reinterpret_cast<T *>(address);
}

template <int Bytes>
WK_DEVICE words<(Bytes + 3) / 4> load(const void *from, WK_CALLER) {
    static_assert(Bytes == 1 || Bytes == 2 || Bytes == 4 || Bytes == 8 || Bytes == 16);
    emulator::check(WK_ACCESS_LOAD, from, Bytes, file, line);
    words<(Bytes + 3) / 4> value{};
    __builtin_memcpy(&value, from, Bytes);
    return value;
}

template <int Bytes>
WK_DEVICE void store(void *to, words<(Bytes + 3) / 4> value, WK_CALLER) {
    static_assert(Bytes == 1 || Bytes == 2 || Bytes == 4 || Bytes == 8 || Bytes == 16);
    emulator::check(WK_ACCESS_STORE, to, Bytes, file, line);
    __builtin_memcpy(to, &value, Bytes);
}

WK_DEVICE void open_mailboxes(u64 *, int) {}
WK_DEVICE void await_mailboxes(WK_CALLER) { cluster_barrier(file, line); }
WK_DEVICE void await_mail(u64 *, u32, WK_CALLER) { cluster_barrier(file, line); }
WK_DEVICE void post(u32 rank, u64 *, u32 *own, u32 value) {
    store<4>(cluster_lds(reinterpret_cast<u8 *>(own), rank), words<1>{{value}});
}

WK_DEVICE void copy_to_lds(void *to, const void *from, WK_CALLER) {
    wk_lane_view *const self = emulator::lane();
    self->runtime->copy_to_lds(self, to, from, file, line);
}

WK_DEVICE void await_copies() {
    wk_lane_view *const self = emulator::lane();
    self->runtime->await_copies(self);
}

WK_DEVICE void close_copy_group() {}
template <int>
WK_DEVICE void await_copy_groups() {
    await_copies();
}

WK_DEVICE u32 shuffle(u32 value, u32 lane, WK_CALLER) {
    wk_lane_view *const self = emulator::lane();
    return self->runtime->shuffle(self, value, lane, file, line);
}

WK_DEVICE u32 butterfly(u32 value, int mask, WK_CALLER) {
    return shuffle(value, (thread_id() % wave_size) ^ mask, file, line);
}

template <int Mask>
WK_DEVICE u32 shuffle_xor(u32 value, WK_CALLER) {
    static_assert(Mask > 0 && Mask < wave_size && (Mask & (Mask - 1)) == 0);
    return butterfly(value, Mask, file, line);
}

WK_DEVICE void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
WK_DEVICE void release() { fence(); }
WK_DEVICE void acquire() { fence(); }

WK_DEVICE u32 atomic_add(u32 *address, u32 value, WK_CALLER) {
    emulator::check(WK_ACCESS_ATOMIC, address, sizeof value, file, line);
    return __atomic_fetch_add(address, value, __ATOMIC_RELAXED);
}

WK_DEVICE void atomic_add(f32 *address, f32 value, WK_CALLER) {
    emulator::check(WK_ACCESS_ATOMIC, address, sizeof value, file, line);
    f32 seen, sum;
    __atomic_load(address, &seen, __ATOMIC_RELAXED);
    do
        sum = seen + value;
    while (!__atomic_compare_exchange(address, &seen, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
}

WK_DEVICE u32 funnel_shift(u32 low, u32 high, u32 bits, WK_CALLER) {
    if (bits > 31)
        fail(file, line, "funnel_shift by more than 31 bits");
    return u32((u64(high) << 32 | low) >> bits);
}

WK_DEVICE u32 mul_high(u32 a, u32 b) { return u32(u64(a) * b >> 32); }
WK_DEVICE int leading_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
WK_DEVICE u32 arrived(u32 loaded) { return loaded; }
WK_DEVICE void end_loads() {}
WK_DEVICE u32 uniform(u32 x) { return x; }
WK_DEVICE void opaque(u32 &x) { asm volatile("" : "+r"(x)); }

} // namespace wk::platform

#undef WK_CALLER
