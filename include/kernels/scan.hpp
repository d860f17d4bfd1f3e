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

// The tile of `line` that begins at `first`. LDS has a ticket, two states for each line, and one for each
// part.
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
    const auto parts = scan_parts<Op, Layout>(of_part, room + 2 * Layout::lines);
    const state before = Op::combine(carry.template before<Op, Layout>(parts.total, room), parts.before);
    writer.template write<Layout::runs>(
        line, start, [&](int i) { return pack(Op::result(Op::combine(before, own.items[i]))); });
    carry.template finish<Op, Layout>();
}

// Lines of several tiles. `grid` is {tiles of a line, groups of lines}: a tile's predecessor starts a whole
// round of groups before it.
template <class Op, class Layout, int Each, class Grid, class Lines, class Reader, class Writer>
WK_DEVICE void scan_tiles(const Grid &grid, u64 tickets, u64 records, const Lines &lines,
                          const Reader &reader, const Writer &writer) {
    using Index = typename Lines::index_type;
    const auto place = grid.unravel(
        Index(draw_ticket(platform::global_pointer<u32>(tickets), u32(grid.count()), lds_at<u32>(0))));
    const Index tile = place[0], group = place[1];
    const u64 group_words = 1 + 2 * u64(grid[0]) * (sizeof(typename Op::state) / 4 * Layout::lines);
    scan_tile<Op, Layout>(lines.at(group * Layout::lines + Layout::own_line()),
                          tile * (Layout::lanes * Layout::runs * Reader::width), reader, writer,
                          look_back<Each>{platform::global_pointer<u64>(records) + group * group_words,
                                          u32(tile), u32(grid[0])});
}

} // namespace wk
