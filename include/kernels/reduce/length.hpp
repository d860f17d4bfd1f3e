// Rows of which only the first elements count, by lengths that the device reads.
//
//   row      x x x x x x . . | . . . . . . . . | . . . . . . . .
//   runs     loaded  |loaded |  not loaded, and their chunks are passed over
//
// Outputs for each element are still written to the end.
#pragma once

#include <kernels/reduce/source.hpp>
#include <kernels/wave.hpp>

namespace wk {

template <class Run>
struct limited_run : Run {
    u32 within; // a bit for each element
    WK_DEVICE bool is_counted(int i) const { return Run::is_counted(i) && within >> i & 1; }
};

// An input that nothing needs past its row's length.
template <class Input>
struct limited_input : Input {
    template <class Run>
    WK_DEVICE auto fetch(limited_run<Run> run) const {
        run.live = Input::mode == access::single && Run::ragged ? run.live & run.within
                   : run.within                                 ? run.live
                                                                : 0;
        return Input::fetch(static_cast<const Run &>(run));
    }
};

template <class Input>
WK_DEVICE limited_input<Input> limited(const Input &input) {
    return {input};
}

template <class Tiling, class Share, class Position>
struct limited_share : Share {
    using Index = typename Share::index_type;
    Position position;
    array<Index, Tiling::slots> limits;
    Index longest; // in the wave

    WK_DEVICE i64 count(int slot, i64 all) const { return lesser(i64(limits[slot]), all); }

    // An axis may have been flipped, so a box's first position is at either end of it.
    WK_DEVICE bool is_past(array<Index, Tiling::rank> origin) const {
        WK_UNROLL
        for (int axis = 0; axis < Tiling::rank; axis++)
            origin[axis] += position.locator.strides[axis] < 0           ? Tiling::extent_along(axis) - 1
                            : Tiling::peeled && axis == Tiling::rank - 1 ? -Tiling::width
                                                                         : 0;
        return position.element(spot<Index, Tiling::rank>{origin, 0}) >= longest;
    }

    template <class Run, int Count>
    WK_DEVICE array<limited_run<Run>, Count> clip(const array<Run, Count> &runs) const {
        return tabulate<Count>([&](int number) {
            limited_run<Run> run{runs[number], 0};
            WK_UNROLL
            for (int i = 0; i < Run::width; i++)
                run.within |= u32(position.element(run.element(i)) < limits[Tiling::slot_of(number, i)]) << i;
            return run;
        });
    }
};

// The first input counts positions along a row. `body(inputs...)` gives a pack of the row's length.
template <class Tiling, class Share, class Inputs, class Body>
WK_DEVICE auto up_to(const Share &share, const Inputs &inputs, const Body &body) {
    using Index = typename Share::index_type;
    constexpr int count = Tiling::kept_repeats, width = Tiling::slots / count;
    const auto origin = Tiling::origin(share.tile_at, {});
    const auto runs = tabulate<count>(
        [&](int run) { return Tiling::output_run(run, share.lengths, origin, Tiling::is_busy()); });
    const auto values = load_runs<count>(inputs, runs);
    const auto limits = tabulate<Tiling::slots>([&](int slot) {
        const Index length = Index(get<0>(evaluate(body, values, slot / width, slot % width, pack())));
        return runs[slot / width].is_live(slot % width) ? length : Index(0);
    });
    const auto longer = [](Index a, Index b) { return greater(a, b); };
    return limited_share<Tiling, Share, remove_cvref_t<decltype(get<0>(inputs))>>{
        share, get<0>(inputs), limits, wave_reduce<platform::wave_size>(fold(limits, longer), longer)};
}

} // namespace wk
