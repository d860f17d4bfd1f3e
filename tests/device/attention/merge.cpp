// Parts merge to the same bits in whatever order they finish, through one level or two.
#include <kernels/attention/merge.hpp>
#include <kernels/test.hpp>

using namespace wk;
using namespace wk::attention;

struct layout {
    static constexpr int waves = 1, block = platform::wave_size, queries = 2,
                         channels = platform::wave_size / 2;
};
using merging = merger<layout>;
constexpr int most_parts = 67, slots = 2 * most_parts, table_room = slots * merging::table::size;

// Part 1 is empty.
WK_DEVICE state<1> state_of(int part) {
    const f32 top = f32(part % 5 + merging::query());
    return part == 1 ? state<1>::empty() : state<1>{1.5f, top, {{f32(part + merging::channel())}}};
}

WK_DEVICE f32 merged_mean(testing::context &test, int parts, int step) {
    const workspace<8> memory{test.scratch<f32>(), test.scratch<u32>() + table_room, most_parts};
    int finished = 0;
    f32 mean = 0;
    for (int turn = 0; turn < parts; turn++) {
        platform::barrier();
        const int part = turn * step % parts;
        state<1> own = state_of(part);
        if (merging{platform::lds()}.merge_parts(own, portion<int>{0, 0, 0, part, parts, 0, 0}, memory, 0, 1))
            finished++, mean = own.sums[0] / own.total;
    }
    WK_EXPECT_EQ(finished, 1);
    platform::barrier();
    local_stride(slots, [&](int at) { WK_EXPECT_EQ(memory.counters[at], 0u); });
    return mean;
}

WK_TEST_VALUES(the_order_of_finishing_changes_nothing, Parts, (1, 17, 32, 33, most_parts),
               lds(merging::lds_bytes), scratch(4 * (table_room + slots))) {
    local_stride(slots, [&](int at) { test.scratch<u32>()[table_room + at] = 0; });
    f64 total = 0, sum = 0;
    for (int part = 0; part < Parts; part++) {
        const state<1> own = state_of(part);
        total += own.total * math::exp(own.top), sum += own.sums[0] * math::exp(own.top);
    }
    const f32 in_order = merged_mean(test, Parts, 1);
    WK_EXPECT_NEAR(in_order, sum / total, 1e-5);
    WK_EXPECT_SAME(merged_mean(test, Parts, 13), in_order);
}
