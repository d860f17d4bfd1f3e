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
#define WK_MAX_REQUESTS 65536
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

/* After a fork, the child may go on with "cpu" and "compile" contexts and their plans, and make new ones. It
 * cannot use a GPU whose driver its parent has started: such calls fail. A fork waits for the compiles in
 * flight. */

/* The context's plans stay usable. NULL does nothing. */
WK_API void wk_context_destroy(wk_context *context);

/* ---- Plans: a program, compiled for the layouts of its tensors. ---- */

/* Copies all that it is given, and reads no tensor. The plan is made for the alignment and aliasing of
 * the tensors' `data` (NULL: aligned and distinct). `options` is NULL or "key=value,key=value". */
WK_API wk_status wk_plan_create(wk_context *context, const char *program, const wk_tensor *tensors,
                                size_t count, const char *options, wk_plan **out);

/* The arguments of one wk_plan_create. */
typedef struct {
    const char *program;
    const wk_tensor *tensors;
    size_t count;
    const char *options;
} wk_request;

/* Makes a plan in `out` for each request, and compiles all their kernels at the same time. If one fails, none
 * is made, and the message starts "request N: ", counting from 0. */
WK_API wk_status wk_plan_create_many(wk_context *context, const wk_request *requests, size_t count,
                                     wk_plan **out);

/* Queues the plan on `stream`, a hipStream_t or cudaStream_t (NULL: the default stream). `data` has one
 * pointer for each of the plan's tensors, in their order. Safe from any thread and inside graph capture.
 * Pointers that are worse aligned or aliased than the plan's get a variant, planned once and kept. */
WK_API wk_status wk_plan_run(wk_plan *plan, void *const *data, void *stream);

/* What was chosen and why, as JSON that the plan owns; "{}" for NULL, or with no memory to write it. */
WK_API const char *wk_plan_describe(const wk_plan *plan);

/* Runs may be in flight, but a graph that captured the plan needs it alive. NULL does nothing. */
WK_API void wk_plan_destroy(wk_plan *plan);

/* ---- Serving: the caller's workspace, and lengths that change from run to run. ---- */

/* The most workspace that any of the plan's variants needs so far. Unless `data` is NULL, the variant for
 * those pointers is made first. For resized runs, ask after wk_plan_prepare_resizing. */
WK_API wk_status wk_plan_workspace_bytes(wk_plan *plan, void *const *data, size_t *out);

/* As wk_plan_run, on device memory that is aligned to 256 bytes and may hold anything. Work that comes later
 * on `stream` may use it again. With NULL, the run uses the library's workspace for that stream. */
WK_API wk_status wk_plan_run_with_workspace(wk_plan *plan, void *const *data, void *workspace, size_t bytes,
                                            void *stream);

/* Runs a dynamic=1 plan on smaller tensors, with no planning, compiling or allocation. `tensors` are the
 * plan's in order, type and rank, and their names are not read.
 *   - A planned length of 1 stays 1. Any other is a bound: from 0 up to it, and not broadcast when it is 1.
 *   - A planned stride of 1 stays 1. Any other is a bound: from 0 to it.
 * The workspace is as above. A plan with an empty tensor is not supported, and conv1x1 runs without BLAS. */
WK_API wk_status wk_plan_run_resized(wk_plan *plan, const wk_tensor *tensors, void *workspace, size_t bytes,
                                     void *stream);

/* Compiles and allocates what resized runs need, which the first of them does otherwise. They need no variant
 * for alignment, only for aliasing that the planned pointers did not have. */
WK_API wk_status wk_plan_prepare_resizing(wk_plan *plan);

/* ---- Memory, for callers with no GPU runtime of their own. Copies block. ---- */

/* The allocation is aligned to 256 bytes. */
WK_API wk_status wk_alloc(wk_context *context, size_t bytes, void **out);
WK_API void wk_free(wk_context *context, void *data);
WK_API wk_status wk_upload(wk_context *context, void *to_device, const void *from_host, size_t bytes);
WK_API wk_status wk_download(wk_context *context, void *to_host, const void *from_device, size_t bytes);
WK_API wk_status wk_synchronize(wk_context *context, void *stream);

/* ---- One-call operators: no plan to keep. ----
 *
 * The context finds the plan by the call's types, shapes and strides, and makes it on first use; after that
 * a call allocates nothing. They are asynchronous like wk_plan_run, and as safe from any thread and inside
 * graph capture. A context keeps the plans of its 1,024 latest kinds of call and, until it is destroyed,
 * those that a graph has captured. Only wk_evaluate looks at the tensors' names. */

/* clang-format off */
/* The operators and functions of programs. WK_FN_COPY only converts the type and the layout. */
typedef enum {
    WK_FN_COPY, WK_FN_ADD, WK_FN_SUBTRACT, WK_FN_MULTIPLY, WK_FN_DIVIDE, WK_FN_FLOOR_DIVIDE, WK_FN_MOD,
    WK_FN_POWER, WK_FN_NEGATIVE, WK_FN_LESS, WK_FN_LESS_EQUAL, WK_FN_GREATER, WK_FN_GREATER_EQUAL,
    WK_FN_EQUAL, WK_FN_NOT_EQUAL, WK_FN_BIT_AND, WK_FN_BIT_OR, WK_FN_BIT_XOR, WK_FN_INVERT,
    WK_FN_SHIFT_LEFT, WK_FN_SHIFT_RIGHT, WK_FN_ABS, WK_FN_SIGN, WK_FN_FLOOR, WK_FN_CEIL, WK_FN_ROUND,
    WK_FN_TRUNC, WK_FN_RELU, WK_FN_MAXIMUM, WK_FN_MINIMUM, WK_FN_FMOD, WK_FN_PRELU, WK_FN_CLIP, WK_FN_WHERE,
    WK_FN_SQRT, WK_FN_RSQRT, WK_FN_EXP, WK_FN_EXPM1, WK_FN_LOG, WK_FN_LOG1P, WK_FN_SIN, WK_FN_COS,
    WK_FN_TAN, WK_FN_ASIN, WK_FN_ACOS, WK_FN_ATAN, WK_FN_ATAN2, WK_FN_SINH, WK_FN_COSH, WK_FN_TANH,
    WK_FN_ASINH, WK_FN_ACOSH, WK_FN_ATANH, WK_FN_ERF, WK_FN_SIGMOID, WK_FN_SILU, WK_FN_GELU,
    WK_FN_GELU_TANH, WK_FN_SOFTPLUS, WK_FN_MISH, WK_FN_ISNAN, WK_FN_ISINF
} wk_pointwise_op;

typedef enum {
    WK_REDUCE_SUM, WK_REDUCE_PROD, WK_REDUCE_MEAN, WK_REDUCE_VAR, WK_REDUCE_MAX, WK_REDUCE_MIN,
    WK_REDUCE_ARGMAX, WK_REDUCE_ARGMIN, WK_REDUCE_ANY, WK_REDUCE_ALL, WK_REDUCE_LOGSUMEXP,
    WK_REDUCE_SOFTMAX, WK_REDUCE_LOG_SOFTMAX
} wk_reduce_op;
/* clang-format on */

/* output = op(inputs...), with broadcasting. */
WK_API wk_status wk_pointwise(wk_context *context, wk_pointwise_op op, const wk_tensor *inputs, size_t count,
                              const wk_tensor *output, void *stream);

/* Negative axes count from the end; `axes` NULL is every axis. The output may have the reduced axes at
 * length 1 or lack them. */
WK_API wk_status wk_reduce(wk_context *context, wk_reduce_op op, const wk_tensor *input, const int32_t *axes,
                           size_t axis_count, const wk_tensor *output, void *stream);

WK_API wk_status wk_concat(wk_context *context, const wk_tensor *inputs, size_t count, int32_t axis,
                           const wk_tensor *output, void *stream);

/* The k highest along the axis, highest first; and all of them, lowest first. Equal values keep their order,
 * and NaN is highest. One of `values` and `indices` may be NULL. */
WK_API wk_status wk_topk(wk_context *context, const wk_tensor *input, int64_t k, int32_t axis,
                         const wk_tensor *values, const wk_tensor *indices, void *stream);
WK_API wk_status wk_sort(wk_context *context, const wk_tensor *input, int32_t axis, const wk_tensor *values,
                         const wk_tensor *indices, void *stream);

/* Each output element is the sum of the input's up to and with its own. */
WK_API wk_status wk_cumsum(wk_context *context, const wk_tensor *input, int32_t axis, const wk_tensor *output,
                           void *stream);

/* Any program, as wk_plan_create and wk_plan_run would run it on the tensors' `data`. */
WK_API wk_status wk_evaluate(wk_context *context, const char *program, const wk_tensor *tensors, size_t count,
                             const char *options, void *stream);

/* ---- Replays: many calls as one graph, for callers with no GPU runtime of their own. ---- */

typedef struct wk_replay wk_replay;

/* Queues plans and one-call operators on `stream`: the same ones, on the same memory, whenever it is called.
 */
typedef wk_status (*wk_queue_callback)(void *user, void *stream);

/* Captures what `queue` queues, and runs none of it. A status other than WK_OK from `queue` is returned. The
 * emulator has no graphs and calls `queue` in each run instead, so `user` must last as long as the replay. */
WK_API wk_status wk_replay_create(wk_context *context, wk_queue_callback queue, void *user, wk_replay **out);

/* Queues all of that work with one launch. The runs of one replay follow each other. */
WK_API wk_status wk_replay_run(wk_replay *replay, void *stream);

/* Before its plans and its context, and once its runs have ended. NULL does nothing. */
WK_API void wk_replay_destroy(wk_replay *replay);

/* ---- Shape inference. It needs no device. ---- */

typedef struct {
    const char *name; /* set by the caller: any name that the program assigns */
    wk_dtype dtype;
    int32_t rank;
    int64_t shape[WK_MAX_RANK];
} wk_inferred;

/* Fills in each result from the program and its inputs. Reduced axes are kept at length 1. An output may be
 * of any type, so `dtype` is a suggestion: that of a cast, that of data that is only moved, f16 or bf16 where
 * all the floats behind the value are of that type, and otherwise the compute type. The output of a put has
 * a length of its own, so it must be among the `tensors`. */
WK_API wk_status wk_infer(const char *program, const wk_tensor *tensors, size_t count, wk_inferred *results,
                          size_t result_count);

/* ---- The device. ---- */

/* Later versions add fields at the end only. */
typedef struct {
    char device[64]; /* as wk_context_create takes it: "cuda:0" */
    char name[128];  /* the product */
    char arch[32];   /* "gfx942", "sm_90" */
    int32_t is_gpu;  /* 0 for "cpu" and "compile", which have their architecture's numbers */
    int32_t wave_size, compute_units, max_block, lds_per_block;
    int32_t bandwidth_gb_s; /* 0 if unknown */
    int64_t last_level_cache_bytes;
    int64_t memory_bytes; /* 0 if unknown */
} wk_device_properties;

/* Pass `sizeof *out` as `size`: only so many bytes are written, and fields that this library lacks are 0. */
WK_API wk_status wk_context_properties(const wk_context *context, wk_device_properties *out, size_t size);

/* ---- Advice for the caller's own, larger convolutions. ---- */

typedef enum { WK_LAYOUT_NCHW, WK_LAYOUT_NHWC } wk_conv_layout;

typedef struct {
    wk_conv_layout layout;
    const char *evidence; /* static; it says so where nothing was measured */
} wk_conv_advice;

/* The layout in which the vendor's convolutions of this type are expected to run best on the context's
 * device. WAVEKIT_CONV_LAYOUT, as nhwc or nchw, overrides it. */
WK_API wk_status wk_advise_conv_layout(const wk_context *context, wk_dtype dtype, wk_conv_advice *out);

/* ---- Tuning: measured choices, kept for later plans. ----
 *
 * The store is the file WAVEKIT_TUNING_FILE, or else tuning.txt in the cache folder. A context reads it when
 * it is created, and again in each call below. These calls leave a damaged or newer store as it is, and fail.
 * Plans that already exist keep their choices, those of the one-call operators too. */

typedef struct {
    int32_t stages, improved;             /* that were measured, and that have a new winner in the store */
    double seconds_before, seconds_after; /* of one run of each plan */
} wk_tune_result;

/* Times each stage's candidates, and stores any that clearly beats the present choice. The arguments are
 * those of wk_plan_create; "search=wide" tries many more. It runs on memory of its own, so the tensors'
 * `data` give only alignment and aliasing. It blocks, and wants an idle device. `result` may be NULL. */
WK_API wk_status wk_tune(wk_context *context, const char *program, const wk_tensor *tensors, size_t count,
                         const char *options, wk_tune_result *result);

/* Tunes each plan that a process made while WAVEKIT_PLAN_LOG named this file. It skips a damaged line,
 * with a warning, and stops at any other failure. */
WK_API wk_status wk_tune_logged(wk_context *context, const char *path, wk_tune_result *result);

/* Adds another store's results, for any device. Where both have one for a stage, that of `path` stays. */
WK_API wk_status wk_merge_tuning(wk_context *context, const char *path);

/* ---- Logging. ---- */

typedef enum { WK_LOG_OFF, WK_LOG_WARNING, WK_LOG_INFO, WK_LOG_DEBUG } wk_log_level;

/* May be called from any thread, several at once, and must not call the library. */
typedef void (*wk_log_callback)(wk_log_level level, const char *message, void *user);

/* Sends this process's lines, up to `level`, to the callback. On return the previous one is no longer in use.
 * With NULL, the default, lines go to standard error if WAVEKIT_LOG is warning, info (or 1) or debug. */
WK_API void wk_set_log_callback(wk_log_level level, wk_log_callback callback, void *user);

/* ---- Names. The strings are static. ---- */

WK_API const char *wk_version(void);                 /* "major.minor.patch" */
WK_API const char *wk_status_name(wk_status status); /* "WK_ERROR_PROGRAM"; "unknown" for no status */
WK_API const char *wk_dtype_name(wk_dtype dtype);    /* "bf16"; NULL for no type */
WK_API size_t wk_dtype_size(wk_dtype dtype);         /* in bytes; 0 for no type */
WK_API wk_status wk_dtype_from_name(const char *name, wk_dtype *out);

#ifdef __cplusplus
}
#endif

#endif
