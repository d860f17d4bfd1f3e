/* Finds attention in the group of a sum, in three steps:
 *
 *   expand.c    builds one body, in which the reductions that the sum needs are operations
 *   factor.c    takes that apart into a length, a query, a key, a score, a value and a result
 *   stage.c     sorts the axes into their kinds, and gives each of those a body of its own
 *
 * Views have gone into index maps by then, so two values are the same however the program arranged them. */
#pragma once

#include "fuse/attention/stage.h"
#include "fuse/builder.h"

/* A reduction is an operation on what it is fed and on whether that counts. Its `source` is one of these. */
enum { WK_OVER_POSITIONS, WK_OVER_DEPTH };

typedef struct {
    wk_axes axes;
    uint32_t positions, depth;
    wk_body body;               /* its outputs are the group's */
    int fed, within;            /* of the group's own sum */
    int position, length_bound; /* the coordinate along that sum, and its end */
    int adopted;                /* the group of the statistics, if its outputs are in the body too; else -1 */
} wk_expansion;

/* `found` is false if the group is not one sum with an exponential of another sum in it. */
wk_status wk_expand_sum(wk_fuser *fuser, int group, bool adopts, wk_expansion *out, bool *found);

/* ---- expressions.c: values in which equal ones are one, with what each depends on ---- */

enum { WK_NO_VALUE = -1, WK_MOST_EXPRESSIONS = 4096 };

typedef struct {
    wk_value value;
    uint32_t axes;
    bool has_inner_sum, has_statistic; /* a reduction over the depth, and one over the positions */
} wk_expression;

/* What cannot be expressed sets `failed`, and stands as expression 0 from then on. */
typedef struct {
    wk_arena *arena;
    const wk_expansion *expansion;
    int count;
    wk_expression *items;
    bool failed;
} wk_expressions;

int wk_express_failure(wk_expressions *all);
int wk_intern(wk_expressions *all, wk_expression expression);
int wk_express(wk_expressions *all, wk_op op, wk_dtype type, int a, int b, int c);
int wk_express_constant(wk_expressions *all, wk_dtype type, wk_constant constant);

/* The expansion's value, whose arguments are now the expressions that `args` has for them. */
int wk_express_like(wk_expressions *all, wk_value value, const int *args);

/* ---- factor.c ---- */

typedef struct {
    int length, query, key, score, factor, value; /* the factor may be WK_NO_VALUE */
    int *outputs;
    uint32_t channels;
} wk_attention_parts;

wk_status wk_factor_attention(wk_expressions *all, wk_attention_parts *out);
