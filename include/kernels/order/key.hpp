// Every ordering is of unsigned keys, lowest first. NaN is above all other values, and the zeros are one key.
#pragma once

#include <kernels/scan/lanes.hpp>

namespace wk {

// Values of type T, lowest first or else Descending. A key has only its low `bits`.
template <class T, bool Descending>
struct ordering {
    using value_type = T;
    using key = conditional_t<sizeof(T) == 8, u64, u32>;
    // An 8-bit float is ordered as the f16 that holds it.
    using held = conditional_t<is_narrow_float<T> && sizeof(T) == 1, f16, T>;
    static constexpr int bits = 8 * sizeof(held);
    static constexpr key top = key(1) << (bits - 1), all = top | (top - 1);

    WK_DEVICE static key key_of(T value) {
        key ascending;
        if constexpr (is_float<T>) {
            const key raw = canonical_bits(value);
            ascending = raw ^ ((0 - (raw >> (bits - 1))) | top);
        } else {
            ascending = key(value) ^ (is_signed<T> ? top : 0);
        }
        return (Descending ? ~ascending : ascending) & all;
    }

    WK_DEVICE static T value_of(key given) {
        const key ascending = Descending ? given ^ all : given;
        if constexpr (is_float<T>)
            return convert<T>(bit_cast<held>(raw_bits(ascending & top ? ascending ^ top : ~ascending)));
        else
            return T(ascending ^ (is_signed<T> ? top : 0));
    }

    // Whether values with other bits have this key too: it is that of the zeros, or of the NaNs.
    WK_DEVICE static bool is_shared(key given) {
        const key ascending = Descending ? given ^ all : given;
        return is_float<T> && (ascending == top || ascending == all);
    }

private:
    using raw_bits = conditional_t<bits == 16, u16, key>;

    WK_DEVICE static key canonical_bits(T value) {
        if constexpr (is_same<T, f32>) {
            return bit_cast<u32>(platform::canonical(value));
        } else {
            constexpr key infinite = is_same<T, f64>    ? key(0x7ffull << 52)
                                     : is_same<T, bf16> ? 0x7f80
                                                        : 0x7c00;
            const key raw = bit_cast<raw_bits>(convert<held>(value)), magnitude = raw & (top - 1);
            return magnitude > infinite ? top - 1 : magnitude ? raw : 0;
        }
    }
};

// An element's key and its position in the line. No two are equal, so every order of entries is stable.
template <class Key>
struct entry {
    Key position, key;

    // After every element.
    WK_DEVICE static entry none() { return {0xffffffffu, ~Key(0)}; }

    WK_DEVICE bool operator<(const entry &other) const {
        if constexpr (sizeof(Key) == 4)
            return (u64(key) << 32 | position) < (u64(other.key) << 32 | other.position);
        else
            return key < other.key || (key == other.key && position < other.position);
    }
};

// Member by member, since a choice between two structs would put both in scratch memory.
template <class Key>
WK_DEVICE entry<Key> either(bool first, const entry<Key> &a, const entry<Key> &b) {
    return {first ? Key(a.position) : Key(b.position), first ? Key(a.key) : Key(b.key)};
}

// The least among Lanes neighbouring lanes, for each of them.
template <int Lanes, class Key>
WK_DEVICE Key least_of(Key key) {
    if constexpr (Lanes == platform::wave_size && sizeof(Key) == 4)
        return platform::wave_min(key);
    else
        return wave_reduce<Lanes>(key, [](Key a, Key b) { return lesser(a, b); });
}

template <class Key>
WK_DEVICE int bits_of(Key number) {
    const u32 upper = u32(u64(number) >> 32);
    return upper ? 64 - platform::leading_zeros(upper) : 32 - platform::leading_zeros(u32(number));
}

// From `low` to `high`, with both.
template <class Key>
struct key_range {
    Key low, high;

    WK_DEVICE static key_range none() { return {~Key(0), 0}; }
    WK_DEVICE static key_range of(Key key, bool exists) { return {exists ? key : ~Key(0), exists ? key : 0}; }
    WK_DEVICE key_range with(const key_range &other) const {
        return {lesser(low, other.low), greater(high, other.high)};
    }

    // The range that spans those of all the wave's lanes.
    WK_DEVICE key_range across_wave() const {
        return {least_of<platform::wave_size>(low), Key(~least_of<platform::wave_size>(Key(~high)))};
    }

    // Cut into at most 2^Bits bins, it has 2^shift keys in each.
    template <int Bits>
    WK_DEVICE int shift() const {
        return greater(bits_of(Key(high - low)) - Bits, 0);
    }
};

// The keys of a lane's runs. An element past `end` has the last key, and a position after every other.
template <class Order, int Runs, class Line, class Reader, class Start>
WK_DEVICE auto read_keys(const Line &line, const Reader &reader, const Start &start,
                         typename Line::index_type end) {
    const auto loaded = reader.template load<Runs>(line, start, end);
    return tabulate<Runs * Reader::width>([&](int i) {
        const auto key = Order::key_of(get<0>(reader.element(loaded, i)));
        return Reader::has(start, i, end) ? key : Order::all;
    });
}

// Hands the writer the value and the position of the entry that has this rank.
template <class Order, class Line, class Reader, class Writer>
WK_DEVICE void write_entry(const Line &line, const Reader &reader, const Writer &writer, u32 rank,
                           const entry<typename Order::key> &found) {
    using Index = typename Line::index_type;
    if (!line.exists || Index(rank) >= writer.length)
        return;
    auto value = Order::value_of(found.key);
    if (Order::is_shared(found.key))
        value = get<0>(reader.element_at(line, Index(found.position)));
    writer.write_one(line, Index(rank), pack(value, i64(found.position)));
}

} // namespace wk
