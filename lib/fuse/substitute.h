/* Copies the values of a body into another, whose stage has other axes. What the new coordinates decide is
 * folded away, and what the other body has already is shared. Extents must be fixed. */
#pragma once

#include "fuse/stage.h"

typedef struct {
    wk_arena *arena;
    const wk_axes *from_axes, *axes;
    const wk_body *from;
    wk_body *into;
    wk_index_map
        at[WK_MAX_AXES]; /* the old coordinates, as affine maps of the new; they may be out of range */
    int first_reduction; /* that the old results become */

    /* Gives the value that stands for an input, whose map is the new one; or leaves -1. May be NULL. */
    wk_status (*replace)(void *context, const wk_operand *input, int *value);
    void *context;

    int *moved_to; /* one more than each old value's new number; NULL at first */
} wk_substitution;

/* Whether the old stage has any element at the new coordinates. */
bool wk_substitution_meets(const wk_substitution *copy);

/* `out` touches only the elements that the old stage has. */
wk_status wk_substitute_operand(wk_substitution *copy, const wk_operand *operand, bool is_output,
                                wk_operand *out);

wk_status wk_substitute_value(wk_substitution *copy, int value, int *out);

/* Adds the output, unless its guards leave nothing of it. */
wk_status wk_substitute_output(wk_substitution *copy, const wk_operand *output);

/* An equal value of the body, which is added if there is none. */
wk_status wk_intern_value(wk_arena *arena, wk_body *body, wk_value value, int *out);
