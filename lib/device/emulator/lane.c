/* The calls that a kernel makes into the emulator. All of them run on the lane's own stack. */
#include <stdarg.h>
#include <stdio.h>

#include "device/emulator/access.h"
#include "device/emulator/sanitizer.h"

void wk_lane_blame(const wk_lane *lane, wk_place place, const char *format, ...) {
    char fault[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    lane->grid->status =
        wk_fail(WK_ERROR_DEVICE, "%s:%d: kernel %s, block %u, lane %u: %s", place.file, place.line,
                lane->grid->entry->name, lane->view.block_id, lane->view.thread_id, fault);
}

WK_SPANS_SWITCH static void abandon(wk_lane *lane) {
    lane->state = WK_LANE_FAILED;
    wk_fiber_exit(&lane->fiber);
}

WK_SPANS_SWITCH static void wait_at(wk_lane *lane, wk_lane_state state, const char *file, int line) {
    lane->state = state;
    lane->place.file = file;
    lane->place.line = line;
    wk_fiber_yield(&lane->fiber);
}

WK_SPANS_SWITCH void wk_lane_main(struct wk_lane_view *view) {
    wk_lane *const lane = (wk_lane *)view;
    lane->grid->entry->run(lane->grid->arguments);
    lane->state = WK_LANE_RETURNED;
    wk_fiber_exit(&lane->fiber);
}

WK_SPANS_SWITCH static void fail(struct wk_lane_view *view, const char *message, const char *file, int line) {
    wk_lane *const lane = (wk_lane *)view;
    wk_lane_blame(lane, (wk_place){file, line}, "check failed: %s", message);
    abandon(lane);
}

WK_SPANS_SWITCH static void check_access(struct wk_lane_view *view, enum wk_access access,
                                         const void *address, unsigned bytes, const char *file, int line) {
    wk_lane *const lane = (wk_lane *)view;
    if (!wk_check_access(lane, access, address, bytes, (wk_place){file, line}))
        abandon(lane);
}

WK_SPANS_SWITCH static void copy_to_lds(struct wk_lane_view *view, void *to, const void *from,
                                        const char *file, int line) {
    wk_lane *const lane = (wk_lane *)view;
    if (!wk_begin_copy(lane, to, from, (wk_place){file, line}))
        abandon(lane);
}

WK_SPANS_SWITCH static void await_copies(struct wk_lane_view *view) {
    wk_lane *const lane = (wk_lane *)view;
    if (!wk_land_copies(lane))
        abandon(lane);
}

WK_SPANS_SWITCH static void barrier(struct wk_lane_view *view, const char *file, int line) {
    wait_at((wk_lane *)view, WK_LANE_AT_BARRIER, file, line);
}

WK_SPANS_SWITCH static void cluster_barrier(struct wk_lane_view *view, const char *file, int line) {
    wait_at((wk_lane *)view, WK_LANE_AT_CLUSTER_BARRIER, file, line);
}

WK_SPANS_SWITCH static void *cluster_lds(struct wk_lane_view *view, void *own, unsigned rank,
                                         const char *file, int line) {
    wk_lane *const lane = (wk_lane *)view;
    const wk_grid *const grid = lane->grid;
    const uintptr_t offset = (uintptr_t)own - (uintptr_t)view->lds;
    if (rank >= grid->launch.cluster)
        wk_lane_blame(lane, (wk_place){file, line}, "cluster_lds of rank %u in a cluster of %u", rank,
                      grid->launch.cluster);
    else if (offset > grid->lds.bytes)
        wk_lane_blame(lane, (wk_place){file, line}, "cluster_lds of an address outside the block's own LDS");
    else
        return wk_lds_of(&grid->lds, rank) + offset;
    abandon(lane);
    return NULL;
}

WK_SPANS_SWITCH static unsigned shuffle(struct wk_lane_view *view, unsigned value, unsigned source,
                                        const char *file, int line) {
    wk_lane *const lane = (wk_lane *)view;
    const unsigned wave_size = lane->grid->entry->wave_size;
    if (source >= wave_size) {
        wk_lane_blame(lane, (wk_place){file, line}, "a shuffle from lane %u of a wave of %u", source,
                      wave_size);
        abandon(lane);
    }
    lane->offered = value;
    lane->source = source;
    wait_at(lane, WK_LANE_AT_SHUFFLE, file, line);
    return lane->received;
}

const struct wk_lane_runtime wk_lane_calls = {
    .check_access = check_access,
    .copy_to_lds = copy_to_lds,
    .await_copies = await_copies,
    .barrier = barrier,
    .cluster_barrier = cluster_barrier,
    .cluster_lds = cluster_lds,
    .shuffle = shuffle,
    .fail = fail,
};
