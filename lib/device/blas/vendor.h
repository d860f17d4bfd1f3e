/* A device's BLAS, and what each vendor adds to it. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "device/blas/blas.h"
#include "device/blas/blas_api.h"

typedef struct {
    const char *title, *override;
    int mode; /* that gives full precision, and the same bits every run */
    int out_of_memory;
    bool touches_old_stream; /* when it is given the next, by which time the caller may have destroyed it */
    wk_status (*load)(wk_blas *blas); /* finds the library and fills the tables */
    /* Returns the library's status. `one` and `zero` are of the type that the product adds in. */
    int (*gemm)(const wk_blas *blas, const wk_gemm *gemm, const wk_gemm_memory *memory, const void *one,
                const void *zero);
} wk_blas_vendor;

enum { WK_MOST_CAPTURES = 8 };

/* The latest product of one capture, or of the work that is not captured. */
typedef struct {
    uint64_t capture;
    wk_event *done;
    void *stream;
    bool is_taken;
} wk_blas_turn;

typedef struct {
    wk_blas_turn direct, captured[WK_MOST_CAPTURES];
    unsigned capture_count;
    void *relay; /* a stream */
} wk_blas_turns;

/* One handle serves every stream, since each call brings its own workspace. A handle for each stream would
 * have to be made during runs, which may be captured. */
struct wk_blas {
    const wk_blas_vendor *vendor;
    wk_device *device;
    wk_library library;
    wk_blas_api api;
    union {
        wk_cublas_api cublas;
        wk_rocblas_api rocblas;
    };
    void *handle;
    pthread_mutex_t calling; /* the stream and the workspace are the handle's state */

    /* hipBLASLt keeps counters in the handle, so its products take turns. It ends the process if it is
     * started while any thread captures. */
    bool has_hipblaslt;
    wk_blas_turns turns;

    uint64_t context_id; /* the device's */
    wk_blas *next_spare;
};

extern const wk_blas_vendor wk_cublas_vendor, wk_rocblas_vendor;

/* spares.c. The first takes over `blas`; the second gives NULL if none has that context and library. */
void wk_keep_spare_blas(wk_blas *blas);
void *wk_take_spare_handle(const wk_blas *wanted);

/* turns.c. A product is queued between the first two, under `calling`. */
wk_status wk_await_turn(wk_blas *blas, void *stream, wk_blas_turn **out);
wk_status wk_end_turn(wk_blas *blas, wk_blas_turn *turn, void *stream);
void wk_free_turns(wk_blas *blas);
