/* A checked program: a typed graph in which every conversion is explicit and equal nodes are one node.
 *
 * Every shape has the graph's rank, padded with leading 1s, so an axis means the same everywhere. The
 * arguments of a node broadcast to its shape (a reduction's, a concat's and a take's: but for its axes). */
#pragma once

#include "base/arena.h"
#include "program/operators.h"

/* A value of a compute type: bool and integers in `integer` (u64 as its bits), floats in `real`. */
typedef union {
    int64_t integer;
    double real; /* already rounded to the node's type */
} wk_constant;

typedef struct {
    wk_op op;
    wk_dtype type;   /* the compute type of the result */
    wk_dtype stored; /* WK_OP_LOAD, WK_OP_HOST: the tensor's type; WK_OP_CAST: the type rounded to */
    int arg_count;
    const int *args; /* earlier nodes, each of the type that the operator computes in */
    const int64_t *shape;
    uint32_t axes;        /* a reduction's axes as bits */
    int axis;             /* of a concat, an index, a take or a put */
    int tensor;           /* WK_OP_LOAD, WK_OP_HOST */
    wk_constant constant; /* WK_OP_CONSTANT, whose shape may be any: a pad's filling has the pad's */
} wk_node;

/* A caller's tensor, at the graph's rank. An output's axes are lined up with those of its value. */
typedef struct {
    const char *name;
    wk_dtype dtype;
    const int64_t *shape, *strides; /* the stride of an axis of length 1 is 0 */
    int value;                      /* the node that an output stores; -1 for an input */
    bool on_host;                   /* one element in host memory, passed as a launch argument */
} wk_graph_tensor;

typedef struct {
    int rank;
    int node_count, tensor_count;
    const wk_node *nodes;           /* arguments first; every node leads to an output */
    const wk_graph_tensor *tensors; /* in the caller's order */
} wk_graph;

/* Parses and checks the program and the tensors. The graph lives in the arena and keeps no pointer to
 * what it was given. */
wk_status wk_graph_build(wk_arena *arena, const char *program, const wk_tensor *tensors, size_t count,
                         wk_graph *out);
