/* Builds graphs for the tests, and prints them. */
#include "fixture.h"

#include <inttypes.h>

#include "base/text.h"
#include "program/diagnostics.h"

wk_graph graph;
static wk_arena arena;

int release_graphs(void **state) {
    (void)state;
    wk_arena_release(&arena);
    return 0;
}

wk_status build(const char *program, const wk_tensor *tensors, size_t count) {
    wk_arena_release(&arena);
    return wk_graph_build(&arena, program, tensors, count, &graph);
}

const wk_node *result(void) { return &graph.nodes[graph.tensors[graph.tensor_count - 1].value]; }

const char *shape_text(const int64_t *lengths) {
    const wk_shape_text shape = wk_format_shape(lengths, graph.rank);
    return wk_arena_string(&arena, shape.text, strlen(shape.text));
}

static void print(wk_text *text, const wk_node *node) {
    const wk_operator *const row = &wk_operators[node->op];
    if (node->op == WK_OP_LOAD || node->op == WK_OP_HOST) {
        wk_text_printf(text, "%s%s", node->op == WK_OP_HOST ? "host:" : "", graph.tensors[node->tensor].name);
        return;
    }
    if (node->op == WK_OP_CONSTANT) {
        if (wk_dtypes[node->type].is_float)
            wk_text_printf(text, "%s:%.17g", wk_dtypes[node->type].name, node->constant.real);
        else
            wk_text_printf(text, "%s:%" PRId64, wk_dtypes[node->type].name, node->constant.integer);
        return;
    }
    wk_text_put(text, node->op == WK_OP_CAST ? wk_dtypes[node->stored].name
                      : row->device_function ? row->device_function
                                             : row->name);
    for (int i = 0; i < node->arg_count; i++) {
        assert_true(&graph.nodes[node->args[i]] < node);
        wk_text_put(text, i ? ", " : "(");
        print(text, &graph.nodes[node->args[i]]);
    }
    wk_text_put(text, node->arg_count ? ")" : "");
}

const char *result_text(void) {
    wk_text text = {&arena};
    print(&text, result());
    return text.data;
}
