// A scan in one pass over memory. A lane scans its own neighbouring elements, and then learns what came
// before them from each wider circle in turn:
//
//   lane  --shuffles-->  part  --LDS-->  tile  --scan/look_back.hpp-->  line
#pragma once

#include <kernels/scan/look_back.hpp>

namespace wk {

namespace detail {
constexpr int ticket_bytes = 16;
}

// The tile of `line` that begins at `first`. LDS has a ticket, and a state for each line and for each part.
template <class Op, class Layout, class Line, class Reader, class Writer, class Carry = no_carry>
WK_DEVICE void scan_tile(const Line &line, typename Line::index_type first, const Reader &reader,
                         const Writer &writer, const Carry &carry = {}) {
    using state = typename Op::state;
    constexpr int count = Layout::runs * Reader::width, span = Layout::across ? count : Reader::width;
    const auto start = [&](int run) { return first + Layout::template start_of<Reader::width>(run); };
    const auto loaded = reader.template load<Layout::runs>(line, start, reader.length);

    // Elements past the end come after all that are written, so they need no mask.
    array<state, count> own;
    WK_UNROLL
    for (int i = 0; i < count; i++) {
        const state element = Op::of(reader.element(loaded, i), i == 0 && start(0) == 0);
        own.items[i] = i % span ? Op::combine(own.items[i - (i > 0)], element) : element;
    }
    state of_part = Op::identity();
    WK_UNROLL
    for (int first_own = 0; first_own < count; first_own += span) {
        const auto lanes = wave_scan<Op, Layout::in_wave, Layout::step>(own.items[first_own + span - 1]);
        const state before = Op::combine(of_part, lanes.before);
        WK_UNROLL
        for (int i = 0; i < span; i++)
            own.items[first_own + i] = Op::combine(before, own.items[first_own + i]);
        of_part = Op::combine(of_part, lanes.total);
    }

    state *const room = lds_at<state>(detail::ticket_bytes);
    const auto parts = scan_parts<Op, Layout>(of_part, room + Layout::lines);
    const state before = Op::combine(carry.template before<Op, Layout>(parts.total, room), parts.before);
    writer.template write<Layout::runs>(
        line, start, [&](int i) { return pack(Op::result(Op::combine(before, own.items[i]))); });
    carry.template finish<Op, Layout>();
}

template <class Op, class Layout, class Line, class Reader>
WK_DEVICE typename Op::state tile_total(const Line &line, typename Line::index_type first,
                                        const Reader &reader) {
    using state = typename Op::state;
    constexpr int count = Layout::runs * Reader::width,
                  span = Layout::across || Op::commutes ? count : Reader::width;
    const auto start = [&](int run) { return first + Layout::template start_of<Reader::width>(run); };
    const auto loaded = reader.template load<Layout::runs>(line, start, reader.length);
    state of_part = Op::identity();
    WK_UNROLL
    for (int at = 0; at < count; at += span) {
        const auto own = tabulate<span>(
            [&](int i) { return Op::of(reader.element(loaded, at + i), at + i == 0 && start(0) == 0); });
        const state of_lane = fold(own, [](const state &a, const state &b) { return Op::combine(a, b); });
        of_part = Op::combine(of_part, wave_scan<Op, Layout::in_wave, Layout::step>(of_lane).total);
    }
    return scan_parts<Op, Layout>(of_part, lds_at<state>(detail::ticket_bytes) + Layout::lines).total;
}

// Lines of several tiles. `grid` is {tiles of a line, groups of lines}: a tile's predecessor starts a whole
// round of groups before it. `counters` are the tickets', and then one for each group.
//
// With few groups, tiles would wait for predecessors that have only just started. Then the blocks Lead: each
// announces its own tile, and scans the one `lag` tickets back, which is still in the cache.
template <class Op, class Layout, bool Lead, class Grid, class Lines, class Reader, class Writer>
WK_DEVICE void scan_tiles(const Grid &grid, i64 lag, i64 pause, u64 counters, u64 records, const Lines &lines,
                          const Reader &reader, const Writer &writer) {
    using Index = typename Lines::index_type;
    constexpr int tile_length = Layout::lanes * Layout::runs * Reader::width;
    u32 *const counter = platform::global_pointer<u32>(counters);
    const auto at_ticket = [&](Index ticket, const auto &f) {
        const auto place = grid.unravel(ticket);
        const u64 group_words = 2 * u64(grid[0]) * (sizeof(typename Op::state) / 4 * Layout::lines);
        f(lines.at(place[1] * Layout::lines + Layout::own_line()), place[0] * tile_length,
          look_back{platform::global_pointer<u64>(records) + place[1] * group_words, counter + 1 + place[1],
                    u32(place[0]), u32(grid[0]), u32(pause), Lead});
    };
    const Index ticket = Index(draw_ticket(counter, u32(grid.count() + lag), lds_at<u32>(0)));
    if constexpr (Lead) {
        if (ticket < grid.count())
            at_ticket(ticket, [&](const auto &line, Index first, const look_back &carry) {
                const auto total = tile_total<Op, Layout>(line, first, reader);
                if (platform::thread_id() < platform::wave_size)
                    carry.announce<Op, Layout>(total);
                platform::barrier();
            });
        if (ticket < Index(lag))
            return;
    }
    at_ticket(ticket - Index(lag), [&](const auto &line, Index first, const look_back &carry) {
        scan_tile<Op, Layout>(line, first, reader, writer, carry);
    });
}

} // namespace wk
