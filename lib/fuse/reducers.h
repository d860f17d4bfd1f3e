/* The table of reducers: the states that reductions keep on the device, what each is fed, and what it gives.
 */
#pragma once

#include "program/operators.h"

typedef enum {
    WK_REDUCER_MONOID, /* the operator's own: its state is its result so far */
    WK_REDUCER_WIDE_MEAN,
    WK_REDUCER_MOMENTS,
    WK_REDUCER_WIDE_MOMENTS,
    WK_REDUCER_POSITION,
    WK_REDUCER_LOGSUMEXP,
    WK_REDUCER_EXPONENTIALS,
    WK_REDUCER_SPLIT_EXPONENTIALS,
    WK_REDUCER_WEIGHTED,
    WK_REDUCER_SHARED, /* none: another reduction's state gives the result too */
} wk_reducer_id;

/* The part of a reduction's result that a value is. */
typedef enum {
    WK_MEMBER_WHOLE,
    WK_MEMBER_TOP,
    WK_MEMBER_TOTAL,  /* sum(exp(x - top)) */
    WK_MEMBER_OTHERS, /* that total, less 1 */
    WK_MEMBER_MEAN,
    WK_MEMBER_VAR,
    WK_MEMBER_FIRST_ITEM, /* of a vector; the others follow */
} wk_member;

enum { WK_MOST_EXTRAS = 8 };

typedef struct {
    wk_op op; /* as the program has it */
    wk_reducer_id reducer;
    wk_dtype type; /* of its value */
    int value;
    /* What else it is fed: a position, or a value for each item of a vector state. */
    int extra_count, extras[WK_MOST_EXTRAS];
    int centred;   /* how many of the items, which come first, are taken less their own maximum */
    int phase;     /* it is fed only results of earlier phases */
    uint32_t axes; /* that it reduces, in a nest */
    bool is_matmul;
} wk_reduction;

/* Names are those of kernels/reduce/operations.hpp. */
typedef struct {
    const char *name;    /* of the state; NULL for that of the operator */
    const char *feeding; /* makes one element of the value and the extras; NULL if there are none */
    const char *result;  /* the struct that has the members; NULL for one number */
    wk_member own;       /* the member that is the operator's result */
    int scalars;         /* in the state, besides those for the extras */
    int uncounted;       /* of those, by the rules, whose thresholds are for the operators' plain states */
    bool is_vector;
    wk_op costs_as; /* or 0, for the operator */
} wk_reducer_row;

extern const wk_reducer_row wk_reducers[];

static inline const wk_reducer_row *wk_reducer_of(const wk_reduction *reduction) {
    return &wk_reducers[reduction->reducer];
}

/* With the reducer that serves the operator for any values. An argmax or argmin still needs its position. */
wk_reduction wk_reduction_of(wk_op op, wk_dtype type, int value);

/* Whether its state is only sums of f32, which atomics can add. */
bool wk_only_adds_floats(const wk_reduction *reduction);
