/* What the parts of the nest algorithm share. It runs kernels/nest.hpp. */
#pragma once

#include "algorithms/access.h"
#include "algorithms/thresholds.h"
#include "fuse/contraction.h"
#include "fuse/fuse.h"

/* Instructions that a device can issue in the time that it moves a byte. Measured. */
enum { WK_INSTRUCTIONS_A_BYTE = 10 };

/* One statement of the program that a block runs on its tile. */
typedef struct {
    enum { WK_MOVE_HOLD, WK_MOVE_REDUCE, WK_MOVE_STORE, WK_MOVE_SPAN } kind;
    int subject;      /* the value, the phase or the output */
    uint32_t axes;    /* that it goes over */
    uint32_t reduced; /* of those */
    int work;         /* instructions at each place, roughly */
    int state_words;
} wk_move;

typedef struct {
    uint32_t axes; /* that it varies along */
    int move;      /* that computes it; -1 for an input, or for one that no move needs */
    int last_use;  /* the last move that takes it from another, or -1 */
    bool is_held;  /* it passes from move to move, as inputs and results do too */
} wk_nest_value;

typedef struct {
    const wk_problem *problem;
    wk_axes axes;            /* with the lengths of the size class */
    uint32_t spanned;        /* the axes along which a block takes tile after tile */
    int width, element_size; /* of the largest operand */
    int loaded_size;         /* of an element of every large input */
    int move_count;
    wk_move *moves;
    wk_nest_value *values;
} wk_nest;

/* moves.c */
wk_status wk_study_nest(const wk_problem *problem, wk_nest *out);
/* Sets `needed` for all that the move computes, and for what it takes from others. */
void wk_mark_move(const wk_nest *nest, int move, bool *needed);

/* estimate.c */
typedef struct {
    double time; /* for an element, in instructions; 0 if the configuration cannot run */
    double work; /* of that, the instructions themselves */
    int registers, table_bytes, barriers;
    int64_t lds_bytes, tiles, chunks;
} wk_nest_estimate;

int64_t wk_lane_elements(const wk_nest *nest, const wk_tiling *tiling, uint32_t axes);
/* Fills in `parts` if that is 0, and `accesses` unless that is NULL. */
wk_nest_estimate wk_estimate_nest(const wk_nest *nest, wk_config *config, wk_access *accesses);

/* lower.c */
wk_status wk_lower_nest(const wk_problem *problem, const wk_config *chosen, wk_steps *steps);

/* nest.c: makes the nests that pay on the device. */
wk_status wk_make_nests(wk_arena *arena, const wk_device_props *device, const wk_options *options,
                        wk_pipeline *pipeline);
