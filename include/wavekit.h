/* wavekit: memory-bound tensor operators for AMD and NVIDIA GPUs. These comments are the reference. */
#ifndef WAVEKIT_H
#define WAVEKIT_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define WK_API __attribute__((visibility("default")))
#else
#define WK_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Limits. Input past one is refused at once. */
#define WK_MAX_RANK 16
#define WK_MAX_TENSORS 4096
#define WK_MAX_PROGRAM_BYTES (1 << 20)
#define WK_MAX_NESTING 256
#define WK_MAX_ELEMENTS ((int64_t)1 << 62)

/* Only WK_ERROR_DEVICE can leave a context unusable. */
typedef enum {
    WK_OK = 0,
    WK_ERROR_ARGUMENT,    /* a bad pointer, tensor or option */
    WK_ERROR_PROGRAM,     /* the program does not parse, or does not fit its tensors */
    WK_ERROR_UNSUPPORTED, /* valid, but not possible on this device */
    WK_ERROR_NO_DEVICE,   /* the device, its driver or its compiler is not there */
    WK_ERROR_COMPILE,     /* the device's compiler failed */
    WK_ERROR_DEVICE,      /* the driver or a kernel failed */
    WK_ERROR_OUT_OF_MEMORY
} wk_status;

typedef enum {
    WK_BOOL,
    WK_I8,
    WK_U8,
    WK_I16,
    WK_U16,
    WK_I32,
    WK_U32,
    WK_I64,
    WK_U64,
    WK_F16,
    WK_BF16,
    WK_F32,
    WK_F64,
    WK_F8E4M3,
    WK_F8E5M2,
    WK_F8E4M3FNUZ,
    WK_F8E5M2FNUZ
} wk_dtype;

typedef struct {
    const char *name; /* as the program calls it */
    void *data;       /* device memory; may be NULL when planning */
    wk_dtype dtype;
    int32_t rank;
    const int64_t *shape;
    const int64_t *strides; /* in elements, of any sign; NULL: packed, row-major */
} wk_tensor;

typedef struct wk_context wk_context;
typedef struct wk_plan wk_plan;

/* The message of this thread's last failed call; valid until its next failure. */
WK_API const char *wk_last_error(void);

/* ---- Contexts: one device and its compiled kernels. Safe to share between threads. ---- */

/* `device` is one of
 *   NULL, "auto"       WAVEKIT_DEVICE if that is set, else the first GPU
 *   "hip:N", "cuda:N"  that GPU
 *   "cpu", "cpu:ARCH"  the plans of that architecture (default gfx942), run under emulation
 *   "compile:ARCH"     plans and compiles for that architecture; cannot run */
WK_API wk_status wk_context_create(const char *device, wk_context **out);

/* The context's plans stay usable. NULL does nothing. */
WK_API void wk_context_destroy(wk_context *context);

/* ---- Plans: a program, compiled for the layouts of its tensors. ---- */

/* Copies all that it is given, and reads no tensor. The plan is made for the alignment and aliasing of
 * the tensors' `data` (NULL: aligned and distinct). `options` is NULL or "key=value,key=value". */
WK_API wk_status wk_plan_create(wk_context *context, const char *program, const wk_tensor *tensors,
                                size_t count, const char *options, wk_plan **out);

/* Queues the plan on `stream`, a hipStream_t or cudaStream_t (NULL: the default stream). `data` has one
 * pointer for each of the plan's tensors, in their order. Safe from any thread and inside graph capture.
 * Pointers that are worse aligned or aliased than the plan's get a variant, planned once and kept. */
WK_API wk_status wk_plan_run(wk_plan *plan, void *const *data, void *stream);

/* What was chosen and why, as JSON that the plan owns. */
WK_API const char *wk_plan_describe(const wk_plan *plan);

/* Runs may be in flight, but a graph that captured the plan needs it alive. NULL does nothing. */
WK_API void wk_plan_destroy(wk_plan *plan);

/* ---- Memory, for callers with no GPU runtime of their own. Copies block. ---- */

/* The allocation is aligned to 256 bytes. */
WK_API wk_status wk_alloc(wk_context *context, size_t bytes, void **out);
WK_API void wk_free(wk_context *context, void *data);
WK_API wk_status wk_upload(wk_context *context, void *to_device, const void *from_host, size_t bytes);
WK_API wk_status wk_download(wk_context *context, void *to_host, const void *from_device, size_t bytes);
WK_API wk_status wk_synchronize(wk_context *context, void *stream);

#ifdef __cplusplus
}
#endif

#endif
