/* WK_STAGE_ATTENTION: what kernels/attention.hpp computes. Its axes come in the order of their kinds, at
 * least one of each. Its `terms` are the bodies below, and `rows` has the outputs. */
#pragma once

#include "fuse/contraction.h"

typedef enum {
    WK_BATCH_AXES,    /* kept; those that the length depends on come first */
    WK_QUERY_AXES,    /* kept; keys and values are the same along them */
    WK_POSITION_AXES, /* of the outer sum */
    WK_DEPTH_AXES,    /* of the inner sum */
    WK_CHANNEL_AXES,  /* kept; the weights are the same along them */
    WK_AXIS_KINDS
} wk_axis_kind;

/* Each has one output, but for the score, which has a second if the weights have a factor. */
enum { WK_LENGTH_BODY, WK_QUERY_BODY, WK_KEY_BODY, WK_SCORE_BODY, WK_VALUE_BODY, WK_ATTENTION_BODIES };

/* The results that `rows` takes. The score's one result is the inner sum. */
enum { WK_TOP_RESULT, WK_TOTAL_RESULT, WK_WEIGHTED_RESULT, WK_ATTENTION_RESULTS };

/* A wave holds all the depth of its keys in registers. */
enum { WK_MOST_DEPTH = 256 };

typedef struct wk_attention {
    int first_axis[WK_AXIS_KINDS + 1];
} wk_attention;

static inline uint32_t wk_axes_of_kind(const wk_stage *stage, wk_axis_kind kind) {
    return (1u << stage->attention->first_axis[kind + 1]) - (1u << stage->attention->first_axis[kind]);
}

/* The input with the most bytes; NULL if none is in memory. */
const wk_operand *wk_largest_input(const wk_stage *stage, const wk_body *body);
