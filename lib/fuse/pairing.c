/* Builds the paired stage. An offset in the results' temporary is a number of mixed radix. Its digits are cut
 * wherever the product, a follower or the pair has a stride; the pair's digit is unrolled, and the others are
 * the new axes. */
#include "fuse/pairing.h"

#include "fuse/substitute.h"

/* A follower may use each result so many times, as the two halves of a rotation do. */
enum { MOST_COPIES = 4 };

typedef struct {
    wk_arena *arena;
    const wk_pairing *given;
    int cut_count;
    int64_t cuts[WK_MAX_AXES + 2]; /* falling, from the count of results to 1 */
    wk_stage *stage;
    wk_substitution rows[2]; /* the product's, for each of a pair */
    wk_index_map nothing;    /* 0 wherever the follower that is being copied has an element */
    bool failed;
} pairer;

static void add_cut(pairer *p, int64_t cut) {
    int at = 0;
    while (at < p->cut_count && p->cuts[at] > cut)
        at++;
    if (!cut || (at < p->cut_count && p->cuts[at] == cut))
        return;
    p->failed |= cut < 0 || (p->cut_count && !at) || p->cut_count == WK_COUNT(p->cuts);
    for (int i = p->cut_count; !p->failed && i > at; i--)
        p->cuts[i] = p->cuts[i - 1];
    if (!p->failed)
        p->cuts[at] = cut, p->cut_count++;
}

static void add_strides(pairer *p, const wk_axes *axes, const wk_operand *operand) {
    if (operand->kind == WK_OPERAND_MEMORY && operand->buffer == p->given->results->buffer)
        for (int axis = 0; axis < axes->rank; axis++)
            add_cut(p, operand->map.affine.strides[axis]);
}

/* The kept axes are the digits, from the highest; that of the pair has length 1. The reduced axes follow. */
static wk_axes make_axes(pairer *p) {
    const wk_pairing *const given = p->given;
    const wk_axes *const old = &given->product->axes;
    add_cut(p, wk_kept_count(old));
    add_cut(p, 1);
    add_cut(p, given->distance);
    add_cut(p, 2 * given->distance);
    add_strides(p, old, given->results);
    for (int i = 0; i < given->follower_count; i++)
        for (int input = 0; input < given->followers[i]->elements.input_count; input++)
            add_strides(p, &given->followers[i]->axes, &given->followers[i]->elements.inputs[input]);

    wk_axes axes = {0};
    p->failed |= p->cut_count - 1 + __builtin_popcount(old->reduced) > WK_MAX_AXES;
    for (int i = 1; !p->failed && i < p->cut_count; i++) {
        p->failed = p->cuts[i - 1] % p->cuts[i];
        axes.lengths[axes.rank++] = p->cuts[i] == given->distance ? 1 : p->cuts[i - 1] / p->cuts[i];
    }
    for (int axis = 0; !p->failed && axis < old->rank; axis++) {
        if (wk_is_reduced(old, axis)) {
            axes.reduced |= 1u << axes.rank;
            axes.lengths[axes.rank++] = old->lengths[axis];
        }
    }
    return axes;
}

/* The digits from `low` up to `high`, in units of `low`, of the first or second result of a pair. */
static wk_index_map digits(const pairer *p, int64_t low, int64_t high, int which) {
    wk_index_map map = {0};
    for (int i = 1; i < p->cut_count; i++)
        if (p->cuts[i] >= low && p->cuts[i] < high)
            *(p->cuts[i] == p->given->distance ? &map.affine.offset : &map.affine.strides[i - 1]) =
                p->cuts[i] / low * (p->cuts[i] == p->given->distance ? which : 1);
    return map;
}

static void place_product(const pairer *p, const wk_body *from, wk_body *into, int which,
                          wk_substitution *copy) {
    const wk_stage *const product = p->given->product;
    *copy = (wk_substitution){p->arena, &product->axes, &p->stage->axes,
                              from,     into,           .first_reduction = which * product->reduction_count};
    for (int axis = 0, reduced = p->cut_count - 1; axis < product->axes.rank; axis++) {
        const int64_t stride = p->given->results->map.affine.strides[axis];
        copy->at[axis] = wk_is_reduced(&product->axes, axis)
                             ? wk_map_of_axis(&p->stage->axes, reduced++)
                             : digits(p, stride, stride * product->axes.lengths[axis], which);
    }
}

static wk_status add_product(pairer *p, int which) {
    const wk_pairing *const given = p->given;
    const wk_stage *const product = given->product;
    wk_substitution elements;
    place_product(p, &product->elements, &p->stage->elements, which, &elements);
    for (int i = 0; i < product->reduction_count; i++) {
        wk_reduction sum = product->reductions[i];
        WK_TRY(wk_substitute_value(&elements, sum.value, &sum.value));
        WK_APPEND(p->arena, p->stage->reductions, p->stage->reduction_count, sum);
    }
    place_product(p, &product->rows, &p->stage->rows, which, &p->rows[which]);
    for (int i = 0; i < product->rows.output_count; i++) {
        const wk_operand *const output = &product->rows.outputs[i];
        if (output->buffer < given->tensor_count || given->later_reads[output->buffer])
            WK_TRY(wk_substitute_output(&p->rows[which], output));
    }
    return WK_OK;
}

/* A follower's read of the results must be of one of the pair that is at hand. */
static wk_status replace_result(void *context, const wk_operand *input, int *value) {
    pairer *const p = context;
    const wk_operand *const results = p->given->results;
    if (input->kind != WK_OPERAND_MEMORY || input->buffer != results->buffer)
        return WK_OK;
    for (int which = 0; which < 2; which++) {
        wk_index_map place = digits(p, 1, p->cuts[0], which);
        WK_TRY(wk_map_add(p->arena, &p->stage->axes, &place, &p->nothing, wk_fixed(-1)));
        if (input->dtype != results->dtype || !wk_maps_equal(&p->stage->axes, &place, &input->map))
            continue;
        WK_TRY(wk_substitute_value(&p->rows[which], results->value, value));
        const wk_value stored = {WK_VALUE_OPERATION, results->dtype, .op = WK_OP_CAST, .args = {*value}};
        const bool converts = p->stage->rows.values[*value].type != results->dtype;
        return converts ? wk_intern_value(p->arena, &p->stage->rows, stored, value) : WK_OK;
    }
    p->failed = true;
    return WK_OK;
}

/* Where a follower's elements lie in the results. Each axis has the digits from its stride up to the next. */
typedef struct {
    wk_axes axes;
    wk_affine read;
} placement;

/* An axis of length 1 gives digits that the follower does not vary a guard of their own. */
static placement with_unit_axis(placement place, int64_t stride) {
    for (int axis = 0; axis < place.axes.rank; axis++)
        if (place.read.strides[axis] == stride)
            return place;
    place.read.strides[place.axes.rank] = stride;
    place.axes.lengths[place.axes.rank++] = 1;
    return place;
}

static int64_t stride_above(const pairer *p, const placement *place, int64_t stride) {
    int64_t above = p->cuts[0];
    for (int axis = 0; axis < place->axes.rank; axis++)
        above = place->read.strides[axis] > stride ? wk_min(above, place->read.strides[axis]) : above;
    return above;
}

/* Each axis stays within its own digits, so each element belongs to one result. */
static bool has_no_carry(const pairer *p, const placement *place) {
    const wk_affine *const read = &place->read;
    for (int axis = 0; axis < place->axes.rank; axis++) {
        const int64_t stride = read->strides[axis], above = stride_above(p, place, stride);
        for (int other = 0; stride && other < axis; other++)
            if (read->strides[other] == stride)
                return false;
        if (stride && read->offset % above / stride + place->axes.lengths[axis] > above / stride)
            return false;
    }
    return read->offset >= 0 && read->offset < p->cuts[0];
}

/* By any of its reads of the results. */
static bool place_follower(const pairer *p, const wk_stage *follower, placement *out) {
    for (int i = 0; follower->axes.rank + 2 <= WK_MAX_AXES && i < 2 * follower->elements.input_count; i++) {
        const wk_operand *const input = &follower->elements.inputs[i / 2];
        if (input->kind != WK_OPERAND_MEMORY || input->buffer != p->given->results->buffer)
            continue;
        *out = with_unit_axis((placement){follower->axes, input->map.affine}, 1);
        if (i % 2 == 0 && 2 * p->given->distance < p->cuts[0])
            *out = with_unit_axis(*out, 2 * p->given->distance);
        if (has_no_carry(p, out))
            return true;
    }
    return false;
}

/* The follower's elements that lie at this one of the pair. `number` counts along the axes that do not move.
 */
static wk_status add_copy(pairer *p, const wk_body *body, const placement *place, int which, int64_t number) {
    wk_substitution copy = {p->arena,        &place->axes, &p->stage->axes,          body,
                            &p->stage->rows, .context = p, .replace = replace_result};
    for (int axis = 0; axis < place->axes.rank; axis++) {
        const int64_t stride = place->read.strides[axis], above = stride_above(p, place, stride);
        if (stride) {
            copy.at[axis] = digits(p, stride, above, which);
            copy.at[axis].affine.offset -= place->read.offset % above / stride;
        } else {
            copy.at[axis].affine.offset = number % place->axes.lengths[axis];
            number /= place->axes.lengths[axis];
        }
    }
    p->nothing = (wk_index_map){0};
    for (int axis = 0; axis < place->axes.rank; axis++)
        if (place->axes.lengths[axis] == 1)
            WK_TRY(wk_map_add(p->arena, &p->stage->axes, &p->nothing, &copy.at[axis],
                              wk_stride(&place->read, axis)));
    for (int i = 0; wk_substitution_meets(&copy) && i < body->output_count; i++)
        WK_TRY(wk_substitute_output(&copy, &body->outputs[i]));
    return WK_OK;
}

static wk_status add_follower(pairer *p, const wk_stage *follower) {
    placement place;
    p->failed = !place_follower(p, follower, &place);
    const int64_t copies =
        p->failed ? 0 : wk_element_count(&place.axes) / wk_footprint(&place.axes, &place.read);
    p->failed |= copies > MOST_COPIES;
    for (int64_t i = 0; !p->failed && i < 2 * copies; i++)
        WK_TRY(add_copy(p, &follower->elements, &place, (int)(i % 2), i / 2));
    return WK_OK;
}

static bool is_within_limits(const wk_body *body) {
    return body->input_count <= WK_MOST_INPUTS && body->output_count <= WK_MOST_OUTPUTS &&
           body->value_count <= WK_MOST_OPERATIONS;
}

wk_status wk_pair_results(wk_arena *arena, const wk_pairing *pairing, wk_stage *out, bool *fits) {
    pairer *p;
    WK_NEW(arena, p, 1);
    p->arena = arena, p->given = pairing, p->stage = out;
    *out = (wk_stage){WK_STAGE_REDUCE, make_axes(p), .phase_count = 1};
    for (int which = 0; !p->failed && which < 2; which++)
        WK_TRY(add_product(p, which));
    for (int i = 0; !p->failed && i < pairing->follower_count; i++)
        WK_TRY(add_follower(p, pairing->followers[i]));
    *fits = !p->failed && out->reduction_count <= WK_MOST_REDUCTIONS && is_within_limits(&out->elements) &&
            is_within_limits(&out->rows);
    return *fits ? wk_simplify_stage(arena, out, WK_ORDER_BY_MEMORY) : WK_OK;
}
