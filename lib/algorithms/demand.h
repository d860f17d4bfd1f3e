/* What a configuration asks of the device, in terms that are the same for every algorithm. */
#pragma once

#include "algorithms/tiling.h"

/* A field that does not apply is 0. */
typedef struct {
    int64_t blocks, lds_bytes;
    int64_t steps;                   /* that a block takes in turn, each of which waits for memory */
    int64_t lane_elements;           /* that a lane has room for in a step */
    int64_t read_span, written_span; /* the fewest bytes of a large operand that lie end to end in a step */
    int load_words;                  /* registers that a lane's loads take in a step */
    int lane_outputs, merged_lanes;  /* of a reduction: a lane's states, and the lanes that share each */
    int bank_turns;                  /* for the worst access to a tile in LDS */
    float edge_share;                /* of the steps, those that need masks */
} wk_demand;

/* The bytes of the operand that lie end to end in a box of these extents. `growing` gets the axis along which
 * they could be more, or -1. */
int64_t wk_span_bytes(const wk_axes *axes, const wk_operand *operand, const int64_t *extents, int *growing);

/* All that follows from the tiling alone, where `parts` blocks share each tile. */
wk_demand wk_tiled_demand(const wk_stage *stage, const wk_tiling *tiling, int64_t parts);
