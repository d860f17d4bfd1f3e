/* What each node means at one position. A position may be anything on an axis where the node has length 1,
 * which is all that broadcasting needs. */
#include "interpreter.h"

#include <math.h>

#include "base/numbers.h"
#include "elements.h"

enum { MAX_DEPTH = 4096, REMEMBERED_REDUCTIONS = 1 << 16 };

/* A node's latest elements: one, so that a shared value is evaluated once, or many for a reduction. */
struct wk_memo {
    struct memo_entry {
        int64_t index_plus_one;
        wk_estimate estimate;
    } * entries;
    int64_t mask;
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

static wk_estimate load(const wk_interpreter *in, int tensor, const wk_position *position) {
    const char *const element = (char *)in->data[tensor] + wk_element_offset(in->graph, tensor, position);
    return (wk_estimate){wk_element_load(element, in->graph->tensors[tensor].dtype)};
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
    for (; more; more = advance(&position, x->shape, in->graph->rank, node->axes))
        wk_reducer_add(&reducer, evaluate(in, node->args[0], &position));
    return wk_reducer_finish(&reducer);
}

static wk_estimate concat(wk_interpreter *in, const wk_node *node, wk_position position) {
    int piece = 0;
    while (position.at[node->axis] >= argument(in, node, piece)->shape[node->axis])
        position.at[node->axis] -= argument(in, node, piece++)->shape[node->axis];
    return evaluate(in, node->args[piece], &position);
}

/* The index of a take or a put. A u64 past the range of i64 is past any axis. */
static wk_estimate index_at(wk_interpreter *in, const wk_node *node, const wk_position *position) {
    wk_estimate index = evaluate(in, node->args[1], position);
    if (argument(in, node, 1)->type == WK_U64 && index.value.integer < 0)
        index.value.integer = INT64_MAX;
    return index;
}

static wk_estimate take(wk_interpreter *in, const wk_node *node, wk_position position) {
    const wk_estimate index = index_at(in, node, &position);
    position.at[node->axis] = wk_clamp(index.value.integer, 0, argument(in, node, 0)->shape[node->axis] - 1);
    const wk_estimate taken = evaluate(in, node->args[0], &position);
    return (wk_estimate){taken.value, taken.error + index.error};
}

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

static wk_estimate compute(wk_interpreter *in, const wk_node *node, const wk_position *position) {
    switch (node->op) {
    case WK_OP_LOAD:
    case WK_OP_HOST: return load(in, node->tensor, position);
    case WK_OP_CONSTANT: return (wk_estimate){node->constant};
    case WK_OP_INDEX:
        return (wk_estimate){{.integer = node->shape[node->axis] == 1 ? 0 : position->at[node->axis]}};
    case WK_OP_CONCAT: return concat(in, node, *position);
    case WK_OP_TAKE: return take(in, node, *position);
    case WK_OP_CONV1X1: return conv1x1(in, node, *position);
    default:
        return wk_operators[node->op].kind == WK_KIND_REDUCTION ? reduce(in, node, *position)
                                                                : pointwise(in, node, position);
    }
}

static wk_estimate evaluate(wk_interpreter *in, int n, const wk_position *position) {
    const wk_node *const node = &in->graph->nodes[n];
    int64_t index = 0;
    for (int axis = 0; axis < in->graph->rank; axis++)
        if (node->shape[axis] > 1)
            index = index * node->shape[axis] + position->at[axis];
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
        if (depths[n] > MAX_DEPTH)
            return wk_fail(WK_ERROR_UNSUPPORTED, "the reference takes at most %d operators in a row",
                           MAX_DEPTH);
        const bool costly = wk_operators[node->op].kind == WK_KIND_REDUCTION || node->op == WK_OP_CONV1X1;
        const int64_t entries =
            costly ? wk_min(wk_position_count(graph, node->shape), REMEMBERED_REDUCTIONS) : 1;
        out->memos[n].mask = wk_ceil_pow2(entries) - 1;
        WK_NEW(arena, out->memos[n].entries, (size_t)wk_ceil_pow2(entries));
    }
    return WK_OK;
}
