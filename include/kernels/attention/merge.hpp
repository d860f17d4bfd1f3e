// Brings states together: those of a block's waves through LDS, then those of a sequence's parts through the
// workspace. The last part of 32 to finish merges them all, in their own order, and goes on as one.
#pragma once

#include <kernels/attention/deal.hpp>
#include <kernels/math/exponential.hpp>

namespace wk::attention {

// Weights are exp(score - shift). Scores that are all -inf must weigh nothing, and not be NaN.
WK_DEVICE f32 shift_under(f32 top) { return top == lowest<f32>() ? 0 : top; }

// Of one query, and a run of its channels.
template <int Width>
struct state {
    f32 top, total; // max(score), sum(exp(score - top))
    array<f32, Width> sums;
};

// A block's states: for each query its sums, then its top and total.
template <class Tiling>
struct state_table {
    static constexpr int pitch = Tiling::channels + 4, size = Tiling::queries * pitch;
    f32 *data;

    template <int Width>
    WK_DEVICE state<Width> read(int query, int channel) const {
        const auto weight = vec<f32, 2>::load(data + query * pitch + Tiling::channels);
        const auto sums = vec<f32, Width>::load(data + query * pitch + channel);
        return {weight[0], weight[1], bit_cast<array<f32, Width>>(sums)};
    }

    template <int Width>
    WK_DEVICE void write(int query, int channel, const state<Width> &own) const {
        if (channel == 0)
            vec<f32, 2>::from(array<f32, 2>{{own.top, own.total}})
                .store(data + query * pitch + Tiling::channels);
        vec<f32, Width>::from(own.sums).store(data + query * pitch + channel);
    }
};

// Each slot has a table and a counter for each block of a team. The counters are zero between launches.
struct workspace {
    f32 *tables;
    u32 *counters;
};

WK_DEVICE workspace workspace_at(u64 tables, u64 counters) {
    return {platform::global_pointer<f32>(tables), platform::global_pointer<u32>(counters)};
}

// A lane has one run of one query's channels.
template <class Tiling>
struct merger {
    using table = state_table<Tiling>;
    static constexpr int least_width = (Tiling::queries * Tiling::channels - 1) / Tiling::block + 1;
    static constexpr int width = least_width <= 2   ? least_width
                                 : least_width <= 4 ? 4
                                 : least_width <= 8 ? 8
                                                    : 16;
    static constexpr int lanes_a_query = Tiling::channels / width, fan_in = 32;
    static constexpr int lds_bytes = 16 + 4 * Tiling::waves * table::size;
    static_assert(Tiling::queries * lanes_a_query <= Tiling::block && Tiling::channels % width == 0);

    u8 *lds;

    WK_DEVICE static bool is_busy() { return platform::thread_id() < Tiling::queries * lanes_a_query; }
    WK_DEVICE static int query() {
        return lesser(int(platform::thread_id() / lanes_a_query), Tiling::queries - 1);
    }
    WK_DEVICE static int channel() { return int(platform::thread_id() % lanes_a_query) * width; }

    WK_DEVICE table table_of(int wave) const {
        return {reinterpret_cast<f32 *>(lds + 16) + wave * table::size};
    }

    WK_DEVICE state<width> merge_waves() const {
        platform::barrier();
        return merge<lesser(Tiling::waves, in_flight)>(Tiling::waves, table_of(0), table_of(0), table::size);
    }

    // False in a block that has left its state for another. The block is one of its team's `members`.
    template <class Index>
    WK_DEVICE bool merge_parts(state<width> &own, const portion<Index> &share, const workspace &memory,
                               int member, int members) const {
        const auto number = [&](int part) { return share.slot(part) * members + member; };
        const auto table_at = [&](int part) { return table{memory.tables + number(part) * table::size}; };
        for (int apart = 1, part = share.part; apart < share.parts; apart *= fan_in) {
            const int first = part & -(apart * fan_in);
            const int count = lesser(
                ((share.parts - first - 1) >> (31 - platform::leading_zeros(u32(apart)))) + 1, int(fan_in));
            if (count == 1)
                continue;
            if (apart > 1)
                platform::barrier();
            if (is_busy())
                table_at(part).write(query(), channel(), own);
            // A group's second part is the second of no other group, so its counter is free.
            if (!is_last(memory.counters + number(first + apart), count))
                return false;
            const int step = apart * members * table::size;
            own = merge<in_flight>(count, table_at(first), {table_at(first + apart).data - step}, step);
            part = first;
        }
        return true;
    }

private:
    static constexpr int in_flight = width <= 4 ? 16 : 64 / width;

    // Table i is `step` times i from `rest`, but for the leading one.
    template <int Batch>
    WK_DEVICE static state<width> merge(int count, table leading, table rest, int step) {
        state<width> all{lowest<f32>(), 0, {}};
        WK_NO_UNROLL
        for (int first = 0; first < count; first += Batch) {
            const auto parts = tabulate<Batch>([&](int i) {
                const table own{rest.data + i64(lesser(first + i, count - 1)) * step};
                return (i == 0 && first == 0 ? leading : own).template read<width>(query(), channel());
            });
            platform::end_loads();
            f32 top = all.top;
            WK_UNROLL
            for (const state<width> &part : parts.items)
                top = math::maximum(top, part.top);
            state<width> merged{top, 0, {}};
            add(merged, all);
            WK_UNROLL
            for (int i = 0; i < Batch; i++)
                if (first + i < count)
                    add(merged, parts[i]);
            all = merged;
        }
        return all;
    }

    WK_DEVICE static void add(state<width> &all, const state<width> &part) {
        const f32 scale = math::exp(part.top - shift_under(all.top));
        all.total = math::fma(part.total, scale, all.total);
        WK_UNROLL
        for (int i = 0; i < width; i++)
            all.sums[i] = math::fma(part.sums[i], scale, all.sums[i]);
    }

    // Each chiplet has its own L2, so a writer must write back, and the reader must invalidate.
    WK_DEVICE bool is_last(u32 *counter, int count) const {
        u32 *const answer = reinterpret_cast<u32 *>(lds);
        if (is_busy())
            platform::release();
        platform::barrier();
        if (platform::thread_id() == 0) {
            const bool last = platform::atomic_add(counter, 1u) == u32(count - 1);
            if (last)
                store_element(counter, 0u);
            store_element(answer, u32(last));
        }
        platform::barrier();
        const bool last = load_element(answer);
        if (last)
            platform::acquire();
        return last;
    }
};

} // namespace wk::attention
