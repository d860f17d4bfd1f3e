// The instructions of matrix_instructions.hpp under emulation, each with the register layout of its manual.
#pragma once

#include <kernels/platform/matrix_core.hpp>
#include <kernels/types/convert.hpp>

namespace wk::platform::matrix {
namespace manual {

// For A, `index` is the row; for B and D, the column.
struct place {
    int index, other;
};

// Where half `h` of a lane's registers lies in A or B: `other` is k.
constexpr place input(bool is_a, int lane, int h) {
    switch (core) {
    case core_kind::mma:
        return is_a ? place{lane / 4 + h / 2 % 2 * 8, lane % 4 * 2 + h % 2 + h / 4 * 8}
                    : place{lane / 4, lane % 4 * 2 + h % 2 + h / 2 * 8};
    case core_kind::mfma: return {lane % 16, lane / 16 * 4 + h};
    case core_kind::wmma_rdna3: return {lane % 16, h};
    default: return {lane % 16, h / 4 * 8 + lane / 16 * 4 + h % 4};
    }
}

// Where register `r` of a lane lies in C and D: `other` is the row.
constexpr place output(int lane, int r) {
    switch (core) {
    case core_kind::mma: return {lane % 4 * 2 + r % 2, lane / 4 + r / 2 * 8};
    case core_kind::mfma: return {lane % 16, lane / 16 * 4 + r};
    case core_kind::wmma_rdna3: return {lane % 16, 2 * r + lane / 16};
    default: return {lane % 16, lane / 16 * 8 + r};
    }
}

} // namespace manual

// The lanes lay the matrices out on the stack of the first, and a shuffle is where they meet.
template <class T, class A, class B, class C>
C instruction(const A &a, const B &b, C c) {
    using matrix = f32[16][16];
    constexpr int copies = core == core_kind::wmma_rdna3 ? 2 : 1;
    matrix own[2 * copies];
    const u64 address = reinterpret_cast<u64>(own);
    matrix *const shared =
        reinterpret_cast<matrix *>(u64(shuffle(u32(address >> 32), 0)) << 32 | shuffle(u32(address), 0));
    const int lane = int(thread_id() % wave_size), copy = lane * copies / wave_size;
    const auto lay_out = [&](bool is_a, const u32 *word, int count) {
        for (int h = 0; h < 2 * count; h++) {
            const manual::place at = manual::input(is_a, lane, h);
            shared[2 * copy + !is_a][at.index][at.other] = convert<f32>(T{u16(word[h / 2] >> h % 2 * 16)});
        }
    };
    lay_out(true, a.word, sizeof a / 4);
    lay_out(false, b.word, sizeof b / 4);
    shuffle(0, 0);
    if (copies == 2 && lane == 0 && __builtin_memcmp(shared, shared + copies, 2 * sizeof(matrix)) != 0)
        fail(__FILE__, __LINE__, "the halves of the wave must give WMMA the same operands");
    for (int r = 0; r < int(sizeof c / 4); r++) {
        const manual::place at = manual::output(lane, r);
        const f32 *const row = shared[0][at.other], *const column = shared[1][at.index];
        f64 sum = bit_cast<f32>(c.word[r]);
        for (int k = 0; k < 16; k++)
            sum += f64(row[k]) * column[k];
        c.word[r] = bit_cast<u32>(f32(sum));
    }
    shuffle(0, 0);
    return c;
}

} // namespace wk::platform::matrix
