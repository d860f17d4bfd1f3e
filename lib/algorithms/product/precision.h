/* What can be proved of the values of a body: how few bits hold each exactly. */
#pragma once

#include "fuse/stage.h"

typedef struct {
    int bits;         /* significant, at most */
    bool fits_f16;    /* in range as well as in bits */
    bool is_whole;    /* an integer, be it of a float type */
    double low, high; /* of one that is whole */
} wk_precision;

/* One for each value; NULL if there is no memory. */
wk_precision *wk_find_precisions(wk_arena *arena, const wk_body *body);

wk_precision wk_precision_of_number(double number);

/* That of a value which is one or the other. */
wk_precision wk_either_precision(wk_precision a, wk_precision b);

/* How many bf16 it takes to add up to the value. */
static inline int wk_bf16_terms(wk_precision precision) {
    return (int)wk_clamp(wk_ceil_div(precision.bits, 8), 1, 3);
}

/* The value before any casts that changed nothing. */
int wk_before_exact_casts(const wk_body *body, const wk_precision *precisions, int value);
