/* Orders the products of one handle across streams. No event reaches into a capture or out of it, so each
 * capture has an order of its own. */
#include "device/blas/vendor.h"

static wk_blas_turn *turn_of_capture(wk_blas_turns *turns, uint64_t capture) {
    for (wk_blas_turn *turn = turns->captured; turn < turns->captured + WK_MOST_CAPTURES; turn++)
        if (turn->capture == capture)
            return turn;
    wk_blas_turn *const oldest = &turns->captured[turns->capture_count++ % WK_MOST_CAPTURES];
    *oldest = (wk_blas_turn){capture, oldest->done};
    return oldest;
}

/* HIP finishes a stream's work as it destroys it, so a handle tells enough; but hipStreamPerThread is many.
 */
static bool is_same_stream(const void *a, const void *b) { return a == b && (uintptr_t)a != 2; }

wk_status wk_await_turn(wk_blas *blas, void *stream, wk_blas_turn **out) {
    wk_device *const device = blas->device;
    bool capturing = false;
    wk_stream_ids ids = {0};
    if (stream)
        WK_TRY(wk_device_is_capturing(device, stream, &capturing));
    if (capturing)
        WK_TRY(wk_device_stream_ids(device, stream, true, &ids));
    wk_blas_turn *const turn = *out =
        capturing ? turn_of_capture(&blas->turns, ids.capture) : &blas->turns.direct;
    if (!turn->done)
        WK_TRY(wk_device_event_create(device, false, &turn->done));
    if (!blas->turns.relay)
        WK_TRY(wk_device_stream_create(device, &blas->turns.relay));
    const bool must_wait = turn->is_taken && !is_same_stream(turn->stream, stream);
    return must_wait ? wk_device_stream_wait(device, stream, turn->done) : WK_OK;
}

wk_status wk_end_turn(wk_blas *blas, wk_blas_turn *turn, void *stream) {
    turn->is_taken = true;
    turn->stream = stream;
    WK_TRY(wk_device_event_record(blas->device, turn->done, stream));
    if (turn->capture)
        return WK_OK;
    /* HIP refuses to wait for an event whose stream has since begun a capture, which the relay never does. */
    WK_TRY(wk_device_stream_wait(blas->device, blas->turns.relay, turn->done));
    return wk_device_event_record(blas->device, turn->done, blas->turns.relay);
}

void wk_free_turns(wk_blas *blas) {
    wk_device_event_destroy(blas->device, blas->turns.direct.done);
    for (int i = 0; i < WK_MOST_CAPTURES; i++)
        wk_device_event_destroy(blas->device, blas->turns.captured[i].done);
    wk_device_stream_destroy(blas->device, blas->turns.relay);
}
