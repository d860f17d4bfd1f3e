#include "algorithms/product/streams.h"

#include "device/matrix_core.h"

static int64_t stride_of(const wk_operand *operand, int axis) {
    return operand->map.affine.strides[axis] * wk_operand_size(operand);
}

static int64_t start_of(const wk_operand *operand) {
    return operand->map.affine.offset * wk_operand_size(operand);
}

/* A power of two, up to a vector's bytes, that divides the address of the operand's buffer and all of its
 * steps but those along these axes. */
static int step_alignment(const wk_problem *problem, const wk_axes *axes, const wk_operand *operand,
                          uint32_t but) {
    int64_t steps = problem->buffers[operand->buffer].alignment;
    for (int axis = 0; axis < axes->rank; axis++)
        steps |= but >> axis & 1 ? 0 : stride_of(operand, axis);
    for (int i = 0; i < operand->map.lookup_count; i++)
        steps |= operand->map.lookups[i].stride.value * wk_operand_size(operand);
    return (int)wk_pow2_factor(steps, WK_VECTOR_BYTES);
}

static uint32_t axes_of_a_step(const wk_product_form *form) {
    return form->axes.reduced | 1u << form->filter_axis;
}

/* A line takes in the operand's fastest axes while they leave no wide gaps, up to the first that a step cuts.
 */
static wk_weight_stream open_stream(const wk_product_form *form, const wk_operand *operand,
                                    const int64_t *box) {
    enum { HARMLESS_GAP = 32 };
    const uint32_t opaque = wk_opaque_axes(&form->axes, operand);
    wk_weight_stream stream = {operand, wk_operand_axes(&form->axes, operand) & axes_of_a_step(form), -1,
                               .span = wk_operand_size(operand), .lines = 1};
    int order[WK_MAX_AXES];
    for (int i = 0, count = wk_axes_by_stride(&form->axes, &operand->map.affine, order); i < count; i++) {
        const int axis = order[i];
        const int64_t stride = stride_of(operand, axis);
        if (!((stream.line_axes & ~opaque) >> axis & 1) || stride < 0)
            continue;
        if (stride > wk_max(2 * stream.span, stream.span + HARMLESS_GAP))
            break;
        stream.line_axes &= ~(1u << axis);
        stream.span += (box[axis] - 1) * stride;
        if (axis == form->filter_axis || axis == form->depth_axis) {
            stream.span_axis = axis;
            stream.step = stride;
            break;
        }
    }
    for (int axis = 0; axis < form->axes.rank; axis++)
        stream.lines *= stream.line_axes >> axis & 1 ? box[axis] : 1;
    return stream;
}

static bool move_together(const wk_axes *axes, const wk_operand *a, const wk_operand *b, uint32_t along) {
    bool same = a->buffer == b->buffer && a->map.lookup_count == b->map.lookup_count && !a->map.guard_count &&
                !b->map.guard_count;
    for (int axis = 0; axis < axes->rank; axis++)
        same &= !(along >> axis & 1) || stride_of(a, axis) == stride_of(b, axis);
    for (int i = 0; same && i < a->map.lookup_count; i++) {
        const wk_lookup *const ours = &a->map.lookups[i], *const theirs = &b->map.lookups[i];
        same = ours->source && theirs->source && wk_operands_equal(axes, ours->source, theirs->source) &&
               ours->kind == theirs->kind && wk_same(ours->length, theirs->length) &&
               ours->stride.value * wk_operand_size(a) == theirs->stride.value * wk_operand_size(b);
    }
    return same;
}

/* Fields of one record, as a block's scale and its codes are, come in one stream. */
static bool join_stream(const wk_product_form *form, const int64_t *box, const wk_weight_stream *own,
                        wk_weight_stream *stream) {
    const int axis = stream->span_axis;
    if (axis < 0 || own->span_axis != axis || own->line_axes != stream->line_axes ||
        !move_together(&form->axes, own->operand, stream->operand,
                       ~axes_of_a_step(form) | stream->line_axes | 1u << axis))
        return false;
    const int64_t start = start_of(own->operand) - start_of(stream->operand);
    const int64_t low = wk_min(-stream->lead, start),
                  high = wk_max(stream->span - stream->lead, start + own->span);
    if (high - low > box[axis] * stream->step)
        return false;
    stream->lead = -low;
    stream->span = high - low;
    return true;
}

/* The widest that keeps every copy aligned, and inside the tensor. */
static void choose_granule(const wk_problem *problem, const wk_product_form *form, const int64_t *box,
                           wk_weight_stream *stream) {
    const wk_operand *const operand = stream->operand;
    const wk_buffer *const buffer = &problem->buffers[operand->buffer];
    const uint32_t in_a_line = axes_of_a_step(form) & ~stream->line_axes;
    int64_t alignment = step_alignment(problem, &form->axes, operand, in_a_line), span = stream->span;
    if (stream->span_axis >= 0) {
        const int64_t length = form->axes.lengths[stream->span_axis], extent = box[stream->span_axis];
        alignment = wk_pow2_factor(length > extent ? extent * stream->step : 0, alignment);
        span += (length - extent) * stream->step;
    }
    wk_index_map starts = operand->map;
    for (int axis = 0; axis < form->axes.rank; axis++)
        starts.affine.strides[axis] *= !(in_a_line >> axis & 1);
    const wk_range range = wk_map_range(&form->axes, &starts);
    const int64_t size = wk_operand_size(operand), stored = wk_dtypes[buffer->dtype].size;
    /* Guards keep a map from the ends of its range, but not from those of the tensor. */
    const int64_t first = wk_max(range.low * size - stream->lead, buffer->low.value * stored);
    const int64_t end = wk_min(range.high * size - stream->lead + span, buffer->high.value * stored);
    while ((first & -alignment) < buffer->low.value * stored ||
           wk_round_up(end, alignment) > buffer->high.value * stored)
        alignment /= 2;
    const int64_t skew = (start_of(operand) - stream->lead) & (alignment - 1);
    stream->granule = (int)alignment;
    stream->overhangs = skew || span % alignment;
    stream->lead += skew;
    stream->span += skew;
}

/* Lines lie an odd multiple apart of what the lanes of one filter read together, so all meet different banks.
 * A read that is not aligned takes in the word after it. */
static int64_t pitch_of(const wk_problem *problem, const wk_product_form *form,
                        const wk_weight_stream *stream) {
    const bool lanes_adjoin =
        wk_matrix_core_of(problem->device) == WK_MATRIX_MMA && stream->span_axis == form->depth_axis;
    const int64_t together =
        wk_matrix_parts(problem->device) * form->width * stride_of(stream->operand, form->run_axis);
    const int64_t unit =
        lanes_adjoin ? wk_clamp(wk_floor_pow2(together), WK_VECTOR_BYTES, 64) : WK_VECTOR_BYTES;
    return (wk_ceil_div(stream->span + 4, unit) | 1) * unit;
}

static void place_field(const wk_product_form *form, const int64_t *box, int64_t share,
                        const wk_weight_stream *stream, const wk_operand *input, wk_slot_field *field) {
    field->offset = stream->offset + stream->lead + start_of(input) - start_of(stream->operand);
    int64_t pitch = stream->pitch;
    for (int axis = form->axes.rank - 1; axis >= 0; axis--) {
        const bool is_line = stream->line_axes >> axis & 1;
        field->strides[axis] = is_line                            ? pitch
                               : axes_of_a_step(form) >> axis & 1 ? stride_of(input, axis)
                                                                  : 0;
        pitch *= is_line ? box[axis] : 1;
    }
    field->alignment =
        (int)wk_pow2_factor(field->strides[form->filter_axis] | share * field->strides[form->depth_axis] |
                                form->width * field->strides[form->run_axis],
                            WK_VECTOR_BYTES);
}

wk_status wk_lay_out_slot(const wk_problem *problem, const wk_product_form *form, const int64_t *box,
                          int64_t share, wk_slot *out) {
    const wk_body *const body = &form->weights;
    *out = (wk_slot){0};
    WK_NEW(problem->arena, out->streams, (size_t)body->input_count);
    WK_NEW(problem->arena, out->fields, (size_t)body->input_count);
    for (int i = 0; i < body->input_count; i++) {
        int *const stream = &out->fields[i].stream;
        if (!wk_is_streamed(form, &body->inputs[i])) {
            *stream = -1;
            continue;
        }
        const wk_weight_stream own = open_stream(form, &body->inputs[i], box);
        while (*stream < out->stream_count && !join_stream(form, box, &own, &out->streams[*stream]))
            ++*stream;
        if (*stream == out->stream_count)
            out->streams[out->stream_count++] = own;
    }
    for (wk_weight_stream *stream = out->streams; stream < out->streams + out->stream_count; stream++) {
        choose_granule(problem, form, box, stream);
        stream->pitch = pitch_of(problem, form, stream);
        /* Elements that are wider than a granule keep their alignment. */
        const int64_t skew = (start_of(stream->operand) - stream->lead) & 7;
        stream->offset = out->bytes + skew;
        out->bytes = wk_round_up(stream->offset + stream->lines * stream->pitch, WK_VECTOR_BYTES);
    }
    for (int i = 0; i < body->input_count; i++)
        if (out->fields[i].stream >= 0)
            place_field(form, box, share, &out->streams[out->fields[i].stream], &body->inputs[i],
                        &out->fields[i]);
    return WK_OK;
}

/* Whether a piece of the input is aligned vectors: one for each slice, or one for all. */
static bool is_in_vectors(const wk_problem *problem, const wk_product_form *form, const wk_operand *input,
                          bool interleaved) {
    const int64_t *const strides = input->map.affine.strides;
    const uint32_t in_a_vector = 1u << form->run_axis | (interleaved ? 1u << form->slice_axis : 0);
    const int64_t size = wk_operand_size(input),
                  bytes = size * form->width * (interleaved ? form->slices : 1);
    if (input->kind != WK_OPERAND_MEMORY || input->map.guard_count ||
        wk_opaque_axes(&form->axes, input) & in_a_vector || bytes < 4 ||
        form->axes.lengths[form->run_axis] % form->width)
        return false;
    const bool is_contiguous = interleaved
                                   ? strides[form->slice_axis] == 1 && strides[form->run_axis] == form->slices
                                   : strides[form->run_axis] == 1;
    return is_contiguous &&
           (step_alignment(problem, &form->axes, input, in_a_vector) | input->map.affine.offset * size) %
                   wk_min(bytes, WK_VECTOR_BYTES) ==
               0;
}

wk_piece_reading wk_piece_access(const wk_problem *problem, const wk_product_form *form,
                                 const wk_operand *input) {
    if (form->slices > 1 && is_in_vectors(problem, form, input, true))
        return WK_PIECE_INTERLEAVED;
    return is_in_vectors(problem, form, input, false) ? WK_PIECE_BY_SLICE : WK_PIECE_BY_ELEMENT;
}
