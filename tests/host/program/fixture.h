/* Short ways to write tensors, and a graph as text to compare with. */
#pragma once

#include "program/graph.h"
#include "testing.h"

#define LENGTHS(...) ((const int64_t[]){__VA_ARGS__})
#define RANK_OF(...) ((int)(sizeof LENGTHS(__VA_ARGS__) / sizeof(int64_t)))
#define TENSOR(name, dtype, ...) \
    { name, NULL, dtype, RANK_OF(__VA_ARGS__), LENGTHS(__VA_ARGS__) }
#define STRIDED(name, dtype, strides, ...) \
    { name, NULL, dtype, RANK_OF(__VA_ARGS__), LENGTHS(__VA_ARGS__), strides }
#define SCALAR(name, dtype) \
    { name, NULL, dtype }
#define TENSORS(...) \
    (const wk_tensor[]){__VA_ARGS__}, sizeof((const wk_tensor[]){__VA_ARGS__}) / sizeof(wk_tensor)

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
