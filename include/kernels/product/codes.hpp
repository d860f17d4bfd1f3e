// Turns a lane's piece of weights into the packed pairs that the matrix cores take, exactly.
//
// The order along the depth is free, so each kind of code has the one in which it unpacks most cheaply:
// `place(i)` says which element comes i-th, and the activations follow suit. `unpack` gives the pairs of each
// of the code's `terms`. A code that `is_finite` whatever its bits needs no mask past the end of the depth.
#pragma once

#include <kernels/product/fields.hpp>
#include <kernels/product/pieces.hpp>

namespace wk {

template <class Tiling>
using piece_pairs = words<Tiling::piece_size / 2>;

// An f32 is the sum of three bf16, each the top of what those before it leave. After an infinity or a NaN the
// later ones are NaN, which `with_correction` passes over.
WK_DEVICE f32 bf16_term(f32 x, int term) {
    const auto top = [](f32 of) { return bit_cast<f32>(bit_cast<u32>(of) & 0xffff0000); };
    const f32 rest = x - top(x);
    return term == 0 ? (x == x ? x : quiet_nan<f32>()) : term == 1 ? rest : rest - top(rest);
}

WK_DEVICE f32 with_correction(f32 leading, f32 correction) {
    return platform::abs(leading) < infinity<f32>() ? leading + correction : leading;
}

template <class T, int Terms, class Value>
WK_DEVICE u32 pair_of_term(Value low, Value high, [[maybe_unused]] int term) {
    if constexpr (Terms > 1)
        return exact_pair<bf16>(bf16_term(convert<f32>(low), term), bf16_term(convert<f32>(high), term));
    else if constexpr (is_same<Value, T>)
        return convert_pair<T>(low, high);
    else
        return exact_pair<T>(convert<f32>(low), convert<f32>(high));
}

struct slice_by_slice {
    template <class Tiling>
    WK_DEVICE static constexpr piece_place place(int i) {
        return {i % Tiling::width, i / Tiling::width};
    }
    template <class Tiling>
    WK_DEVICE static void prepare() {}
};

// Any function of the inputs, an element at a time.
template <int Terms, class Body>
struct evaluated_code : slice_by_slice {
    static constexpr int terms = Terms;
    static constexpr bool is_finite = false;
    Body body;

    template <class Tiling, class Inputs, class Site>
    WK_DEVICE auto unpack(const Inputs &inputs, const Site &site) const {
        const auto pieces = read_pieces(inputs, site);
        array<piece_pairs<Tiling>, Terms> pairs;
        WK_UNROLL
        for (int i = 0; i < Tiling::piece_size; i += 2) {
            const auto low = evaluate_at(body, pieces, place<Tiling>(i));
            const auto high = evaluate_at(body, pieces, place<Tiling>(i + 1));
            WK_UNROLL
            for (int term = 0; term < Terms; term++)
                pairs[term].word[i / 2] = pair_of_term<typename Tiling::element, Terms>(low, high, term);
        }
        return pairs;
    }
};

template <int Terms, class Body>
WK_DEVICE evaluated_code<Terms, Body> any_code(const Body &body) {
    return {{}, body};
}

// An input as it is stored: in the matrix cores' own type, or as fp8.
template <int Input>
struct stored_code : slice_by_slice {
    static constexpr int terms = 1;
    static constexpr bool is_finite = false;

    template <class Tiling, class Inputs, class Site>
    WK_DEVICE static array<piece_pairs<Tiling>, 1> unpack(const Inputs &inputs, const Site &site) {
        const auto stored = read_piece(get<Input>(inputs), site).values;
        using T = decltype(stored[0]);
        static_assert(stored.size == Tiling::piece_size);
        piece_pairs<Tiling> pairs;
        WK_UNROLL
        for (int i = 0; i < Tiling::piece_size / 2; i++) {
            if constexpr (sizeof(T) == 2) {
                pairs.word[i] = stored.word[i];
            } else {
                const auto wide = platform::widen_pair<T>(stored.word[i / 2] >> i % 2 * 16);
                pairs.word[i] = exact_pair<typename Tiling::element>(wide[0], wide[1]);
            }
        }
        return {{pairs}};
    }
};

// Slice s of a byte is its field from bit First + s * Step. One mask takes a field from each half of a word,
// so byte 0 pairs with byte 2, and 1 with 3.
template <class Format, int Input, int First, int Step>
struct field_code : slice_by_slice {
    static constexpr int terms = 1;
    static constexpr bool is_finite = true;

    template <class Tiling>
    WK_DEVICE static constexpr piece_place place(int i) {
        return {i / (4 * Tiling::slices) * 4 + i % 2 * 2 + i / 2 % 2, i / 4 % Tiling::slices};
    }

    template <class Tiling, class Inputs, class Site>
    WK_DEVICE static array<piece_pairs<Tiling>, 1> unpack(const Inputs &inputs, const Site &site) {
        const auto bytes = read_piece(get<Input>(inputs), site).values;
        static_assert(bytes.bytes == Tiling::width && bytes.bytes % 4 == 0, "whole words of bytes");
        int first_slice = 0; // where each slice has a scale of its own, and so is a piece of its own
        if constexpr (Tiling::slice_axis >= 0)
            first_slice = site.fixed[Tiling::slice_axis];
        piece_pairs<Tiling> pairs;
        WK_UNROLL
        for (int i = 0; i < Tiling::piece_size / 4; i++) {
            const words<2> four = Format::template pairs<typename Tiling::element>(
                bytes.word[i / Tiling::slices], First + (first_slice + i % Tiling::slices) * Step);
            pairs.word[2 * i] = four.word[0], pairs.word[2 * i + 1] = four.word[1];
        }
        return {{pairs}};
    }
};

// A field that the program scales and then rounds to the matrix cores' type, with one FMA for a pair. `body`
// gives what it is multiplied by, what is added after that, and perhaps what is added before, which is exact.
template <class Field, class Body>
struct rounded_code : Field {
    static constexpr bool is_finite = false;
    Body body;

    template <class Tiling, class Inputs, class Site>
    WK_DEVICE array<piece_pairs<Tiling>, 1> unpack(const Inputs &inputs, const Site &site) const {
        using T = typename Tiling::element;
        const auto given =
            inputs.apply([&](const auto &...input) { return body(read_first(input, site)...); })
                .map([](auto, f32 value) { return exact_pair<T>(value, value); });
        auto pairs = Field::template unpack<Tiling>(inputs, site);
        WK_UNROLL
        for (u32 &pair : pairs[0].word) {
            if constexpr (decltype(given)::size > 2)
                pair = platform::pair_fma<T>(pair, detail::power_of_two<T>(0) * detail::both_halves,
                                             get<2>(given));
            pair = platform::pair_fma<T>(pair, get<0>(given), get<1>(given));
        }
        return pairs;
    }
};

template <class Field, class Body>
WK_DEVICE rounded_code<Field, Body> rounded(const Field &field, const Body &body) {
    return {field, body};
}

// Any function of a byte and its slice, such as a codebook's: a table in LDS, with a pair of slices in a
// word. Lanes have Copies of it in neighbouring banks. `inputs` take the coordinate on the run axis as the
// byte.
template <int Terms, int Input, int Offset, int Copies, class Inputs, class Body>
struct table_code {
    static constexpr int terms = Terms;
    static constexpr bool is_finite = false;
    Inputs inputs;
    Body body;

    template <class Tiling>
    WK_DEVICE static constexpr piece_place place(int i) {
        return {i / Tiling::slices, i % Tiling::slices};
    }

    // A barrier must follow.
    template <class Tiling>
    WK_DEVICE void prepare() const {
        constexpr int pairs = Tiling::slices / 2;
        stride<per_block<Tiling::block>>(256 * pairs, [&](int i) {
            const auto value = [&](int slice) {
                const spot<i32, Tiling::rank> at{
                    Tiling::within_piece(typename Tiling::offsets{}, {i % 256, slice}), 0};
                return inputs.apply([&](const auto &...input) { return get<0>(body(input.element(at)...)); });
            };
            const auto low = value(i / 256 * 2), high = value(i / 256 * 2 + 1);
            WK_UNROLL
            for (int term = 0; term < Terms; term++) {
                const u32 pair = pair_of_term<typename Tiling::element, Terms>(low, high, term);
                for (int copy = 0; copy < Copies; copy++)
                    platform::store<4>(
                        plane(i / 256 * Terms + term) + i % 256 * pitch + (copy + i) % Copies * 4, {{pair}});
            }
        });
    }

    template <class Tiling, class Weights, class Site>
    WK_DEVICE static auto unpack(const Weights &weights, const Site &site) {
        const auto bytes = read_piece(get<Input>(weights), site).values;
        array<piece_pairs<Tiling>, Terms> pairs;
        WK_UNROLL
        for (int i = 0; i < Tiling::piece_size; i += 2) {
            const piece_place at = place<Tiling>(i);
            const u32 word = bytes.word[at.along / 4], unit = 1u << at.along % 4 * 8;
            const u32 entry =
                platform::mask_and_flip(unit > pitch ? word / (unit / pitch) : word * (pitch / unit),
                                        255 * pitch, platform::thread_id() % Copies * 4);
            WK_UNROLL
            for (int term = 0; term < Terms; term++)
                pairs[term].word[i / 2] =
                    platform::load<4>(plane(at.slice / 2 * Terms + term) + entry).word[0];
        }
        return pairs;
    }

private:
    static constexpr u32 pitch = 4 * Copies;
    WK_DEVICE static u8 *plane(int number) { return platform::lds() + Offset + number * 256 * pitch; }
};

template <int Terms, int Input, int Offset, int Copies, class Inputs, class Body>
WK_DEVICE table_code<Terms, Input, Offset, Copies, Inputs, Body> tabulated(const Inputs &inputs,
                                                                           const Body &body) {
    return {inputs, body};
}

} // namespace wk
