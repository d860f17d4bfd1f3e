// A whole row program, of two phases and both kinds of output, for lengths below, at and above a box:
//
//   top = max(x);  gap = sum(top - x);  y = x - top;  z = gap + row
#include <kernels/reduce.hpp>
#include <kernels/test.hpp>

using namespace wk;

constexpr i32 room = 2048, merge_bytes = 4096, untouched = 77;

// All negative, so that a masked element that was counted as 0 would be the top.
WK_DEVICE i16 value_at(i32 offset) { return i16(-1 - offset * 37 % 1009); }

// A matrix with one axis reduced, and where its tensors are.
template <int Axis>
struct matrix {
    i32 rows, columns, pitch;
    i16 *x, *y;
    i32 *z;

    template <class Tiling, class Residency>
    WK_DEVICE void run() const {
        const auto size = Tiling::template origin<i32>({{1, 1}}, {{1, 1}});
        const i32 down = group_count(rows, size[0]),
                  across = group_count(columns + (Tiling::peeled ? Tiling::width - 1 : 0), size[1]);
        const auto tiles = lengths<i32, dynamic, dynamic>(Axis ? down : 1, Axis ? 1 : across),
                   chunks = lengths<i32, dynamic, dynamic>(Axis ? 1 : down, Axis ? across : 1);
        const auto each = by_strides<i32, dynamic, 1>(pitch);
        const auto kept = by_strides<i32, Axis, 1 - Axis>();
        WK_NO_UNROLL
        for (i32 block = 0; block < tiles.count(); block++) {
            reduce<Tiling, Residency, merge_bytes>(
                share_of(block, lengths<i32, dynamic, dynamic>(rows, columns), tiles, chunks,
                         lengths<i32, 0, 1>()),
                unsplit{}, pack(input<i16, access::aligned>(u64(x), each, within<i32>(0, rows * pitch))),
                pack(phase<op::max<i32>>([](i16 value) { return pack(i32(value)); }),
                     phase<op::sum<i32>>([](i16 value, i32 top) { return pack(top - value); })),
                each_element(pack(output<i16, access::aligned>(u64(y), each)),
                             [](i16 value, i32 top, i32) { return pack(value - top); }),
                each_row(pack(counter<i32>(0, kept)), pack(output<i32, access::single>(u64(z), kept)),
                         [](i32 row, i32, i32 gap) { return pack(gap + row); }));
            platform::barrier();
        }
    }

    // Puts back `untouched` wherever it finds a result.
    WK_DEVICE void check(testing::context &test) const {
        const i32 length = Axis ? columns : rows, step = Axis ? 1 : pitch;
        local_stride(Axis ? rows : columns, [&](i32 row) {
            const i32 first = Axis ? row * pitch : row, end = first + length * step;
            i32 top = lowest<i32>(), gap = 0;
            for (i32 at = first; at < end; at += step)
                top = greater(top, i32(x[at]));
            for (i32 at = first; at < end; at += step) {
                gap += top - x[at];
                WK_EXPECT_EQ(y[at], x[at] - top);
                y[at] = untouched;
            }
            WK_EXPECT_EQ(z[row], gap + row);
            z[row] = untouched;
        });
    }
};

// Rows are a multiple of `step` long. The reduced axis has up to `most_chunks` boxes.
template <class Tiling, class Residency>
WK_DEVICE void expect_right(testing::context &test, i32 step, i32 most_chunks) {
    constexpr int axis = Tiling::runs_are_reduced;
    i16 *const x = test.scratch<i16>(), *const y = x + room;
    i32 *const z = test.scratch<i32>() + room;
    local_stride(room, [&](i32 i) { x[i] = value_at(i), y[i] = z[i] = untouched; });
    const auto size = Tiling::template origin<i32>({{1, 1}}, {{1, 1}});
    WK_NO_UNROLL
    for (i32 shape = 0; shape < 3 * most_chunks; shape++) {
        array<i32, 2> extent = size;
        extent[axis] *= 1 + shape / 3;
        array<i32, 2> beyond{{shape % 3 - 1, shape % 3 - 1}};
        beyond[axis] -= Residency::chunks; // a held row must fit its box
        extent[0] += beyond[0];
        extent[1] += beyond[1] * step;
        const i32 lead = Tiling::peeled ? 1 + shape : 0;
        const i32 pitch = Tiling::peeled ? extent[1] | 1 : group_count(extent[1], 8) * 8;
        const matrix<axis> problem{extent[0], extent[1], pitch, x + lead, y + lead, z};
        platform::barrier();
        problem.template run<Tiling, Residency>();
        WK_NOTE(shape);
        problem.check(test);
        platform::barrier();
        local_stride(room, [&](i32 i) { WK_EXPECT(y[i] == untouched && z[i] == untouched); });
    }
}

using short_rows = tiling<2, row_ends::whole, lanes_along::reduced, kept<8, 2>, reduced<8, 1>>;
using long_rows = tiling<2, row_ends::ragged, lanes_along::reduced, kept<2, 1>, reduced<128, 1>>;
using peeled_rows = tiling<4, row_ends::peeled, lanes_along::reduced, kept<2, 1>, reduced<32, 1>>;
using columns = tiling<2, row_ends::ragged, lanes_along::kept, reduced<8, 2>, kept<12, 1>>;

WK_TEST_TYPES(a_held_row, Tiling, (short_rows, columns), threads(Tiling::block), lds(merge_bytes)) {
    expect_right<Tiling, resident<1, 0x1>>(test, is_same<Tiling, short_rows> ? 2 : 1, 1);
}

WK_TEST_TYPES(a_streamed_row, Tiling, (long_rows, peeled_rows, columns), threads(Tiling::block),
              lds(merge_bytes)) {
    expect_right<Tiling, streamed>(test, 1, 2);
}
