/* All that planning knows of a device. A plan is a pure function of this, the program and the layouts. */
#pragma once

#include <stdbool.h>

#include <wavekit.h>

typedef enum { WK_VENDOR_AMD, WK_VENDOR_NVIDIA } wk_vendor;

/* Defaults are set by family, and each says whether it was measured there. */
typedef enum { WK_FAMILY_UNKNOWN, WK_FAMILY_CDNA, WK_FAMILY_RDNA, WK_FAMILY_NVIDIA } wk_family;

typedef struct {
    char name[128];  /* the product */
    char arch[32];   /* for look-ups: "gfx942", "sm_90" */
    char target[64]; /* for compiles: "gfx942:sramecc+:xnack-" */
    wk_vendor vendor;
    wk_family family;

    int wave_size;
    int compute_units; /* never workgroup processors */
    int simds_per_unit;
    int waves_per_unit;
    int blocks_per_unit;
    int registers_per_unit; /* 32-bit registers, over all lanes */
    int lds_per_unit, lds_per_block;
    int max_block;
    int max_cluster;          /* blocks that can share their LDS; 1 without clusters */
    int max_argument_bytes;   /* of one kernel, less any hidden arguments */
    int64_t max_grid_threads; /* grid times block; the grid alone also stays under 2^31 */
    int preloaded_words;      /* of 64 bits: arguments that are in registers when a kernel starts */
    bool dependent_launch;
    bool has_blas; /* worth trying; it is loaded only when a plan needs it */

    int chiplets;
    int64_t l2_bytes;         /* of one chiplet */
    int64_t last_level_bytes; /* of the whole device */

    /* 0 where unknown. */
    int clock_mhz, bandwidth_gb_s;
    int64_t memory_bytes;
} wk_device_props;

/* The properties of an architecture's reference product, from the generated table. */
wk_status wk_arch_props(const char *target, wk_device_props *out);
