// The slots in LDS through which a block's weights pass. While one is multiplied, the others are in flight.
// Steps are started, and then taken, in the order of the block's walk.
#pragma once

#include <kernels/product/streams.hpp>

namespace wk {

template <class Tiling, class Share, class Streams>
class weight_ring;

template <class Tiling, class Share, class Numbers, class... Stream>
class weight_ring<Tiling, Share, indexed_pack<Numbers, Stream...>> {
    using Streams = indexed_pack<Numbers, Stream...>;
    static constexpr bool has_arrivals = (... || Stream::is_bulk);

    const Share &share;
    const Streams &streams;
    pack_of<typename Stream::in_flight...> held{};
    int started = 0, panel = 0, round = 0; // and the next to start
    int filling = Tiling::slots - 1;       // the slot of the last that was
    u32 turn = 0;                          // of the ring, at the next step to take

    WK_DEVICE static u8 *slot(int number) {
        return platform::lds() + Tiling::ring_offset + number * Tiling::slot_bytes;
    }
    WK_DEVICE static u64 *arrival(int number) {
        return reinterpret_cast<u64 *>(platform::lds() + Tiling::ring_offset) - 1 - number;
    }
    WK_DEVICE static int after(int number) { return number + 1 < Tiling::slots ? number + 1 : 0; }

    WK_DEVICE void start_next() {
        filling = after(filling);
        if (panel < share.panels) {
            const auto origin = share.weights_origin(panel, round);
            held = streams.map([&](auto, const auto &stream) {
                return stream.start(share, origin, slot(filling), arrival(filling));
            });
            if (has_arrivals && platform::thread_id() % platform::wave_size == 0)
                platform::close_arrival(arrival(filling));
        }
        platform::close_copy_group();
        if (++round == share.rounds)
            round = 0, panel++;
    }

    WK_DEVICE void finish_last() const {
        streams.each([&](auto i, const auto &stream) { stream.finish(get<i.value>(held), slot(filling)); });
    }

public:
    WK_DEVICE weight_ring(const Share &own, const Streams &all) : share(own), streams(all) {
        if constexpr (has_arrivals) {
            if (platform::thread_id() < Tiling::slots)
                platform::open_arrival(arrival(int(platform::thread_id())),
                                       Tiling::block / platform::wave_size);
            platform::barrier();
        }
    }

    // Has the steps that would fill the ring brought as far as the shared cache.
    WK_DEVICE void prefetch() const {
        WK_NO_UNROLL
        for (int step = 0; step < lesser(Tiling::slots - 1, share.rounds * share.panels); step++) {
            const auto origin = share.weights_origin(step / share.rounds, step % share.rounds);
            streams.each([&](auto, const auto &stream) { stream.prefetch(share, origin); });
        }
    }

    // Until that many steps have been started. All slots but one must be, before the first is taken.
    WK_DEVICE void start_up_to(int steps) {
        WK_NO_UNROLL
        for (; started < steps; started++) {
            if (started)
                finish_last();
            start_next();
        }
    }

    WK_DEVICE bool has_started_all() const { return panel >= share.panels; }

    // The next step's slot. The block meets here, and gives up the slot before.
    WK_DEVICE const u8 *take() {
        const int next = after(after(filling));
        finish_last();
        platform::await_copy_groups<Tiling::slots - 2>();
        if constexpr (has_arrivals) {
            platform::await_arrival(arrival(next), turn);
            turn += next == Tiling::slots - 1;
        }
        platform::barrier();
        start_next();
        return slot(next);
    }
};

} // namespace wk
