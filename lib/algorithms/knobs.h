/* A configuration, and its knobs: the few of its fields from which its algorithm works out all the others.
 * Its name is the algorithm's and theirs, as in "transpose:block=256:runs=16:fitted". */
#pragma once

#include <stddef.h>

#include "algorithms/demand.h"

/* How the blocks that share a row merge their states. */
typedef enum {
    WK_COMPLETION_NONE,
    WK_COMPLETION_CLUSTER,
    WK_COMPLETION_LAST_BLOCK,
    WK_COMPLETION_LAUNCH,
    WK_COMPLETION_ATOMIC,
} wk_completion;

/* Whether large tensors are accessed with a hint that the caches need not keep them. */
typedef enum { WK_CACHING_BY_RULE, WK_CACHING_USUAL, WK_CACHING_NONTEMPORAL } wk_caching;

/* How far a folded row is aligned, if there are rows to spare for it. Sectors are no knob's value: they are
 * for the launch that stores. */
typedef enum { WK_NOT_FOLDED, WK_FOLDED_TO_LINES, WK_FOLDED_TO_RUNS, WK_FOLDED_TO_SECTORS } wk_folding;

enum { WK_NAME_BYTES = 112 };

/* One way to run a stage. An algorithm leaves the fields that it does not use at 0. */
typedef struct {
    const struct wk_algorithm *algorithm;
    const struct wk_algorithm *delegate; /* that runs the stage in another form, and owns the knobs */
    char name[WK_NAME_BYTES];
    const char *reason;

    /* Any of these can be a knob. The picker reads all but `own`, so they keep their meanings. */
    int block;
    int lanes;       /* that share a row, or a tile */
    int width, runs; /* elements of a run, and runs that a lane has in flight */
    int parts;       /* blocks that share a row */
    int tile_bytes;
    int staged_inputs, staged_outputs;
    wk_folding folded; /* the tiling is that of the folded stage */
    wk_completion completion;
    wk_caching caching; /* a knob of every algorithm, and the last in a name */
    int own[6];         /* for what only one algorithm has, which names their places */

    wk_tiling tiling;
    int resident_chunks; /* of a row, that a block holds; 0 if it streams them */
    wk_demand demand;
} wk_config;

/* Tuning stores keep names, so a knob stays as it was released, and a later one is optional. */
typedef struct {
    const char *name; /* of a number; NULL for a choice of words */
    size_t field;     /* an int of wk_config */
    int most;         /* a number is from 1 to this */
    enum { WK_KNOB_OPTIONAL = 1, WK_KNOB_POWER_OF_TWO = 2 } traits; /* an optional one is left out at 0 */
    const char *words[6]; /* by value: "" where the name says nothing, and NULL for none that it can have */
} wk_knob;

#define WK_NUMBER_KNOB(name, field, ...) \
    { name, offsetof(wk_config, field), __VA_ARGS__ }
#define WK_WORD_KNOB(field, ...)                                   \
    {                                                              \
        NULL, offsetof(wk_config, field), .words = { __VA_ARGS__ } \
    }
/* Whole waves, and no more than the device allows, which is checked for every algorithm. */
#define WK_BLOCK_KNOB WK_NUMBER_KNOB("block", block, 1024)
#define WK_KNOBS(...) ((const wk_knob[]){__VA_ARGS__, {0}})

/* Every knob is one that a name could give. */
bool wk_knobs_are_valid(const wk_config *config);

void wk_print_name(wk_config *config);

/* Sets the algorithm and its knobs, and clears the rest. False unless some configuration has that name. */
bool wk_parse_name(const char *name, wk_config *out);
