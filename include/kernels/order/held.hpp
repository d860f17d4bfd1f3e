// Orders a line that Lanes neighbouring lanes hold in registers. With 4 lanes and runs of 2:
//
//   0 0 1 1 2 2 3 3 0 0 1 1 2 2 3 3
#pragma once

#include <kernels/order/bitonic.hpp>
#include <kernels/order/weights.hpp>

namespace wk {
namespace detail {

template <int Lanes, int Width, class Index>
struct dealt_runs {
    WK_DEVICE Index operator()(int run) const {
        return Index((run * Lanes + int(platform::thread_id() % Lanes)) * Width);
    }
};

template <class Order, int Lanes, int Runs, class Line, class Reader>
WK_DEVICE auto read_entries(const Line &line, const Reader &reader) {
    using key = typename Order::key;
    const dealt_runs<Lanes, Reader::width, typename Line::index_type> start{};
    const auto keys = read_keys<Order, Runs>(line, reader, start, reader.length);
    return tabulate<Runs * Reader::width>([&](int i) {
        return entry<key>{key(start(i / Reader::width) + i % Reader::width), keys.items[i]};
    });
}

} // namespace detail

// The whole line, as far as the writer wants it. More lanes than a wave's need LDS for all their entries.
template <class Order, int Lanes, int Runs, class Line, class Reader, class Writer>
WK_DEVICE void sort_held(const Line &line, const Reader &reader, const Writer &writer) {
    auto own = detail::read_entries<Order, Lanes, Runs>(line, reader);
    sort_lanes<Lanes>(own, lds_at<entry<typename Order::key>>(0));
    WK_UNROLL
    for (int i = 0; i < own.size; i++)
        write_entry<Order>(line, reader, writer, platform::thread_id() % Lanes * own.size + i, own.items[i]);
}

// The first K, within a wave. Each lane sorts its own, and in each round the best of their heads is taken.
template <class Order, int Lanes, int Runs, int K, class Line, class Reader, class Writer>
WK_DEVICE void pick_held(const Line &line, const Reader &reader, const Writer &writer) {
    using held = entry<typename Order::key>;
    const u32 lane = platform::thread_id() % Lanes;
    auto own = detail::read_entries<Order, Lanes, Runs>(line, reader);
    sort_in_lane(own);
    auto taken = filled<(K + Lanes - 1) / Lanes>(held::none());
    WK_UNROLL
    for (int rank = 0; rank < K; rank++) {
        const held head = own.items[0];
        const auto key = least_of<Lanes>(head.key);
        const u32 position = least_of<Lanes>(head.key == key ? u32(head.position) : ~0u);
        taken.items[rank / Lanes] =
            either(lane == u32(rank % Lanes), {position, key}, taken.items[rank / Lanes]);
        WK_UNROLL
        for (int i = 0; i < own.size; i++)
            own.items[i] =
                either(head.position == position,
                       i + 1 < own.size ? own.items[(i + 1) % own.size] : held::none(), own.items[i]);
    }
    WK_UNROLL
    for (int i = 0; i < taken.size; i++)
        write_entry<Order>(line, reader, writer, i * Lanes + lane, taken.items[i]);
}

// A line of at most Length, with a lane for each element, which counts those that come before its own. No
// shuffle waits for another, so this is the quickest way through a few elements.
template <class Order, int Lanes, int Length, class Line, class Reader, class Writer>
WK_DEVICE void rank_held(const Line &line, const Reader &reader, const Writer &writer) {
    static_assert(Reader::width == 1 && Length <= Lanes);
    const auto own = detail::read_entries<Order, Lanes, 1>(line, reader).items[0];
    u32 rank = 0;
    WK_UNROLL
    for (u32 other = 0; other < Length; other++)
        rank += decltype(own){other, shuffle_from(own.key, lane_in_wave() / Lanes * Lanes + other)} < own;
    if (own.position < u32(reader.length))
        write_entry<Order>(line, reader, writer, rank, own);
}

// kth_largest within a wave: the answer's key is found a bit at a time. `goal` reads the line's k.
template <class Order, class Weights, int Lanes, int Runs, class Line, class Reader, class Goal, class Writer>
WK_DEVICE void bisect_held(const Line &line, const Reader &reader, const Goal &goal, const Writer &writer) {
    using key = typename Order::key;
    using amount = typename Weights::amount;
    constexpr int count = Runs * Reader::width;
    const detail::dealt_runs<Lanes, Reader::width, typename Line::index_type> start{};
    const auto loaded = reader.template load<Runs>(line, start, reader.length);
    const Weights weights(line.exists ? f64(get<0>(goal.element_at(line, 0))) : 0);

    array<key, count> keys;
    array<amount, count> amounts;
    key first = Order::all, last = 0;
    WK_UNROLL
    for (int i = 0; i < count; i++) {
        const auto fed = reader.element(loaded, i);
        const bool has = Reader::has(start, i, reader.length);
        keys.items[i] = Order::key_of(get<0>(fed));
        amounts.items[i] = has ? weights.of(fed) : 0;
        first = has ? lesser(first, keys.items[i]) : first;
        last = has ? greater(last, keys.items[i]) : last;
    }
    key found = 0;
    WK_NO_UNROLL
    for (key bit = Order::top; bit; bit >>= 1) {
        amount before = 0;
        WK_UNROLL
        for (int i = 0; i < count; i++)
            before += keys.items[i] < (found | bit) ? amounts.items[i] : 0;
        found |=
            wave_reduce<Lanes>(before, [](amount a, amount b) { return a + b; }) < weights.target ? bit : 0;
    }
    found = lesser(greater(found, least_of<Lanes>(first)), key(~least_of<Lanes>(key(~last))));
    if (platform::thread_id() % Lanes == 0)
        writer.write_one(line, 0, pack(Order::value_of(found)));
}

} // namespace wk
