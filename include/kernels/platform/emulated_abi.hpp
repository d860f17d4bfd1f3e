// What an emulated kernel and the library's fiber runtime agree on. Both C and C++ read this file.
#pragma once

enum {
    // A lane's stack is this large and this aligned, and its last word points to the lane. So a kernel
    // finds its lane from the address of any frame, with no thread-local storage.
    WK_LANE_STACK_BYTES = 1 << 20,
};

enum wk_access { WK_ACCESS_LOAD, WK_ACCESS_STORE, WK_ACCESS_ATOMIC };

struct wk_lane_view;

// `file` and `line` are the caller's. A call that finds a fault ends the launch and does not return.
struct wk_lane_runtime {
    void (*check_access)(struct wk_lane_view *, enum wk_access, const void *address, unsigned bytes,
                         const char *file, int line);
    void (*copy_to_lds)(struct wk_lane_view *, void *to, const void *from, const char *file, int line);
    void (*await_copies)(struct wk_lane_view *);
    void (*barrier)(struct wk_lane_view *, const char *file, int line);
    void (*cluster_barrier)(struct wk_lane_view *, const char *file, int line);
    void *(*cluster_lds)(struct wk_lane_view *, void *own, unsigned rank, const char *file, int line);
    unsigned (*shuffle)(struct wk_lane_view *, unsigned value, unsigned source, const char *file, int line);
    void (*fail)(struct wk_lane_view *, const char *message, const char *file, int line);
};

// What a kernel sees of its lane.
struct wk_lane_view {
    const struct wk_lane_runtime *runtime;
    unsigned char *lds;
    unsigned thread_id, block_id, block_size, block_count;
};

// A shared object's one export, under the name wk_kernel_entry.
struct wk_emulated_entry {
    const char *name;
    void (*run)(const void *arguments);
    unsigned argument_bytes, wave_size;
    const unsigned *bounds, *bounds_end; // of each WK_KERNEL in the source
};
