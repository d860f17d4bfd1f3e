// How the blocks that share a tile bring their states together.
//
//   unsplit      one block has the whole row
//   clustered    the blocks read each other's LDS, so a row can stay on chip through every phase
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
    static constexpr bool writes_elements = true;
    static constexpr int lds_tables = 0;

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

struct clustered : unsplit {
    static constexpr int lds_tables = 1;

    template <int Number, class Phase, class Tiling, int MostWords, class States, class Share>
    WK_DEVICE bool complete(States &states, const Share &share, int) const {
        using merger = block_merger<Tiling, MostWords>;
        using table = state_table<Tiling, Phase::state_words>;
        const table offered = merger::template table_at<Phase>(merger::lds_bytes);
        states = merger::template merge<Phase>(states);
        if (Tiling::is_leader())
            offered.write_own(0, states);
        platform::cluster_barrier();
        states = merger::template gather<Phase>(int(share.parts), [&](int part) {
            u8 *const theirs = platform::cluster_lds(reinterpret_cast<u8 *>(offered.data), u32(part));
            return table{reinterpret_cast<u32 *>(theirs)}.read_own(0);
        });
        // No block may end, or offer its next states, while another still reads these.
        platform::cluster_barrier();
        return true;
    }
};

enum class split_step {
    deposit,             // each block stores its states
    collect,             // a block for each tile merges them
    deposit_and_collect, // the last block of a tile to finish merges them
    add_and_collect,     // as that, but float sums are added atomically, in no fixed order
    apply,
};

// The launch takes this Step for phase Current, and reads the earlier phases' merged states.
// `counters`, and the partials of an atomic split, are zero before and after each launch.
template <split_step Step, int Current>
struct split_completion {
    u32 *counters, *partials, *merged;
    int parts;

    template <int Phase>
    static constexpr bool sweeps = Phase == Current &&Step != split_step::collect;
    template <int Phase, int Phases>
    static constexpr bool goes_past = Phase < Current || (Phase + 1 == Phases && Step != split_step::deposit);
    static constexpr bool writes_elements = Step == split_step::apply;
    static constexpr int lds_tables = 0;

    template <class Share>
    WK_DEVICE static constexpr bool writes_rows(const Share &) {
        return Step != split_step::apply;
    }

    template <int Number, class Phase, class Tiling, int MostWords, class States, class Share>
    WK_DEVICE bool complete(States &states, const Share &share, int phases) const {
        using merger = block_merger<Tiling, MostWords>;
        using table = state_table<Tiling, Phase::state_words>;
        constexpr bool atomic = Step == split_step::add_and_collect;
        constexpr i64 spacing = MostWords * table::outputs;
        const table result{merged + (i64(share.tile) * phases + Number) * spacing};
        const table partial{partials + i64(share.tile) * (atomic ? 1 : parts) * spacing};

        if constexpr (Number < Current) {
            states = result.read_own(0);
            return true;
        } else {
            if constexpr (Step != split_step::collect) {
                states = merger::template merge<Phase>(states);
                if (Tiling::is_leader())
                    deposit(partial, int(share.part), states);
                if (Step == split_step::deposit || !is_last<Tiling>(counters + share.tile))
                    return false;
            }
            states = merger::template gather<Phase>(atomic ? 1 : parts,
                                                    [&](int part) { return partial.read_own(part); });
            if (Tiling::is_leader()) {
                result.write_own(0, states);
                if constexpr (atomic)
                    partial.write_own(0, {});
            }
            return true;
        }
    }

private:
    template <class Table, class States>
    WK_DEVICE static void deposit(const Table &partial, int part, const States &states) {
        if constexpr (Step == split_step::add_and_collect) {
            WK_UNROLL
            for (int slot = 0; slot < States::size; slot++) {
                WK_UNROLL
                for (int i = 0; i < int(sizeof states[0] / 4); i++)
                    platform::atomic_add(reinterpret_cast<f32 *>(partial.word(0, partial.output_of(slot), i)),
                                         bit_cast<f32>(states[slot].word[i]));
            }
        } else {
            partial.write_own(part, states);
        }
        // Each chiplet has its own L2, so a writer must write back and the reader must invalidate.
        if constexpr (Step != split_step::deposit)
            platform::fence();
    }

    template <class Tiling>
    WK_DEVICE bool is_last(u32 *counter) const {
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
            platform::fence();
        return last;
    }
};

template <split_step Step, int Current>
WK_DEVICE split_completion<Step, Current> split(u64 counters, u64 partials, u64 merged, i64 parts) {
    return {platform::global_pointer<u32>(counters), platform::global_pointer<u32>(partials),
            platform::global_pointer<u32>(merged), int(parts)};
}

} // namespace wk
