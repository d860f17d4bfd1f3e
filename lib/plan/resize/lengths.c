/* Sorts the graph's lengths into classes that must be equal in every run, and gives each class a formula and
 * a length that no other has on its axis. Fusing that graph then relies on no coincidence of the bounds, and
 * a stage's length tells its class. */
#include <stdlib.h>
#include <string.h>

#include "plan/resize/resize.h"
#include "program/tensors.h"

/* One axis of a tensor or of a node. The tensors come first, so a class's first member is a tensor's if any
 * member is. */
typedef struct {
    int parent;
    bool has_source; /* of a class: a tensor, a concat or a pad tells its length */
    int formula;
    int64_t length; /* 0 until its class has one */
} member;

typedef struct {
    int64_t bound;
    int class, index;
} ranked;

typedef struct {
    wk_resizing *resizing;
    const wk_graph *graph;
    int count;
    member *members;
} classes;

static int of_tensor(const classes *all, int tensor, int axis) { return tensor * all->graph->rank + axis; }
static int of_node(const classes *all, int node, int axis) {
    return of_tensor(all, all->graph->tensor_count + node, axis);
}

/* NULL for a tensor's. */
static const wk_node *node_at(const classes *all, int index) {
    const int node = index / all->graph->rank - all->graph->tensor_count;
    return node < 0 ? NULL : &all->graph->nodes[node];
}

static const int64_t *shape_at(const classes *all, int index) {
    const wk_node *const node = node_at(all, index);
    return node ? node->shape : all->graph->tensors[index / all->graph->rank].shape;
}

static int64_t bound_at(const classes *all, int index) {
    return shape_at(all, index)[index % all->graph->rank];
}

static bool is_joined_axis(const classes *all, int index) {
    const wk_node *const node = node_at(all, index);
    return node && node->op == WK_OP_CONCAT && node->axis == index % all->graph->rank;
}

static int class_of(classes *all, int index) {
    while (all->members[index].parent != index)
        index = all->members[index].parent = all->members[all->members[index].parent].parent;
    return index;
}

/* A length of 1 is broadcast, and belongs to no class. */
static void unite(classes *all, int a, int b) {
    if (bound_at(all, a) == 1 || bound_at(all, b) == 1)
        return;
    const int first = (int)wk_min(class_of(all, a), class_of(all, b));
    const int second = (int)wk_max(class_of(all, a), class_of(all, b));
    all->members[second].parent = first;
    all->members[first].has_source |= all->members[second].has_source;
}

/* The weights' axes are not those of the result. */
static void unite_product(classes *all, int node, int axis) {
    const wk_node *const at = &all->graph->nodes[node];
    const int own = of_node(all, node, axis), x = of_node(all, at->args[0], axis);
    const int filters = of_node(all, at->args[1], at->weight_axis), channels = filters + 1;
    if (axis == at->axis)
        unite(all, own, filters);
    unite(all, x, axis == at->axis ? channels : own);
}

static void unite_along(classes *all, int axis) {
    const wk_graph *const graph = all->graph;
    for (int node = 0; node < graph->node_count; node++) {
        const wk_node *const at = &graph->nodes[node];
        const int own = of_node(all, node, axis);
        if (at->op == WK_OP_CONV1X1) {
            unite_product(all, node, axis);
            continue;
        }
        if (at->op == WK_OP_LOAD || (at->op == WK_OP_PUT && axis != at->axis))
            unite(all, own, of_tensor(all, at->tensor, axis));
        for (int i = 0; i < at->arg_count; i++) {
            const int arg = of_node(all, at->args[i], axis);
            if (is_joined_axis(all, own))
                all->members[class_of(all, arg)].has_source |= node_at(all, arg)->op == WK_OP_CONSTANT;
            else if (at->op != WK_OP_TAKE || axis != at->axis || i != 0)
                unite(all, own, arg);
        }
    }
    for (int tensor = 0; tensor < graph->tensor_count; tensor++) {
        const int value = graph->tensors[tensor].value;
        if (value >= 0 && graph->nodes[value].op != WK_OP_PUT)
            unite(all, of_tensor(all, tensor, axis), of_node(all, value, axis));
    }
}

/* An index does not say whose shape it took. If nothing else settles its length, it follows every tensor and
 * concat that it may have taken it from: those of its shape, or else those of its length. */
static wk_status find_source(classes *all, int index) {
    const int rank = all->graph->rank;
    for (int pass = 0; pass < 2 && !all->members[class_of(all, index)].has_source; pass++)
        for (int other = index % rank; other < all->count; other += rank)
            if ((!node_at(all, other) || is_joined_axis(all, other)) &&
                bound_at(all, other) == bound_at(all, index) &&
                (pass || !memcmp(shape_at(all, other), shape_at(all, index), (size_t)rank * sizeof(int64_t))))
                unite(all, index, other);
    if (all->members[class_of(all, index)].has_source)
        return WK_OK;
    return wk_fail(WK_ERROR_UNSUPPORTED, "an index cannot be resized: no tensor or concat has its length");
}

static int by_bound(const void *left, const void *right) {
    const ranked *const a = left, *const b = right;
    if (a->bound != b->bound)
        return a->bound < b->bound ? -1 : 1;
    return a->class != b->class ? a->class - b->class : a->index - b->index;
}

static member settled(classes *all, int index) {
    if (bound_at(all, index) > 1)
        return all->members[class_of(all, index)];
    return (member){.formula = wk_constant_formula(&all->resizing->formulas, 1), .length = 1};
}

/* A member that says how long its class is defines the formula, or has to agree with it. */
static void define(member *class, wk_formulas *formulas, int formula, int64_t least) {
    if (class->length)
        wk_combine(formulas, WK_FORMULA_REQUIRE_EQUAL, formula, class->formula);
    else
        class->formula = formula;
    class->length = wk_max(class->length, least);
}

static void define_by(classes *all, const ranked *by) {
    wk_formulas *const formulas = &all->resizing->formulas;
    member *const class = &all->members[by->class];
    const wk_node *const node = node_at(all, by->index);
    const int axis = by->index % all->graph->rank, tensor = by->index / all->graph->rank;
    if (!node) {
        const wk_formula given = {WK_FORMULA_LENGTH, tensor, wk_given_axis(all->resizing, tensor, axis)};
        define(class, formulas, wk_add_formula(formulas, given), by->bound);
    } else if (is_joined_axis(all, by->index)) {
        member sum = {.formula = wk_constant_formula(formulas, 0)};
        for (int i = 0; i < node->arg_count; i++) {
            const member piece = settled(all, of_node(all, node->args[i], axis));
            if (all->graph->nodes[node->args[i]].op == WK_OP_CONSTANT)
                wk_combine_with(formulas, WK_FORMULA_REQUIRE_EQUAL, piece.formula,
                                all->graph->nodes[node->args[i]].shape[axis]);
            sum.formula = wk_combine(formulas, WK_FORMULA_ADD, sum.formula, piece.formula);
            sum.length = wk_saturating_add(sum.length, piece.length);
        }
        define(class, formulas, sum.formula, sum.length);
    }
}

static int by_axis_and_length(const void *left, const void *right) {
    const wk_known_length *const a = left, *const b = right;
    return a->axis != b->axis ? a->axis - b->axis : (a->length > b->length) - (a->length < b->length);
}

/* The class gets a length above all those so far on its axes, which is as well aligned as its bound. */
static wk_status settle(classes *all, const ranked *last, uint32_t axes, int64_t *longest) {
    wk_resizing *const resizing = all->resizing;
    member *const class = &all->members[last->class];
    if (!class->length)
        define(class, &resizing->formulas, wk_constant_formula(&resizing->formulas, last->bound),
               last->bound);
    for (int axis = 0; axis < all->graph->rank; axis++)
        class->length = wk_max(class->length, axes >> axis & 1 ? longest[axis] + 1 : 0);
    class->length =
        wk_round_up(wk_min(class->length, WK_MAX_ELEMENTS + 1), wk_pow2_factor(last->bound, WK_VECTOR_BYTES));
    for (int axis = 0; axis < all->graph->rank; axis++) {
        if (!(axes >> axis & 1))
            continue;
        longest[axis] = class->length;
        WK_APPEND(resizing->formulas.arena, resizing->lengths, resizing->length_count,
                  (wk_known_length){axis, class->length, class->formula});
    }
    return WK_OK;
}

/* In rising order, so that a concat's pieces come before it. */
static wk_status settle_all(classes *all) {
    ranked *order;
    WK_NEW(all->resizing->formulas.arena, order, (size_t)all->count);
    int count = 0;
    for (int index = 0; index < all->count; index++)
        if (bound_at(all, index) > 1)
            order[count++] = (ranked){bound_at(all, index), class_of(all, index), index};
    if (!count)
        return WK_OK;
    qsort(order, (size_t)count, sizeof *order, by_bound);
    int64_t longest[WK_MAX_RANK] = {0};
    uint32_t axes = 0;
    for (int i = 0; i < count; i++) {
        define_by(all, &order[i]);
        axes |= 1u << order[i].index % all->graph->rank;
        if (i + 1 < count && order[i + 1].class == order[i].class)
            continue;
        WK_TRY(settle(all, &order[i], axes, longest));
        axes = 0;
    }
    qsort(all->resizing->lengths, (size_t)all->resizing->length_count, sizeof(wk_known_length),
          by_axis_and_length);
    return WK_OK;
}

static wk_status new_shape(classes *all, int first, const int64_t *strides, const int64_t **out) {
    enum { SPARE_BITS = 6 }; /* for bytes, and for a model's lengths, which are rounded up */
    int64_t *shape, reach = 0;
    WK_NEW(all->resizing->formulas.arena, shape, (size_t)all->graph->rank);
    for (int axis = 0; axis < all->graph->rank; axis++) {
        shape[axis] = bound_at(all, first + axis) > 1 ? settled(all, first + axis).length : 1;
        reach = wk_saturating_add(reach, wk_saturating_mul(shape[axis], strides ? wk_abs(strides[axis]) : 1));
    }
    *out = shape;
    if (wk_shape_fits(shape, all->graph->rank) && reach < WK_MAX_ELEMENTS >> SPARE_BITS)
        return WK_OK;
    return wk_fail(WK_ERROR_UNSUPPORTED, "the shapes are too near the limit of 2^62 elements to be resized");
}

static wk_status copy_graph(classes *all) {
    const wk_graph *const graph = all->graph;
    wk_arena *const arena = all->resizing->formulas.arena;
    wk_node *const nodes = wk_arena_copy(arena, graph->nodes, (size_t)graph->node_count, sizeof *nodes);
    wk_graph_tensor *const tensors =
        wk_arena_copy(arena, graph->tensors, (size_t)graph->tensor_count, sizeof *tensors);
    if (!nodes || !tensors)
        return wk_out_of_memory();
    for (int i = 0; i < graph->tensor_count; i++)
        WK_TRY(new_shape(all, of_tensor(all, i, 0), tensors[i].strides, &tensors[i].shape));
    for (int i = 0; i < graph->node_count; i++)
        WK_TRY(new_shape(all, of_node(all, i, 0), NULL, &nodes[i].shape));
    all->resizing->graph = *graph;
    all->resizing->graph.nodes = nodes;
    all->resizing->graph.tensors = tensors;
    return WK_OK;
}

static void require_elements(classes *all, int node) {
    wk_formulas *const formulas = &all->resizing->formulas;
    const wk_node *const at = &all->graph->nodes[node];
    for (int axis = 0; axis < all->graph->rank; axis++)
        if (at->op == WK_OP_TAKE
                ? axis == at->axis
                : (at->op == WK_OP_ARGMAX || at->op == WK_OP_ARGMIN) && at->axes >> axis & 1) {
            const int source = settled(all, of_node(all, at->args[0], axis)).formula;
            wk_combine(formulas, WK_FORMULA_REQUIRE_ELEMENTS, source,
                       settled(all, of_node(all, node, axis)).formula);
        }
}

static wk_status check_graph(const wk_graph *graph) {
    for (int node = 0; node < graph->node_count; node++)
        if (graph->nodes[node].op >= WK_OP_VIEW && graph->nodes[node].op <= WK_OP_BITCAST)
            return wk_fail(WK_ERROR_UNSUPPORTED, "a view cannot be resized");
    for (int node = 0; node < graph->node_count; node++)
        if (graph->nodes[node].op == WK_OP_CONV1X1 && graph->rank + 2 > WK_MAX_AXES)
            return wk_fail(WK_ERROR_UNSUPPORTED, "conv1x1 cannot be resized at rank %d", graph->rank);
    for (int tensor = 0; tensor < graph->tensor_count; tensor++)
        for (int axis = 0; axis < graph->rank; axis++)
            if (graph->tensors[tensor].shape[axis] == 0)
                return wk_fail(WK_ERROR_UNSUPPORTED,
                               "tensor '%.64s' was planned empty, so it cannot be resized",
                               graph->tensors[tensor].name);
    return WK_OK;
}

wk_status wk_start_resizing(wk_arena *arena, const wk_graph *graph, const wk_tensor *bounds,
                            wk_resizing **out) {
    WK_TRY(check_graph(graph));
    WK_NEW(arena, *out, 1);
    **out = (wk_resizing){graph, bounds, .formulas = {arena}, .evaluating = PTHREAD_MUTEX_INITIALIZER};
    classes all = {*out, graph, (graph->tensor_count + graph->node_count) * graph->rank};
    WK_NEW(arena, all.members, (size_t)all.count);
    for (int i = 0; i < all.count; i++)
        all.members[i] = (member){i, !node_at(&all, i) || is_joined_axis(&all, i)};
    for (int axis = 0; axis < graph->rank; axis++)
        unite_along(&all, axis);
    for (int i = 0; i < all.count; i++)
        if (bound_at(&all, i) > 1)
            WK_TRY(find_source(&all, i));
    WK_TRY(settle_all(&all));
    for (int node = 0; node < graph->node_count; node++)
        require_elements(&all, node);
    return copy_graph(&all);
}

int wk_length_formula(wk_resizing *resizing, int axis, int64_t length) {
    if (length == 1)
        return wk_constant_formula(&resizing->formulas, 1);
    const wk_known_length *const known =
        bsearch(&(wk_known_length){axis, length}, resizing->lengths, (size_t)resizing->length_count,
                sizeof *known, by_axis_and_length);
    return known ? known->formula : -1;
}
