// A phase: sibling reductions that share one pass over a row, acting as one reduction.
#pragma once

#include <kernels/reduce/operations.hpp>

namespace wk {

template <class Feed, class Indices, class... Ops>
struct indexed_phase;

// `feed(inputs..., results of earlier phases...)` gives a pack with a value for each reduction.
template <class... Ops, class Feed>
WK_DEVICE indexed_phase<Feed, make_sequence<sizeof...(Ops)>, Ops...> phase(const Feed &feed) {
    return {feed};
}

template <class Feed, int... I, class... Ops>
struct indexed_phase<Feed, sequence<I...>, Ops...> {
    static constexpr int state_words = (0 + ... + int(sizeof(typename Ops::state) / 4));
    static constexpr bool ordered = (... || Ops::ordered);
    // Plain words, so that shuffles, LDS and the workspace need know nothing of the reductions.
    using state = words<state_words>;

    Feed feed;

    WK_DEVICE static state init() { return join(typename Ops::state(Ops::init())...); }

    template <class Values, int N>
    WK_DEVICE static state accumulate(const state &so_far, const array<Values, N> &values,
                                      const array<bool, N> &counted, bool is_first) {
        return join(Ops::accumulate(part<I, Ops>(so_far), column<I>(values), counted, is_first)...);
    }

    WK_DEVICE static state merge(const state &a, const state &b) {
        return join(typename Ops::state(Ops::merge(part<I, Ops>(a), part<I, Ops>(b)))...);
    }

    WK_DEVICE static auto finish(const state &total, i64 count) {
        return pack(Ops::finish(part<I, Ops>(total), count)...);
    }

private:
    template <int Which>
    static constexpr int first_word = (0 + ... + (I < Which ? int(sizeof(typename Ops::state) / 4) : 0));

    template <int Which, class Op>
    WK_DEVICE static typename Op::state part(const state &all) {
        words<sizeof(typename Op::state) / 4> own;
        WK_UNROLL
        for (int i = 0; i < int(sizeof own / 4); i++)
            own.word[i] = all.word[first_word<Which> + i];
        return bit_cast<typename Op::state>(own);
    }

    template <int Which, class State>
    WK_DEVICE static void place(state &all, const State &value) {
        const auto own = bit_cast<words<sizeof(State) / 4>>(value);
        WK_UNROLL
        for (int i = 0; i < int(sizeof own / 4); i++)
            all.word[first_word<Which> + i] = own.word[i];
    }

    WK_DEVICE static state join(const typename Ops::state &...parts) {
        state all;
        (place<I>(all, parts), ...);
        return all;
    }
};

} // namespace wk
