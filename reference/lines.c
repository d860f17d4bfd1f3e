#include "lines.h"

#include <math.h>
#include <stdlib.h>

#include "program/scalar.h"

/* An element of a line that is ordered. qsort passes no context, so each knows how it compares. */
struct wk_ranked {
    wk_estimate x;
    int64_t position;
    wk_dtype type;
    int direction;
};

static wk_estimate argument(const wk_line_source *line, int arg, int64_t position) {
    return line->argument(line->context, arg, position);
}

static wk_dtype type_of(const wk_line_source *line, int arg) {
    return line->graph->nodes[line->node->args[arg]].type;
}

static int64_t length_of(const wk_graph *graph, const wk_node *node) {
    int64_t length = 1;
    for (int i = 0; i < node->arg_count; i++)
        length = wk_max(length, graph->nodes[node->args[i]].shape[node->axis]);
    return length;
}

wk_status wk_line_start(wk_arena *arena, const wk_graph *graph, const wk_node *node, wk_line_source *out) {
    *out = (wk_line_source){graph, node};
    if (node->op == WK_OP_SCATTER_SUM)
        WK_NEW(arena, out->sums, (size_t)node->shape[node->axis]);
    else if (node->op != WK_OP_CUMSUM && node->op != WK_OP_RECURRENCE)
        WK_NEW(arena, out->room, (size_t)length_of(graph, node));
    return WK_OK;
}

/* ---- Orderings ---- */

static int compare(const void *first, const void *second) {
    const struct wk_ranked *const a = first, *const b = second;
    const bool is_float = wk_dtypes[a->type].is_float;
    int order = is_float ? !!isnan(a->x.value.real) - !!isnan(b->x.value.real) : 0;
    if (!order)
        order =
            (int)(wk_scalar_apply(WK_OP_GREATER, a->type, (wk_constant[]){a->x.value, b->x.value}).integer -
                  wk_scalar_apply(WK_OP_LESS, a->type, (wk_constant[]){a->x.value, b->x.value}).integer);
    return order ? order * a->direction : (a->position > b->position) - (a->position < b->position);
}

/* Gives the worst error among the elements, which is as far as the value at any rank can move. */
static double put_in_order(const wk_line_source *line, int64_t length) {
    const int direction = line->node->op == WK_OP_SORT || line->node->op == WK_OP_ARGSORT ? 1 : -1;
    double worst = 0;
    for (int64_t i = 0; i < length; i++) {
        line->room[i] = (struct wk_ranked){argument(line, 0, i), i, type_of(line, 0), direction};
        worst = fmax(worst, line->room[i].x.error);
    }
    qsort(line->room, (size_t)length, sizeof *line->room, compare);
    return worst;
}

static bool may_swap(const struct wk_ranked *a, const struct wk_ranked *b, double worst) {
    return isinf(worst) || (worst > 0 && fabs(a->x.value.real - b->x.value.real) <= 2 * worst);
}

static void order(const wk_line_source *line, int64_t length, wk_estimate *results) {
    const double worst = put_in_order(line, length);
    for (int64_t rank = 0; rank < line->node->shape[line->node->axis]; rank++) {
        const struct wk_ranked *const at = &line->room[rank];
        const bool contested =
            (rank > 0 && may_swap(at - 1, at, worst)) || (rank + 1 < length && may_swap(at, at + 1, worst));
        results[rank] = wk_op_picks(line->node->op)
                            ? (wk_estimate){at->x.value, worst}
                            : (wk_estimate){{.integer = at->position}, contested ? INFINITY : 0};
    }
}

static wk_estimate real_argument(const wk_line_source *line, int arg, int64_t position) {
    const wk_estimate given = argument(line, arg, position);
    return (wk_estimate){wk_scalar_convert(given.value, type_of(line, arg), WK_F64), given.error};
}

/* The answer lies between the first rank at which the weights may reach k, and the first at which they must.
 */
static wk_estimate kth_largest(const wk_line_source *line, int64_t length) {
    const double worst = put_in_order(line, length);
    const wk_estimate k = real_argument(line, 1, 0);
    long double total = 0, doubt = k.error;
    int64_t may = length - 1, rank = 0;
    for (; rank < length - 1; rank++) {
        const wk_estimate weight = line->node->arg_count > 2
                                       ? real_argument(line, 2, line->room[rank].position)
                                       : (wk_estimate){{.real = 1}};
        const double size = weight.value.real > 0 ? weight.value.real : 0;
        total += size;
        doubt += weight.error + (size == trunc(size) ? 0 : 1e-6 * size + 0x1p-32 * fabs(k.value.real));
        may = total + doubt >= k.value.real ? wk_min(may, rank) : may;
        if (total - doubt >= k.value.real)
            break;
    }
    const struct wk_ranked *const first = &line->room[may], *const last = &line->room[rank];
    const bool is_float = wk_dtypes[first->type].is_float;
    const double apart = first->x.value.integer == last->x.value.integer ? 0
                         : is_float ? fabs(first->x.value.real - last->x.value.real)
                                    : INFINITY;
    return (wk_estimate){last->x.value, isnan(apart) ? INFINITY : worst + apart};
}

/* ---- Scans and scatters ---- */

static void cumsum(const wk_line_source *line, int64_t length, wk_estimate *results) {
    wk_reducer sum = {WK_OP_SUM, line->node->type};
    for (int64_t i = 0; i < length; i++) {
        wk_reducer_add(&sum, argument(line, 0, i));
        results[i] = wk_reducer_finish(&sum);
    }
}

/* It is a sum of products, and is held to the magnitude of those. Each factor may round once more. */
static void recurrence(const wk_line_source *line, int64_t length, wk_estimate *results) {
    const bool is_f32 = line->node->type == WK_F32;
    const double tolerance = is_f32 ? 2e-5 : 1e-12, rounding = is_f32 ? 0x1p-23 : 0x1p-52,
                 largest = is_f32 ? 0x1p126 : 0x1p1022;
    long double h = 0, magnitude = 0, error = 0;
    for (int64_t i = 0; i < length; i++) {
        const wk_estimate a = i ? argument(line, 0, i) : (wk_estimate){0}, b = argument(line, 1, i);
        const double gain = fabs(a.value.real);
        error = (gain + a.error) * error + (a.error + rounding * gain) * magnitude + b.error;
        magnitude = gain * magnitude + fabs(b.value.real);
        h = a.value.real * h + b.value.real;
        error = magnitude < largest && error < largest ? error : INFINITY;
        results[i] =
            (wk_estimate){wk_scalar_convert((wk_constant){.real = (double)h}, WK_F64, line->node->type),
                          (double)(error + tolerance * magnitude) + 1 / largest};
        results[i].error = isnan(results[i].error) ? INFINITY : results[i].error;
    }
}

static void scatter_sum(const wk_line_source *line, int64_t length, wk_estimate *results) {
    const int64_t count = line->node->shape[line->node->axis];
    wk_reducer *const sums = line->sums;
    bool is_uncertain = false;
    for (int64_t slot = 0; slot < count; slot++)
        sums[slot] = (wk_reducer){WK_OP_SUM, line->node->type};
    for (int64_t i = 0; i < length; i++) {
        const wk_estimate index = argument(line, 1, i);
        is_uncertain |= index.error > 0;
        if (index.value.integer >= 0 && index.value.integer < count)
            wk_reducer_add(&sums[index.value.integer], argument(line, 0, i));
    }
    for (int64_t slot = 0; slot < count; slot++) {
        results[slot] = wk_reducer_finish(&sums[slot]);
        results[slot].error = is_uncertain ? INFINITY : results[slot].error;
    }
}

void wk_estimate_line(const wk_line_source *line, wk_estimate *results) {
    const int64_t length = length_of(line->graph, line->node);
    switch (line->node->op) {
    case WK_OP_KTH_LARGEST: *results = kth_largest(line, length); break;
    case WK_OP_CUMSUM: cumsum(line, length, results); break;
    case WK_OP_RECURRENCE: recurrence(line, length, results); break;
    case WK_OP_SCATTER_SUM: scatter_sum(line, length, results); break;
    default: order(line, length, results);
    }
}
