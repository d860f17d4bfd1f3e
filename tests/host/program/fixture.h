/* A program's graph, and that as text to compare with. */
#pragma once

#include "program/graph.h"
#include "tensors.h"
#include "testing.h"

/* The graph of the last successful build. */
extern wk_graph graph;

wk_status build(const char *program, const wk_tensor *tensors, size_t count);

/* The node that the last tensor stores, and it as nested calls: "add(x, f32:1)". */
const wk_node *result(void);
const char *result_text(void);
const char *shape_text(const int64_t *lengths);

/* A group's teardown. */
int release_graphs(void **state);

#define assert_builds(program, text, ...)                \
    do {                                                 \
        assert_ok(build(program, TENSORS(__VA_ARGS__))); \
        assert_string_equal(result_text(), text);        \
    } while (0)

#define assert_bad_program(program, cause, ...) \
    assert_refused(build(program, TENSORS(__VA_ARGS__)), WK_ERROR_PROGRAM, cause)
