// A function of single elements, applied to a lane's runs.
#include <kernels/body.hpp>
#include <kernels/test.hpp>

using namespace wk;

// Two runs of 4 a lane, which together cover 8 elements a lane.
WK_DEVICE auto own_runs() {
    return tabulate<2>([](int i) {
        const i32 first = 4 * i32(i * platform::block_size() + platform::thread_id());
        return row_run<i32, 1, 4, false>{{{{first}}, first}, 1};
    });
}

WK_TEST(a_body_gets_the_inputs_and_then_what_is_known) {
    const auto runs = own_runs();
    const auto values = load_runs<2>(pack(counter<i32>(0, packed{}), scalar<i32>(7)), runs);
    const auto body = [](i32 position, i32 seven, i32 known) { return 100 * position + 10 * seven + known; };
    WK_EXPECT_EQ(evaluate(body, values, 1, 3, pack(2)), 100 * (runs[1].start.position + 3) + 72);
}

WK_TEST(each_output_gets_its_own_value_in_its_own_type, waves(1, 2)) {
    i16 *const narrow = test.scratch<i16>();
    f64 *const wide = test.scratch<f64>() + 1024;
    map_runs<2>(own_runs(), pack(counter<i32>(0, packed{})),
                pack(output<i16, access::aligned>(u64(narrow), packed{}),
                     output<f64, access::single>(u64(wide), packed{})),
                [](i32 position) { return pack(-position, 0.5f * f32(position)); });
    platform::barrier();
    for (u32 i = 0; i < 8 * platform::block_size(); i += 7) {
        WK_EXPECT_EQ(narrow[i], -i32(i));
        WK_EXPECT_EQ(wide[i], 0.5 * i);
    }
}

WK_TEST(every_load_comes_before_any_store) {
    i32 *const a = test.scratch<i32>(), *const b = a + 1024;
    const auto inputs =
        pack(input<i32, access::aligned>(u64(a), packed{}), input<i32, access::aligned>(u64(b), packed{}));
    const auto outputs =
        pack(output<i32, access::aligned>(u64(a), packed{}), output<i32, access::aligned>(u64(b), packed{}));
    map_runs<2>(own_runs(), inputs, outputs, [](i32, i32) { return pack(1, 2); });
    map_runs<2>(own_runs(), inputs, outputs, [](i32 x, i32 y) { return pack(y, x); });
    platform::barrier();
    WK_EXPECT(a[platform::thread_id()] == 2 && b[platform::thread_id()] == 1);
}

WK_TEST_VALUES(a_rows_lead_reaches_back_to_an_aligned_address, Pitch, (64, 13, -7)) {
    const i32 row = i32(platform::thread_id() / 8);
    const u16 *const data = test.scratch<u16>() + 256 + platform::thread_id() % 8;
    const auto anchor = input<u16, access::aligned>(u64(data), by_strides<i32, Pitch, 1>());
    const int lead = lead_of<8>(anchor, spot<i32, 2>{{{row, 5}}, 0});
    WK_EXPECT(lead >= 0 && lead < 8);
    WK_EXPECT_EQ(misalignment(data + row * Pitch - lead, 16), 0u);
}
