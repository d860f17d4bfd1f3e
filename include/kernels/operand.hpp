// A stage's inputs and outputs, each read or written a run at a time in the widest way that it allows.
//
// Reading has two steps: `fetch` issues the loads, and `settle` waits for them and gives something to
// index. A kernel fetches everything before it settles anything.
#pragma once

#include <kernels/locator.hpp>
#include <kernels/platform/unforeseen.hpp>
#include <kernels/tensor_view.hpp>
#include <kernels/vec.hpp>

namespace wk {

enum class access {
    aligned,  // the run is one aligned vector
    shifted,  // the run is contiguous, at any address (inputs only)
    repeated, // the run is one element (inputs only)
    single,   // an access for each element
};

// The offsets [low, high) that lie inside a tensor. A wide load may take in neighbours of the elements
// that it is after, but never leaves these.
template <class Index>
struct bounds {
    Index low, high;
    WK_DEVICE bool hold(Index first, Index end) const { return first >= low && end <= high; }
};

template <class Index>
WK_DEVICE bounds<Index> within(i64 low, i64 high) {
    return {Index(low), Index(high)};
}

// For operands whose wide loads cannot overhang.
struct unbounded {
    template <class Index>
    WK_DEVICE bool hold(Index, Index) const {
        return true;
    }
};

template <class T>
struct repeated_value {
    T value;
    WK_DEVICE T operator[](int) const { return value; }
};

template <class Values>
struct two_row_values {
    Values first, second;
    int in_first_row;
    WK_DEVICE auto operator[](int i) const {
        const auto here = first[i], there = second[i];
        return i < in_first_row ? here : there;
    }
};

template <class Values>
WK_DEVICE Values settle(const Values &values) {
    return values;
}

template <class T, int N>
WK_DEVICE vec<T, N> settle(vec<T, N> values) {
    platform::keep_together(values.word);
    WK_UNROLL
    for (u32 &word : values.word)
        word = platform::arrived(word);
    return values;
}

template <class T, int N>
WK_DEVICE array<T, N> settle(const array<vec<T, 1>, N> &values) {
    array<T, N> elements;
    WK_UNROLL
    for (int i = 0; i < N; i++)
        elements.items[i] = settle(values.items[i])[0];
    return elements;
}

template <class T>
WK_DEVICE repeated_value<T> settle(const repeated_value<vec<T, 1>> &repeated) {
    return {settle(repeated.value)[0]};
}

template <class T, int N>
WK_DEVICE vec<T, N> settle(shifted_vec<T, N> values) {
    platform::keep_together(values.word);
    return values.shifted();
}

template <class Values>
WK_DEVICE auto settle(const two_row_values<Values> &values) {
    return two_row_values<decltype(settle(values.first))>{settle(values.first), settle(values.second),
                                                          values.in_first_row};
}

template <class T, access Access, class Locator, class Bounds, caching Caching = caching::usual>
struct input_operand {
    using element_type = T;
    static constexpr access mode = Access;
    static constexpr caching hint = Caching;
    const T *data;
    Locator locator;
    Bounds bounds;

    template <class Spot>
    WK_DEVICE T element(const Spot &at) const {
        return fetch_element(at, true)[0];
    }

    template <class Run>
    WK_DEVICE auto fetch(const Run &run) const {
        if constexpr (Access == access::single && Run::spans_two_rows && is_linear<Locator>) {
            const auto here = locator.offset(run.start), there = locator.offset(run.next);
            const auto step = locator.strides[locator.strides.rank - 1];
            return tabulate<Run::width>([&](int i) {
                return load_if(run.is_live(i), (i < run.in_first_row ? here : there) + i * step);
            });
        } else if constexpr (Access == access::single) {
            return tabulate<Run::width>([&](int i) { return fetch_element(run.element(i), run.is_live(i)); });
        } else if constexpr (Run::spans_two_rows && !Locator::ignores_rows) {
            using values = decltype(fetch_in_row<Run>(run.start, true));
            return two_row_values<values>{
                fetch_in_row<Run>(run.start, run.live != 0),
                fetch_in_row<Run>(run.next, run.in_first_row < Run::width && run.is_live(run.in_first_row)),
                run.in_first_row};
        } else {
            return fetch_in_row<Run>(run.start, run.live != 0);
        }
    }

private:
    template <class Spot>
    WK_DEVICE vec<T, 1> fetch_element(const Spot &at, bool live) const {
        auto loaded = absent<vec<T, 1>>(locator);
        if constexpr (is_in_tile<Locator> && platform::reads_any_lds) {
            // A select costs less than a branch, and the reads overlap.
            const auto read = vec<T, 1>::load(data + locator.offset(at));
            WK_UNROLL
            for (int i = 0; i < read.word_count; i++)
                loaded.word[i] = live ? read.word[i] : 0;
        } else if constexpr (is_in_tile<Locator>) {
            // Worked out inside the branch, the tile's address would be so again for each element.
            const T *const from = address_of(data, locator, at);
            if (live)
                loaded = vec<T, 1>::load(from);
        } else if (live && locator.has(at)) {
            loaded = vec<T, 1>::load(data + locator.offset(at));
        }
        return loaded;
    }

    template <class Index>
    WK_DEVICE vec<T, 1> load_if(bool live, Index offset) const {
        vec<T, 1> loaded{};
        if (live)
            loaded = vec<T, 1>::load(data + offset);
        return loaded;
    }

    template <class Run, class Spot>
    WK_DEVICE auto fetch_in_row(const Spot &start, bool live) const {
        constexpr int width = Run::width;
        if constexpr (Access == access::repeated) {
            return repeated_value<vec<T, 1>>{fetch_element(start, live)};
        } else {
            constexpr bool shifts = Access == access::shifted;
            constexpr int reach = shifts ? vec<T, width>::access_bytes / int(sizeof(T)) : 0;
            using values = conditional_t<shifts, shifted_vec<T, width>, vec<T, width>>;
            auto loaded = absent<values>(locator);
            if (live && locator.has(start)) {
                const auto offset = locator.offset(start);
                if (!(shifts || Run::ragged) || bounds.hold(offset - reach, offset + width + reach))
                    loaded = values::template load<Caching>(data + offset);
                else if constexpr (shifts)
                    loaded = values::of(load_clipped<width>(offset));
                else if constexpr (Run::ragged && !is_same<Bounds, unbounded>)
                    loaded = load_clipped<width>(offset);
            }
            return loaded;
        }
    }

    // For the two ends of a tensor only, so it is written to be small: elements enter from the top.
    template <int Width, class Index>
    WK_DEVICE vec<T, Width> load_clipped(Index offset) const {
        constexpr int count = vec<T, Width>::word_count, entering = vec<T, 1>::word_count;
        vec<T, Width> loaded{};
        WK_NO_UNROLL
        for (Index at = offset; at < offset + 4 * count / int(sizeof(T)); at++) {
            vec<T, 1> next{};
            if (bounds.hold(at, at + 1))
                next = vec<T, 1>::load(data + at);
            WK_UNROLL
            for (int i = 0; i < count; i++) {
                const u32 above =
                    i + entering < count ? loaded.word[(i + entering) % count] : next.word[i % entering];
                loaded.word[i] = sizeof(T) >= 4
                                     ? above
                                     : platform::funnel_shift(loaded.word[i], above, 8 * sizeof(T) % 32);
            }
        }
        return loaded;
    }
};

template <class T, access Access, class Locator, caching Caching = caching::usual>
struct output_operand {
    using element_type = T;
    static constexpr access mode = Access;
    static constexpr caching hint = Caching;
    T *data;
    Locator locator;

    template <class Run, class From>
    WK_DEVICE void store(const Run &run, const array<From, Run::width> &values) const {
        const auto packed = vec<T, Run::width>::from(values);
        constexpr bool is_one_access = Access == access::aligned || Run::width == 1;
        if constexpr (is_one_access) {
            if (Run::ragged ? run.live == Run::all : run.live != 0) {
                if (locator.has(run.start))
                    packed.template store<Caching>(address_of(data, locator, run.start));
                return;
            }
        }
        if constexpr (!is_one_access || (Run::ragged && Run::width > 1)) {
            if (run.live == 0)
                return;
            WK_UNROLL
            for (int i = 0; i < Run::width; i++)
                if (run.is_live(i) && locator.has(run.element(i)))
                    store_element(address_of(data, locator, run.element(i)), packed[i]);
        }
    }
};

// An input with no memory, whose value is `first` plus the locator's offset.
template <class T, class Locator>
struct counter_operand {
    Locator locator;
    T first;

    template <class Spot>
    WK_DEVICE T element(const Spot &at) const {
        return T(first + locator.offset(at));
    }
    template <class Run>
    WK_DEVICE auto fetch(const Run &run) const {
        return tabulate<Run::width>([&](int i) {
            return !needs_live_element<Locator> || run.is_live(i) ? element(run.element(i)) : T(0);
        });
    }
};

// An index that is worked out in registers: `body(elements of the inputs...)` gives a pack of it.
template <class Inputs, class Body>
struct computed_operand {
    Inputs inputs;
    Body body;

    template <class Spot>
    WK_DEVICE auto element(const Spot &at) const {
        return inputs.apply([&](const auto &...input) { return get<0>(body(input.element(at)...)); });
    }
};

// An input that came with the launch.
template <class T>
struct scalar_operand {
    T value;

    template <class Spot>
    WK_DEVICE T element(const Spot &) const {
        return value;
    }
    template <class Run>
    WK_DEVICE repeated_value<T> fetch(const Run &) const {
        return {value};
    }
};

template <class T, access Access, class Locator, class Bounds = unbounded>
WK_DEVICE input_operand<T, Access, Locator, Bounds> input(u64 address, const Locator &locator,
                                                          const Bounds &bounds = {}) {
    return {platform::global_pointer<T>(address), locator, bounds};
}

template <class T, access Access, class Locator>
WK_DEVICE output_operand<T, Access, Locator> output(u64 address, const Locator &locator) {
    return {platform::global_pointer<T>(address), locator};
}

// A tensor_view as an operand of any algorithm. Its axes are the stage's, and no wide load leaves it.
template <access Access, class T, class Lengths, class Strides>
WK_DEVICE auto input(const tensor_view<T, shape<Lengths, Strides>> &view) {
    using Index = typename Lengths::index_type;
    bounds<Index> ends{0, 1};
    WK_UNROLL
    for (int axis = 0; axis < Lengths::rank; axis++) {
        const Index reach = (view.shape.lengths[axis] - 1) * view.shape.strides[axis];
        ends.low += lesser(reach, Index(0));
        ends.high += greater(reach, Index(0));
    }
    return input_operand<remove_cvref_t<T>, Access, stride_locator<Strides>, bounds<Index>>{
        view.data, {view.shape.strides}, ends};
}

template <access Access, class T, class Lengths, class Strides>
WK_DEVICE output_operand<T, Access, stride_locator<Strides>>
output(const tensor_view<T, shape<Lengths, Strides>> &view) {
    return {view.data, {view.shape.strides}};
}

// The same operand, for a tensor that is too large for the caches and is met once.
template <class T, access Access, class Locator, class Bounds>
WK_DEVICE auto nontemporal(const input_operand<T, Access, Locator, Bounds> &input) {
    return input_operand<T, Access, Locator, Bounds, caching::nontemporal>{input.data, input.locator,
                                                                           input.bounds};
}

template <class T, access Access, class Locator>
WK_DEVICE auto nontemporal(const output_operand<T, Access, Locator> &output) {
    return output_operand<T, Access, Locator, caching::nontemporal>{output.data, output.locator};
}

template <class T, class Locator>
WK_DEVICE counter_operand<T, Locator> counter(i64 first, const Locator &locator) {
    return {locator, T(first)};
}

template <class Inputs, class Body>
WK_DEVICE computed_operand<Inputs, Body> computed(const Inputs &inputs, const Body &body) {
    return {inputs, body};
}

template <class T>
WK_DEVICE scalar_operand<T> scalar(u64 bits) {
    return {vec<T, 8 / sizeof(T)>{{u32(bits), u32(bits >> 32)}}[0]};
}

} // namespace wk
