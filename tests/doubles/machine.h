/* A make-believe machine with GPUs, behind the doubles of the HIP, HSA and CUDA libraries. It keeps the
 * vendors' documented limits and capture rules, and runs queued work as late as they allow. Its memory is the
 * host's and its kernels are host functions. Threads may take turns in it, but not overlap. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name, *target;
    int wave_size, compute_units, simds_per_unit, waves_per_unit, lds_per_block;
    int chiplets; /* 0: HSA does not know the attribute */
    uint32_t cache_bytes[4];
    uint32_t pci_domain, pci_bus, pci_function;
    size_t memory_bytes;
    unsigned largest_cluster; /* that its groups of compute units hold; 0: any that CUDA allows */
} machine_gpu;

extern const machine_gpu machine_mi300x, machine_rx7900xtx, machine_h100;

typedef struct {
    /* What a test sets. HIP and CUDA number the GPUs in this order, and HSA lists them in reverse. */
    machine_gpu gpus[4];
    int gpu_count, hip_version, cuda_version;
    bool hsa_broken;
    int failing_call, failure; /* this call, counted from 1, gives this error */

    /* What a test reads. */
    int calls, live_objects, hsa_users, context_users, switches;
    int misuses;                /* that a real driver would answer with a crash or a wrong result */
    unsigned resets;            /* each makes new CUDA contexts at the old addresses */
    unsigned long long last_id; /* of any object */
    int waits;                  /* of a stream for an event */
    unsigned last_cluster;
    bool last_dependent;
} machine_state;

extern machine_state machine;

/* Starts afresh, with ROCm 6.3 and CUDA 13.0. A process that does not call this, such as the tool, has no
 * GPU, or with MACHINE_HAS_MI300X set, one of those with little memory. */
void machine_reset(const machine_gpu *gpus, int count);

/* A code object with one kernel. */
typedef struct {
    char arch[16], entry[48];
    size_t argument_bytes;
    void (*run)(const void *arguments);
} machine_code;

typedef struct {
    int device; /* -1 in CUDA's eyes until a context is current */
    int capture_mode, last_error;
} machine_thread;

machine_thread *machine_this_thread(void);

/* ---- For the doubles. The numbers are the same in HIP and CUDA. ---- */

enum {
    MACHINE_INVALID_VALUE = 1,
    MACHINE_OUT_OF_MEMORY = 2,
    MACHINE_INVALID_DEVICE = 101,
    MACHINE_INVALID_CONTEXT = 201,
    MACHINE_NO_BINARY = 209,
    MACHINE_INVALID_HANDLE = 400,
    MACHINE_ILLEGAL_STATE = 401,
    MACHINE_NOT_FOUND = 500,
    MACHINE_NOT_READY = 600,
    MACHINE_CAPTURE_UNSUPPORTED = 900,
    MACHINE_CAPTURE_INVALIDATED = 901,
    MACHINE_CAPTURE_ISOLATION = 905,
    MACHINE_CAPTURE_IMPLICIT = 906,
};

/* Counts a call, and gives the injected error if its turn has come. */
int machine_call(void);

static inline int machine_check_device(int device) {
    return device >= 0 && device < machine.gpu_count ? 0 : MACHINE_INVALID_DEVICE;
}

typedef struct {
    machine_code code;
    unsigned lds_limit, cluster_limit;
} machine_function;

typedef struct {
    uint64_t grid, block;
    unsigned lds_bytes, cluster;
    bool dependent;
} machine_shape;

int machine_alloc(void **out, size_t bytes);
int machine_free(void *data);
int machine_memory_info(size_t *available, size_t *total);
int machine_fill(void *data, unsigned char value, size_t bytes, void *stream);
int machine_copy(void *to, const void *from, size_t bytes, void *stream);

int machine_module_load(void **out, const void *code, unsigned lds_limit, unsigned cluster_limit);
int machine_module_unload(void *module);
int machine_module_function(void **out, void *module, const char *name);
int machine_launch(void *function, machine_shape shape, void *stream, void **parameters, void **extra);

/* Ends every capture, of any thread and in any mode. */
void machine_synchronize_device(void);

/* hipMemset, which also ends every capture, and then fails. */
int machine_blocking_fill(void *data, unsigned char value, size_t bytes);

int machine_stream_create(void **out, bool blocking);
int machine_stream_destroy(void *stream);
/* Gives the stream's handle to a new stream, with the old one's work still to run, as CUDA may. */
void machine_stream_reuse(void *stream);
int machine_stream_id(void *stream, unsigned long long *out);
int machine_stream_synchronize(void *stream);
int machine_stream_wait(void *stream, void *event);
int machine_event_create(void **out, bool timed);
int machine_event_destroy(void *event);
int machine_event_record(void *event, void *stream);
int machine_event_synchronize(void *event);
/* Each piece of work takes a millisecond. */
int machine_event_elapsed(float *milliseconds, void *start, void *stop);

int machine_exchange_capture_mode(int *mode);
int machine_capture_begin(void *stream, int mode);
int machine_capture_end(void *stream, void **graph);
int machine_capture_status(void *stream, int *out);
int machine_capture_id(void *stream, unsigned long long *out);
int machine_graph_instantiate(void **out, void *graph);
int machine_graph_destroy(void *graph);
int machine_graph_launch(void *graph, void *stream);
