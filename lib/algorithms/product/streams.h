/* Lays out a slot of the ring: the lines of each stream, and where each input of the weights is among them
 * (kernels/product/streams.hpp). All sizes are in bytes. */
#pragma once

#include "algorithms/product/form.h"

typedef struct {
    const wk_operand *operand;
    uint32_t line_axes;
    int span_axis; /* the filter axis or the depth axis, if a line runs along one; else -1 */
    int64_t step;  /* along that */
    int64_t lead, span;
    int64_t lines, pitch, offset;
    int granule;
    bool overhangs; /* its granules take in bytes before or after a line */
} wk_weight_stream;

typedef struct {
    int stream; /* or -1 for an input that is read where it is */
    int alignment;
    int64_t offset, strides[WK_MAX_AXES];
} wk_slot_field;

typedef struct {
    int stream_count;
    wk_weight_stream *streams;
    wk_slot_field *fields; /* for each input of the weights */
    int64_t bytes;
} wk_slot;

/* `box` has a step's extent along each axis, and `share` a wave's along the depth axis. */
wk_status wk_lay_out_slot(const wk_problem *problem, const wk_product_form *form, const int64_t *box,
                          int64_t share, wk_slot *out);

/* How a lane reads its piece of an input of the activations, which are not staged. */
typedef enum { WK_PIECE_BY_ELEMENT, WK_PIECE_BY_SLICE, WK_PIECE_INTERLEAVED } wk_piece_reading;
wk_piece_reading wk_piece_access(const wk_problem *problem, const wk_product_form *form,
                                 const wk_operand *input);
