// A body of pairs, applied to runs of any width and any kind of input.
#include <kernels/pairs.hpp>
#include <kernels/test.hpp>

using namespace wk;

WK_TEST_VALUES(each_element_meets_its_own_inputs, Width, (1, 2, 8)) {
    f16 *const x = test.scratch<f16>(), *const sums = x + 512, *const products = x + 1024;
    const i32 first = Width * i32(platform::thread_id());
    for (int i = first; i < first + Width; i++)
        x[i] = convert<f16>(i);
    const array<row_run<i32, 1, Width, false>, 1> runs = {{{{{{first}}, first}, 1}}};
    map_runs<1>(runs,
                pack(input<f16, access::aligned>(u64(x), packed{}),
                     input<f16, access::single>(u64(x), packed{}), scalar<f16>(0x4200)),
                pack(output<f16, access::aligned>(u64(sums), packed{}),
                     output<f16, access::single>(u64(products), packed{})),
                in_pairs([](f16x2 a, f16x2 b, f16x2 three) {
                    return pack(math::pairs::add(a, b), math::pairs::multiply(b, three));
                }));
    for (int i = first; i < first + Width; i++) {
        WK_EXPECT_EQ(convert<i32>(sums[i]), 2 * i);
        WK_EXPECT_EQ(convert<i32>(products[i]), 3 * i);
    }
}
