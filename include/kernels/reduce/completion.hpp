// How the blocks that share a tile bring their states together.
//
//   unsplit      one block has the whole row
//   clustered    the blocks write to each other's LDS, so a row can stay on chip through every phase
//   split        through the workspace, a launch for each phase:
//                  deposit -> partials -> collect (the last block to finish, or a launch) -> merged
//                and then `apply`, which writes the full-size outputs from the merged states
//
// `complete` takes a lane's own states and leaves the row's; it is false in a block that has no more to do.
#pragma once

#include <kernels/reduce/merge.hpp>

namespace wk {

struct unsplit {
    template <int Phase>
    static constexpr bool sweeps = true;
    template <int Phase, int Phases>
    static constexpr bool goes_past = true;
    static constexpr bool merges = true, writes_elements = true;
    WK_DEVICE static constexpr int lds_bytes(int, int) { return 0; }
    WK_DEVICE static void begin(int, int) {}

    template <class Tiling, class Share>
    WK_DEVICE static i64 row_length(const Share &share) {
        return Tiling::reduced_count(share.lengths);
    }

    template <class Share>
    WK_DEVICE static bool writes_rows(const Share &share) {
        return share.part == 0;
    }

    template <int Number, class Phase, class Tiling, int MostWords, class States, class Share>
    WK_DEVICE bool complete(States &states, const Share &, int) const {
        states = block_merger<Tiling, MostWords>::template merge<Phase>(states);
        return true;
    }
};

// Each block posts its states to every block's inbox, and waits only for its own to fill. After the block's
// merge, LDS has a mailbox for each phase, a table for the result, and an inbox for each phase.
template <int Parts>
struct clustered : unsplit {
    WK_DEVICE static constexpr int lds_bytes(int phases, int table_bytes) {
        return 8 * phases + (1 + Parts * phases) * table_bytes;
    }

    WK_DEVICE static void begin(int phases, int lds_offset) {
        platform::open_mailboxes(mailboxes(lds_offset), phases);
    }

    template <int Number, class Phase, class Tiling, int MostWords, class States, class Share>
    WK_DEVICE bool complete(States &states, const Share &share, int phases) const {
        using merger = block_merger<Tiling, MostWords>;
        u64 *const mailbox = mailboxes(merger::lds_bytes) + Number;
        const int tables = merger::lds_bytes + 8 * phases;
        const auto inbox =
            merger::template table_at<Phase, Parts>(tables + (1 + Number * Parts) * merger::table_bytes);
        states = merger::template merge<Phase>(states);
        if constexpr (Number == 0)
            platform::await_mailboxes();
        for (int peer = Tiling::reduced_lane(); Tiling::is_busy() && peer < Parts;
             peer += Tiling::reduced_lanes) {
            WK_UNROLL
            for (int i = 0; i < Tiling::slots * Phase::state_words; i++) {
                const int slot = i / Phase::state_words, word = i % Phase::state_words;
                platform::post(u32(peer), mailbox, inbox.word(int(share.part), inbox.output_of(slot), word),
                               states.items[slot].word[word]);
            }
        }
        platform::await_mail(mailbox, 4 * Parts * inbox.part_words);
        states = merger::template merge_parts<Phase, Parts>(inbox, merger::template table_at<Phase>(tables));
        return true;
    }

private:
    WK_DEVICE static u64 *mailboxes(int lds_offset) {
        return reinterpret_cast<u64 *>(platform::lds() + lds_offset);
    }
};

enum class split_step {
    deposit,             // each block stores its states
    collect,             // a block for each tile merges them
    deposit_and_collect, // the last block of a tile to finish merges them
    add_and_collect,     // as that, but float sums are added atomically, in no fixed order
    apply,
    collect_and_apply, // where the partials are so few that every block can merge them
};

// States in the workspace, `spacing` apart from part to part. The locator finds an output's within a part, so
// each launch may have a tiling of its own. With WideAccess a state's words move together, which pays where a
// launch moves many states, and elsewhere only ties up registers.
template <class Locator, bool WideAccess>
struct stored_states {
    u32 *data;
    Locator locator;
    i64 spacing;

    // f(slot, words) for each of the lane's outputs that exists.
    template <class Tiling, int MostWords, class Share, class F>
    WK_DEVICE void each(const Share &share, bool wanted, int part, const F &f) const {
        constexpr int width = Tiling::slots / Tiling::kept_repeats;
        const auto origin = Tiling::origin(share.tile_at, {});
        WK_UNROLL
        for (int slot = 0; slot < Tiling::slots; slot++) {
            const auto run = Tiling::output_run(slot / width, share.lengths, origin, wanted);
            if (run.is_live(slot % width))
                f(slot, data + (part * spacing + locator.offset(run.element(slot % width))) * MostWords);
        }
    }

    template <class Phase, class Tiling, int MostWords, class Share>
    WK_DEVICE auto read(const Share &share, int part) const {
        auto states = filled<Tiling::slots>(Phase::init());
        each<Tiling, MostWords>(share, Tiling::is_busy(), part, [&](int slot, const u32 *from) {
            constexpr int piece = words_at_once(Phase::state_words, MostWords);
            array<words<piece>, Phase::state_words / piece> pieces;
            WK_UNROLL
            for (int i = 0; i < pieces.size; i++)
                pieces.items[i] = platform::load<4 * piece>(from + i * piece);
            states.items[slot] = bit_cast<typename Phase::state>(pieces);
        });
        return states;
    }

    template <class Tiling, int MostWords, split_step Step = split_step::collect, class Share, class States>
    WK_DEVICE void write(const Share &share, int part, const States &states) const {
        each<Tiling, MostWords>(share, Tiling::is_leader(), part, [&](int slot, u32 *to) {
            constexpr bool is_plain = Step == split_step::deposit || Step == split_step::collect;
            constexpr int count = sizeof states.items[0] / 4,
                          piece = is_plain ? words_at_once(count, MostWords) : 1;
            const auto pieces = bit_cast<array<words<piece>, count / piece>>(states.items[slot]);
            WK_UNROLL
            for (int i = 0; i < pieces.size; i++) {
                if constexpr (is_plain)
                    platform::store<4 * piece>(to + i * piece, pieces.items[i]);
                else if constexpr (Step == split_step::add_and_collect)
                    platform::atomic_add(reinterpret_cast<f32 *>(to + i), bit_cast<f32>(pieces.items[i]));
                else
                    platform::publish(to + i, pieces.items[i].word[0]);
            }
        });
    }

private:
    WK_DEVICE static constexpr int words_at_once(int count, int spacing) {
        return !WideAccess || (count | spacing) % 2 ? 1 : (count | spacing) % 4 ? 2 : 4;
    }
};

template <bool WideAccess = false, class Locator>
WK_DEVICE stored_states<Locator, WideAccess> states_at(u64 address, const Locator &locator, i64 spacing) {
    return {platform::global_pointer<u32>(address), locator, spacing};
}

// A lane that lies across columns wants the states of Width neighbouring outputs. So that a wave finds those
// of one slot side by side, they are dealt to Width piles:
//
//   outputs   0 1 2 3 4 5 6 7 8 9      stored as   0 4 8 | 1 5 9 | 2 6 . | 3 7 .
template <int Width, class Inner>
struct dealt_locator {
    Inner inner;
    i64 pile;

    template <class Spot>
    WK_DEVICE auto offset(const Spot &element) const {
        using Unsigned = conditional_t<sizeof inner.offset(element) == 8, u64, u32>;
        const auto output = Unsigned(inner.offset(element));
        return output % Width * Unsigned(pile) + output / Width;
    }
};

template <int Width, class Inner>
WK_DEVICE dealt_locator<Width, Inner> dealt(const Inner &inner, i64 pile) {
    return {inner, pile};
}

// The launch takes this Step for phase Current, and reads the earlier phases' states, which are the parts of
// `merged`. `counters`, and the partials of an atomic split, are zero before and after each launch.
template <split_step Step, int Current, class Partials, class Merged>
struct split_completion {
    u32 *counters;
    Partials partials;
    Merged merged;
    int parts;
    i64 length;

    static constexpr bool only_collects =
        Step == split_step::collect || Step == split_step::collect_and_apply;
    template <int Phase>
    static constexpr bool sweeps = Phase == Current && !only_collects;
    template <int Phase, int Phases>
    static constexpr bool goes_past = Phase < Current || (Phase + 1 == Phases && Step != split_step::deposit);
    static constexpr bool merges = Step != split_step::apply;
    static constexpr bool writes_elements =
        Step == split_step::apply || Step == split_step::collect_and_apply;
    WK_DEVICE static constexpr int lds_bytes(int, int) { return 0; }
    WK_DEVICE static void begin(int, int) {}

    template <class Tiling, class Share>
    WK_DEVICE i64 row_length(const Share &) const {
        return length;
    }

    template <class Share>
    WK_DEVICE static constexpr bool writes_rows(const Share &) {
        return !writes_elements && Step != split_step::deposit;
    }

    template <int Number, class Phase, class Tiling, int MostWords, class States, class Share>
    WK_DEVICE bool complete(States &states, const Share &share, int) const {
        using merger = block_merger<Tiling, MostWords>;
        constexpr bool atomic = Step == split_step::add_and_collect;
        if constexpr (Number < Current) {
            states = merged.template read<Phase, Tiling, MostWords>(share, Number);
            return true;
        } else {
            if constexpr (!only_collects) {
                states = merger::template merge<Phase>(states);
                partials.template write<Tiling, MostWords, Step>(share, atomic ? 0 : int(share.part), states);
            }
            if constexpr (Step == split_step::deposit) {
                return false;
            } else {
                if (!only_collects && !is_last(counters + share.tile, Tiling::is_leader()))
                    return false;
                states = merger::template gather<Phase>(atomic ? 1 : parts, [&](int part) {
                    return partials.template read<Phase, Tiling, MostWords>(share, part);
                });
                if constexpr (!writes_elements)
                    merged.template write<Tiling, MostWords>(share, Number, states);
                if constexpr (atomic)
                    partials.template write<Tiling, MostWords>(share, 0, States{});
                return true;
            }
        }
    }

private:
    // Each chiplet has its own L2, so a writer must write through it, and the reader must invalidate.
    WK_DEVICE bool is_last(u32 *counter, bool has_written) const {
        if (has_written)
            platform::release_published();
        platform::barrier();
        if (platform::thread_id() == 0) {
            const bool last = platform::atomic_add(counter, 1u) == u32(parts - 1);
            if (last)
                platform::store<4>(counter, words<1>{});
            platform::store<4>(platform::lds(), words<1>{{last}});
        }
        platform::barrier();
        const bool last = platform::load<4>(platform::lds()).word[0];
        if (last)
            platform::acquire();
        return last;
    }
};

template <split_step Step, int Current, class Partials, class Merged>
WK_DEVICE split_completion<Step, Current, Partials, Merged>
split(u64 counters, const Partials &partials, const Merged &merged, i64 parts, i64 row_length) {
    return {platform::global_pointer<u32>(counters), partials, merged, int(parts), row_length};
}

} // namespace wk
