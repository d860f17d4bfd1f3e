/* What the reduce algorithms share. They all run kernels/reduce.hpp, and differ in the tiling, the residency
 * and the completion that they choose. A row is all the elements of one output, wherever they lie. */
#pragma once

#include "algorithms/access.h"
#include "algorithms/thresholds.h"

typedef struct wk_rows {
    const wk_problem *problem;
    wk_axes axes;      /* with the lengths of the stage's size class, so that one tiling serves the class */
    wk_tiling unit;    /* the run that lanes take from global memory */
    int anchor;        /* of the element operands, the one that peeled runs are aligned to */
    int aligned_width; /* the widest run that is aligned in every large operand */
    int element_size;  /* of the largest input */

    bool along_rows; /* the fastest axis is reduced; else lanes lie across outputs */
    bool awkward;    /* the fastest axis is too short and odd to be read in full vectors */
    bool is_folded, is_narrowed, has_long_spans;
    bool rereads; /* there is more than one pass over a row */

    int64_t count, length; /* of rows, and of a row */
    int64_t runs;          /* in a row, or if lanes lie across outputs, its length */
    int64_t bytes;         /* of a row, over the large inputs */
    int64_t class_bytes;   /* of the largest input, at the lengths of the size class */
    int run_words;
    int repeated_work;             /* instructions of the first pass that a later one needs again */
    int state_words, stored_words; /* of the widest phase: as the rules count them, and in LDS or memory */
} wk_rows;

/* A fastest axis of up to this many runs is taken whole by one block, whose reads are then contiguous. */
enum { WK_MOST_WHOLE_RUNS = 64 };

/* Instructions an element that are better kept from pass to pass than done again. Measured. */
enum { WK_DEAR_WORK = 12 };

/* What held rows may take of some LDS. The rest is for staged outputs, padding and merging. */
static inline int64_t wk_room_for_rows(int64_t lds_bytes) { return lds_bytes * 2 / 3; }

static inline int wk_line_elements(const wk_rows *rows) { return WK_LINE_BYTES / rows->element_size; }
static inline int wk_run_bytes(const wk_rows *rows) { return rows->unit.width * rows->element_size; }

/* Its state is no more than a softmax's: a maximum and a sum. */
static inline bool wk_merges_cheaply(const wk_rows *rows) { return rows->state_words <= 2; }

/* Lanes lie across outputs for each element that cannot be stored in vectors. */
static inline bool wk_has_odd_columns(const wk_rows *rows) {
    return !rows->along_rows && wk_run_bytes(rows) < WK_VECTOR_BYTES / 2 &&
           rows->problem->stage->elements.output_count;
}

/* Its largest input is no more than so much of wk_brief_bytes. */
typedef enum { WK_QUARTER_BRIEF = 1, WK_HALF_BRIEF = 2, WK_BRIEF = 4, WK_TWICE_BRIEF = 8 } wk_brevity;
static inline bool wk_is_brief(const wk_rows *rows, wk_brevity most) {
    return rows->class_bytes <= wk_brief_bytes(rows->problem->device) / WK_BRIEF * most;
}

static inline int wk_lane_outputs(const wk_rows *rows, const wk_tiling *tiling) {
    return wk_product_over(&rows->axes, tiling->repeats, false) * (rows->along_rows ? 1 : tiling->width);
}

/* rows.c */
wk_rows wk_study_rows(const wk_problem *problem);
wk_run_shape wk_run_of(const wk_rows *rows, const wk_tiling *tiling);
int wk_most_runs(const wk_rows *rows);  /* that a lane has registers for */
int wk_usual_runs(const wk_rows *rows); /* that it needs in flight */

/* views.c: the rows as studied, and as they are with narrower runs or with no staging. The rules' view is
 * first. */
enum { WK_MOST_VIEWS = 3 };
int wk_list_views(const wk_problem *problem, wk_rows *views);
wk_rows wk_unstaged(const wk_rows *rows);

/* deal.c: configurations with no completion yet. */
wk_config wk_deal(const wk_rows *rows, int block, int reduced_lanes, int runs);
/* As that, with as many lanes down the columns as leave `kept_lanes` across them. */
wk_config wk_deal_across(const wk_rows *rows, int block, int64_t kept_lanes, int runs);
wk_config wk_deal_staged(const wk_rows *rows, int block, int runs);
int wk_lanes_to_hold(const wk_rows *rows, int runs); /* a row, along rows */
int wk_least_lanes_across(const wk_rows *rows);
int wk_staged_runs(const wk_rows *rows, int block);
wk_config wk_stream(const wk_rows *rows, int block, int runs);
wk_config wk_usual_stream(const wk_rows *rows);
int64_t wk_tile_count(const wk_rows *rows, const wk_config *config);
int64_t wk_chunk_count(const wk_rows *rows, const wk_config *config);

/* What a way of dealing gives where it does not fit. It may be offered, and is never listed. */
#define WK_NO_FIT ((wk_config){0})
static inline bool wk_fits(wk_config config) { return config.block != 0; }

/* hold.c. Any of its configurations may be WK_NO_FIT. */
bool wk_keeps_work(const wk_rows *rows, const wk_config *config); /* from pass to pass, in registers */
int wk_usual_lanes(const wk_rows *rows);                          /* that hold a row, along rows */
wk_config wk_hold_in_registers(const wk_rows *rows, int block, int reduced_lanes, int64_t parts);
wk_config wk_hold_in_lds(const wk_rows *rows, int block, int runs, int64_t parts);
wk_config wk_hold_in_tile(const wk_rows *rows);      /* in the LDS that one block usually has */
wk_config wk_hold_long_columns(const wk_rows *rows); /* in registers, a line across */
wk_config wk_hold_in_block(const wk_rows *rows);     /* as the rules would, in one block */

/* A lane adds its chunks one after another, so past this many a float sum would lose its accuracy. */
enum { WK_MOST_CHUNKS_A_BLOCK = 256 };

enum { WK_MOST_PARTS = 1 << 16 };

enum { WK_MOST_ELEMENT_OPERANDS = WK_MOST_INPUTS + WK_MOST_REDUCTIONS + WK_MOST_WINDOWS + WK_MOST_OUTPUTS };

/* configure.c. The width is a knob only where it is less than the rows as studied have. */
enum { WK_NARROWED_WIDTH, WK_BATCHES };
#define WK_TILING_KNOBS                                                                     \
    WK_BLOCK_KNOB, WK_NUMBER_KNOB("lanes", lanes, 1024, WK_KNOB_POWER_OF_TWO),              \
        WK_NUMBER_KNOB("width", own[WK_NARROWED_WIDTH], WK_VECTOR_BYTES, WK_KNOB_OPTIONAL), \
        WK_NUMBER_KNOB("runs", runs, 2 * WK_LOAD_WORDS), WK_WORD_KNOB(staged_inputs, "", "lds")

#define WK_REDUCE_ALGORITHM(name, purpose, applies, candidates, configuring, ...)                    \
    {                                                                                                \
        name, WK_STAGE_REDUCE, purpose, applies, candidates, wk_lower_reduce, WK_KNOBS(__VA_ARGS__), \
            .configure = (configuring), .resizes = WK_RESIZES_ALL                                    \
    }

typedef enum { WK_DEAL_DIRECT, WK_DEAL_STAGED, WK_DEAL_HELD_IN_LDS } wk_dealing;

/* Unless it has a tiling, gives it one that is dealt in that way and comes to its knobs, if there is any. */
bool wk_deal_like(const wk_rows *rows, wk_dealing dealing, wk_config *config);
bool wk_adopt_tiling(wk_config *config, wk_config dealt); /* if that came to its knobs */
bool wk_complete_reduce(const wk_rows *rows, wk_config *config);
bool wk_configure_in_block(const wk_problem *problem, wk_config *config);
void wk_offer_reduce(const wk_rows *rows, wk_candidates *list, wk_config config);

/* Dealing is much of the time that a plan takes, so it is not done for a list that is full. */
#define WK_OFFER(rows, list, dealing) (wk_wants_more(list) ? wk_offer_reduce(rows, list, dealing) : (void)0)

/* lower.c and completion.c */
wk_config wk_within_lds(const wk_rows *rows, wk_config config, int64_t most_bytes); /* or WK_NO_FIT */
void wk_add_lds_demand(const wk_rows *rows, const wk_config *config, wk_demand *demand);
wk_status wk_make_room_to_merge(const wk_rows *rows, wk_config *config);
wk_status wk_lower_reduce(const wk_problem *problem, const wk_config *config, wk_steps *steps);

/* batches.c. The usual count is 1 where more would gain nothing. */
enum { WK_MOST_BATCHES = 256 };
int wk_usual_batches(const wk_rows *rows);
bool wk_can_take_batches(const wk_problem *problem);
wk_status wk_lower_in_batches(const wk_problem *problem, const wk_config *config, wk_steps *steps);

/* spread.c: a streamed configuration with parts, or one like it that loads the compute units alike. */
wk_config wk_spread_evenly(const wk_rows *rows, wk_config usual);
/* The chunks for a block, up to `most`, that leave the busiest compute unit the least. */
int wk_even_stretch(const wk_rows *rows, const wk_config *config, int most);

/* split.c: the thresholds in force for a stage, which explain shows. */
typedef struct {
    int64_t from, always_from, most_rows;
    bool atomic;
} wk_split_thresholds;

wk_split_thresholds wk_split_thresholds_of(const wk_rows *rows);
bool wk_should_split(const wk_rows *rows);
