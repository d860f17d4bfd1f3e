/* Stages that lie over common axes, each of which is an axis of theirs or a factor of one. */
#pragma once

#include "fuse/nest.h"

enum { WK_MOST_MEMBERS = 64 };

typedef struct {
    const wk_stage *stage;
    /* A step along a common axis is `step` along the stage's axis `own`; or none, if `step` is 0. */
    int own[WK_MAX_AXES];
    int64_t step[WK_MAX_AXES];
} wk_member_stage;

typedef struct {
    wk_axes axes;
    int count;
    wk_member_stage items[WK_MOST_MEMBERS];
} wk_members;

/* members.c */

/* False, and the members are then of no use, unless each element that the stage reads of the others' outputs
 * is the one that they have at the same place. */
bool wk_add_member(wk_members *members, const wk_stage *stage);

/* As bits, the common axes that a member has, or those of them that it reduces. */
uint32_t wk_member_axes(const wk_members *members, int member, bool only_reduced);

/* A function of a member's axes, as one of the common axes. */
wk_affine wk_member_affine(const wk_members *members, int member, const wk_affine *own);

/* merge.c: the members as one stage. It keeps only the outputs whose buffers are `wanted`. The reductions of
 * the member numbered `spanning`, unless that is -1, span its tiles. */
wk_status wk_merge_members(wk_arena *arena, const wk_members *members, int spanning, const bool *wanted,
                           wk_stage *out);
