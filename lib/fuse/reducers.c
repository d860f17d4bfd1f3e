#include "fuse/reducers.h"

const wk_reducer_row wk_reducers[] = {
    [WK_REDUCER_MONOID] = {.scalars = 1},
    [WK_REDUCER_WIDE_MEAN] = {"wide_mean", .scalars = 2, .uncounted = 1},
    [WK_REDUCER_MOMENTS] = {"narrow_moments", .result = "statistics", WK_MEMBER_VAR, 4, 1},
    [WK_REDUCER_WIDE_MOMENTS] = {"moments", .result = "statistics", WK_MEMBER_VAR, 4, 1},
    [WK_REDUCER_POSITION] = {.feeding = "at", .scalars = 1},
    [WK_REDUCER_LOGSUMEXP] = {.scalars = 2},
    [WK_REDUCER_EXPONENTIALS] = {"max_and_sum_exp", .result = "exponentials", WK_MEMBER_TOP, 2,
                                 .costs_as = WK_OP_LOGSUMEXP},
    [WK_REDUCER_SPLIT_EXPONENTIALS] = {"max_and_others", .result = "split_exponentials", WK_MEMBER_TOP, 2,
                                       .costs_as = WK_OP_LOGSUMEXP},
    [WK_REDUCER_WEIGHTED] = {"softmax_weighted", "weighing", "weighted_sums", WK_MEMBER_TOP, 2,
                             .is_vector = true, .costs_as = WK_OP_LOGSUMEXP},
    [WK_REDUCER_SHARED] = {.uncounted = -1},
};

static wk_reducer_id reducer_for(wk_op op) {
    switch (op) {
    case WK_OP_MEAN: return WK_REDUCER_WIDE_MEAN;
    case WK_OP_VAR: return WK_REDUCER_WIDE_MOMENTS;
    case WK_OP_ARGMAX:
    case WK_OP_ARGMIN: return WK_REDUCER_POSITION;
    case WK_OP_LOGSUMEXP: return WK_REDUCER_LOGSUMEXP;
    default: return WK_REDUCER_MONOID;
    }
}

wk_reduction wk_reduction_of(wk_op op, wk_dtype type, int value) {
    return (wk_reduction){op, reducer_for(op), type, value};
}

bool wk_only_adds_floats(const wk_reduction *reduction) {
    return reduction->type == WK_F32 && (reduction->op == WK_OP_SUM || reduction->op == WK_OP_MEAN);
}
