/* From words to tensors: which are inputs, what the outputs are, and where each lies. */
#include "problem.h"

#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "interpreter.h"
#include "tune/measure.h"

/* Huge or NaN in every float type, so that an element that was not written shows. */
enum { UNWRITTEN = 0x7F };

static wk_status add_operand(wk_arena *arena, problem *p, const char *word) {
    given_tensor o;
    WK_TRY(operand_parse(arena, p->program, word, &o));
    if (o.is_output && o.memory)
        return wk_fail(WK_ERROR_ARGUMENT, "'%s' is an output, so it cannot be given a value", o.name);
    if (!o.is_output && o.path)
        WK_TRY(npy_read(arena, &o));
    else if (o.has_shape)
        WK_TRY(operand_lay_out(&o));
    else if (!o.is_output)
        return wk_fail(WK_ERROR_ARGUMENT,
                       "the program does not assign '%s', so it needs a shape, as in %s=%s[8,4096]", o.name,
                       o.name, wk_dtype_name(o.dtype));
    WK_APPEND(arena, p->operands, p->count, o);
    return WK_OK;
}

/* Those whose shapes are known so far. */
static wk_status list_tensors(wk_arena *arena, problem *p, size_t *count) {
    WK_NEW(arena, p->tensors, (size_t)p->count);
    *count = 0;
    for (int i = 0; i < p->count; i++)
        if (p->operands[i].has_shape)
            p->tensors[(*count)++] = operand_tensor(&p->operands[i]);
    return WK_OK;
}

static wk_status complete_output(wk_arena *arena, problem *p, const wk_assignment *assignment) {
    int i = 0;
    while (i < p->count && strcmp(p->operands[i].name, assignment->name) != 0)
        i++;
    if (i < p->count ? p->operands[i].has_shape : assignment->is_read)
        return WK_OK;
    if (p->count > WK_MAX_TENSORS)
        return wk_fail(WK_ERROR_ARGUMENT, "the outputs are past the limit of %d tensors", WK_MAX_TENSORS);
    if (i == p->count)
        WK_APPEND(arena, p->operands, p->count, (given_tensor){assignment->name, .is_output = true});
    given_tensor *const o = &p->operands[i];
    o->dtype = o->has_dtype ? o->dtype : assignment->dtype;
    o->has_dtype = o->has_shape = true;
    o->shape.count = assignment->rank;
    memcpy(o->shape.at, assignment->shape, (size_t)assignment->rank * sizeof *assignment->shape);
    return operand_lay_out(o);
}

static wk_status place(wk_arena *arena, problem *p) {
    WK_NEW(arena, p->offsets, (size_t)p->count);
    WK_NEW(arena, p->pointers, (size_t)p->count);
    for (int i = 0; i < p->count; i++) {
        p->offsets[i] = p->set_bytes;
        const size_t room = (p->operands[i].bytes / WK_BUFFER_ALIGNMENT + 1) * WK_BUFFER_ALIGNMENT;
        if (__builtin_add_overflow(p->set_bytes, room, &p->set_bytes))
            return wk_fail(WK_ERROR_ARGUMENT, "the tensors take more than 2^64 bytes together");
    }
    return WK_OK;
}

/* How many of each tensor's elements the graph can reach: a view, a take or a put may reach only a few. */
static wk_status count_reached(wk_arena *arena, problem *p) {
    const wk_graph *const graph = &p->graph;
    int64_t *wanted;
    WK_NEW(arena, wanted, (size_t)graph->node_count);
    WK_NEW(arena, p->reached, (size_t)p->count);
    for (int t = 0; t < graph->tensor_count; t++) {
        const int value = graph->tensors[t].value;
        if (value < 0)
            continue;
        const bool is_put = graph->nodes[value].op == WK_OP_PUT;
        p->reached[t] = is_put ? wk_position_count(graph, graph->nodes[value].shape) : INT64_MAX;
        wanted[value] = INT64_MAX;
    }
    for (int n = graph->node_count - 1; n >= 0; n--) {
        const wk_node *const node = &graph->nodes[n];
        const int64_t elements = wk_min(wanted[n], wk_position_count(graph, node->shape));
        if (node->op == WK_OP_LOAD)
            p->reached[node->tensor] = elements;
        for (int i = 0; i < node->arg_count; i++) {
            const bool one_each =
                wk_op_moves_one(node->op) || wk_operators[node->op].kind == WK_KIND_POINTWISE;
            wanted[node->args[i]] = wk_saturating_add(wanted[node->args[i]], one_each ? elements : INT64_MAX);
        }
    }
    return WK_OK;
}

/* Random indices of a take or a put cover its axis, as real ones would. */
static void range_indices(problem *p) {
    const wk_graph *const graph = &p->graph;
    for (const wk_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++) {
        int64_t length;
        const wk_node *const index = wk_graph_indices(graph, node, &length);
        if (!index || p->operands[index->tensor].has_range)
            continue;
        p->operands[index->tensor].has_range = true;
        p->operands[index->tensor].high = (double)wk_max(length - 1, 0);
    }
}

wk_status problem_parse(wk_arena *arena, char *const *words, int count, problem *out) {
    if (!count)
        return wk_fail(WK_ERROR_ARGUMENT,
                       "expected a program and its tensors, as in \"y = softmax(x, axis=-1)\" x=f16[8,4096]");
    *out = (problem){words[0]};
    if (*words[0] == '@')
        WK_TRY(read_text(arena, words[0] + 1, &out->program));
    else if (!strchr(words[0], '=') && access(words[0], F_OK) == 0)
        return wk_fail(WK_ERROR_ARGUMENT, "'%s' is no program; for the one in that file, write @%s", words[0],
                       words[0]);
    for (int i = 1; i < count; i++)
        WK_TRY(add_operand(arena, out, words[i]));

    const wk_assignment *assignments;
    int assignment_count;
    size_t known;
    WK_TRY(list_tensors(arena, out, &known));
    WK_TRY(wk_graph_infer(arena, out->program, out->tensors, known, &assignments, &assignment_count));
    for (int i = 0; i < assignment_count; i++)
        WK_TRY(complete_output(arena, out, &assignments[i]));
    WK_TRY(list_tensors(arena, out, &known));
    WK_TRY(wk_graph_build(arena, out->program, out->tensors, known, &out->graph));
    if (known < (size_t)out->count)
        return wk_fail(WK_ERROR_ARGUMENT, "an output is given twice");
    WK_TRY(count_reached(arena, out));
    range_indices(out);
    return place(arena, out);
}

wk_status problem_fill(wk_arena *arena, problem *p) {
    for (int i = 0; i < p->count; i++) {
        given_tensor *const o = &p->operands[i];
        if (o->is_output) {
            const bool is_put = p->graph.nodes[p->graph.tensors[i].value].op == WK_OP_PUT;
            WK_NEW(arena, o->memory, o->bytes);
            memset(o->memory, is_put ? 0 : UNWRITTEN, o->bytes);
        } else if (!o->memory) {
            WK_TRY(operand_fill(arena, o, (uint64_t)i));
        }
    }
    return WK_OK;
}

/* Planning reads nothing, so an address needs only the real one's alignment and distance from the rest. */
wk_request problem_request(const problem *p, const char *options) {
    for (int i = 0; i < p->count; i++)
        p->tensors[i].data = (void *)(WK_BUFFER_ALIGNMENT + p->offsets[i] +
                                      p->operands[i].start); // NOLINT(performance-no-int-to-ptr)
    return (wk_request){p->program, p->tensors, (size_t)p->count, options};
}

wk_status problem_plan(const problem *p, wk_context *context, const char *options, wk_plan **out) {
    const wk_request request = problem_request(p, options);
    return wk_plan_request(context, &request, WK_AS_CHOSEN, WK_EVERY_STAGE, out);
}

wk_status problem_upload(const problem *p, wk_context *context, char *set, bool outputs_only) {
    for (int i = 0; i < p->count; i++)
        if (p->operands[i].is_output || !outputs_only)
            WK_TRY(wk_upload(context, set + p->offsets[i], p->operands[i].memory, p->operands[i].bytes));
    return WK_OK;
}

wk_status problem_run(const problem *p, wk_plan *plan, char *set, void *stream) {
    for (int i = 0; i < p->count; i++)
        p->pointers[i] = (p->graph.tensors[i].on_host ? p->operands[i].memory : set + p->offsets[i]) +
                         p->operands[i].start;
    return wk_plan_run(plan, p->pointers, stream);
}

wk_status problem_host_data(wk_arena *arena, const problem *p, void ***out) {
    WK_NEW(arena, *out, (size_t)p->count);
    for (int i = 0; i < p->count; i++)
        (*out)[i] = p->operands[i].memory + p->operands[i].start;
    return WK_OK;
}

wk_status problem_download(wk_arena *arena, const problem *p, wk_context *context, const char *set,
                           void ***out) {
    WK_TRY(wk_synchronize(context, NULL));
    WK_NEW(arena, *out, (size_t)p->count);
    for (int i = 0; i < p->count; i++) {
        const given_tensor *const o = &p->operands[i];
        if (!o->is_output)
            continue;
        char *copy;
        WK_NEW(arena, copy, o->bytes);
        WK_TRY(wk_download(context, copy, set + p->offsets[i], o->bytes));
        (*out)[i] = copy + o->start;
    }
    return WK_OK;
}

size_t problem_traffic(const problem *p) {
    size_t bytes = 0;
    for (int i = 0; i < p->count; i++) {
        const given_tensor *const o = &p->operands[i];
        const size_t size = wk_dtype_size(o->dtype);
        int64_t distinct = 1;
        for (int axis = 0; axis < o->shape.count; axis++)
            distinct *= o->strides.at[axis] ? o->shape.at[axis] : 1;
        bytes += size * (size_t)wk_min(wk_min(distinct, (int64_t)(o->bytes / size)), p->reached[i]);
    }
    return bytes;
}
