#include "plan/aliases.h"

static wk_tensor planned_tensor(const wk_graph *graph, int index, void *data) {
    const wk_graph_tensor *const tensor = &graph->tensors[index];
    return (wk_tensor){tensor->name, data, tensor->dtype, graph->rank, tensor->shape, tensor->strides};
}

wk_status wk_list_byte_spans(wk_arena *arena, const wk_graph *graph, const wk_byte_span **out) {
    wk_byte_span *byte_spans;
    WK_NEW(arena, byte_spans, (size_t)graph->tensor_count);
    for (int i = 0; i < graph->tensor_count; i++) {
        const wk_tensor tensor = planned_tensor(graph, i, NULL);
        byte_spans[i] = graph->tensors[i].on_host ? (wk_byte_span){0} : wk_byte_span_of(&tensor);
    }
    *out = byte_spans;
    return WK_OK;
}

/* Both are 0 for a tensor that has no bytes on the device. */
typedef struct {
    uintptr_t low, end;
} span;

static inline span span_of(const wk_places *places, int index) {
    if (!places->data[index] || !places->byte_spans[index].bytes)
        return (span){0};
    const wk_byte_span reach =
        places->resized ? wk_byte_span_of(&places->resized[index]) : places->byte_spans[index];
    const uintptr_t low = (uintptr_t)places->data[index] - reach.below;
    return (span){low, low + reach.bytes};
}

/* The outputs, by where they end. */
typedef struct {
    int count;
    uintptr_t ends[WK_MAX_TENSORS];
    uint16_t tensors[WK_MAX_TENSORS];
    uint16_t lowest[WK_MAX_TENSORS]; /* of the tensors from this place on, the one that starts first */
} output_order;

/* Shell's sort, since qsort may allocate. */
static void sort_by_end(output_order *order) {
    for (int gap = order->count; gap > 1;) {
        gap = gap / 3 + 1;
        for (int i = gap, at; i < order->count; i++) {
            const uint16_t tensor = order->tensors[i];
            const uintptr_t end = order->ends[i];
            for (at = i; at >= gap && order->ends[at - gap] > end; at -= gap) {
                order->tensors[at] = order->tensors[at - gap];
                order->ends[at] = order->ends[at - gap];
            }
            order->tensors[at] = tensor;
            order->ends[at] = end;
        }
    }
}

static void order_outputs(const wk_places *places, output_order *order) {
    order->count = 0;
    for (int i = 0; i < places->graph->tensor_count; i++)
        if (places->graph->tensors[i].value >= 0 && (order->ends[order->count] = span_of(places, i).end))
            order->tensors[order->count++] = (uint16_t)i;
    sort_by_end(order);
    uintptr_t least = UINTPTR_MAX;
    for (int i = order->count, lowest = 0; i--;) {
        const uintptr_t low = span_of(places, order->tensors[i]).low;
        if (low <= least) {
            least = low;
            lowest = order->tensors[i];
        }
        order->lowest[i] = (uint16_t)lowest;
    }
}

/* It halves with no branch to mispredict. */
static int first_ending_after(const output_order *order, uintptr_t address) {
    int first = 0;
    for (int count = order->count; count > 1; count -= count / 2)
        first += order->ends[first + count / 2 - 1] <= address ? count / 2 : 0;
    return first + (order->count && order->ends[first] <= address);
}

static wk_overlap overlap_of(const wk_places *places, int a, int b) {
    if (places->resized)
        return wk_overlap_of(&places->resized[a], &places->resized[b]);
    const wk_tensor first = planned_tensor(places->graph, a, places->data[a]),
                    second = planned_tensor(places->graph, b, places->data[b]);
    return wk_overlap_of(&first, &second);
}

void wk_visit_aliases(const wk_places *places, wk_alias_visitor visit, void *context) {
    output_order order;
    order_outputs(places, &order);
    for (int other = 0; other < places->graph->tensor_count; other++) {
        const span own = span_of(places, other);
        const bool is_input = places->graph->tensors[other].value < 0;
        for (int at = first_ending_after(&order, own.low);
             at < order.count && span_of(places, order.lowest[at]).low < own.end; at++) {
            const int output = order.tensors[at];
            if ((!is_input && output <= other) || span_of(places, output).low >= own.end)
                continue;
            const wk_overlap overlap = overlap_of(places, other, output);
            if (overlap != WK_APART)
                visit(context, other, output, overlap);
        }
    }
}
