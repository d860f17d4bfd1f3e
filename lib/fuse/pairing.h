/* A product whose results are taken two at a time, `distance` apart in the temporary that holds them, and the
 * pointwise stages that follow it, as one stage. A rotary embedding is such a follower:
 *
 *   filters      0 .. 31 | 32 .. 63 | 64 .. 95 | 96 ..        one sum a filter, and a stage that turns them
 *   pairs        first     second     first      second       two sums a pair, turned where they are made
 */
#pragma once

#include "fuse/fuse.h"

enum { WK_MOST_FOLLOWERS = 8 };

typedef struct {
    const wk_stage *product;
    const wk_operand *results; /* the output of its rows that the followers read */
    int64_t distance;
    int follower_count;
    const wk_stage *followers[WK_MOST_FOLLOWERS];
    const int *later_reads; /* of each buffer, by the stages after those */
    int tensor_count;
} wk_pairing;

/* `*fits` is false if some follower needs results of different pairs, or the pairs do not tile the product.
 */
wk_status wk_pair_results(wk_arena *arena, const wk_pairing *pairing, wk_stage *out, bool *fits);

/* followers.c: a pass over the finished stages. */
wk_status wk_absorb_followers(wk_arena *arena, wk_pipeline *pipeline);
