/* Values that carry a bound on how far a right implementation may be from them. */
#pragma once

#include "program/graph.h"

/* An infinite error means that any value is right, as after a comparison that rounding could turn either
 * way. An integer's error is 0 or infinite. */
typedef struct {
    wk_constant value;
    double error;
} wk_estimate;

/* A pointwise node on arguments of `type`. */
wk_estimate wk_estimate_pointwise(const wk_node *node, wk_dtype type, const wk_estimate *args);

/* A reduction in progress. Start with `{op, type of the elements}`. */
typedef struct {
    wk_op op;
    wk_dtype type;
    int64_t count, best_at;
    wk_estimate best;  /* integers: the result so far */
    double rival;      /* argmax: the highest that another element may be; negated for argmin */
    long double total; /* the sum, the product, or the squared deviations */
    long double mean;  /* var */
    double magnitude;  /* sum: of all the terms; prod: the binary orders that they span; var: the largest */
    double total_error, worst_error;
    bool has_fractions;
} wk_reducer;

void wk_reducer_add(wk_reducer *r, wk_estimate x);
wk_estimate wk_reducer_finish(const wk_reducer *r);
