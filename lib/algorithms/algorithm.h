/* The one table of algorithms. Rules, the tuner, benchmarks and tests all walk it. */
#pragma once

#include "algorithms/demand.h"
#include "algorithms/options.h"
#include "algorithms/steps.h"
#include "device/props.h"

typedef struct {
    wk_arena *arena;
    const wk_device_props *device;
    const wk_options *options;
    const wk_buffer *buffers;
    const wk_stage *stage;
    const struct wk_rows *rows; /* of a reduce stage, while its candidates are listed */
} wk_problem;

/* How the blocks that share a row merge their states. */
typedef enum {
    WK_COMPLETION_NONE,
    WK_COMPLETION_CLUSTER,
    WK_COMPLETION_LAST_BLOCK,
    WK_COMPLETION_LAUNCH,
    WK_COMPLETION_ATOMIC,
} wk_completion;

/* One way to run a stage. An algorithm leaves the fields that it does not use at 0. */
typedef struct {
    const struct wk_algorithm *algorithm;
    char name[112]; /* stable, as tuning stores it */
    const char *reason;

    int block;
    int width, runs; /* elements of a run, and runs that a lane has in flight */
    wk_tiling tiling;
    bool staged_inputs, staged_outputs;
    int resident_chunks; /* of a row, that a block holds; 0 if it streams them */
    int64_t parts;       /* blocks that share a row */
    wk_completion completion;
    bool folded; /* the tiling is that of the folded stage */
    int tile_bytes;
    const struct wk_algorithm *delegate; /* that runs the stage in another form, and owns the fields above */
    wk_demand demand;
} wk_config;

typedef struct {
    const struct wk_algorithm *algorithm;
    const char *reason;
    int count, limit;
    wk_config *configs;
    bool failed; /* out of memory */
} wk_candidates;

typedef enum { WK_FIT_NONE, WK_FIT_POSSIBLE, WK_FIT_PREFERRED } wk_fit;

typedef struct wk_algorithm {
    const char *name;
    wk_stage_kind kind;
    const char *purpose; /* when the rules prefer it, and why */
    wk_fit (*applies)(const wk_problem *problem);
    void (*candidates)(const wk_problem *problem, wk_candidates *list); /* best first */
    wk_status (*lower)(const wk_problem *problem, const wk_config *config, wk_steps *steps);
} wk_algorithm;

extern const wk_algorithm *const wk_algorithms[];
extern const int wk_algorithm_count;

enum { WK_WIDE_CANDIDATES = 40 }; /* that each algorithm may list in a wide search */

/* The candidates of every algorithm that applies, the rules' choice first. There is at least one. */
wk_status wk_list_candidates(const wk_problem *problem, const wk_config **out, int *count);

/* For algorithms. Adds the configuration under the name "algorithm:settings", unless that is there. */
void wk_offer(const wk_problem *problem, wk_candidates *list, const wk_config *config, const char *settings,
              ...) WK_PRINTF(4, 5);
static inline bool wk_wants_more(const wk_candidates *list) { return list->count < list->limit; }

/* A writer whose indices are wide enough for the stage and a grid of this many lanes. */
wk_writer wk_writer_for(const wk_problem *problem, int64_t grid_lanes);
