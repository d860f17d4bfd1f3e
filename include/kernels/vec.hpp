// Neighbouring elements, packed in 32-bit registers as they are in memory, and their wide accesses.
#pragma once

#include <kernels/array.hpp>
#include <kernels/types.hpp>

namespace wk {

constexpr int widest_access = 16;

// Memory that is streamed once gains nothing by the caches, and would push out what does.
enum class caching { usual, nontemporal };

template <int Bytes, caching Caching>
WK_DEVICE words<(Bytes + 3) / 4> load_words(const void *from) {
    if constexpr (Caching == caching::nontemporal)
        return platform::load_once<Bytes>(from);
    else
        return platform::load<Bytes>(from);
}

template <int Bytes, caching Caching>
WK_DEVICE void store_words(void *to, words<(Bytes + 3) / 4> value) {
    if constexpr (Caching == caching::nontemporal)
        platform::store_once<Bytes>(to, value);
    else
        platform::store<Bytes>(to, value);
}

template <class T, int N>
struct vec {
    static_assert((N & (N - 1)) == 0, "a power of two");
    static constexpr int size = N;
    static constexpr int bytes = N * int(sizeof(T));
    static constexpr int word_count = (bytes + 3) / 4;
    // Of one access, and so the alignment that load and store need.
    static constexpr int access_bytes = bytes < widest_access ? bytes : widest_access;

    u32 word[word_count];

    WK_DEVICE T operator[](int i) const {
        if constexpr (sizeof(T) == 8)
            return bit_cast<T>(words<2>{{word[2 * i], word[2 * i + 1]}});
        else if constexpr (sizeof(T) == 4)
            return bit_cast<T>(word[i]);
        else if constexpr (sizeof(T) == 2)
            return bit_cast<T>(u16(word[i / 2] >> i % 2 * 16));
        else if constexpr (is_same<T, bool>)
            return u8(word[i / 4] >> i % 4 * 8) != 0;
        else
            return bit_cast<T>(u8(word[i / 4] >> i % 4 * 8));
    }

    // Converts as a store does, two at a time where the hardware can. Values of type T keep their bits.
    template <class From>
    WK_DEVICE static vec from(const array<From, N> &values) {
        vec packed{};
        if constexpr (platform::narrows_numbers<T> && is_same<From, f32> && N > 1) {
            // Keeping a NaN costs as much again, so only a wave that has one pays for it.
            bool has_nan = false;
            WK_UNROLL
            for (int i = 0; i < N; i += 2) {
                has_nan |= __builtin_isunordered(values.items[i], values.items[i + 1]);
                packed.word[i * sizeof(T) / 4] |=
                    platform::narrow_numbers<T>(values.items[i], values.items[i + 1])
                    << i * sizeof(T) % 4 * 8;
            }
            if (__builtin_expect(has_nan, false))
                packed.put_nans(values);
        } else if constexpr (sizeof(T) < 4 && N > 1 && !is_same<T, From>) {
            WK_UNROLL
            for (int i = 0; i < N; i += 2)
                packed.word[i * sizeof(T) / 4] |= convert_pair<T>(values.items[i], values.items[i + 1])
                                                  << i * sizeof(T) % 4 * 8;
        } else {
            WK_UNROLL
            for (int i = 0; i < N; i++)
                packed.fill(i, convert<T>(values.items[i]));
        }
        return packed;
    }

    WK_DEVICE void put_nans(const array<f32, N> &values) {
        WK_UNROLL
        for (int i = 0; i < N; i++) {
            constexpr u32 nan = float_format<T>::nan_bits, all = (1u << 8 * sizeof(T)) - 1;
            const int shift = i * sizeof(T) % 4 * 8;
            u32 &own = word[i * sizeof(T) / 4];
            own = values.items[i] != values.items[i] ? (own & ~(all << shift)) | nan << shift : own;
        }
    }

    // Sets an element that is still zero.
    WK_DEVICE void fill(int i, T value) {
        if constexpr (sizeof(T) == 8) {
            const auto halves = bit_cast<words<2>>(value);
            word[2 * i] = halves.word[0], word[2 * i + 1] = halves.word[1];
        } else {
            using bits = conditional_t<sizeof(T) == 4, u32, conditional_t<sizeof(T) == 2, u16, u8>>;
            word[i * sizeof(T) / 4] |= u32(bit_cast<bits>(value)) << i * sizeof(T) % 4 * 8;
        }
    }

    template <caching Caching = caching::usual>
    WK_DEVICE static vec load(const T *from) {
        if constexpr (bytes == access_bytes) {
            return bit_cast<vec>(load_words<bytes, Caching>(from));
        } else {
            vec loaded;
            read_words<bytes, access_bytes>(from, loaded.word);
            return loaded;
        }
    }

    template <caching Caching = caching::usual>
    WK_DEVICE void store(T *to) const {
        if constexpr (bytes == access_bytes) {
            store_words<bytes, Caching>(to, bit_cast<words<word_count>>(*this));
        } else {
            WK_UNROLL
            for (int i = 0; i < word_count; i += 4)
                platform::store<access_bytes>(reinterpret_cast<u32 *>(to) + i,
                                              {{word[i], word[i + 1], word[i + 2], word[i + 3]}});
        }
    }

    template <int Bytes, int Access>
    WK_DEVICE static void read_words(const void *from, u32 *to) {
        constexpr int access_words = (Access + 3) / 4;
        WK_UNROLL
        for (int access = 0; access < Bytes / Access; access++) {
            const auto part = platform::load<Access>(static_cast<const u8 *>(from) + access * Access);
            WK_UNROLL
            for (int i = 0; i < access_words; i++)
                to[access * access_words + i] = part.word[i];
        }
    }
};

template <class T>
WK_DEVICE T load_element(const T *from) {
    return vec<T, 1>::load(from)[0];
}

template <class T>
WK_DEVICE void store_element(T *to, T value) {
    vec<T, 1> packed{};
    packed.fill(0, value);
    packed.store(to);
}

// How far an address lies past a multiple of `alignment`, in bytes.
WK_DEVICE u32 misalignment(const void *address, u32 alignment) {
    return u32(reinterpret_cast<usize>(address)) & (alignment - 1);
}

// A vector at any element's address, read as the aligned accesses that cover it:
//
//   memory   | . . . a b c d e | f g h . . . . . |      two accesses, then a shift by 3 elements
//
// Loading and shifting are apart, so that many loads can be issued before the first is waited for.
// The accesses reach up to `access_bytes` beyond the vector, on either side.
template <class T, int N>
struct shifted_vec {
    using aligned = vec<T, N>;
    static constexpr int size = N, access_bytes = aligned::access_bytes;
    static_assert(access_bytes >= 4, "whole words");

    u32 word[aligned::word_count + access_bytes / 4];
    u32 shift_bytes;

    // Neighbouring lanes read each other's accesses again, so the caches keep them in any case.
    template <caching = caching::usual>
    WK_DEVICE static shifted_vec load(const T *from) {
        shifted_vec loaded;
        loaded.shift_bytes = misalignment(from, access_bytes);
        aligned::template read_words<aligned::bytes + access_bytes, access_bytes>(
            reinterpret_cast<const u8 *>(from) - loaded.shift_bytes, loaded.word);
        return loaded;
    }

    WK_DEVICE static shifted_vec of(const aligned &values) {
        shifted_vec unshifted{};
        WK_UNROLL
        for (int i = 0; i < aligned::word_count; i++)
            unshifted.word[i] = values.word[i];
        return unshifted;
    }

    template <class From>
    WK_DEVICE static shifted_vec from(const array<From, N> &values) {
        return of(aligned::from(values));
    }

    WK_DEVICE aligned shifted() const {
        shifted_vec moved = *this;
        moved.drop_words<2>();
        moved.drop_words<1>();
        aligned result;
        WK_UNROLL
        for (int i = 0; i < aligned::word_count; i++)
            result.word[i] = sizeof(T) >= 4 ? moved.word[i]
                                            : platform::funnel_shift(moved.word[i], moved.word[i + 1],
                                                                     shift_bytes % 4 * 8);
        return result;
    }

private:
    // Selects, since indexing registers by a run-time value would move them to scratch memory.
    template <int Count>
    WK_DEVICE void drop_words() {
        if constexpr (4 * Count < access_bytes && 4 * Count >= sizeof(T)) {
            const bool drop = shift_bytes & 4 * Count;
            WK_UNROLL
            for (int i = 0; i + Count < int(sizeof word / 4); i++) {
                const u32 kept = word[i], next = word[i + Count];
                word[i] = drop ? next : kept;
            }
        }
    }
};

} // namespace wk
