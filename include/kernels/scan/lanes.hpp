// Scans over the lanes of a wave and of a block, in a fixed order.
#pragma once

#include <kernels/line.hpp>
#include <kernels/platform/collective.hpp>
#include <kernels/scan/operations.hpp>
#include <kernels/wave.hpp>

namespace wk {

WK_DEVICE u32 lane_in_wave() { return platform::thread_id() % platform::wave_size; }

template <class T>
WK_DEVICE T shuffle_from(const T &value, u32 lane) {
    auto parts = bit_cast<words<sizeof(T) / 4>>(value);
    WK_UNROLL
    for (u32 &word : parts.word)
        word = platform::shuffle(word, lane % platform::wave_size);
    return bit_cast<T>(parts);
}

template <class State>
struct scanned {
    State before, total;
};

// Over Lanes lanes of a wave that lie Step apart. After each exchange a lane knows the total of twice as
// many.
template <class Op, int Lanes, int Step = 1>
WK_DEVICE scanned<typename Op::state> wave_scan(const typename Op::state &own) {
    scanned<typename Op::state> sums{Op::identity(), own};
    if constexpr (Lanes > 1) {
        constexpr int mask = Lanes / 2 * Step;
        sums = wave_scan<Op, Lanes / 2, Step>(own);
        const auto other = shuffle_xor<mask>(sums.total);
        const bool is_later = platform::thread_id() & mask;
        sums.before = is_later ? Op::combine(other, sums.before) : sums.before;
        sums.total =
            Op::commutes || is_later ? Op::combine(other, sums.total) : Op::combine(sums.total, other);
    }
    return sums;
}

// Over the parts of a line_layout, given the total of the lane's own. `room` has a state for each part of
// each line, and is read after the barrier in here.
template <class Op, class Layout>
WK_DEVICE scanned<typename Op::state> scan_parts(const typename Op::state &own, typename Op::state *room) {
    scanned<typename Op::state> sums{Op::identity(), Layout::parts == 1 ? own : Op::identity()};
    if constexpr (Layout::parts > 1) {
        room += Layout::own_line();
        if (Layout::lane() % Layout::in_wave == 0)
            store_value(room + Layout::part() * Layout::lines, own);
        platform::barrier();
        if constexpr (Layout::parts <= Layout::in_wave && Layout::parts > 4) {
            const int part = Layout::lane() % Layout::parts;
            sums = wave_scan<Op, Layout::parts, Layout::step>(load_value(room + part * Layout::lines));
            sums.before = shuffle_from(sums.before, lane_in_wave() + (Layout::part() - part) * Layout::step);
        } else {
            WK_UNROLL
            for (int part = 0; part < Layout::parts; part++) {
                sums.before = part == Layout::part() ? sums.total : sums.before;
                sums.total = Op::combine(sums.total, load_value(room + part * Layout::lines));
            }
        }
    }
    return sums;
}

// Counts over all the lanes of a block. `room` has a word for each wave.
template <int Block>
WK_DEVICE scanned<u32> count_lanes(u32 own, u32 *room) {
    const auto in_wave = wave_scan<op::cumsum<u32>, platform::wave_size>(own);
    const auto waves = scan_parts<op::cumsum<u32>, line_layout<Block, 1, false, 1>>(in_wave.total, room);
    return {waves.before + in_wave.before, waves.total};
}

} // namespace wk
