/* What a plan's options say. All zeros is the default. */
#pragma once

#include "algorithms/knobs.h"

typedef struct {
    bool has_candidate, has_stage; /* by number or by name */
    char config[WK_NAME_BYTES];
    int64_t candidate, stage; /* the one stage that the candidate is for */
    bool wide_search;         /* list many more candidates */
    bool dynamic;
    bool batch_invariant;
    bool allow_atomics; /* deterministic=0 */
    int64_t streams;

    /* In place of the rules' thresholds, where not 0. Lengths are a row's elements. */
    int64_t split_from, split_always_from, split_most_rows;
    enum { WK_SPLIT_BY_RULE, WK_SPLIT_PARTIAL, WK_SPLIT_ATOMIC } split_mode;
} wk_options;
