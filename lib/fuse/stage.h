/* A stage: work that one algorithm does, as axes, operands that are strided over them, and a scalar body. */
#pragma once

#include "fuse/operand.h"
#include "fuse/reducers.h"
#include "program/graph.h"

/* Past these, a kernel would spill registers or take long to compile. */
enum {
    WK_MOST_INPUTS = 24,
    WK_MOST_OPERATIONS = 512,
    WK_MOST_OUTPUTS = 24,
    WK_MOST_REDUCTIONS = 8,
    WK_MOST_WINDOWS = 8, /* pieces of a concat that a reduction reads in place */
};

typedef enum { WK_VALUE_INPUT, WK_VALUE_CONSTANT, WK_VALUE_RESULT, WK_VALUE_OPERATION } wk_value_kind;

/* Of any type, so that data that is only moved keeps its bits. */
typedef struct {
    wk_value_kind kind;
    wk_dtype type;
    int source; /* the input, or the reduction */
    int member; /* of a result: a wk_member */
    wk_constant constant;
    wk_op op;
    int args[WK_MAX_POINTWISE_ARITY]; /* earlier values */
    wk_op written; /* what the program has in place of `op`, and tuning knows it by; or 0 */
} wk_value;

typedef struct wk_body {
    int input_count, output_count, value_count;
    wk_operand *inputs, *outputs;
    wk_value *values;
} wk_body;

typedef enum {
    WK_STAGE_POINTWISE,
    WK_STAGE_REDUCE,
    WK_STAGE_CONCAT,
    WK_STAGE_PRODUCT,
    WK_STAGE_NEST,
    WK_STAGE_LINE,
    WK_STAGE_CHAIN,
    WK_STAGE_ATTENTION,
    WK_STAGE_BUNDLE,
} wk_stage_kind;

/* A concat's output as a matrix, each of whose rows has one row of every piece. */
typedef struct {
    int64_t rows, columns, row_stride; /* no rows: the output is not such a matrix */
} wk_join;

typedef struct wk_stage {
    wk_stage_kind kind;
    wk_axes axes;
    wk_body elements; /* also what feeds the reductions */

    /* WK_STAGE_REDUCE. The reductions are in the order of their phases. */
    wk_body rows;
    int reduction_count, phase_count;
    wk_reduction *reductions;

    /* More bodies over the same axes, whose outputs are only values. A reduce stage has one if its rows have
     * lengths: that gives the length, and its first input counts the positions along a row. */
    int term_count;
    wk_body *terms;
    uint64_t read_past; /* as bits, the inputs of `elements` that an output needs past a row's length */

    /* WK_STAGE_NEST has reductions too, each along its own axes, and all its operands are in `elements`. The
     * axes that are `reduced` make a tile. If this is not NULL, the last phase also reduces others. */
    const struct wk_spanning *spanning;

    /* WK_STAGE_CONCAT is only its pieces, which are pointwise and have one output. */
    int piece_count;
    struct wk_stage *pieces;
    wk_join join;

    /* WK_STAGE_LINE orders, scans or scatters along its one reduced axis. It is only its pieces, which have
     * lengths of their own along that axis. */
    struct {
        wk_op op; /* never argtopk or argsort */
        bool gives_positions;
    } line;

    /* WK_STAGE_BUNDLE is only its pieces: products that need nothing of each other, after any prologue, which
     * is a reduce stage whose results only their activations read. */
    bool has_prologue;

    /* WK_STAGE_CHAIN runs its pieces in turn on each slice of the batch, which its one axis counts. */
    int slice_bytes;                      /* of the temporaries that stay on chip */
    const struct wk_attention *attention; /* see fuse/attention/stage.h */
} wk_stage;

/* Reductions that span the tiles of a nest. */
typedef struct wk_spanning {
    wk_stage stage;   /* that they come from, whose rows' body is still to be run on their results */
    wk_affine states; /* from an element of the nest to the row-major number of its row there */
} wk_spanning;

/* The outputs of FED are the operator's arguments, but for kth_largest's k, which is GOAL's. The last inputs
 * of WRITTEN are its results. None of those is in memory. */
enum { WK_LINE_FED, WK_LINE_WRITTEN, WK_LINE_GOAL };
static inline int wk_line_axis(const wk_stage *stage) { return __builtin_ctz(stage->axes.reduced); }
static inline int wk_line_result_count(const wk_stage *stage) {
    return stage->line.op == WK_OP_TOPK || stage->line.op == WK_OP_SORT ? 2 : 1;
}

/* WK_STAGE_PRODUCT has the inputs x and w, one output, and no values. Its axes are those of the positions, at
 * least one, and then these two. */
static inline int wk_filter_axis(const wk_stage *stage) { return stage->axes.rank - 2; }
static inline int wk_channel_axis(const wk_stage *stage) { return stage->axes.rank - 1; }

static inline bool wk_has_lengths(const wk_stage *stage) {
    return stage->kind == WK_STAGE_REDUCE && stage->term_count;
}

/* The inputs, then the outputs. */
static inline int wk_operand_count(const wk_body *body) { return body->input_count + body->output_count; }
static inline const wk_operand *wk_operand_at(const wk_body *body, int i) {
    return i < body->input_count ? &body->inputs[i] : &body->outputs[i - body->input_count];
}

/* The bytes of the operand that the stage touches. */
int64_t wk_operand_bytes(const wk_stage *stage, const wk_operand *operand);

/* An input of its elements is found by an index that is computed. */
bool wk_computes_indices(const wk_stage *stage);

/* The bytes that the stage must move. */
int64_t wk_stage_bytes(const wk_stage *stage);

/* Calls back for every operand in memory, those of look-ups and pieces included. */
typedef void wk_operand_visitor(void *context, const wk_stage *stage, const wk_operand *operand,
                                bool written);
void wk_visit_memory(const wk_stage *stage, wk_operand_visitor *visit, void *context);

/* The 32-bit words of a reduction's state on the device. */
int wk_state_words(const wk_stage *stage, const wk_reduction *reduction);

/* Whether two values are one, or the same cast of one, since each user widens its argument for itself. */
bool wk_are_alike(const wk_body *body, int a, int b);
bool wk_values_equal(const wk_value *a, const wk_value *b);

/* Sets `needed` for the values that a phase's reductions are fed. */
void wk_mark_feeds(const wk_stage *stage, int phase, bool *needed);

/* Sets `needed` for every value that those already set depend on. */
void wk_mark_needed(const wk_body *body, bool *needed);

/* Axis i is then the one that was from[i], or for -1 a new one of length 1. Only such may be left out. */
wk_status wk_reorder_axes(wk_arena *arena, wk_stage *stage, const int *from, int rank);

wk_status wk_simplify_stage(wk_arena *arena, wk_stage *stage, wk_axis_order order);
