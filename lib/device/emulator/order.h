/* The order in which lanes, waves and blocks take their turns. A right kernel cannot tell. */
#pragma once

#include "base/error.h"

typedef struct {
    enum { WK_ORDER_FORWARD, WK_ORDER_REVERSE, WK_ORDER_SHUFFLED } kind;
    uint64_t random;
} wk_order;

/* From WAVEKIT_CPU_ORDER: "forward" (the default), "reverse", or a number that seeds a shuffle. */
wk_status wk_order_from_environment(wk_order *out);

/* One pass over 0 .. count - 1, by a step that has no factor in common with the count. */
typedef struct {
    uint32_t at, step, count, left;
} wk_turns;

wk_turns wk_turns_begin(wk_order *order, uint32_t count);

static inline void wk_turns_advance(wk_turns *turns) {
    turns->at += turns->step;
    if (turns->at >= turns->count)
        turns->at -= turns->count;
    turns->left--;
}

#define WK_EACH_TURN(turn, order, count) \
    for (wk_turns turn = wk_turns_begin((order), (count)); (turn).left > 0; wk_turns_advance(&(turn)))
