/* What each node means at one position. A position may be anything on an axis where the node has length 1,
 * which is all that broadcasting needs. */
#include "interpreter.h"

#include <math.h>
#include <string.h>

#include "base/numbers.h"
#include "elements.h"
#include "lines.h"
#include "program/scalar.h"

enum { MAX_DEPTH = 4096, REMEMBERED_REDUCTIONS = 1 << 16, REMEMBERED_IN_LINES = 1 << 20 };

/* A node's latest elements: one, so that a shared value is evaluated once, or many for a reduction. */
struct wk_memo {
    struct memo_entry {
        int64_t index_plus_one;
        wk_estimate estimate;
    } * entries;
    int64_t mask;

    /* A line operator has an entry for each line, whose results are kept here. */
    wk_estimate *results;
    wk_line_source line;
};

static wk_estimate evaluate(wk_interpreter *in, int node, const wk_position *position);

int64_t wk_position_count(const wk_graph *graph, const int64_t *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < graph->rank; axis++)
        count *= shape[axis];
    return count;
}

int64_t wk_element_offset(const wk_graph *graph, int tensor, const wk_position *position) {
    int64_t offset = 0;
    for (int axis = 0; axis < graph->rank; axis++)
        offset += position->at[axis] * graph->tensors[tensor].strides[axis];
    return offset * wk_dtypes[graph->tensors[tensor].dtype].size;
}

static const char *element_at(const wk_interpreter *in, int tensor, const wk_position *position) {
    return (char *)in->data[tensor] + wk_element_offset(in->graph, tensor, position);
}

static wk_estimate load(const wk_interpreter *in, int tensor, const wk_position *position) {
    return (wk_estimate){wk_element_load(element_at(in, tensor, position), in->graph->tensors[tensor].dtype)};
}

static bool is_input(const wk_graph *graph, const wk_node *load) {
    return graph->tensors[load->tensor].value < 0;
}

static int64_t coordinate(const wk_node *node, const wk_position *position, int axis) {
    return node->shape[axis] > 1 ? position->at[axis] : 0;
}

static int64_t row_major_index(const wk_graph *graph, const wk_node *node, const wk_position *position) {
    int64_t index = 0;
    for (int axis = 0; axis < graph->rank; axis++)
        index = index * node->shape[axis] + coordinate(node, position, axis);
    return index;
}

wk_position wk_position_at(const wk_graph *graph, const int64_t *shape, int64_t index) {
    wk_position position = {0};
    for (int axis = graph->rank - 1; axis >= 0; index /= shape[axis--])
        position.at[axis] = index % shape[axis];
    return position;
}

static const wk_node *argument(const wk_interpreter *in, const wk_node *node, int i) {
    return &in->graph->nodes[node->args[i]];
}

static wk_estimate pointwise(wk_interpreter *in, const wk_node *node, const wk_position *position) {
    wk_estimate args[WK_MAX_POINTWISE_ARITY];
    for (int i = 0; i < node->arg_count; i++)
        args[i] = evaluate(in, node->args[i], position);
    return wk_estimate_pointwise(node, argument(in, node, node->arg_count - 1)->type, args);
}

/* Steps through the given axes in row-major order; false after the last position. */
static bool advance(wk_position *position, const int64_t *shape, int rank, uint32_t axes) {
    for (int axis = rank - 1; axis >= 0; axis--) {
        if (!(axes >> axis & 1))
            continue;
        if (++position->at[axis] < shape[axis])
            return true;
        position->at[axis] = 0;
    }
    return false;
}

static wk_estimate reduce(wk_interpreter *in, const wk_node *node, wk_position position) {
    const wk_node *const x = argument(in, node, 0);
    wk_reducer reducer = {node->op, x->type};
    bool more = true;
    for (int axis = 0; axis < in->graph->rank; axis++)
        if (node->axes >> axis & 1) {
            position.at[axis] = 0;
            more &= x->shape[axis] > 0;
        }
    double length_error = 0;
    for (; more; more = advance(&position, x->shape, in->graph->rank, node->axes)) {
        if (wk_within_node(node)) {
            const wk_estimate within = evaluate(in, wk_within_node(node), &position);
            length_error = within.error;
            if (!within.value.integer)
                break;
        }
        wk_reducer_add(&reducer, evaluate(in, node->args[0], &position));
    }
    const wk_estimate result = wk_reducer_finish(&reducer);
    return (wk_estimate){result.value, result.error + length_error};
}

/* The index of a take or a put. A u64 past the range of i64 is past any axis. */
static wk_estimate index_at(wk_interpreter *in, const wk_node *node, const wk_position *position) {
    wk_estimate index = evaluate(in, node->args[1], position);
    if (argument(in, node, 1)->type == WK_U64 && index.value.integer < 0)
        index.value.integer = INT64_MAX;
    return index;
}

/* ---- Elements that are only moved ---- */

static bool moves(const wk_node *node) { return node->op == WK_OP_CONCAT || wk_op_moves_one(node->op); }

static wk_position viewed(const wk_graph *graph, const wk_view *view, const wk_position *position) {
    wk_position source = {0};
    for (int axis = 0; axis < graph->rank; axis++) {
        source.at[axis] += view->first[axis].value;
        source.at[view->source[axis]] += view->step[axis] * position->at[axis];
    }
    return source;
}

/* The argument that the element comes from; `position` becomes its place there. The error of an index is
 * added to `*error`. */
static int source_of(wk_interpreter *in, const wk_node *node, wk_position *position, double *error) {
    const int64_t *const shape = argument(in, node, 0)->shape;
    int piece = 0;
    if (node->op == WK_OP_VIEW) {
        *position = viewed(in->graph, node->view, position);
    } else if (node->op == WK_OP_RESHAPE) {
        *position = wk_position_at(in->graph, shape, row_major_index(in->graph, node, position));
    } else if (node->op == WK_OP_TAKE) {
        const wk_estimate index = index_at(in, node, position);
        position->at[node->axis] = wk_clamp(index.value.integer, 0, shape[node->axis] - 1);
        *error += index.error;
    } else {
        while (position->at[node->axis] >= argument(in, node, piece)->shape[node->axis])
            position->at[node->axis] -= argument(in, node, piece++)->shape[node->axis];
    }
    return node->args[piece];
}

static wk_estimate moved(wk_interpreter *in, const wk_node *node, wk_position position) {
    double error = 0;
    const int source = source_of(in, node, &position, &error);
    const wk_estimate element = evaluate(in, source, &position);
    return (wk_estimate){element.value, element.error + error};
}

/* ---- Bits, which are followed back to where they were stored, since a value loses a NaN's ---- */

static uint64_t bitcast_bits(wk_interpreter *in, const wk_node *node, wk_position position, double *error);

/* The language fixes neither the bits of a NaN, nor the sign of every zero that is computed. */
static uint64_t cast_bits(wk_interpreter *in, const wk_node *node, const wk_position *position,
                          double *error) {
    const wk_node *const x = argument(in, node, 0);
    const wk_estimate before = evaluate(in, node->args[0], position);
    const bool is_given = x->op == WK_OP_LOAD || x->op == WK_OP_HOST || x->op == WK_OP_CONSTANT;
    if (wk_dtypes[x->type].is_float && wk_dtypes[node->type].is_float && node->stored != WK_F8E8M0 &&
        (isnan(before.value.real) || (!is_given && fabs(before.value.real) <= before.error)))
        *error = INFINITY;
    *error += wk_estimate_pointwise(node, x->type, &before).error;
    uint64_t bits = 0;
    wk_element_store(&bits, node->stored, before.value, x->type);
    return bits;
}

static wk_estimate read_back(wk_interpreter *in, const wk_node *node, const wk_position *position);

static uint64_t bits_read_back(wk_interpreter *in, const wk_node *node, const wk_position *position,
                               double *error) {
    const wk_estimate held = read_back(in, node, position);
    const bool is_vague = wk_dtypes[node->type].is_float && !(fabs(held.value.real) > 0);
    *error += is_vague ? INFINITY : held.error;
    uint64_t bits = 0;
    wk_element_store(&bits, node->stored, held.value, node->type);
    return bits;
}

static uint64_t stored_bits(wk_interpreter *in, const wk_node *node, wk_position position, double *error) {
    while (moves(node))
        node = &in->graph->nodes[source_of(in, node, &position, error)];
    if (node->op == WK_OP_CAST)
        return cast_bits(in, node, &position, error);
    uint64_t bits = 0;
    if (node->op == WK_OP_BITCAST)
        bits = bitcast_bits(in, node, position, error);
    else if (node->op == WK_OP_LOAD && !is_input(in->graph, node))
        bits = bits_read_back(in, node, &position, error);
    else
        memcpy(&bits, element_at(in, node->tensor, &position), (size_t)wk_dtypes[node->stored].size);
    return node->stored == WK_BOOL ? bits != 0 : bits;
}

static uint64_t bitcast_bits(wk_interpreter *in, const wk_node *node, wk_position position, double *error) {
    const int from = wk_dtype_bits(node->from), to = wk_dtype_bits(node->stored);
    if (from == to)
        return stored_bits(in, argument(in, node, 0), position, error);
    const int last = in->graph->rank - 1;
    const int64_t at = coordinate(node, &position, last);
    if (from > to) {
        position.at[last] = at / (from / to);
        return stored_bits(in, argument(in, node, 0), position, error) >> at % (from / to) * to &
               ((1ULL << to) - 1);
    }
    uint64_t bits = 0;
    for (int part = 0; part < to / from; part++) {
        position.at[last] = at * (to / from) + part;
        bits |= stored_bits(in, argument(in, node, 0), position, error) << part * from;
    }
    return bits;
}

static wk_estimate bitcast(wk_interpreter *in, const wk_node *node, const wk_position *position) {
    double error = 0;
    const uint64_t bits = bitcast_bits(in, node, *position, &error);
    return (wk_estimate){wk_element_load(&bits, node->stored), error > 0 ? INFINITY : 0};
}

/* ---- Any node ---- */

static wk_estimate conv1x1(wk_interpreter *in, const wk_node *node, wk_position position) {
    const wk_node product = {WK_OP_MULTIPLY, node->type, .arg_count = 2};
    wk_reducer sum = {WK_OP_SUM, node->type};
    wk_position in_weights = {0};
    in_weights.at[node->weight_axis] = node->shape[node->axis] == 1 ? 0 : position.at[node->axis];
    for (int64_t c = 0; c < argument(in, node, 0)->shape[node->axis]; c++) {
        position.at[node->axis] = in_weights.at[node->weight_axis + 1] = c;
        const wk_estimate factors[] = {evaluate(in, node->args[0], &position),
                                       evaluate(in, node->args[1], &in_weights)};
        wk_reducer_add(&sum, wk_estimate_pointwise(&product, node->type, factors));
    }
    return wk_reducer_finish(&sum);
}

static wk_estimate put(wk_interpreter *in, const wk_node *node, wk_position position, wk_dtype *type);

/* What a put has left in its output. */
static wk_estimate read_back(wk_interpreter *in, const wk_node *node, const wk_position *position) {
    const wk_node cast = {WK_OP_CAST, node->type, node->stored, 1};
    wk_position own = {0};
    for (int axis = 0; axis < in->graph->rank; axis++)
        own.at[axis] = coordinate(node, position, axis);
    wk_dtype type;
    const wk_estimate written =
        put(in, &in->graph->nodes[in->graph->tensors[node->tensor].value], own, &type);
    return wk_estimate_pointwise(&cast, type, &written);
}

typedef struct {
    wk_interpreter *in;
    const wk_node *node;
    wk_position position;
} line_walk;

static wk_estimate argument_on_line(void *context, int arg, int64_t position) {
    line_walk *const walk = context;
    walk->position.at[walk->node->axis] = position;
    return evaluate(walk->in, walk->node->args[arg], &walk->position);
}

static wk_estimate on_line(wk_interpreter *in, int n, const wk_position *position) {
    const wk_node *const node = &in->graph->nodes[n];
    struct wk_memo *const memo = &in->memos[n];
    int64_t line = 0;
    for (int axis = 0; axis < in->graph->rank; axis++)
        line = axis == node->axis ? line : line * node->shape[axis] + coordinate(node, position, axis);
    wk_estimate *const results = memo->results + (line & memo->mask) * node->shape[node->axis];
    if (memo->entries[line & memo->mask].index_plus_one != line + 1) {
        memo->entries[line & memo->mask].index_plus_one = line + 1;
        line_walk walk = {in, node, *position};
        wk_line_source source = memo->line;
        source.argument = argument_on_line;
        source.context = &walk;
        wk_estimate_line(&source, results);
    }
    return results[coordinate(node, position, node->axis)];
}

static wk_estimate compute(wk_interpreter *in, const wk_node *node, const wk_position *position) {
    switch (node->op) {
    case WK_OP_LOAD:
        return is_input(in->graph, node) ? load(in, node->tensor, position) : read_back(in, node, position);
    case WK_OP_HOST: return load(in, node->tensor, position);
    case WK_OP_CONSTANT: return (wk_estimate){node->constant};
    case WK_OP_INDEX: return (wk_estimate){{.integer = coordinate(node, position, node->axis)}};
    case WK_OP_CONCAT:
    case WK_OP_TAKE:
    case WK_OP_VIEW:
    case WK_OP_RESHAPE: return moved(in, node, *position);
    case WK_OP_BITCAST: return bitcast(in, node, position);
    case WK_OP_CONV1X1: return conv1x1(in, node, *position);
    default:
        return wk_operators[node->op].kind == WK_KIND_REDUCTION ? reduce(in, node, *position)
                                                                : pointwise(in, node, position);
    }
}

static wk_estimate evaluate(wk_interpreter *in, int n, const wk_position *position) {
    const wk_node *const node = &in->graph->nodes[n];
    if (wk_operators[node->op].kind == WK_KIND_LINE)
        return on_line(in, n, position);
    const int64_t index = row_major_index(in->graph, node, position);
    struct memo_entry *const entry = &in->memos[n].entries[index & in->memos[n].mask];
    if (entry->index_plus_one != index + 1) {
        const wk_estimate estimate = compute(in, node, position);
        *entry = (struct memo_entry){index + 1, estimate};
        in->steps++;
    }
    return entry->estimate;
}

/* An element that no index names keeps what it held. Of several that name it, any may win. */
static wk_estimate put(wk_interpreter *in, const wk_node *node, wk_position position, wk_dtype *type) {
    const int64_t target = position.at[node->axis];
    wk_estimate result = load(in, node->tensor, &position);
    *type = wk_dtypes[in->graph->tensors[node->tensor].dtype].compute;
    int writers = 0;
    bool uncertain = false;
    for (position.at[node->axis] = 0; position.at[node->axis] < node->shape[node->axis];
         position.at[node->axis]++) {
        const wk_estimate index = index_at(in, node, &position);
        uncertain |= index.error > 0;
        if (index.value.integer == target) {
            result = evaluate(in, node->args[0], &position);
            *type = node->type;
            writers++;
        }
    }
    return (wk_estimate){result.value, uncertain || writers > 1 ? INFINITY : result.error};
}

wk_estimate wk_interpret(wk_interpreter *in, int output, const wk_position *position, wk_dtype *type) {
    const int value = in->graph->tensors[output].value;
    const wk_node *const node = &in->graph->nodes[value];
    *type = node->type;
    return node->op == WK_OP_PUT ? put(in, node, *position, type) : evaluate(in, value, position);
}

static wk_status start_lines(wk_arena *arena, const wk_graph *graph, const wk_node *node,
                             struct wk_memo *memo) {
    const int64_t length = node->shape[node->axis], lines = wk_position_count(graph, node->shape) / length;
    const int64_t kept = wk_ceil_pow2(wk_clamp(REMEMBERED_IN_LINES / length, 1, lines));
    memo->mask = kept - 1;
    WK_NEW(arena, memo->entries, (size_t)kept);
    WK_NEW(arena, memo->results, (size_t)(kept * length));
    return wk_line_start(arena, graph, node, &memo->line);
}

wk_status wk_interpreter_start(wk_arena *arena, const wk_graph *graph, void *const *data,
                               wk_interpreter *out) {
    *out = (wk_interpreter){graph, data};
    int *depths;
    WK_NEW(arena, depths, (size_t)graph->node_count);
    WK_NEW(arena, out->memos, (size_t)graph->node_count);
    for (int n = 0; n < graph->node_count; n++) {
        const wk_node *const node = &graph->nodes[n];
        for (int i = 0; i < node->arg_count; i++)
            depths[n] = (int)wk_max(depths[n], depths[node->args[i]] + 1);
        if (node->op == WK_OP_LOAD && !is_input(graph, node))
            depths[n] = depths[graph->tensors[node->tensor].value] + 1;
        if (depths[n] > MAX_DEPTH)
            return wk_fail(WK_ERROR_UNSUPPORTED, "the reference takes at most %d operators in a row",
                           MAX_DEPTH);
        if (wk_operators[node->op].kind == WK_KIND_POINTWISE && node->op != WK_OP_CAST)
            WK_TRY(wk_scalar_check(node->op, graph->nodes[node->args[node->arg_count - 1]].type));
        const bool costly = wk_operators[node->op].kind == WK_KIND_REDUCTION || node->op == WK_OP_CONV1X1;
        const int64_t entries =
            costly ? wk_min(wk_position_count(graph, node->shape), REMEMBERED_REDUCTIONS) : 1;
        out->memos[n].mask = wk_ceil_pow2(entries) - 1;
        WK_NEW(arena, out->memos[n].entries, (size_t)wk_ceil_pow2(entries));
        if (wk_operators[node->op].kind == WK_KIND_LINE)
            WK_TRY(start_lines(arena, graph, node, &out->memos[n]));
    }
    return WK_OK;
}
